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

/** Markers, and what SDKs copy from a response without the model ever seeing it. */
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
const rank = new Map(leadingKeys.map((key, place) => [key, place - leadingKeys.length]));

/** The values of a block in a fixed order, whatever order the request gave its envelope. */
export function fieldsOf(content: unknown): Field[] {
  const fields: Field[] = [];
  collect(content, 'text', '', fields);
  return fields;
}

function collect(value: unknown, name: string, pointer: string, fields: Field[]): void {
  if (value === null || value === undefined || value === false) return;
  if (typeof value !== 'object' || verbatim.has(name)) {
    fields.push({ name: textKeys.has(name) ? 'text' : name, pointer, value });
  } else if (isObject(value)) {
    for (const key of keysOf(value)) collect(value[key], key, `${pointer}/${escapeKey(key)}`, fields);
  } else {
    (value as unknown[]).forEach((item, i) => collect(item, name, `${pointer}/${i}`, fields));
  }
}

function keysOf(envelope: JsonObject): string[] {
  const keys: string[] = [];
  for (const key in envelope) {
    if (unseen.has(key) || (key === 'type' && textTypes.has(envelope.type))) continue;
    if (key !== 'id' || !('call_id' in envelope)) keys.push(key);
  }
  // Most are in order already, and `sort` is slow to start.
  return keys.every((key, i) => i === 0 || byRank(keys[i - 1] ?? '', key) < 0) ? keys : keys.sort(byRank);
}

function byRank(a: string, b: string): number {
  return (rank.get(a) ?? 0) - (rank.get(b) ?? 0) || (a < b ? -1 : 1);
}

export function escapeKey(key: string): string {
  return key.includes('/') || key.includes('~') ? key.replaceAll('~', '~0').replaceAll('/', '~1') : key;
}

export function textOf({ value }: Field): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Whether a field holds encoded bytes rather than text that the model reads. */
export function isOpaque({ name, value }: Field): boolean {
  if (typeof value !== 'string' || value.length < 128) return false;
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
