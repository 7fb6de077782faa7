import fc from 'fast-check';
import { expect, test } from 'vitest';
import { contentIn } from '../../src/formats/claude-code/canonical';

function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => key !== 'cache_control');
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)
    .join()}}`;
}

const TRAPS = [
  'cache_control',
  'content',
  'a',
  'a b',
  '10',
  '9',
  '"',
  '\\',
  '\\u',
  '/',
  '\n',
  '\0',
  'é',
  '😀',
  '\ud83d',
];
const text = fc.array(fc.constantFrom(...TRAPS, '\uff21', 'x'.repeat(70)), { maxLength: 3 }).map((all) => all.join(''));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.constantFrom(0, -1.5, 1e21, true, null),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(text, tie('json'), { maxKeys: 4, noNullPrototype: true }),
  ),
}));
const spellings = [
  JSON.stringify,
  (value) =>
    JSON.stringify(value).replace(
      /[\u0080-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
    ),
  (value) => JSON.stringify(value, undefined, '\t').replaceAll('/', '\\/').replaceAll('-1.5', '-15e-1'),
];

test('a message’s content is hashed alike, however its line was spelt', () => {
  fc.assert(
    fc.property(json, json, fc.constantFrom(...spellings), (content, other, spell) => {
      const line = spell({ content: other, before: { message: other }, message: { other, content }, after: other });
      const found = contentIn(Buffer.from(line));
      expect(found.value).toEqual(content);
      expect(Buffer.from(found.canonical, 'latin1').toString()).toBe(canonical(content));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('content that is cut, broken or absurdly nested is none', () => {
  const start = '{"id":"a","message":{"content":';
  const whole = `${start}[{"type":"text","text":"\\"é\\"","n":[12,null]}]`;
  const cuts = Array.from(whole, (_, length) => whole.slice(0, length));
  const broken = ['[1 2]', '[1,]', '{"a" 1}', '"\\x"', '[}', '['.repeat(600) + ']'.repeat(600)];
  const lines = [...cuts, ...broken.map((content) => `${start}${content}}}`), '{"message":"content"}', '{}'];
  expect(lines.filter((line) => contentIn(Buffer.from(line)))).toEqual([]);
});
