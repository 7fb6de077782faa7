import { asObject, type JsonObject, tryParse } from '../common/json';

/** A value that some writers store as JSON in a string. Other text stays as it is. */
export function unwrapped(value: unknown): unknown {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? (tryParse(value) ?? value) : value;
}

export function unwrappedObject(value: unknown): JsonObject | undefined {
  return asObject(unwrapped(value));
}

/** An id, which may be written as a number. Empty text is none. */
export function asId(value: unknown): string | undefined {
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' && value !== '' ? value : undefined;
}
