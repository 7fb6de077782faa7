import { asArray, asObject, isObject, type JsonObject } from '../../common/json';

/** Marked copies, so that a block that is marked in every request is one object in all of them. */
const copies = new WeakMap<object, { marker: string; copy: unknown }>();

/** Puts `{path, value}` cache markers into a request, copying only what leads to them. */
export function withMarkers(request: JsonObject, markers: readonly unknown[]): JsonObject {
  let marked: unknown = request;
  for (const marker of markers) marked = mark(marked, asArray(asObject(marker)?.path), asObject(marker)?.value);
  return marked as JsonObject;
}

function mark(node: unknown, path: readonly unknown[], value: unknown): unknown {
  // Text takes a marker by becoming a list of one block.
  if (typeof node === 'string' && path[0] === 0) return mark([{ type: 'text', text: node }], path, value);
  if (typeof node !== 'object' || node === null) return node;
  const marker = JSON.stringify([path, value]);
  const known = copies.get(node);
  if (known?.marker === marker) return known.copy;

  const [step, ...rest] = path;
  let copy: unknown = node;
  if (Array.isArray(node)) {
    if (typeof step === 'number' && step in node) copy = node.with(step, mark(node[step], rest, value));
  } else if (step === undefined) copy = { ...node, cache_control: value };
  else if (typeof step === 'string' && isObject(node) && Object.hasOwn(node, step)) {
    copy = { ...node, [step]: mark(node[step], rest, value) };
  }
  copies.set(node, { marker, copy });
  return copy;
}
