import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { attached } from '../../src/common/attached';
import { hashText, loadHash } from '../../src/common/hash';
import { HashTable } from '../../src/common/hash-table';
import { digestOf } from '../../src/providers/digest';
import { Prices } from '../../src/providers/prices';
import { readPrompt } from '../../src/providers/read-prompt';
import { Routes } from '../../src/providers/route';

beforeAll(loadHash);

test('an attached value is found again, and shows nowhere else', () => {
  const [first, second, key] = [attached(), attached(), { a: 1 }];
  first.set(key, 'old');
  first.set(key, 'new');
  expect([first.get(key), second.get(key), first.get({ a: 1 })]).toEqual(['new', undefined, undefined]);
  expect(Reflect.ownKeys(key)).toEqual(['a']);
});

test('long strings of one length keep their own digests', () => {
  const texts = ['a', 'é', 'a'].map((end) => 'x'.repeat(5000) + end);
  expect(texts.map(digestOf).map(({ hash, bytes }) => [hash, bytes])).toEqual(
    texts.map((text) => [hashText(text), Buffer.byteLength(text)]),
  );
});

test('an off-peak price follows the hour', () => {
  const route = new Routes().get('deepseek-chat', 'api.deepseek.com', '', 'generic');
  const prices = new Prices();
  const inputAt = (hour) => prices.rates(route, 1000, Date.UTC(2025, 5, 1, hour), undefined).input;
  expect(inputAt(20)).toBeLessThan(inputAt(10));
  expect(inputAt(0)).toBeLessThan(inputAt(10));
});

test('a dated price starts on its day, whatever was asked before', () => {
  const route = new Routes().get('o3', 'api.openai.com', 'generic');
  const prices = new Prices();
  const perMillion = (time) => Math.round(prices.rates(route, 1000, time, undefined).input * 1e6);
  const cut = Date.UTC(2025, 5, 10);
  expect([cut + 1e10, cut - 1, cut, 0].map(perMillion)).toEqual([2, 10, 2, 10]);
});

test('a hash table holds what a map does', () => {
  const [table, map] = [new HashTable(), new Map()];
  for (let step = 0; step < 20_000; step++) {
    const [key, value] = [hashText(String(step % 7000)), (step % 5) - 1];
    expect(table.set(key, value)).toBe(map.get(key) ?? -1);
    map.set(key, value);
  }
  expect([...map.keys(), 1].map((key) => table.get(key))).toEqual([...map.values(), -1]);
});

test('a prompt is the same whichever earlier one it is built from', () => {
  const marked = { type: 'text', text: 'Marked.', cache_control: { type: 'ephemeral', ttl: '1h' } };
  const image = { type: 'image', source: { data: 'AAAA' } };
  const pool = [
    { role: 'system', content: 'Rules.' },
    { role: 'user', content: 'Go on.' },
    { role: 'user', content: [image, { type: 'text', text: 'Look.' }] },
    { role: 'user', content: [marked] },
    {
      role: 'assistant',
      content: [
        { type: 'thinking', thinking: 'Hm.' },
        { type: 'text', text: 'Done.' },
      ],
    },
    { role: 'user', content: [] },
    { cachePoint: { type: 'default' } },
    'Bare text.',
  ];
  const messages = fc.array(fc.constantFrom(...pool), { maxLength: 8 });
  const rest = fc.record(
    {
      system: fc.constantFrom('One.', 'Two.', [marked], [image]),
      tools: fc.constantFrom([{ name: 'a' }], [{ name: 'a' }, { name: 'b' }]),
      cache_control: fc.constant({ type: 'ephemeral' }),
    },
    { requiredKeys: [] },
  );
  const route = fc
    .constantFrom('claude-sonnet-4-6', 'gpt-5.6-sol', 'gemini-2.5-pro')
    .map((model) => new Routes().get(model, '', 'generic'));
  const facts = ({ blocks, hashes, weights, breakpoints, historyStart, staticHash, scope }) => ({
    blocks,
    hashes,
    weights,
    breakpoints,
    historyStart,
    staticHash,
    scope,
  });
  const agrees = (shared, dropped, added, before, change, on) => {
    const read = (body, earlier) => readPrompt(body, {}, on, undefined, () => earlier);
    const earlier = read({ ...before, messages: [...shared, ...dropped] });
    const body = { ...before, ...change, messages: [...shared, ...added] };
    expect(facts(read(body, earlier))).toEqual(facts(read(body)));
  };
  fc.assert(fc.property(messages, messages, messages, rest, fc.option(rest, { freq: 2 }), route, agrees), {
    seed: 1,
    numRuns: 1500,
  });
});
