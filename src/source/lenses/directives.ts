import type { Document } from '../document';
import { type Node, nodeAt } from '../languages/syntax';
import { contains, type Span } from '../text/flat';
import type { Acceptance } from '../types';

/** A `cacheblame:` comment. The span runs from that word to the end of the reason. */
export interface Directive extends Span {
  kind: 'boundary' | 'volatile';
  reason: string;
  line: number;
  /** Nothing else is on its line, so it speaks of what follows. */
  alone: boolean;
}

const DIRECTIVE =
  /(\{#-?|\{\{~?!(?:--)?|\{\{-? ?\/\*|<!--|\/\*+|\/\/+|#|--|^[ \t]*\*)[ \t]*(cacheblame:[ \t]*(boundary|volatile)\b(.*?))[ \t]*(-?#\}|(?:--)?~?\}\}|\*\/(?: ?-?\}\})?|-->|\r?$)/dgm;

const cache = new WeakMap<Document, Directive[]>();

export function directivesOf(document: Document): Directive[] {
  if (!cache.has(document)) cache.set(document, document.text.includes('cacheblame:') ? find(document) : []);
  return cache.get(document)!;
}

function find(document: Document): Directive[] {
  const { comments } = document.outline;
  return [...document.text.matchAll(DIRECTIVE)].flatMap((match) => {
    const [start, end] = match.indices![2]!;
    // A template's own comments count wherever the template is; the host language's, only outside its strings.
    if (comments && !/^[{<]/.test(match[1]!) && !comments.some((comment) => contains(comment, { start, end })))
      return [];
    const line = document.lineAt(start);
    const alone = document.slice(document.line(line)).trim() === match[0].trim();
    const reason = match[4]!.replace(/^[\s:,–—-]+/, '');
    return {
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
  let around: Span | undefined;
  if (root) {
    for (let node: Node | undefined = nodeAt(root, { start, end: start }); node; node = node.parent) {
      if (node.start < start && (node.kind === 'string' || node.type.startsWith('jsx_'))) around = node;
    }
  } else around = templates.find((template) => template.start < start && start < template.end);
  if (around) return safeLine(document, around.start);
  return line > 1 && document.slice(document.line(line - 1)).endsWith('\\') ? safeLine(document, start - 1) : line;
}

/** The `volatile` comment that speaks of an offset: on its line, or above its line or the string that holds it. */
export function volatileAt(document: Document, offset: number): Directive | undefined {
  const directives = directivesOf(document).filter(({ kind }) => kind === 'volatile');
  if (directives.length === 0) return undefined;
  const lines = [document.lineAt(offset), safeLine(document, offset)];
  const found = directives.filter((directive) =>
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
  return found.find(({ reason }) => reason) ?? found[0];
}

/** How to give the missing reason. */
export function completionOf(document: Document, directive: Directive): Acceptance {
  const { endLine, endColumn } = document.range(directive);
  return { line: endLine, column: endColumn, prefix: ' ', suffix: '' };
}

/** How to accept the value at an offset. */
export function acceptanceAt(document: Document, offset: number): Acceptance | undefined {
  const existing = volatileAt(document, offset);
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
  const words = 'cacheblame: volatile ';
  if (!language.commentsInline && !isJinja) {
    return { line, column: 0, prefix: indent + open + words, suffix: close + (text.includes('\r\n') ? '\r\n' : '\n') };
  }
  // The comment has to treat the whitespace before it as the tag that it displaces did.
  const tag = /^\{[{%]-?/.exec(content.slice(indent.length))?.[0] ?? '';
  const opener = tag.endsWith('-') ? open.replace('{#', '{#-').replace('{{', '{{- ') : open;
  return { line, column: tag.startsWith('{%') ? indent.length : 0, prefix: opener + words, suffix: close };
}
