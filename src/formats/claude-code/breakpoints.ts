import { asArray, asObject, isObject, type JsonObject } from '../../common/json';

/** Puts `{path, value}` breakpoints into a request, copying only what leads to them. */
export function withBreakpoints(request: JsonObject, breakpoints: readonly unknown[]): JsonObject {
  const marked = { ...request };
  for (const breakpoint of breakpoints) {
    const [field, ...path] = asArray(asObject(breakpoint)?.path);
    const value = asObject(breakpoint)?.value;
    if (field === undefined) marked.cache_control = value;
    else if (field === 'messages' || field === 'system' || field === 'tools')
      marked[field] = mark(marked[field], path, value);
  }
  return marked;
}

function mark(node: unknown, path: readonly unknown[], value: unknown): unknown {
  const [step] = path;
  const rest = path.slice(1);
  // Text takes a breakpoint by becoming a list of one block.
  if (typeof node === 'string' && step === 0) return mark([{ type: 'text', text: node }], path, value);
  if (Array.isArray(node)) {
    return typeof step === 'number' && step in node ? node.with(step, mark(node[step], rest, value)) : node;
  }
  if (!isObject(node)) return node;
  if (step === undefined) return { ...node, cache_control: value };
  return typeof step === 'string' && Object.hasOwn(node, step)
    ? { ...node, [step]: mark(node[step], rest, value) }
    : node;
}
