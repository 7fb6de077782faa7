import type { Binding } from './outline';
import { child, enclosing, type Node, nameOf, targetOf, valueOf, visit } from './syntax';

/** Every name that a file gives to something. */
export function bindingsOf(root: Node, source: string): Binding[] {
  const bindings: Binding[] = [];
  visit(root, (node) => {
    const bind = (target: Node, value: Node | undefined, member: boolean, keys: string[] = []) =>
      bindings.push({ name: nameOf(target, source), node, value, keys, scope: enclosing(node, 'function'), member });
    const target = targetOf(node);
    switch (node.kind) {
      case 'function':
      case 'class': {
        const name = child(node, 'name');
        if (name) bind(name, node, isInClass(node) || node.parent?.kind === 'object' || !!child(node, 'receiver'));
        return;
      }
      case 'declare': {
        const names = node.children.filter(
          ({ kind, field }) => kind === 'name' && field !== 'type' && field !== 'value',
        );
        for (const name of names) bind(name, valueOf(node), isField(node));
        if (names.length === 0 && target)
          unpack(target, [], source, (name, keys) => bind(name, undefined, false, keys));
        return;
      }
      case 'pair':
      case 'assign':
      case 'each':
        if (!target) return;
        if (node.kind === 'pair' || target.kind === 'string') bind(target, valueOf(node), true);
        else
          unpack(target, [], source, (name, keys) =>
            bind(name, valueOf(node), name.kind === 'member' || isInClass(node), keys),
          );
        return;
      default:
        // The one parameter of `x => …` has no list around it.
        if (node.kind === 'name' && node.field === 'parameter' && node.parent?.kind === 'function')
          bind(node, undefined, false);
    }
  });
  return bindings;
}

/** Finds the names of a pattern such as `{ a: [b], c }`, each with the keys that lead to it. */
function unpack(pattern: Node, keys: string[], source: string, found: (name: Node, keys: string[]) => void): void {
  if (pattern.kind === 'name' || pattern.kind === 'member') {
    found(pattern, pattern.type.startsWith('shorthand') ? [...keys, nameOf(pattern, source)] : keys);
    return;
  }
  const key = child(pattern, 'key');
  for (const inner of pattern.children) {
    if (inner !== key && inner.field !== 'right' && inner.field !== 'type')
      unpack(inner, key ? [...keys, nameOf(key, source)] : keys, source, found);
  }
}

function isField(declaration: Node): boolean {
  return declaration.parent?.type === 'field_declaration_list';
}

/** Whether a statement stands in the body of a class, and not in one of its methods. */
function isInClass(node: Node): boolean {
  let outer = node.parent;
  while (outer && outer.kind !== 'class' && outer.kind !== 'function') outer = outer.parent;
  return outer?.kind === 'class';
}
