import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { loadHash } from '../../src/common/hash';
import { messageBlocks } from '../../src/providers/block';
import { OMITTED } from '../../src/providers/call';
import { storedAfter } from '../../src/providers/read-prompt';
import { prompt } from './support';

beforeAll(loadHash);

const pool = [
  { role: 'developer', content: 'Rules.' },
  { role: 'user', content: 'Go on.' },
  {
    role: 'user',
    content: [
      { type: 'input_image', image_url: 'a.png' },
      { type: 'input_text', text: 'Look.' },
    ],
  },
  { type: 'function_call_output', call_id: '1', output: 'Found.' },
];
const replies = [
  { role: 'assistant', content: 'Done.' },
  { type: 'reasoning', encrypted_content: 'e' },
];

function describePrompt(one) {
  const positions = Array.from({ length: one.length + 1 }, (_, position) => position);
  return {
    historyStart: one.historyStart,
    lastBreakpoint: one.lastBreakpoint,
    contents: one.blocks.map(({ content }) => content),
    blocks: positions.map((index) => one.blockAt(index)?.hash),
    keys: positions.map((position) => one.keyAt(position)),
    weights: positions.map((position) => one.weightAt(position).toFixed(6)),
    pointers: one.pointers().length,
  };
}

test('a turn of a chain, forks included, has the prompt of a request that sends its whole history', () => {
  const turn = fc.record({
    back: fc.nat(3),
    input: fc.array(fc.constantFrom(...pool), { maxLength: 3 }),
    reply: fc.array(fc.constantFrom(...replies), { maxLength: 2 }),
    rest: fc.record(
      { instructions: fc.constantFrom('One.', 'Two.'), tools: fc.constant([{ name: 'a' }]) },
      { requiredKeys: [] },
    ),
  });
  const agrees = (model, turns) => {
    const kept = [];
    for (const { back, input, reply, rest } of turns) {
      const parent = kept.at(-1 - back);
      const chained = prompt({ model, ...rest, input }, {}, parent?.stored);
      const history = [...(parent?.history ?? []), ...input];
      expect(describePrompt(chained)).toEqual(describePrompt(prompt({ model, ...rest, input: history })));
      expect(chained.pointers()).toEqual(chained.blocks.map((_, index) => chained.locate(index).content));
      const answered = { prompt: chained, reply: reply.flatMap((message) => messageBlocks(message)) };
      kept.push({ stored: storedAfter(answered, () => answered), history: [...history, ...reply] });
    }
  };
  const model = fc.constantFrom('gpt-5.2', 'gpt-6.2-sol', 'deepseek-chat', 'claude-opus-5');
  fc.assert(fc.property(model, fc.array(turn, { maxLength: 8 }), agrees), { seed: 1, numRuns: 400 });
});

test('a chain reads text again only when it is looked at, and shows a gap where the log is gone', () => {
  let rereads = 0;
  const first = prompt({ model: 'gpt-5.2', input: 'Hello.' });
  const stored = storedAfter({ prompt: first, reply: [] }, () => {
    rereads++;
    return undefined;
  });
  const second = prompt({ model: 'gpt-5.2', input: 'More.' }, {}, stored);
  expect([second.keyAt(1), rereads]).toEqual([first.keyAt(1), 0]);
  expect([second.blockAt(0).content, rereads]).toEqual([OMITTED, 1]);
});

test('a thread keeps its tools and its system prompt', () => {
  const whole = { model: 'claude-opus-5', system: 'Rules.', tools: [{ name: 'a', input_schema: {} }] };
  let stored;
  for (let turn = 1; turn <= 3; turn++) {
    const next = prompt({ ...(stored ? { model: whole.model } : whole), thread: {}, messages: [pool[1]] }, {}, stored);
    expect(next.keyAt(next.length)).toBe(prompt({ ...whole, messages: Array(turn).fill(pool[1]) }).keyAt(2 + turn));
    stored = storedAfter({ prompt: next, reply: [] }, () => undefined);
  }
});
