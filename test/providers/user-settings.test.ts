import { expect, test } from 'vitest';
import { readEndpoints, readPrices } from '../../src/providers/user-settings';

const good = { input: 3, output: 15, cacheRead: 0 };

test.each([
  [{ input: 3 }, 'The price "m" has no "output". It must be a number from 0 up, in USD per million tokens.'],
  [{ ...good, input: '3' }, 'The price "m" has "3" for "input". It must be a number from 0 up'],
  [{ ...good, cacheWrite: -1 }, 'The price "m" has -1 for "cacheWrite". It must be a number from 0 up'],
  [{ ...good, cache_read: 1 }, 'has the unknown field "cache_read". The fields are input, output, cacheRead,'],
  [3, 'The price "m" must be an object'],
])('the price %j is named as a mistake, and the others are kept', (m, message) => {
  expect(readPrices({ m, good })).toEqual({ prices: { good }, errors: [expect.stringContaining(message)] });
});

test('no setting is no mistake, and a list is one', () => {
  expect(readPrices(undefined)).toEqual({ prices: {}, errors: [] });
  expect(readPrices([good]).errors).toEqual([expect.stringContaining('The prices must be an object')]);
});

test.each([
  [{ 'localhost:8080': {} }, 'The endpoint "localhost:8080" must be a URL that starts with http://'],
  [{ 'http://a': { server: 'llama' } }, 'has "llama" for "server". It must be one of llama.cpp, vllm,'],
  [{ 'http://a': { blockTokens: 0 } }, 'has 0 for "blockTokens". It must be a whole number from 1 up.'],
])('the endpoints %j are named as a mistake', (bad, message) => {
  const endpoints = { 'http://localhost:8000/v1': { server: 'vllm', blockTokens: 32 } };
  expect(readEndpoints({ ...bad, ...endpoints })).toEqual({ endpoints, errors: [expect.stringContaining(message)] });
});
