import type { Document } from '../document';
import type { TextSpan } from '../text/flat';
import type { LiteralPart, Part, Template } from '../text/template';

/** A piece of a template that is worth a lens of its own. */
export interface Chunk extends TextSpan {
  template: Template;
  parts: Part[];
}

/** How long a chunk must be before a heading starts the next chunk, and before any paragraph does. */
const MIN_SIZE = 320;
const MAX_SIZE = 4000;
const MIN_LINES = 4;
const HEADING = /^(?:#{1,3} \S|<[a-z_]+>(?:\n|$)|[=-]{4,}\n)/;

function cut(literal: LiteralPart, from: number, to?: number): LiteralPart {
  return { ...literal, text: literal.text.slice(from, to), offsets: literal.offsets.slice(from, to) };
}

/** Splits a template at its headings, and before those of `lines` that would otherwise be far from their lens. */
export function chunksOf(document: Document, template: Template, lines: number[] = []): Chunk[] {
  const chunks: Chunk[] = [{ template, start: template.start, end: template.end, parts: [] }];
  let size = 0;
  let lastLine = document.lineAt(template.start);
  let fenced = false;

  /** Called with the start of each line of the text. */
  const splitsAt = (offset: number, text: string) => {
    const line = document.lineAt(offset);
    if (line <= lastLine || offset >= template.end) return false;
    const isParagraph = line > lastLine + 1 && document.slice(document.line(line - 1)).trim() === '';
    const height = line - document.lineAt(chunks.at(-1)!.start);
    lastLine = line;
    if (/^(?:```|~~~)/.test(text)) fenced = !fenced;
    if (lines.includes(line) && (size >= MIN_SIZE || height > MIN_LINES)) return true;
    return !fenced && height >= MIN_LINES && (HEADING.test(text) ? size >= MIN_SIZE : isParagraph && size >= MAX_SIZE);
  };
  const open = (offset: number) => {
    const { start } = document.line(document.lineAt(offset));
    chunks.at(-1)!.end = start - 1;
    chunks.push({ template, start, end: template.end, parts: [] });
    size = 0;
  };

  for (const part of template.parts) {
    if (part.kind === 'hole' && splitsAt(part.start, '')) open(part.start);
    if (part.kind !== 'text') {
      chunks.at(-1)!.parts.push(part);
      continue;
    }
    let done = 0;
    for (let at = 0; at < part.text.length; ) {
      if (splitsAt(part.offsets[at]!, part.text.slice(at, at + 40))) {
        if (at > 0)
          chunks.at(-1)!.parts.push(cut(part, done, at - 1), { kind: 'space', newline: true, branch: part.branch });
        open(part.offsets[at]!);
        done = at;
      }
      const next = part.text.indexOf('\n', at) + 1 || part.text.length;
      size += next - at;
      at = next;
    }
    chunks.at(-1)!.parts.push(done === 0 ? part : cut(part, done));
  }
  return chunks;
}
