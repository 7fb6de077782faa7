/** Fuzzes the reading of streams. FUZZ_SECONDS=600 runs each property for that long, from a new seed. */
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { loadHash } from '../../src/common/hash';
import { eventsOf } from '../../src/providers/events';
import { outcomeOf, replyOf } from '../../src/providers/response';
import { streams } from './streams';
import { counts, facts, sse } from './support';

beforeAll(loadHash);

const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
const runs = seconds ? { numRuns: Infinity, interruptAfterTimeLimit: seconds * 1000 } : { seed: 1, numRuns: 1500 };
const timeout = (seconds + 60) * 1000;

const stream = fc.constantFrom(
  ...Object.values(streams).flatMap(({ events, encodings }) => (encodings.includes(sse) ? [events] : [])),
);

/** The layouts that the standard for server-sent events allows, and one that loggers make. */
const layout = fc.record({
  end: fc.constantFrom('\n', '\r\n', '\r'),
  space: fc.constantFrom('', ' '),
  indent: fc.constantFrom(0, 0, 0, 1),
  extra: fc.constantFrom('', 'event: usage', ': "usage": {', 'id: 7', 'retry: 5'),
  opening: fc.constantFrom('', '\uFEFF', '\n', ': data: keep-alive\n\n'),
  joined: fc.boolean(),
  closing: fc.constantFrom('', '\n', '\n\n', '\n\ndata: [DONE]\n\n'),
});

function write(events, { end, space, indent, extra, opening, joined, closing }) {
  const data = (event) =>
    JSON.stringify(event, null, indent)
      .split('\n')
      .map((line) => `data:${space}${line}`);
  const text = events.map((event) => [...(extra ? [extra] : []), ...data(event)].join(end));
  return opening + text.join(joined && !indent ? end : end + end) + closing;
}

const summary = (outcome) => [
  outcome.id || undefined,
  outcome.model || undefined,
  outcome.usage,
  outcome.usage ? false : outcome.failed,
];

test('every layout of a stream gives its events', { timeout }, () => {
  const agrees = (events, kept, failed, how) => {
    const sent = [
      ...events.slice(0, 1 + (kept % events.length)),
      ...(failed ? [{ type: 'error', error: { message: 'No.' } }] : []),
    ];
    const text = write(sent, how);
    expect(eventsOf(text)).toEqual(sent);
    expect(summary(outcomeOf(text))).toEqual(summary(outcomeOf(sent)));
  };
  fc.assert(fc.property(stream, fc.nat(), fc.boolean(), layout, agrees), runs);
});

const damage = fc.array(
  fc.record({
    at: fc.nat(5000),
    removed: fc.oneof(fc.constant(0), fc.nat(3), fc.nat(400), fc.constant(Infinity)),
    inserted: fc.constantFrom('', '', '\n', '\n\n', '\r', 'data:', '"', '}', '"usage":{', '"error":{', '\0', '\uD800'),
  }),
  { minLength: 1, maxLength: 3 },
);

test('the quick reading of a damaged stream gives the usage that the full reading does', { timeout }, () => {
  const agrees = (events, how, edits) => {
    let text = write(events, how);
    for (const { at, removed, inserted } of edits) {
      const start = at % (text.length + 1);
      text = text.slice(0, start) + inserted + text.slice(start + removed);
    }
    expect(counts(outcomeOf(text).usage)).toEqual(counts(outcomeOf(eventsOf(text)).usage));
    expect(replyOf(text).every(({ weight }) => weight > 0)).toBe(true);
  };
  fc.assert(fc.property(stream, layout, damage, agrees), runs);
});

/** Replaces the value that a walk of these choices ends at. */
function replaced(value, [choice, ...rest], odd) {
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
  if (choice === undefined || keys.length === 0) return odd;
  const key = keys[choice % keys.length];
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: replaced(value[key], rest, odd) });
}

test('an odd value anywhere in a response gives sound counts or none', { timeout }, () => {
  const response = fc.constantFrom(...Object.values(streams).flatMap(({ events, whole }) => [events, whole ?? events]));
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(-1, 1e300, '12', ' ', [[]], { toString: 1, valueOf: 1 }),
  );
  const isSound = (original, choices, value) => {
    const changed = replaced(original, choices, value);
    const { usage } = facts({ model: 'm', response: changed ?? {} }) ?? {};
    if (usage)
      expect(
        counts(usage).every((count) => Number.isFinite(count) && count >= 0) && usage.cacheRead <= usage.input,
      ).toBe(true);
    expect(replyOf(changed).every(({ weight }) => weight > 0)).toBe(true);
  };
  fc.assert(fc.property(response, fc.array(fc.nat(), { minLength: 1, maxLength: 7 }), odd, isSound), runs);
});

const data = (event) => `data: ${JSON.stringify(event)}\n\n`;
const started = data({ type: 'message_start', message: { usage: { input_tokens: 9, output_tokens: 1 } } });
const finished = data({ type: 'message_delta', usage: { output_tokens: 7 } });

test.each([
  ['a byte order mark', `\uFEFF${started}${finished}`, { usage: { input: 9, output: 7 } }],
  ['many pings before the start', data({ type: 'ping' }).repeat(5) + started + finished, { usage: { input: 9 } }],
  ['a cut last event', started + finished.slice(0, -6), { usage: { input: 9, output: 1 } }],
  ['a carriage return inside the last event', started + finished.replace('7', '\r7'), { usage: { output: 1 } }],
  [
    'Azure’s empty first event and no usage',
    data({ id: '', model: '' }) + data({ id: 'c', model: 'm' }),
    { model: 'm' },
  ],
  [
    'only Bedrock’s own counts',
    data({ generation: 'Hi' }).repeat(3) +
      data({ 'amazon-bedrock-invocationMetrics': { inputTokenCount: 20, outputTokenCount: 7 } }),
    { usage: { input: 20, output: 7 } },
  ],
  [
    'Gemini’s counts in snake case',
    data({ candidates: [] }).repeat(3) + data({ usage_metadata: { prompt_token_count: 20 } }),
    { usage: { input: 20 } },
  ],
  ['an error on several lines', `${data({}).repeat(3)}data: {"error":\ndata: {"code": 1}}\n\n`, { failed: true }],
])('a stream with %s', (_, text, outcome) => {
  expect(outcomeOf(text)).toMatchObject(outcome);
});
