import { isObject } from '../common/json';
import { OMITTED } from '../providers/call';

/**
 * Makes a function that ends each string at a log's own mark for cut or redacted text, and puts `OMITTED` there.
 * A part that was seen before, or has no mark, stays the same object.
 */
export function omitting(mark: RegExp): <T>(value: T) => T {
  const done = new WeakMap<object, object>();
  const visit = (value: unknown): unknown => {
    if (typeof value === 'string') {
      const at = value.search(mark);
      return at < 0 ? value : value.slice(0, at) + OMITTED;
    }
    if (typeof value !== 'object' || value === null) return value;
    const known = done.get(value);
    if (known) return known;
    const before = Array.isArray(value) ? value : Object.values(value);
    const after = before.map(visit);
    const changed = after.some((part, i) => part !== before[i]);
    const copy = () =>
      isObject(value) ? Object.fromEntries(Object.keys(value).map((key, i) => [key, after[i]])) : after;
    const result = changed ? copy() : value;
    done.set(value, result);
    return result;
  };
  return <T>(value: T) => visit(value) as T;
}
