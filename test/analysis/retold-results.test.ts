/** A program that stores only text, and so sends each finished exchange again without its tool blocks. */
import { describe, expect, test } from 'vitest';
import { analyse, assistant, chat, claude, prose, Traffic, user } from '../support/traffic';

const question = (i) => user(prose(`question ${i}`, 30));
const result = (i) => prose(`result ${i}`, 900);
const answer = (i) => prose(`answer ${i}`, 40);

const claudeToolUse = (i) => [
  assistant([{ type: 'tool_use', id: `t${i}`, name: 'find', input: { i } }]),
  user([{ type: 'tool_result', tool_use_id: `t${i}`, content: result(i) }]),
];
const chatToolUse = (i) => [
  { role: 'assistant', tool_calls: [{ id: `t${i}`, type: 'function', function: { name: 'find', arguments: '{}' } }] },
  { role: 'tool', tool_call_id: `t${i}`, content: result(i) },
];

describe.each([
  ['Claude', claude, claudeToolUse],
  ['GPT-4.1', chat, chatToolUse],
])('on %s', (_, build, toolUse) => {
  async function problemsOf(stored, reply = answer) {
    const traffic = new Traffic();
    const history = [];
    for (let i = 0; i < 6; i++) {
      traffic.send(build([...history, question(i)]));
      traffic.send(build([...history, question(i), ...toolUse(i)]), { reply: reply(i) });
      history.push(question(i), ...stored(i));
    }
    return (await analyse(traffic)).problems;
  }

  test.each([
    ['before the answer', (i) => [assistant(`[find] ${result(i)}\n${answer(i)}`)]],
    ['in a message of its own', (i) => [assistant(`[find] ${result(i)}`), assistant(answer(i))]],
    ['as the user’s words', (i) => [assistant('Calling find'), user(`Result: ${result(i)}`), assistant(answer(i))]],
    ['inside JSON', (i) => [assistant(JSON.stringify({ result: result(i) })), assistant(answer(i))]],
  ])('a result that comes again %s is lost each time', async (_name, stored) => {
    const problems = await problemsOf(stored);
    expect(problems).toMatchObject([
      { cause: 'history-edited', severity: 'fault', requests: 5, evidence: { variant: 'retold' } },
    ]);
    expect(problems[0].lostTokens / (5 * 1000)).toBeCloseTo(1, 1);
  });

  test('a result that is dropped at once loses nothing', async () => {
    expect(await problemsOf((i) => [assistant(answer(i))])).toEqual([]);
  });

  test('a result that the model itself quotes has not moved', async () => {
    expect(await problemsOf((i) => [assistant(result(i))], result)).toEqual([]);
  });
});
