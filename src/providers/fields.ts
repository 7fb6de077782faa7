import { isObject, type JsonObject } from '../common/json';

/**
 * One value that the cache sees in a block. Text is named `text` wherever the request put it. An object here is
 * the user's own JSON, such as a schema, whose key order counts.
 */
export interface Field {
  name: string;
  /** A JSON Pointer from the block. */
  pointer: string;
  value: unknown;
}

export type Value = Omit<Field, 'pointer'>;

/** Breakpoints, and what SDKs copy from a response without the model ever seeing it. */
const unseen = new Set([
  'cache_control',
  'prompt_cache_breakpoint',
  'cachePoint',
  'annotations',
  'logprobs',
  'index',
  'status',
]);
const verbatim = new Set([
  'input_schema',
  'parameters',
  'parametersJsonSchema',
  'input',
  'args',
  'arguments',
  'response',
  'json',
  'schema',
]);
const textKeys = new Set(['text', 'content', 'output']);
const textTypes = new Set<unknown>(['text', 'input_text', 'output_text']);
const leadingKeys = [
  'type',
  'role',
  'id',
  'call_id',
  'tool_call_id',
  'tool_use_id',
  'toolUseId',
  'name',
  'description',
];
const ranks = new Map(leadingKeys.map((key, index) => [key, index - leadingKeys.length]));

/** The values of a block in a fixed order, whatever order the request gave its envelope. */
export function fieldsOf(content: unknown): Field[] {
  return collect(content, 'text', '', []);
}

/** The same without their pointers, which take longer to build than the values take to find. */
export function valuesOf(content: unknown): Value[] {
  return collect(content, 'text', undefined, []);
}

function collect(value: unknown, key: string, pointer: string | undefined, fields: Field[]): Field[] {
  if (value === null || value === undefined || value === false) return fields;
  if (typeof value !== 'object' || verbatim.has(key)) {
    fields.push({ name: textKeys.has(key) ? 'text' : key, pointer: pointer ?? '', value });
  } else if (isObject(value)) {
    for (const inner of keysOf(value))
      collect(value[inner], inner, pointer === undefined ? pointer : `${pointer}/${escapeKey(inner)}`, fields);
  } else {
    const items = value as unknown[];
    for (let i = 0; i < items.length; i++)
      collect(items[i], key, pointer === undefined ? pointer : `${pointer}/${i}`, fields);
  }
  return fields;
}

function keysOf(envelope: JsonObject): string[] {
  const keys: string[] = [];
  let inOrder = true;
  for (const key in envelope) {
    if (unseen.has(key) || (key === 'type' && textTypes.has(envelope[key])) || (key === 'id' && 'call_id' in envelope))
      continue;
    inOrder &&= keys.length === 0 || byRank(keys[keys.length - 1] as string, key) < 0;
    keys.push(key);
  }
  // Most envelopes are in order already, and `sort` is slow to start.
  return inOrder ? keys : keys.sort(byRank);
}

function byRank(a: string, b: string): number {
  return (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0) || (a < b ? -1 : 1);
}

export function escapeKey(key: string): string {
  return key.includes('/') || key.includes('~') ? key.replaceAll('~', '~0').replaceAll('/', '~1') : key;
}

export function textOf({ value }: Value): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Whether a field holds encoded bytes rather than text that the model reads. */
export function isOpaque({ name, value }: Value): boolean {
  if (typeof value !== 'string' || value.length < 128) return false;
  if (name === 'text' && !value.startsWith('data:')) return false;
  return /^(data|bytes|file_data|encrypted_\w+|\w*[sS]ignature)$/.test(name)
    ? !value.includes(' ')
    : /^data:\S{1,99};base64,/.test(value);
}

/** Every string in a block, those inside schemas and arguments too. */
export function stringsOf(content: unknown): { pointer: string; text: string }[] {
  const strings: { pointer: string; text: string }[] = [];
  const visit = (value: unknown, pointer: string) => {
    if (typeof value === 'string') strings.push({ pointer, text: value });
    else if (typeof value === 'object' && value !== null) {
      for (const [key, item] of Object.entries(value)) visit(item, `${pointer}/${escapeKey(key)}`);
    }
  };
  for (const field of fieldsOf(content)) if (!isOpaque(field)) visit(field.value, field.pointer);
  return strings;
}
