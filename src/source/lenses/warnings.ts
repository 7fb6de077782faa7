import type { Document } from '../document';
import { isDecoy } from '../files/roles';
import {
  argumentsOf,
  calleeOf,
  enclosing,
  functionName,
  type Node,
  nameOf,
  nodeAt,
  valueOf,
  visit,
} from '../languages/syntax';
import { contains, type Span } from '../text/flat';
import { type Hole, holesOf, type Template } from '../text/template';
import type { Warning } from '../types';
import { extentOf, varyingAbove } from './boundary';
import { acceptanceAt, completionOf, directivesOf, volatileAt } from './directives';
import { MODEL_CODE, promptsOf } from './prompts';
import { isSortedLater, isUnordered, readsOf, type Volatility, volatilityAt, volatilityOf } from './volatility';

interface Found {
  span: Span;
  kind: Volatility | 'above-boundary' | undefined;
}

/** Past these, a file is generated or beyond help. */
const MAX_WARNINGS = 200;
const MAX_HOLES = 500;
const RENDERS = /^(?:render|render_template|format|substitute|safe_substitute|replace|replaceAll)$/;

/** What in a file will break a cache, in source order. */
export function warningsOf(document: Document): Warning[] {
  const directives = directivesOf(document);
  const boundaries = directives.filter(({ kind }) => kind === 'boundary');
  const isBelow = ({ span }: Found) =>
    boundaries.some((one) => one.start < span.start && contains(extentOf(document, one), span));
  const found: Found[] = [
    // A date costs one miss a day, and is the usual cure for a clock.
    ...(isDecoy(document.role) ? [] : volatileIn(document)).filter(
      (one) => one.kind && one.kind !== 'date' && !isBelow(one),
    ),
    ...boundaries
      .flatMap((one) => varyingAbove(document, one))
      .map((span) => ({ span, kind: 'above-boundary' as const })),
  ];
  const warn = (span: Span, kind: Warning['kind'], accept: Warning['accept']): Warning => ({
    ...document.range(span),
    kind,
    preview: document.preview(span.start),
    accept,
  });
  return [
    ...found
      .slice(0, MAX_WARNINGS)
      .filter(
        ({ span }, i) => !found.slice(0, i).some((other) => contains(other.span, span) || contains(span, other.span)),
      )
      .filter(({ span }) => !reasonFor(document, span))
      .map(({ span, kind }) => warn(span, kind as Warning['kind'], acceptanceAt(document, span.start))),
    ...directives
      .filter(({ kind, reason }) => kind === 'volatile' && !reason)
      .slice(0, MAX_WARNINGS)
      .map((directive) => warn(directive, 'reason-missing', completionOf(document, directive))),
  ].sort((a, b) => a.line - b.line || a.column - b.column);
}

/** The reason that accepts a value, given where it is used or where its variable is set. */
export function reasonFor(document: Document, span: Span): string | undefined {
  if (directivesOf(document).length === 0) return undefined;
  const { root } = document.outline;
  const node = root && nodeAt(root, span);
  const sets =
    node?.start === span.start ? readsOf(document, node).flatMap(({ bindings }) => bindings[0]?.node ?? []) : [];
  return [span, ...sets].map(({ start }) => volatileAt(document, start)?.reason).find(Boolean);
}

function volatileIn(document: Document): Found[] {
  const { root, templates } = document.outline;
  const prompts = promptsOf(document);
  const found: Found[] = [];
  const early = templates.filter((template) => template.parts.length > 1 && prompts.useOf(template) === 'early');
  for (const template of early) {
    for (const hole of holesOf(template.parts).slice(0, MAX_HOLES)) {
      const kind = found.length < MAX_WARNINGS ? volatilityAt(document, hole) : undefined;
      if (kind && !isFilledByPrompt(document, hole, early)) found.push({ span: hole.value ?? hole, kind });
    }
    // Text that is written once for each item of a collection.
    for (const part of root ? template.parts : []) {
      const start = part.kind === 'hole' ? part.start : part.kind === 'text' ? part.offsets[0]! : undefined;
      const loop = part.branch !== 0 && start !== undefined && loopAround(nodeAt(root!, { start, end: start }));
      if (loop && contains(template, loop)) found.push(orderOf(document, loop));
    }
  }
  if (!root || !MODEL_CODE.test(document.text)) return found.filter(({ kind }) => kind);
  const filled = new Set(templates.flatMap(({ parts }) => holesOf(parts).map(({ key }) => key)));
  visit(root, (node) => {
    if (node.kind === 'each' && listsTools(document, node)) found.push(orderOf(document, node));
    if (node.kind !== 'call' || !RENDERS.test(nameOf(calleeOf(node), document.text))) return;
    // The template is in another file, so the warning goes on what is handed to it.
    if (!/system/i.test(document.slice(calleeOf(node)!).slice(0, 120)) && prompts.useAt(node) !== 'early') return;
    for (const arg of argumentsOf(node).flatMap((one) => (one.kind === 'object' ? one.children : [one]))) {
      const value = arg.kind === 'pair' ? valueOf(arg) : arg;
      if (value && !filled.has(nameOf(arg.children[0], document.text)))
        found.push({ span: value, kind: volatilityOf(document, value) });
    }
  });
  return found.filter(({ kind }) => kind);
}

/** Whether a hole takes the text of other templates, which then get the warning themselves. */
function isFilledByPrompt(document: Document, { value }: Hole, early: Template[]): boolean {
  if (!value) return false;
  const sources = [value, ...readsOf(document, value).flatMap(({ bindings }) => bindings[0]?.node ?? [])];
  return early.some(
    (template) =>
      sources.some((source) => contains(source, template)) &&
      !contains(template, value) &&
      holesOf(template.parts).some((hole) => volatilityAt(document, hole)),
  );
}

function loopAround(node: Node): Node | undefined {
  for (let outer = node.parent; outer && outer.kind !== 'function'; outer = outer.parent) {
    const loop =
      outer.kind === 'each'
        ? outer
        : outer.children.find(({ kind, type }) => kind === 'each' && type.endsWith('clause'));
    if (loop) return loop;
  }
  return undefined;
}

function orderOf(document: Document, loop: Node): Found {
  const collection = valueOf(loop);
  return { span: collection ?? loop, kind: collection && isUnordered(document, collection) ? 'unordered' : undefined };
}

/** Whether a loop fills a list of tool definitions that nothing sorts afterwards. */
function listsTools(document: Document, loop: Node): boolean {
  const whole = loop.type.endsWith('clause') ? loop.parent! : loop;
  const scope = enclosing(loop, 'function');
  const holder =
    whole.parent?.kind === 'assign' || whole.parent?.kind === 'pair' ? whole.parent.children[0] : undefined;
  const filled = holder
    ? document.slice(holder)
    : /(\w+)(?: = append\(|\.(?:append|push)\()/.exec(document.slice(whole))?.[1];
  if (!filled || /name|keys|ids/i.test(filled) || isSortedLater(document, filled, whole)) return false;
  const toolList = /tools$|tool_?(?:def|spec|schema|param|decl)\w*s$/i;
  return toolList.test(filled) || (scope !== undefined && toolList.test(functionName(scope, document.text)));
}
