import { isObject } from '../common/json';
import type { DerivedParts } from '../log/derived';
import type { LogFile } from '../log/types';
import { OMITTED } from '../providers/call';

/**
 * Makes a function that ends each string at a log's own mark for cut or redacted text, and puts `OMITTED` there.
 * A part that was seen before, or has no mark, stays the same object.
 */
export function omitting(mark: RegExp): <T>(value: T, file: LogFile) => T {
  function visit(value: unknown, derived: DerivedParts): unknown {
    if (typeof value === 'object' && value !== null) return derived.of(value, visitMembers);
    const at = typeof value === 'string' ? value.search(mark) : -1;
    return at < 0 ? value : (value as string).slice(0, at) + OMITTED;
  }

  function visitMembers(value: object, derived: DerivedParts): object {
    const before = Array.isArray(value) ? value : Object.values(value);
    const after = before.map((member) => visit(member, derived));
    if (after.every((member, i) => member === before[i])) return value;
    return isObject(value) ? Object.fromEntries(Object.keys(value).map((key, i) => [key, after[i]])) : after;
  }

  return <T>(value: T, file: LogFile) => visit(value, file.derived) as T;
}
