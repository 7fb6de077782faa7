import type { PriceOverride } from '../engine/api';
import { readJson } from '../engine/reports/project-file';
import { checkProject } from '../engine/reports/project-schema';
import { Failure, messageOf } from './failure';

/** Reads a file that holds what the editor's `cacheblame.prices` setting would. */
export function readPrices(file: string): Record<string, PriceOverride> {
  try {
    const { prices, errors } = checkProject({ prices: readJson(file) });
    if (errors.length > 0) throw new Error(errors.join('\n'));
    return prices;
  } catch (error) {
    throw new Failure(`cannot use the prices in ${file}. ${messageOf(error)}`);
  }
}
