import { beforeAll, expect, test } from 'vitest';
import { attached } from '../../src/common/attached';
import { hashText, loadHash } from '../../src/common/hash';
import { digestOf } from '../../src/providers/digest';
import { Prices } from '../../src/providers/prices';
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
