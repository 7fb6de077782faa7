import { isObject } from '../common/json';
import { OMITTED } from '../providers/call';

/**
 * Makes a function that ends each string at a log's own mark for cut or redacted text, and puts `OMITTED` there.
 * A part that was seen before, or has no mark, stays the same object.
 */
export function omitting(mark: RegExp): <T>(value: T) => T {
  const done = new WeakMap<object, unknown>();
  const visit = (value: unknown): unknown => {
    if (typeof value === 'string') {
      const at = value.search(mark);
      return at < 0 ? value : value.slice(0, at) + OMITTED;
    }
    if (typeof value !== 'object' || value === null) return value;
    if (!done.has(value)) {
      const before = Object.values(value);
      const after = before.map(visit);
      if (after.every((part, i) => part === before[i])) done.set(value, value);
      else if (isObject(value))
        done.set(value, Object.fromEntries(Object.keys(value).map((key, i) => [key, after[i]])));
      else done.set(value, after);
    }
    return done.get(value);
  };
  return <T>(value: T) => visit(value) as T;
}
