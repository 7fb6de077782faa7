import { beforeAll, expect, test } from 'vitest';
import { loadHash } from '../../src/common/hash';
import { Prices } from '../../src/providers/prices';
import { Routes } from '../../src/providers/route';

beforeAll(loadHash);
const route = (model, host = '') => new Routes().get(model, host, 'generic');

test.each([
  ['claude-opus-5-5', 'markers', 512, undefined],
  ['claude-opus-5-20260301', 'markers', 512, undefined],
  ['claude-fable-5-2', 'markers', 512, undefined],
  ['claude-opus-5-6', 'markers', 512, true],
  ['claude-sonnet-5', 'markers', 1024, undefined],
  ['anthropic/claude-4.6-sonnet-20260217', 'markers', 1024, undefined],
  ['claude-sonnet-4-20250514', 'markers', 1024, undefined],
  ['claude-opus-4-7', 'markers', 2048, undefined],
  ['claude-3-5-haiku-20241022', 'markers', 2048, undefined],
  ['eu.anthropic.claude-haiku-4-5-20251001-v1:0', 'markers', 4096, undefined],
  ['gpt-5-2025-08-07', 'anywhere', 1024, undefined],
  ['gpt-5.6-sol', 'markers-and-end', 1024, undefined],
  ['gpt-7', 'markers-and-end', 1024, true],
  ['gpt-3.5-turbo', 'never', 1024, undefined],
  ['gemini-3.5-flash', 'anywhere', 4096, undefined],
  ['house-7b', 'anywhere', 1024, true],
])('the rules for %s', (model, writes, minimum, assumed) => {
  const { rules } = route(model);
  expect([rules.writes, rules.minimum, rules.assumed]).toEqual([writes, minimum, assumed]);
});

test.each([
  ['claude-opus-5-5[1m]', '', 1000, undefined, [4, 0.2, 5, 8, 20]],
  ['claude-opus-5-5', '', 1000, { batch: true }, [2, 0.1, 2.5, 4, 10]],
  ['claude-sonnet-5-6', '', 1000, undefined, [2, 0.1, 2.5, 4, 10]],
  ['anthropic/claude-sonnet-4.6', 'gateway.test', 1000, undefined, [3, 0.3, 3.75, 6, 15]],
  ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', '', 1000, undefined, [3.3, 0.33, 4.125, 6.6, 16.5]],
  ['gpt-6.2-sol', '', 272_000, undefined, [2, 0.1, 2.5, 5, 10]],
  ['gpt-6.2-sol', '', 272_001, undefined, [4, 0.2, 5, 10, 15]],
  ['gpt-5.6-sol', 'api.openai.com', 1000, { serviceTier: 'flex' }, [2, 0.2, 2.5, 5, 10]],
  ['house-7b', '', 1000, undefined, undefined],
  ['', 'api.anthropic.com', 1000, undefined, undefined],
])('the price of %s at %s for %d tokens', (model, host, input, billing, perMillion) => {
  const rates = new Prices().rates(route(model, host), input, Date.parse('2027-01-01'), billing);
  expect(rates && Object.values(rates).map((rate) => Number((rate * 1e6).toFixed(6)))).toEqual(perMillion);
});
