/** Chains of stored responses, through the whole engine. */
import { expect, test } from 'vitest';
import { analyse, assistant, open, prose, SYSTEM, user } from '../support/traffic';

const idOf = (turn) => `resp_0a1b2c3d4e5f60718293a${turn}`;
const question = (turn) => prose(`question ${turn}`, 300);
const answer = (turn) => prose(`answer ${turn}`, 300);

/** A clock enters the instructions at the last turn. */
function chain(length) {
  return Array.from({ length }, (_, turn) => {
    const [input, broken] = [4300 + 600 * turn, turn === length - 1];
    return {
      timestamp: new Date(Date.UTC(2027, 0, 1, 9, 0, 10 * turn)).toISOString(),
      request: {
        model: 'gpt-5.2',
        instructions: `Time: 09:0${broken ? 1 : 0}\n${SYSTEM}`,
        previous_response_id: turn ? idOf(turn - 1) : undefined,
        input: [user(question(turn))],
      },
      response: {
        id: idOf(turn),
        output: [assistant(answer(turn))],
        usage: { input_tokens: input, input_tokens_details: { cached_tokens: turn && !broken ? input - 600 : 0 } },
      },
    };
  });
}

test('the diff of a late turn shows the messages that only earlier lines hold', async () => {
  const { after } = (await open(chain(100))).diff(99);
  for (const text of [question(0), answer(0), answer(98), question(99)])
    expect(after.text).toContain(text.slice(0, 60));
});

test.each([
  ['backwards', (records) => records.toReversed()],
  ['with its first line last', ([first, ...rest]) => [...rest, first]],
])('a chain that is written %s gives the same report', async (_, reorder) => {
  const summary = ({ totals, conversationCount, problems }) => [
    totals,
    conversationCount,
    problems.map(({ cause }) => cause),
  ];
  const inOrder = summary(await analyse(chain(100)));
  expect(inOrder.slice(1)).toEqual([1, ['volatile-time']]);
  expect(summary(await analyse(reorder(chain(100))))).toEqual(inOrder);
});
