/** Finds the signs of a rule in one file, and weighs each by the code around it. */

import type { Document, Place } from '../document';
import { enclosing, functionName, guardOf, type Node, nodeAt, targetOf, valueOf, visit } from '../languages/syntax';
import { isSortedLater, isUnordered, volatilityOf } from '../lenses/volatility';
import { contains, type Span } from '../text/flat';
import type { Rule, Sign } from './signs';

/** Code that may build the field at fault. */
export interface Suspect extends Place {
  score: number;
  /** The value that it gives to a key. */
  value?: Node;
}

const REQUEST_KEY =
  /\b(?:model|messages|input|instructions|tools|system|max_?(?:output_?)?tokens|contents)["']?\s*[:=,]/gi;
/** A call that makes a set, or is handed one, and does not walk it. */
const KEEPS_SET =
  /^(?!list\(|tuple\(|map\(|.*(?:\.join\(|\.extend\(| for )).*\b(?:frozen)?set\(|^(?:frozen)?set\(|^Hash(?:Map|Set)|^[\w.]+\.(?:union|difference|intersection)\(/;
const REPORTS = /\b(?:log(?:ger|ging)?|console|print(?:ln|f)?|debug|\w*span|span_\w+|tracer|telemetry)[.(!]/i;
const MAY_BE_UNORDERED =
  /\brange \S|\bHash(?:Map|Set)\b|\b(?:frozen)?set[([]|\{\w.* for \w.*\}|= \{\s*["'][^:{}]{1,400}\}|listdir|glob\(|iterdir/;

function* matchesOf(text: string, { pattern }: Sign): Generator<Span> {
  let count = 0;
  for (const match of text.matchAll(new RegExp(pattern.source, `${pattern.flags}g`))) {
    if (count++ === 200) return;
    yield { start: match.index, end: match.index + match[0].length };
  }
}

/** The most that a file could score, judged without parsing it. */
export function promiseOf(text: string, rule: Rule): number {
  const signs = rule.unordered
    ? [...rule.signs, { pattern: MAY_BE_UNORDERED, weight: rule.unordered - 2 }]
    : rule.signs;
  let best = -Infinity;
  for (const sign of signs) {
    for (const { start, end } of matchesOf(text, sign)) {
      const line = text.slice(text.lastIndexOf('\n', start) + 1, end + 60);
      const around = text.slice(Math.max(0, start - 400), end + 400);
      const about = !rule.subject
        ? requestKeys(around)
        : rule.subject.test(line)
          ? 3
          : rule.subject.test(around)
            ? 1
            : -2;
      best = Math.max(best, sign.weight + about);
    }
  }
  return best;
}

function requestKeys(text: string): number {
  return Math.min(3, new Set(text.match(REQUEST_KEY)?.map((key) => key.replace(/\W+$/, ''))).size);
}

/** `crowding`, from 0 to 1, is how likely the workspace is to have such code by chance. */
export function inspect(document: Document, rule: Rule, crowding: number): Suspect[] {
  const { root, comments = [] } = document.outline;
  const byLine = new Map<number, Suspect>();
  const add = (span: Span, weight: number, value?: Node) => {
    const line = document.lineAt(span.start);
    const known = byLine.get(line);
    if (known) known.score += Math.max(0, weight) / 2;
    else
      byLine.set(line, {
        document,
        start: span.start,
        end: span.end,
        value,
        score: weight + contextOf(document, span, rule),
      });
  };
  if (root && rule.unordered) for (const node of unorderedIn(document, root)) add(node, rule.unordered);

  for (const sign of rule.signs.toSorted((a, b) => b.weight - a.weight)) {
    const seen = new Set<number>();
    for (const span of matchesOf(document.text, sign)) {
      const node = root && nodeAt(root, span);
      if (seen.has(document.lineAt(span.start)) || comments.some((comment) => contains(comment, span))) continue;
      const string =
        node && /string/.test(node.type) ? (node.kind === 'string' ? node : enclosing(node, 'string')) : undefined;
      if (string && !sign.quoted && !(sign.key && string.end - string.start <= span.end - span.start + 2)) continue;
      if (sign.quoted && string?.parent?.type === 'expression_statement') continue;
      if (node && (isImport(node) || (sign.key && isDeclaration(node)))) continue;

      const guarded = node && (sign.key || sign.quoted) && guardOf(node, document.text) ? 2 : 0;
      const value = sign.key && node ? valueAt(string ?? node) : undefined;
      // A word that only looks like a key, or a call whose result is only tested.
      if (node && (sign.key ? !value || value.kind === 'function' : !sign.quoted && isTested(node))) continue;
      seen.add(document.lineAt(span.start));
      const shown = value ?? (node && !sign.key && node.end - node.start < 160 ? (string ?? node) : span);
      const onLine = document.lineAt(shown.start) === document.lineAt(span.start) ? shown : span;
      // A key of one common word, such as `model`, is a request's only among the other keys of one.
      const isCommon = sign.key && !rule.subject && /^[A-Za-z][a-z]+$/.test(document.slice(span));
      const doubt = isCommon ? 2.5 * crowding * Math.max(0, 2 - requestKeys(linesAround(document, span))) : 0;
      add(onLine, sign.weight + guarded + (sign.key ? variationOf(document, span, value) : 0) - doubt, value);
    }
  }
  return [...byLine.values()];
}

function isTested(node: Node): boolean {
  return (
    node.field === 'condition' ||
    (node.parent !== undefined && node.kind !== 'function' && node.kind !== 'block' && isTested(node.parent))
  );
}

function isImport(node: Node): boolean {
  return /^(?:import|use)_/.test(node.type) || (node.parent !== undefined && isImport(node.parent));
}

/** A field, parameter or type of that name gives it no value. */
function isDeclaration(node: Node): boolean {
  const { parent } = node;
  if (
    node.kind === 'declare' ||
    parent?.kind === 'declare' ||
    /signature|pattern$|^raw_string/.test(parent?.type ?? '')
  )
    return true;
  return parent?.kind === 'function' || (parent?.kind === 'assign' && !valueOf(parent));
}

function valueAt(key: Node): Node | undefined {
  if (key.type === 'shorthand_property_identifier' || key.parent?.type === 'field_initializer_list') return key;
  for (let node = key, steps = 0; node.parent && steps < 3; node = node.parent, steps++) {
    if (node.parent.kind === 'pair' || node.parent.kind === 'assign')
      return targetOf(node.parent) === node ? valueOf(node.parent) : undefined;
    if (node.parent.kind === 'arguments') return node.kind === 'string' ? node.parent.children[1] : undefined;
    if (node.parent.kind === 'call') return node.parent.children.find(({ kind }) => kind === 'arguments')?.children[0];
  }
  return undefined;
}

/** A key that is given a constant cannot be what changes. */
function variationOf(document: Document, key: Span, value: Node | undefined): number {
  if (!value) return /^\W*[:=(]\s*(?:["'\d]|true|false)/i.test(document.text.slice(key.end, key.end + 12)) ? -2 : 0;
  if (volatilityOf(document, value)) return 4;
  let score = -2;
  visit(value, (node) => {
    if (node.kind === 'branch') score = 3;
    // A member of an enumeration.
    if (node.kind === 'member' && /^[A-Z]\w*(?:\.|::)[A-Z]\w*$/.test(document.slice(node))) return false;
    const isRead = node.kind === 'name' && !(node.parent?.kind === 'pair' && node.field !== 'value');
    if (isRead && !/^(?:[A-Z][A-Z\d_]+|None|True|False|undefined)$/.test(document.slice(node)))
      score = Math.max(score, 1.5);
    return true;
  });
  // Stored, to reach the request later.
  return /(?:self|this)\.$/.test(document.text.slice(Math.max(0, key.start - 5), key.start)) ? score - 2 : score;
}

function linesAround(document: Document, { start }: Span): string {
  const line = document.lineAt(start);
  return document.text.slice(document.line(Math.max(1, line - 8)).start, document.line(line + 8).end);
}

/** How much the code around a span is about what the rule concerns. */
function contextOf(document: Document, span: Span, { subject }: Rule): number {
  const line = document.lineAt(span.start);
  const around = linesAround(document, span);
  if (!subject) return requestKeys(around) - 1;
  const { root } = document.outline;
  const scope = root && enclosing(nodeAt(root, span), 'function');
  const head = scope
    ? `${functionName(scope, document.text)} ${document.slice(document.line(document.lineAt(scope.start)))}`
    : '';
  const score =
    (subject.test(document.slice(span)) ? 2 : 0) +
    (subject.test(document.slice(document.line(line))) ? 1.5 : 0) +
    (subject.test(head) ? 1.5 : 0) +
    (subject.test(around) ? 1 : 0);
  if (REPORTS.test(document.slice(document.line(line)))) return -4;
  return score || (subject.test(document.text) ? -2 : -10);
}

/** The places that walk over a collection with no order, and do not sort the result. */
function unorderedIn(document: Document, root: Node): Node[] {
  const found: Node[] = [];
  visit(root, (node) => {
    const walked = node.kind === 'each' ? valueOf(node) : node.kind === 'call' ? node : undefined;
    if (!walked || walked.end - walked.start > 400 || !isUnordered(document, walked)) return true;
    const whole = node.type.endsWith('clause') ? node.parent! : node;
    // A set that is only kept, and a loop that fills another map, show no order.
    const code = document.slice(whole);
    const ordersNothing =
      node.kind === 'call'
        ? KEEPS_SET.test(code)
        : /\] = /.test(code) && !/append|push|Write|print/.test(code) && !document.path.endsWith('.py');
    if (!ordersNothing && !isSortedLater(document, '', whole) && !document.text.endsWith('sorted(', whole.start))
      found.push(walked);
    return node.kind === 'each';
  });
  return found;
}
