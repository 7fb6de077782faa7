import type { Document } from '../document';
import { calleeOf, enclosing, guardOf, isShortCircuit, type Node, nodeAt, visit } from '../languages/syntax';
import { contains, type TextSpan } from '../text/flat';
import type { Template } from '../text/template';
import type { Directive } from './directives';
import { promptsOf } from './prompt-flow';
import { recogniserOf } from './prompts';
import { readsOf, resultsOf } from '../flow/scopes';
import { volatilityOf } from '../flow/volatility';

/** What a boundary divides: the expression, string or function that it stands in, or else its file. */
export function extentOf(document: Document, boundary: Directive): TextSpan {
  const { root, templates } = document.outline;
  const inside = root && nodeAt(root, boundary);
  const template = templates.find((one) => contains(one, boundary));
  if (!inside) return template ?? { start: 0, end: document.text.length };
  if (inside.kind === 'list' || inside.kind === 'arguments') return template ?? inside;
  return (inside.kind === 'function' ? inside : enclosing(inside, 'function')) ?? template ?? root;
}

/** What varies or is conditional above a boundary. */
export async function varyingAbove(document: Document, boundary: Directive): Promise<TextSpan[]> {
  const { root, templates } = document.outline;
  const extent = extentOf(document, boundary);
  const prompts = await promptsOf(document);
  const found: TextSpan[] = [];
  const inPrompt = (template: Template) => {
    if (!template.node || contains(template, boundary) || prompts.has(template)) return true;
    // In a function, other strings count if they have a name, and so may be used below.
    return extent !== root && recogniserOf(document).useAt(template.node) !== 'none' && template.names.length > 0;
  };
  for (const template of templates) {
    if (!contains(extent, template) || template.start >= boundary.start || !inPrompt(template)) continue;
    found.push(...template.conditions);
    const home = template.node && guardOf(template.node, document.text);
    for (const part of template.parts) {
      if (part.kind === 'space') continue;
      if (part.kind === 'hole' && (part.value ? varies(document, part.value) : !isConstantName(String(part.key))))
        found.push(part);
      if (part.branch === 0 || !root) continue;
      const node = part.kind === 'hole' ? part.value : nodeAt(root, { start: part.offsets[0]!, end: part.offsets[0]! });
      const guard = node && guardOf(node, document.text);
      if (guard && guard !== home && !contains(guard, boundary)) found.push(conditionOf(guard));
    }
  }
  // The blocks of a list, which are objects and so belong to no template.
  const list = root && nodeAt(root, boundary);
  for (const item of list?.kind === 'list' ? list.children : []) {
    if (!found.some((span) => contains(item, span)) && varies(document, item)) found.push(item);
  }
  return found.filter(({ start }) => start < boundary.start);
}

function conditionOf(guarded: Node): TextSpan {
  const siblings = guarded.parent!.children;
  return siblings.find(({ field }) => field === 'condition' || field === 'right' || field === 'value') ?? siblings[0]!;
}

function isConstantName(name: string): boolean {
  return /^_*[A-Z][A-Z\d_]+$/.test(name);
}

/** Whether an expression is conditional, or reads something that is not fixed for the life of the process. */
function varies(document: Document, expression: Node, depth = 0): boolean {
  let changes = false;
  visit(expression, (node) => {
    changes ||=
      volatilityOf(document, node) !== undefined ||
      node.kind === 'branch' ||
      (node.kind === 'binary' && isShortCircuit(node, document.text));
  });
  if (changes || /\b(?:self|this)\.[a-z]\w*\b(?!\()/.test(document.slice(expression))) return true;
  return readsOf(document, expression).some(({ node, bindings: [binding, ...others] }) => {
    if (!binding || depth > 3 || contains(expression, binding.node)) return false;
    if (!binding.scope && binding.node.kind !== 'function') return false;
    if (binding.node.kind === 'declare' || others.length > 0) return true;
    if (binding.node.kind !== 'function')
      return resultsOf(document, binding).some((result) => varies(document, result, depth + 1));
    // A function varies if it has several results. The arguments of the call are judged as part of the expression.
    const isCalled = node.parent?.kind === 'call' && calleeOf(node.parent) === node;
    return isCalled && resultsOf(document, binding).length > 1;
  });
}
