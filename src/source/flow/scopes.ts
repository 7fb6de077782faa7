/** What one file's syntax says of its names: where each is bound, where it is used, and what it depends on. */

import { append } from '../../common/maps';
import type { Document } from '../document';
import type { Binding } from '../languages/outline';
import {
  argumentsOf,
  calleeOf,
  child,
  enclosing,
  guardOf,
  type Node,
  nameOf,
  valueOf,
  visit,
} from '../languages/syntax';
import { contains, type TextSpan } from '../text/flat';

/** The bindings that a name may refer to at a place, nearest first. */
export function bindingsAt(document: Document, name: string, at: TextSpan, member = false): Binding[] {
  const all = document
    .bindings(name)
    .filter(
      ({ node, value }) =>
        !value || value === node || node.kind === 'each' || !contains(value, at) || value.kind === 'function',
    );
  if (member) return all.filter((one) => one.member || one.node.kind === 'function' || !one.scope);
  const visible = all.filter((one) => !one.member && (!one.scope || contains(one.scope, at)) && isInOwnLoop(one, at));
  const innermost = Math.max(...visible.map(({ scope }) => scope?.start ?? -1));
  const local = visible.filter(({ scope }) => (scope?.start ?? -1) === innermost);
  return [
    ...local.filter(({ node }) => node.start <= at.start).reverse(),
    ...local.filter(({ node }) => node.start > at.start),
  ];
}

/** A loop's variable is hardly ever read outside the loop, and often shares its name with that of another loop. */
function isInOwnLoop({ node }: Binding, at: TextSpan): boolean {
  return node.kind !== 'each' || contains(loopOf(node), at);
}

/** The whole loop or comprehension, given the part that binds each item. */
export function loopOf(each: Node): Node {
  return child(each, 'body') ? each : each.parent!;
}

/** The expressions that a function returns or yields. */
export function returnsOf(document: Document, func: Node): Node[] {
  const body = child(func, 'body');
  if (!body) return [];
  const hasValue = !body.type.endsWith('block') || document.outline.grammar?.blocksHaveValues;
  const results = hasValue ? [valueOfBlock(body)].filter((node) => node !== undefined) : [];
  // A bare `return` gives the results that the signature names.
  const named =
    child(func, 'result')?.children.flatMap((one) => (one.kind === 'declare' && child(one, 'name')) || []) ?? [];
  visit(body, (inner) => {
    if (inner.kind === 'return') results.push(...(inner.children.length > 0 ? inner.children : named));
    if (inner.kind === 'call' && nameOf(calleeOf(inner), document.text) === 'yield')
      results.push(...argumentsOf(inner));
    return inner.kind !== 'function';
  });
  return results;
}

/** The expression that gives a block its value. Any other node is its own value. */
export function valueOfBlock(node: Node): Node | undefined {
  if (node.kind !== 'block') return node;
  const last = node.children.at(-1);
  if (last?.type !== 'expression_statement') return last?.kind === 'assign' ? undefined : last;
  // An `if` or a `match` at the end counts as a statement, though it has no semicolon.
  return last.children[0]?.end === last.end ? last.children[0] : undefined;
}

/** The expressions that give a binding its value: for a function, those that it returns. */
export function resultsOf(document: Document, { value }: Binding): Node[] {
  if (value?.kind === 'function') return returnsOf(document, value);
  return value && value.kind !== 'class' ? [value] : [];
}

/** The variables and same-file functions that an expression reads, each with the place where it does. */
export function readsOf(document: Document, expression: Node): { node: Node; bindings: Binding[] }[] {
  const reads: { node: Node; bindings: Binding[] }[] = [];
  visit(expression, (node) => {
    const { parent } = node;
    if (node.kind !== 'name' || (parent?.kind === 'pair' && node.field !== 'value')) return;
    const name = document.slice(node);
    if (parent?.kind !== 'member' || parent.children[0] === node) {
      reads.push({ node, bindings: bindingsAt(document, name, node) });
    } else if (isCalled(parent) && isSelf(document, parent.children[0]!)) {
      // A field is set once for its object, which is the cure. A method runs every time.
      reads.push({ node, bindings: document.bindings(name).filter((one) => one.node.kind === 'function') });
    }
  });
  return reads;
}

export function isCalled(node: Node): boolean {
  return node.parent?.kind === 'call' && calleeOf(node.parent) === node;
}

/** Whether a node is the object whose method it stands in. */
export function isSelf(document: Document, node: Node): boolean {
  if (node.kind !== 'name') return node.kind === 'self';
  const name = document.slice(node);
  if (name === 'self' || name === 'cls' || name === 'Self') return true;
  return bindingsAt(document, name, node)[0]?.node.parent?.field === 'receiver';
}

/** The key that a member expression reads. Undefined for an index, a slice or a computed key. */
export function keyRead(document: Document, member: Node): string | undefined {
  const last = member.children.at(-1)!;
  if (last.kind === 'string') return nameOf(last, document.text) || undefined;
  return document.text[member.end - 1] === ']' ? undefined : document.slice(last);
}

