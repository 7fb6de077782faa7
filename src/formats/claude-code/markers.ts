import { asArray, asObject, isObject, type JsonObject, merged } from '../../common/json';

/** Marked system prompts and tool lists, so that one that is marked in every request is one object in all of them. */
const copies = new WeakMap<object, { marker: string; copy: unknown }>();

/** Puts `{path, value}` cache markers into a request, copying only what leads to them. */
export function withMarkers(request: JsonObject, markers: readonly unknown[]): JsonObject {
  const marked = merged(request);
  for (const marker of markers) {
    const [field, ...path] = asArray(asObject(marker)?.path);
    const value = asObject(marker)?.value;
    if (field === undefined) marked.cache_control = value;
    else if (field === 'messages') marked[field] = mark(marked[field], path, value);
    else if (field === 'system' || field === 'tools') marked[field] = markOnce(marked[field], path, value);
  }
  return marked;
}

function markOnce(list: unknown, path: readonly unknown[], value: unknown): unknown {
  if (!Array.isArray(list)) return mark(list, path, value);
  const marker = JSON.stringify([path, value]);
  if (copies.get(list)?.marker !== marker) copies.set(list, { marker, copy: mark(list, path, value) });
  return copies.get(list)?.copy;
}

function mark(node: unknown, path: readonly unknown[], value: unknown): unknown {
  const [step] = path;
  const rest = path.slice(1);
  // Text takes a marker by becoming a list of one block.
  if (typeof node === 'string' && step === 0) return mark([{ type: 'text', text: node }], path, value);
  if (Array.isArray(node)) {
    if (typeof step !== 'number' || !(step in node)) return node;
    // `with` takes ten times as long over an array that was made with holes.
    const copy = node.slice();
    copy[step] = mark(node[step], rest, value);
    return copy;
  }
  if (!isObject(node)) return node;
  if (step === undefined) return merged(node, { cache_control: value });
  return typeof step === 'string' && Object.hasOwn(node, step)
    ? merged(node, { [step]: mark(node[step], rest, value) })
    : node;
}
