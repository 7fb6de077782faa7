import { asObject, type JsonObject } from '../common/json';

/** A place in a request body. */
export interface FieldPath {
  /** Its JSON Pointer. */
  readonly pointer: string;
  readonly keys: readonly string[];
}

export function fieldPaths(...pointers: string[]): FieldPath[] {
  return pointers.map((pointer) => ({ pointer, keys: pointer.split('/').slice(1) }));
}

/** The first of these fields that the body has. */
export function firstPresent(
  body: JsonObject,
  paths: readonly FieldPath[],
): { pointer: string; value: unknown } | undefined {
  for (const { pointer, keys } of paths) {
    let value = body[keys[0] as string];
    for (let i = 1; value !== undefined && i < keys.length; i++) value = asObject(value)?.[keys[i] as string];
    if (value !== undefined && value !== null) return { pointer, value };
  }
  return undefined;
}

/** The value of a header, whose name the log may spell in any case. `name` is in lower case. */
export function headerValue(headers: JsonObject | undefined, name: string): unknown {
  for (const given in headers) if (given.length === name.length && given.toLowerCase() === name) return headers[given];
  return undefined;
}