/** Splits `a.b[0].c` into `a` and the keys `b` and `c`. */
export function chainOf(document: Document, node: Node): { base: Node; keys: string[] } {
  const keys: string[] = [];
  let base = node;
  for (; base.kind === 'member' && base.children[0]; base = base.children[0]) {
    const key = keyRead(document, base);
    if (key !== undefined) keys.unshift(key);
  }
  return { base, keys };
}

function namesIn(document: Document): Map<string, Node[]> {
  const names = new Map<string, Node[]>();
  const { root } = document.outline;
  if (!root) return names;
  visit(root, (node) => {
    if (node.kind === 'name') append(names, document.slice(node), node);
  });
  return names;
}

/** Every name of this spelling in the file: variables, keys and members alike. */
export function mentionsOf(document: Document, name: string): Node[] {
  return document.derived(namesIn).get(name) ?? [];
}

/** The member expression in which a name is the key, as `b` is in `a.b`. */
export function memberNamedBy(document: Document, name: Node): Node | undefined {
  const { parent } = name;
  const isKey = parent?.kind === 'member' && parent.children[0] !== name && keyRead(document, parent) !== undefined;
  return isKey ? parent : undefined;
}

/** The places that read or change a variable. */
export function usesOf(document: Document, { name, scope }: Binding): Node[] {
  return mentionsOf(document, name).filter(
    (node) =>
      (!scope || contains(scope, node)) &&
      !memberNamedBy(document, node) &&
      !(node.parent?.kind === 'pair' && node.field !== 'value') &&
      bindingsAt(document, name, node)[0]?.scope === scope,
  );
}

/** The parameters of a function that a caller gives, in order. A destructured parameter has several bindings. */
export function parametersOf(document: Document, func: Node): Binding[][] {
  const list = child(func, 'parameters', 'parameter');
  const bindings = (document.derived(parameterBindings).get(func) ?? []).filter(
    ({ name, node }) => list && contains(list, node) && name !== 'self' && name !== 'cls',
  );
  const byPosition = new Map<number, Binding[]>();
  for (const binding of bindings) {
    const own =
      binding.keys.length === 0 && binding.node.children.find((node) => document.slice(node) === binding.name);
    append(byPosition, (own || binding.node).start, binding);
  }
  return [...byPosition].sort(([a], [b]) => a - b).map(([, group]) => group);
}

function parameterBindings({ outline }: Document): Map<Node, Binding[]> {
  const byFunction = new Map<Node, Binding[]>();
  for (const binding of outline.bindings ?? []) if (isParameter(binding)) append(byFunction, binding.scope!, binding);
  return byFunction;
}

export function isParameter({ node, scope }: Binding): boolean {
  const isDeclared = node.kind === 'declare' || node.kind === 'name';
  return isDeclared && scope !== undefined && node.start < (child(scope, 'body')?.start ?? 0);
}

/** The loops and branches around a node within its function, innermost first. */
export function guardsOf(document: Document, node: Node): Node[] {
  const guards: Node[] = [];
  for (let inner = guardOf(node, document.text); inner; inner = guardOf(inner.parent!, document.text)) {
    guards.push(inner.parent!);
  }
  return guards;
}

/** The part of a loop that binds each item, if it has one. */
export function eachOf(loop: Node): Node | undefined {
  return loop.kind === 'each' ? loop : loop.children.find((inner) => inner.kind === 'each' && loopOf(inner) === loop);
}

export function isLoop(guard: Node): boolean {
  return eachOf(guard) !== undefined || /^(?:while|for|do|loop)_/.test(guard.type);
}

/** What a branch tests, or what a loop goes through. */
export function testOf(guard: Node): Node | undefined {
  const each = eachOf(guard);
  if (each) return valueOf(each);
  const isInfix = guard.type === 'conditional_expression';
  return child(guard, 'condition', 'pattern', 'left') ?? guard.children[isInfix ? 1 : 0];
}

/** The `break`, `continue` and `return` statements by which its function may pass over a node. */
export function exitsBefore(node: Node): Node[] {
  const exits: Node[] = [];
  for (let inner = node; inner.parent && inner.kind !== 'function'; inner = inner.parent) {
    for (const earlier of inner.parent.kind === 'block' ? inner.parent.children : []) {
      if (earlier === inner) break;
      visit(earlier, (one) => {
        if (one.kind === 'jump' || one.kind === 'return') exits.push(one);
        return one.kind !== 'function' && one.kind !== 'class' && !eachOf(one);
      });
    }
  }
  return exits;
}

/** Every test that decides whether a node runs. */
export function conditionsOf(document: Document, node: Node): Node[] {
  const guards = [node, ...exitsBefore(node)].flatMap((one) => guardsOf(document, one));
  return [...new Set(guards)].flatMap((guard) => testOf(guard) ?? []);
}

export function decoratorsOf({ parent }: Node): Node[] {
  return parent?.type === 'decorated_definition'
    ? parent.children.slice(0, -1).flatMap(({ children }) => children)
    : [];
}

/** The class whose method a node stands in. */
export function classOf(node: Node): Node | undefined {
  return enclosing(node, 'class');
}
