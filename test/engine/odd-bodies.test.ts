import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assistant, chat, claude, history, open, SYSTEM, Traffic, tool, user } from '../support/traffic';

const call = { id: 'c1', type: 'function', function: { name: 'find', arguments: '{}' } };
const tools = [tool('find'), tool('grep')];
const requests = [
  (i) =>
    claude(
      [
        ...history(i),
        assistant([{ type: 'tool_use', id: 't', name: 'find', input: { a: [1] } }]),
        user([{ type: 'tool_result', tool_use_id: 't', content: [{ type: 'text', text: 'ok' }] }]),
      ],
      { tools },
    ),
  (i) => chat([...history(i), { role: 'assistant', tool_calls: [call] }, { role: 'tool', content: 'ok' }], { tools }),
  (i) => ({
    model: 'gpt-6.2-sol',
    instructions: SYSTEM,
    tools,
    input: history(i),
    previous_response_id: `resp_${i - 1}`,
  }),
  (i) => ({
    model: 'gemini-2.5-flash',
    systemInstruction: { parts: [{ text: SYSTEM }] },
    tools: [{ functionDeclarations: tools }],
    contents: history(i).map(({ role, content }) => ({ role, parts: [{ text: content }] })),
  }),
];

/** Every object and array in a value, with one of its keys. */
function slots(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slots(value[key])]);
}

const odd = fc.constantFrom(
  null,
  undefined,
  '',
  0,
  -1,
  1e300,
  true,
  [],
  {},
  [null],
  [[]],
  { text: 1 },
  '\ud800',
  'constructor',
);

test('a value of the wrong type anywhere costs no other line, and every figure stays a number', async () => {
  const changes = fc.array(fc.tuple(fc.nat(), odd), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(fc.constantFrom(...requests), changes, async (build, planned) => {
    const missing = () => ({ billed: { read: 0 } });
    const records = new Traffic().each(3, build, missing).records.map((one) => JSON.parse(JSON.stringify(one)));
    const places = slots(records[1]);
    for (const [at, value] of planned) {
      const [holder, key] = places[at % places.length];
      holder[key] = value;
    }

    const engine = await open(records);
    const report = await engine.report({ requests: true });
    expect(report.requests.map(({ line }) => line)).toEqual(expect.arrayContaining([1, 3]));
    const views = report.requests.map((_, id) => [engine.turn(id), engine.diff(id), engine.promptMap(id)]);
    JSON.stringify([report, engine.overview(), views], (key, value) => {
      if (typeof value === 'number') expect([key, Number.isFinite(value)]).toEqual([key, true]);
      return value;
    });
    for (const [, diff] of views)
      if (diff) expect(Math.min(diff.before.start, diff.after.start)).toBeGreaterThanOrEqual(0);
  });
  await fc.assert(property, { seed: 20270102, numRuns: 150 });
});
