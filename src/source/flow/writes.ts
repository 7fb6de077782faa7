/** Finds the statements that change a value in place, through a variable or through a name for one of its parts. */

import { append } from '../../common/maps';
import type { Document } from '../document';
import type { Binding } from '../languages/outline';
import { argumentsOf, calleeOf, child, type Node, nameOf, targetOf, valueOf } from '../languages/syntax';
import { contains } from '../text/flat';
import { isCalled, keyRead, parametersOf, returnsOf, usesOf } from './scopes';

/** A statement that changes a value. */
export interface Mutation {
  node: Node;
  /** The part of the value that it changes. */
  keys: string[];
  /** What it puts there. */
  values: Node[];
  /** Set where the value is only handed to a function, as this argument. The function may change it. */
  argument?: Node;
}

/** The methods of lists, maps and buffers that change them. */
export const CHANGING_METHODS =
  'push\\w*|append\\w*|extend\\w*|add|insert|unshift|splice|update|set|put|store|setdefault|write\\w*|shift|pop\\w*|remove\\w*|delete|discard|clear|drain|truncate|retain|sort\\w*|reverse|rotate\\w*|move_to_end|split_off';
const CHANGES = new RegExp(`^(?:${CHANGING_METHODS})$`, 'i');
/** Library functions that change their first argument. */
const CHANGES_ARGUMENT =
  /^(?:assign|shuffle|delete|setattr|Slice(?:Stable)?|Sort\w*|Strings|Copy|Unmarshal|Fprint\w*|writeln?)$/;
/** Methods and functions whose result holds the same items, or is one of them. */
const VIEW =
  /^(?:at|get|get_mut|setdefault|find\w*|filter|slice|entries|values|items|iter|iter_mut|last_mut|enumerate|reversed|toReversed|rev|list|flat|unwrap|take|skip)$/;
const WALKS = /^(?:forEach|map|for_each)$/;
const MAX_ALIASES = 4;

/** The writes to whatever these expressions refer to. */
export function writesThrough(document: Document, uses: Node[], outerKeys: string[] = [], aliases = 0): Mutation[] {
  return uses.flatMap((use) => {
    const { node, keys } = widest(document, use, outerKeys);
    const parent = node.parent;
    const throughAlias = (bindings: Binding[]) =>
      aliases === MAX_ALIASES
        ? []
        : bindings.flatMap((alias) =>
            writesThrough(document, usesOf(document, alias), [...keys, ...alias.keys], aliases + 1),
          );
    if (!parent) return [];
    if (parent.kind === 'assign' || parent.kind === 'each') {
      const value = valueOf(parent);
      if (targetOf(parent) === node)
        return node.kind === 'name' || !value ? [] : { node: parent, keys, values: [value] };
      if (value !== node) return [];
      return throughAlias(
        boundBy(document, parent).filter((alias) => !contains(alias.node, use) || alias.name !== document.slice(use)),
      );
    }
    if (/^del(?:ete)?\b/.test(document.text.slice(parent.start, node.start))) return { node: parent, keys, values: [] };
    if (parent.kind === 'member' && isCalled(parent)) {
      const call = parent.parent!;
      const [method, values] = [nameOf(parent, document.text), argumentsOf(call)];
      if (WALKS.test(method) && values[0]?.kind === 'function')
        return throughAlias(parametersOf(document, values[0])[0] ?? []);
      if (!CHANGES.test(method)) return [];
      const isKeyed = /^(?:set\w*|insert|pop|remove|delete)$/i.test(method) && values[0]?.kind === 'string';
      if (!isKeyed) return { node: call, keys, values };
      return { node: call, keys: [...keys, nameOf(values[0], document.text)], values: values.slice(1) };
    }
    const list = parent.kind === 'pair' ? parent.parent : parent;
    const call = list?.kind === 'arguments' ? list.parent! : undefined;
    // A call whose result is used is followed through that result.
    const isForEffect =
      call?.parent?.type === 'expression_statement' ||
      call?.parent?.kind === 'function' ||
      call?.parent?.kind === 'return';
    if (!call || !isForEffect) return [];
    if (!CHANGES_ARGUMENT.test(nameOf(calleeOf(call), document.text)))
      return { node: call, keys, values: [], argument: node };
    return list!.children[0] === node ? { node: call, keys, values: list!.children.slice(1) } : [];
  });
}

/** The widest expression around a use that still refers to the same value or to a part of it. */
function widest(document: Document, use: Node, outerKeys: string[]): { node: Node; keys: string[] } {
  const keys = [...outerKeys];
  let node = use;
  for (let parent = node.parent; parent; parent = node.parent) {
    if (parent.kind === 'member' && parent.children[0] === node) {
      const key = keyRead(document, parent);
      if (isCalled(parent)) {
        if (!VIEW.test(key ?? '')) break;
        node = parent.parent!;
        const [first] = argumentsOf(node);
        if (first?.kind === 'string') keys.push(nameOf(first, document.text));
        continue;
      }
      if (key !== undefined) keys.push(key);
      node = parent;
    } else if (parent.kind === 'arguments' && isView(document, calleeOf(parent.parent!) ?? parent)) {
      node = parent.parent!;
    } else if (isChoiceOrPointer(document, parent, node)) node = parent;
    else break;
  }
  return { node, keys };
}

/** A function of the same file that only picks out parts of its argument gives those parts themselves. */
function isView(document: Document, callee: Node): boolean {
  const name = document.slice(callee);
  if (VIEW.test(name)) return true;
  const func = callee.kind === 'name' ? document.bindings(name)[0]?.value : undefined;
  const results = func?.kind === 'function' ? returnsOf(document, func) : [];
  const isPart = (result: Node) =>
    result.kind === 'member' || (result.kind === 'name' && !!result.parent?.type.startsWith('yield'));
  return results.length > 0 && results.every(isPart);
}

function isChoiceOrPointer(document: Document, parent: Node, node: Node): boolean {
  if (/^(?:ternary|conditional)_expression$/.test(parent.type)) return node !== child(parent, 'condition');
  if (parent.kind === 'slice') return node.field === 'operand';
  return /^[&*](?:mut )?$/.test(document.text.slice(parent.start, node.start));
}

function boundBy(document: Document, node: Node): Binding[] {
  return document.derived(bindingsByNode).get(node) ?? [];
}

function bindingsByNode({ outline }: Document): Map<Node, Binding[]> {
  const byNode = new Map<Node, Binding[]>();
  for (const binding of outline.bindings ?? []) if (!binding.member) append(byNode, binding.node, binding);
  return byNode;
}
