import { isObject } from '../common/json';
import { apis } from './apis';
import { frameworks } from './apis/frameworks';
import type { Usage } from './call';
import type { ResponseReading } from './outcome';

/** Frameworks come first, as their objects have an API's field names and more. */
const shapes = [frameworks, ...apis];

/**
 * Normalises a usage object. Its shape decides how, never the model's name: a gateway may answer for Claude in
 * OpenAI's shape. With a `reading`, it also notes there what else the object says.
 */
export function usageOf(counts: unknown, reading?: ResponseReading): Usage | undefined {
  if (!isObject(counts)) return undefined;
  for (const shape of shapes) {
    const usage = shape.usage(counts);
    if (!usage) continue;
    if (reading) shape.readCounts?.(counts, reading);
    return usage;
  }
  return undefined;
}
