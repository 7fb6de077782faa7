/** Chooses the part of a statement that the user is shown. */

import type { Document, CodePlace } from '../document';
import { calleeOf, type Node, valueOf } from '../languages/syntax';

/** The part of a node to underline: a pair's value, or the last link of a chain of calls that spans lines. */
export function placeOf(document: Document, node: Node): CodePlace {
  const value = node.kind === 'pair' ? valueOf(node) : undefined;
  if (value && document.lineAt(value.start) === document.lineAt(node.start))
    return { document, start: value.start, end: value.end };
  const callee = node.kind === 'call' ? calleeOf(node) : undefined;
  const method = callee?.kind === 'member' ? callee.children.at(-1)! : node;
  const start = document.lineAt(method.start) > document.lineAt(node.start) ? method.start : node.start;
  return { document, start, end: Math.min(node.end, document.line(document.lineAt(start)).end) };
}
