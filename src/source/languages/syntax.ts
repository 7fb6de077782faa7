/** Syntax trees, in terms that all the parsed languages share. */

import type { Decoded } from '../text/escapes';
import type { TextSpan } from '../text/flat';

/** What a node does, in terms that all the parsed languages share. */
export type Kind =
  | 'string'
  /** Strings side by side, which are one string. */
  | 'adjacent'
  | 'binary'
  | 'call'
  | 'arguments'
  | 'list'
  | 'object'
  | 'name'
  | 'member'
  /** The bounds of a slice, or a slice with its bounds. */
  | 'slice'
  /** `self` or `this`, in a grammar that does not read it as a name. */
  | 'self'
  | 'function'
  /** A class, or a block of methods for one type. */
  | 'class'
  | 'comprehension'
  | 'assign'
  /** A key or a named argument, with its value. */
  | 'pair'
  /** A parameter, field or type: a name with no value. */
  | 'declare'
  /** Binds each item of a collection. */
  | 'each'
  | 'branch'
  /** A `return` or a `yield`. */
  | 'return'
  /** A `break` or a `continue`. */
  | 'jump'
  | 'block'
  | 'comment'
  /** Stands for its first child, as parentheses and casts do. */
  | 'wrap'
  /** Stands for its child if it has only one. */
  | 'group';

/** A node of a syntax tree. Plain objects, since the parser's own live in WebAssembly memory and must be freed. */
export interface Node extends TextSpan {
  type: string;
  kind?: Kind;
  field?: string;
  parent?: Node;
  children: Node[];
}

/** A name that a file takes from another module. */
export interface Import {
  /** The name in the importing file, or `*` for all the module's names. */
  local: string;
  /** The module, as the source spells it. */
  module: string;
  /** The name in the module. Absent when the module itself is imported. */
  name?: string;
}

/** Where to look for a module's file. */
export interface ModulePath {
  /** For a relative import: how many folders to go up first. */
  up?: number;
  segments: string[];
}

/** How a language finds names in other files. */
export interface Modules {
  imports(root: Node, source: string): Import[];
  path(module: string): ModulePath;
  /** The name, without an extension, of the file that stands for its folder. */
  index: string;
  /** Whether a module's name followed by a dot and a name may be another file. */
  hasSubmodules: boolean;
  /** The value that a file exports as a whole. */
  mainExport?(root: Node, source: string): Node | undefined;
}

/** All that is particular to one parsed language. */
export interface Grammar {
  wasm(): string;
  /** The grammar's node types, separated by spaces. */
  kinds: Partial<Record<Kind, string>>;
  /** Rewrites what the parser would not look into. Every offset must stay as it is. */
  prepare?(source: string): string;
  /** Cuts off the tests at the end of a file. */
  withoutTests?: (source: string) => string;
  /** The text and the embedded expressions of a string, in order. */
  string(node: Node, source: string): (Decoded | Node)[];
  /** Files of one family can use each other's names. */
  family: string;
  /** Without this, a name from another file is looked for by its spelling, in the nearest files first. */
  modules?: Modules;
  /** The name of the method that makes an object. */
  constructorName?: string;
  /** The methods that give an object's items or its text, when other code loops over the object or prints it. */
  converters?: string[];
  /** The methods that a JSON encoder calls by itself. */
  encoders?: string[];
  /** Whether the last expression of a block is the block's value. */
  blocksHaveValues?: boolean;
  /** Whether a placeholder of a format string reads the variable of its name. */
  placeholdersReadScope?: boolean;
  /** Collections whose order differs from one walk or one process to the next. */
  unordered?: {
    /** Matches code that makes or declares such a collection. */
    pattern: RegExp;
    /** The node types that are such a collection. */
    types?: string[];
  };
}

export function child(node: Node, ...fields: string[]): Node | undefined {
  return node.children.find(({ field }) => field !== undefined && fields.includes(field));
}

/** What an assignment, pair, declaration or loop binds. */
export function targetOf(node: Node): Node | undefined {
  return child(node, 'left', 'name', 'key', 'pattern', 'field', 'alias');
}

export function valueOf(node: Node): Node | undefined {
  // Only in `value as name` does the value come first.
  return child(node, 'right', 'value') ?? (child(node, 'alias') && node.children[0]);
}

export function calleeOf(call: Node): Node | undefined {
  const callee = child(call, 'function', 'constructor', 'type', 'name');
  // A callee with type arguments holds the callee itself.
  return (callee && callee.kind === undefined && child(callee, 'function')) || callee;
}

export function argumentsOf(call: Node): Node[] {
  const list = child(call, 'arguments', 'body');
  return list?.kind === 'arguments' ? list.children : list ? [list] : [];
}

/** What a method is called on. */
export function receiverOf(call: Node): Node | undefined {
  const callee = calleeOf(call);
  return callee?.kind === 'member' ? callee.children[0] : undefined;
}

export function enclosing(node: Node, kind: Kind): Node | undefined {
  let outer = node.parent;
  while (outer && outer.kind !== kind) outer = outer.parent;
  return outer;
}

/** Visits a tree in source order. A visitor that returns false skips the node's children. */
export function visit(node: Node, visitor: (node: Node) => boolean | void): void {
  if (visitor(node) === false) return;
  for (const inner of node.children) visit(inner, visitor);
}

/** The smallest node that holds a span. */
export function nodeAt(root: Node, span: TextSpan): Node {
  const inner = root.children.find(({ start, end }) => start <= span.start && span.end <= end);
  return inner ? nodeAt(inner, span) : root;
}

/** The innermost condition or loop, within its function, that decides whether this node runs. */
export function guardOf(node: Node, source: string): Node | undefined {
  for (let inner = node; inner.parent && inner.kind !== 'function'; inner = inner.parent) {
    const outer = inner.parent;
    if ((outer.kind === 'branch' || outer.kind === 'each') && inner.field !== 'condition') return inner;
    if (outer.kind === 'binary' && inner.field === 'right' && isShortCircuit(outer, source)) return inner;
  }
  return undefined;
}

export function isShortCircuit(node: Node, source: string): boolean {
  return /^(?:&&|\|\||\?\?|and|or)$/.test(operatorOf(node, source));
}

/** The operator of a binary expression or an assignment. */
export function operatorOf(node: Node, source: string): string {
  const [left, right] = [child(node, 'left'), child(node, 'right')];
  if (!left || !right) return '';
  const between = source.slice(left.end, right.start).replace(/(?:\/\/|#).*|\/\*[^]*?\*\//g, '');
  return /[-+*/%=|?<>:]+|&&|\b(?:and|or)\b/.exec(between)?.[0] ?? '';
}

/** The last word of a name, a member, a subscript or a quoted key. */
export function nameOf(node: Node | undefined, source: string): string {
  if (!node) return '';
  if (node.kind === 'name') return source.slice(node.start, node.end);
  const last = node.children.at(-1);
  if (node.kind === 'member' && last?.kind === 'name') return nameOf(last, source);
  const words = source.slice(Math.max(node.start, node.end - 60), node.end).match(/[\p{L}_$][\p{L}\d_$-]*/gu);
  return words?.at(-1) ?? '';
}

/** A function's own name, or that of the variable or key that holds it. */
export function functionName(node: Node, source: string): string {
  const { parent } = node;
  const held = parent?.kind === 'assign' || parent?.kind === 'pair';
  return nameOf(child(node, 'name') ?? (held ? targetOf(parent) : undefined), source);
}
