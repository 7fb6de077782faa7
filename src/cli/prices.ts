import fs from 'node:fs';
import { isObject } from '../common/json';
import type { PriceOverride } from '../engine/api';
import { Failure, messageOf } from './failure';

const required = ['input', 'output'];
const fields = [...required, 'cacheRead', 'cacheWrite', 'cacheWriteLong'];
const example = '{"my-model": {"input": 3, "output": 15, "cacheRead": 0.3}}';

/** Reads a file that holds what the editor's `cacheblame.prices` setting would. */
export function readPrices(file: string): Record<string, PriceOverride> {
  try {
    const prices: unknown = JSON.parse(new TextDecoder().decode(fs.readFileSync(file)));
    if (!isObject(prices)) throw new Error('it is not an object');
    for (const [model, price] of Object.entries(prices)) check(model, price);
    return prices as Record<string, PriceOverride>;
  } catch (error) {
    throw new Failure(
      `cannot use the prices in ${file}: ${messageOf(error)}\nExpected USD per million tokens by model, such as ${example}`,
    );
  }
}

function check(model: string, price: unknown): void {
  if (!isObject(price)) throw new Error(`"${model}" is not an object`);
  for (const [field, value] of Object.entries(price)) {
    if (!fields.includes(field)) throw new Error(`"${model}" has "${field}", which is none of ${fields.join(', ')}`);
    if (typeof value !== 'number' || !Number.isFinite(value) || value < 0) {
      throw new Error(`"${field}" of "${model}" is not a number from 0 up`);
    }
  }
  const missing = required.find((field) => !(field in price));
  if (missing) throw new Error(`"${model}" has no "${missing}"`);
}
