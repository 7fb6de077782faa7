import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tryParse } from '../../src/common/json';
import { unwrappedPrompt } from '../../src/formats/values';
import { NOT_JSON, Parser } from '../../src/log/json/parser';

const parse = (parser, text) => {
  const bytes = Buffer.from(`"${text}"}`);
  return parser.parse(bytes, 1, bytes.length - 2);
};
const message = (name, length = 3000) => ({ role: 'user', content: [{ text: `${name} `.padEnd(length, 'é "x" {"') }] });

test('JSON in a string reads as JSON.parse reads it, as it grows, changes and breaks', () => {
  const odd = fc.constantFrom('', '\\', '\\"', '{"', '{\\"', '🙂', '\ud83d', '\n', '"}]');
  const damage = fc.option(fc.tuple(fc.nat(), fc.constantFrom('', '"', '\\', '{\\"', '}', '\t')), { freq: 2 });
  const step = fc.record({ add: fc.array(fc.tuple(odd, fc.nat(6000)), { maxLength: 4 }), drop: fc.nat(20), damage });
  const counts = { valid: 0, invalid: 0 };
  const agrees = (steps, wrapped) => {
    const parser = new Parser();
    const messages = [message('first')];
    for (const { add, drop, damage } of steps) {
      messages.push(...add.map(([name, length]) => message(name, length)));
      messages.splice(drop, 1);
      // `JSON.stringify` escapes half a surrogate pair, which other writers leave as it is.
      const inner = JSON.stringify(wrapped ? { messages } : messages).replaceAll('\\ud83d', '\ud83d');
      const whole = JSON.stringify({ input: inner, after: 1 });
      const at = (damage?.[0] ?? 0) % whole.length;
      const line = Buffer.from(damage ? whole.slice(0, at) + damage[1] + whole.slice(at + 1) : whole).toString();
      const [record, wanted] = [parse(parser, line), tryParse(line)];
      counts[wanted ? 'valid' : 'invalid']++;
      if (wanted?.input) expect(parser.parseText(record.input)).toEqual(tryParse(wanted.input));
      expect(record).toEqual(wanted ?? NOT_JSON);
    }
  };
  fc.assert(fc.property(fc.array(step, { minLength: 8, maxLength: 12 }), fc.boolean(), agrees), {
    seed: 1,
    numRuns: 40,
  });
  expect(Math.min(counts.valid, counts.invalid)).toBeGreaterThan(30);
});

test('a message that comes again inside a string is the same object', () => {
  const parser = new Parser();
  const history = (length) => JSON.stringify(Array.from({ length }, (_, index) => message(index)));
  const [first, second] = [10, 12].map((length) =>
    parser.parseText(parse(parser, JSON.stringify({ input: history(length) })).input),
  );
  expect(second.filter((one) => first.includes(one))).toHaveLength(10);
});

test('text that is not an array or an object stays text, however long', () => {
  const long = 'x'.repeat(5000);
  const texts = ['12', `"${long}"`, `{${long}`, '['.repeat(5000) + ']'.repeat(5000)];
  expect(texts.map((text) => unwrappedPrompt(text, new Parser()))).toEqual(texts);
});
