import { holesOf } from '../text/template';
import type { Document } from '../document';
import { readsOf } from '../flow/scopes';
import { type Node, nodeAt } from '../languages/syntax';
import { contains, type TextSpan } from '../text/flat';
import type { Acceptance } from '../types';

/** A `cacheblame:` comment. The span runs from that word to the end of the reason. */
export interface Directive extends TextSpan {
  kind: 'boundary' | 'volatile';
  reason: string;
  /** The code of the one value that the comment accepts, if it names one in backticks before its reason. */
  value?: string;
  line: number;
  /** The comment is alone on its line, so it applies to the next line. */
  alone: boolean;
}

const DIRECTIVE =
  /(\{#-?|\{\{~?!(?:--)?|\{\{-? ?\/\*|<!--|\/\*+|\/\/+|#|--|^[ \t]*\*)[ \t]*(cacheblame:[ \t]*(boundary|volatile)\b(.*?))[ \t]*(-?#\}|(?:--)?~?\}\}|\*\/(?: ?-?\}\})?|-->|\r?$)/dgm;

/** The code as it was before values were accepted in it. */
export function withoutDirectives(code: string): string {
  return code.replace(/^[ \t]*(?:\/\/|#) ?cacheblame:.*\r?\n|[ \t]+(?:\/\/|#) ?cacheblame:.*/gm, '');
}

export function directivesOf(document: Document): Directive[] {
  return document.derived(find);
}

function find(document: Document): Directive[] {
  const { comments } = document.outline;
  if (!document.text.includes('cacheblame:')) return [];
  return [...document.text.matchAll(DIRECTIVE)].flatMap((match) => {
    const [start, end] = match.indices![2]!;
    // A template's own comments count wherever the template is; the host language's, only outside its strings.
    if (comments && !/^[{<]/.test(match[1]!) && !comments.some((comment) => contains(comment, { start, end })))
      return [];
    const line = document.lineAt(start);
    const alone = document.slice(document.line(line)).trim() === match[0].trim();
    const [, value, reason = ''] = /^(?:\s*`(.+?)`(?!`))?[\s:,–—-]*(.*)/.exec(match[4]!)!;
    return {
      value,
      kind: match[3] as Directive['kind'],
      reason: /[\p{L}\d]/u.test(reason) ? reason : '',
      start,
      end,
      line,
      alone,
    };
  });
}

/** The nearest line at or above an offset before which a comment can go without landing in a string. */
function safeLine(document: Document, offset: number): number {
  const { root, templates } = document.outline;
  const line = document.lineAt(offset);
  if (document.language.family === 'text') return line;
  const { start } = document.line(line);
  let around: TextSpan | undefined;
  if (root) {
    for (let node: Node | undefined = nodeAt(root, { start, end: start }); node; node = node.parent) {
      if (node.start < start && (node.kind === 'string' || node.type.startsWith('jsx_'))) around = node;
    }
  } else around = templates.find((template) => template.start < start && start < template.end);
  if (around) return safeLine(document, around.start);
  return line > 1 && document.slice(document.line(line - 1)).endsWith('\\') ? safeLine(document, start - 1) : line;
}

/** The `volatile` comments that speak of an offset: on its line, or above its line or the string that holds it. */
function commentsOn(document: Document, offset: number): Directive[] {
  const directives = directivesOf(document).filter(({ kind }) => kind === 'volatile');
  if (directives.length === 0) return [];
  const lines = [document.lineAt(offset), safeLine(document, offset)];
  return directives.filter((directive) =>
    lines.some((line) => {
      if (directive.line === line) return true;
      if (!directive.alone || directive.line > line) return false;
      // The reason may run on over more comment lines.
      const between = document.text.slice(document.line(directive.line + 1).start, document.line(line).start);
      return (
        between === '' || (document.language.family !== 'text' && /^(?:[ \t]*(?:\/\/|#|\*).*\r?\n)+$/.test(between))
      );
    }),
  );
}

/**
 * The reason that accepts a value: given where the value stands, or where a variable that it reads is set. One comment
 * accepts one value. A comment that names none takes the first of the `volatile` values that it speaks of.
 */
export function reasonFor(document: Document, span: TextSpan, volatile: TextSpan[]): string | undefined {
  if (directivesOf(document).length === 0) return undefined;
  const comments = commentsOn(document, span.start).filter(({ reason }) => reason);
  const naming = (one: TextSpan) => comments.find(({ value }) => value === labelOf(document, one));
  // A comment may also start with code in backticks that names no value.
  const general = comments.filter(({ value }) => value === undefined || !valuesBeside(document, span).includes(value));
  const earlier = volatile.filter(
    (one) => one.end <= span.start && !naming(one) && commentsOn(document, one.start).includes(general[0]!),
  );
  const own = naming(span) ?? general[earlier.length];
  if (own) return own.reason;
  const { root } = document.outline;
  const node = root && nodeAt(root, span);
  const isValue =
    node?.start === span.start && (node.kind === 'name' || node.kind === 'member' || node.kind === 'call');
  const sets = isValue ? readsOf(document, node).flatMap(({ bindings }) => bindings[0]?.node ?? []) : [];
  const elsewhere = sets.flatMap(({ start }) => commentsOn(document, start)).filter((one) => !comments.includes(one));
  return elsewhere.find(({ reason }) => reason)?.reason;
}

/** A value's code, as a comment can hold it. */
function labelOf(document: Document, span: TextSpan): string {
  return document
    .slice(span)
    .replace(/[\s`]+|[#%*]?\}+|\*\//g, ' ')
    .trim()
    .slice(0, 60)
    .trim();
}

/** The labels of the values that one comment on a span would speak of. */
function valuesBeside(document: Document, span: TextSpan): string[] {
  const line = safeLine(document, span.start);
  const holes = document.outline.templates
    .filter((template) => template.start <= span.end && span.start <= template.end)
    .flatMap(({ parts }) => holesOf(parts));
  return holes
    .slice(0, 200)
    .map((hole) => hole.value ?? hole)
    .filter(({ start }) => safeLine(document, start) === line)
    .map((one) => labelOf(document, one));
}

/** How to give the missing reason. */
export function completionOf(document: Document, directive: Directive): Acceptance {
  const { endLine, endColumn } = document.range(directive);
  return { line: endLine, column: endColumn, prefix: ' ', suffix: '' };
}

/** How to accept a value. */
export function acceptanceAt(document: Document, span: TextSpan): Acceptance | undefined {
  const offset = span.start;
  const existing = commentsOn(document, offset).find(({ reason }) => !reason);
  if (existing) return completionOf(document, existing);
  const { language, text } = document;
  const isJinja = !language.comment && language.family === 'text' && /\{%.*%\}|\{#.*#\}/.test(text);
  const [open, close] = language.comment ?? (isJinja ? ['{# ', ' #}'] : []);
  if (open === undefined || close === undefined) return undefined;
  // Data that did not parse is a template for data, where any line may be inside a string.
  if (language.family !== 'text' && document.outline.templates[0]?.whole) return undefined;
  const line = safeLine(document, offset);
  const content = document.slice(document.line(line));
  const indent = /^[ \t]*/.exec(content)![0];
  const [label, beside] = [labelOf(document, span), valuesBeside(document, span)];
  const words = `cacheblame: volatile ${beside.length > 1 && beside.includes(label) ? `\`${label}\` ` : ''}`;
  if (!language.commentsInline && !isJinja) {
    return { line, column: 0, prefix: indent + open + words, suffix: close + (text.includes('\r\n') ? '\r\n' : '\n') };
  }
  // The comment goes in front of a tag, so the comment must trim the whitespace that the tag trimmed.
  const tag = /^\{[{%]-?/.exec(content.slice(indent.length))?.[0] ?? '';
  const opener = tag.endsWith('-') ? open.replace('{#', '{#-').replace('{{', '{{- ') : open;
  return { line, column: tag.startsWith('{%') ? indent.length : 0, prefix: opener + words, suffix: close };
}
