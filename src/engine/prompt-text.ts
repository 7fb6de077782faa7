/** A prompt as text that a person can read and a line diff can align. */

import { characterStart } from '../analysis/compare/text';
import { hashText } from '../common/hash';
import { spell, visible, visibleLine } from '../common/visible';
import { type Block, nameOf } from '../providers/block';
import { OMITTED } from '../providers/call';
import { escapeKey, fieldsOf, isOpaque } from '../providers/fields';

/** Starts a heading. The same character in a prompt is spelt out, so text cannot pass for one. */
export const HEADING = '▌';
const WRAPPED = '↳ ';
const WIDTH = 80;

/** A place in a block to mark: a value, by its pointer from the block, and a character or a key in it. */
export interface TextTarget {
  pointer: string;
  index?: number;
  key?: number;
}

export class PromptText {
  private readonly pieces: string[] = [];
  private length = 0;
  /** The marked range. */
  start = -1;
  end = -1;

  /** The two sides of a diff share `shownLines`, as most of their lines are the same. */
  constructor(private readonly shownLines: Map<string, string>) {}

  toString(): string {
    return this.pieces.join('');
  }

  private write(piece: string): void {
    this.pieces.push(piece);
    this.length += piece.length;
  }

  /** Marks what is written next, unless something has been marked. */
  mark(length = 0, offset = 0): void {
    if (this.start < 0) [this.start, this.end] = [this.length + offset, this.length + offset + length];
  }

  heading(title: string, marked = false): void {
    if (this.length > 0) this.write('\n');
    const line = visibleLine(title);
    if (marked) this.mark(line.length, HEADING.length + 1);
    this.write(`${HEADING} ${line}\n`);
  }

  /** With a target that is not inside it, the block's heading is marked. */
  block(block: Block, target?: TextTarget | 'heading'): void {
    const kind = block.kind === 'text' || block.kind === 'tool' ? '' : ` · ${block.kind}`;
    this.heading(block.kind === 'tool' ? `tool ${nameOf(block)}` : block.role + kind, target === 'heading');
    const inside = target === 'heading' ? undefined : target;
    const fields = fieldsOf(block.content);
    for (const field of fields) {
      const { name, pointer, value } = field;
      const shown = isOpaque(field)
        ? `⟨${String(value).length} encoded bytes, ${hashText(String(value)).toString(36)}⟩`
        : value;
      const at = shown !== value && inside?.pointer === pointer ? { pointer, index: 0 } : inside;
      this.entry(typeof block.content === 'string' ? '' : name, shown, pointer, '', at);
    }
    if (target) this.mark(0, -1);
  }

  entry(key: string, value: unknown, pointer: string, indent: string, target?: TextTarget): void {
    const isTarget = target?.pointer === pointer;
    const label = key ? `${indent}${visibleLine(key)}:` : '';
    const children = typeof value === 'object' && value !== null ? Object.entries(value) : [];
    if (children.length === 0) {
      if (label) this.write(`${label} `);
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      this.text(text, isTarget ? (target.index ?? 0) : -1);
      return;
    }
    this.write(`${label}\n`);
    children.forEach(([name, child], i) => {
      const shown = Array.isArray(value) ? '-' : name;
      if (isTarget && i === (target.key ?? 0)) this.mark(visibleLine(shown).length, indent.length + 2);
      this.entry(shown || '""', child, `${pointer}/${escapeKey(name)}`, `${indent}  `, target);
    });
    if (isTarget) this.mark(0, -1);
  }

  /** Writes text and a line end, marking the character at `index`. */
  private text(text: string, index: number): void {
    let offset = 0;
    for (const line of text.split('\n')) {
      if (index >= offset && index <= offset + line.length) this.line(line, index - offset, index < text.length);
      else this.write(this.unmarked(line));
      offset += line.length + 1;
    }
  }

  private unmarked(line: string): string {
    let shown = this.shownLines.get(line);
    if (shown === undefined) {
      const rows = wrap(line);
      shown = `${rows.map((row, i) => show(row, i === rows.length - 1)).join(`\n${WRAPPED}`)}\n`;
      this.shownLines.set(line, shown);
    }
    return shown;
  }

  private line(line: string, index: number, hasLineFeed: boolean): void {
    const rows = wrap(line);
    let offset = 0;
    rows.forEach((row, i) => {
      const last = i === rows.length - 1;
      if (i > 0) this.write(WRAPPED);
      const at = index - offset;
      let shown = show(row, last);
      if (at >= 0 && at < row.length) {
        const { index: start, segment } = characterAt(row, at);
        this.mark(show(segment, false).length, show(row.slice(0, start), false).length);
      } else if (at === row.length && last) {
        this.mark(hasLineFeed ? 1 : 0, shown.length);
        if (hasLineFeed) shown += '↵';
      }
      this.write(`${shown}\n`);
      offset += row.length;
    });
  }
}

function show(row: string, endsLine: boolean): string {
  if (!/[^ -~]| $/.test(row)) return row;
  const shown = visible(row.replaceAll(OMITTED, '⟨left out of the log⟩')).replaceAll(HEADING, spell);
  return endsLine ? shown.replace(/ +$/, (spaces) => '·'.repeat(spaces.length)) : shown;
}

/** The whole of an accented letter or an emoji sequence. */
function characterAt(row: string, index: number): { index: number; segment: string } {
  const found = new Intl.Segmenter().segment(row).containing(index);
  const own = { index, segment: String.fromCodePoint(row.codePointAt(index) ?? 32) };
  return found && visible(found.segment) === found.segment ? found : own;
}

/** Breaks at sentence ends where it can, so that a change does not reflow the rest of a long line. */
function wrap(line: string): string[] {
  const width = /[\u2e80-\ud7ff]/.test(line) ? WIDTH / 2 : WIDTH;
  if (line.length <= width * 1.25) return [line];
  const rows: string[] = [];
  for (const sentence of line.split(/(?<=\S{2}[.!?;] |[。！？；]|[}\]],|\\n)/)) {
    let start = 0;
    while (sentence.length - start > width) {
      const window = sentence.slice(start, start + width);
      const gap = Math.max(window.lastIndexOf(' '), window.lastIndexOf(','), window.lastIndexOf('，')) + 1;
      let end = start + (gap > width / 2 ? gap : width);
      // Never part a character from its marks, or the halves of a surrogate pair.
      while (end - start < 2 * width && /[\p{Cs}\p{M}\p{Cf}]/u.test(sentence[end] ?? '')) end++;
      end = characterStart(sentence, end);
      rows.push(sentence.slice(start, end));
      start = end;
    }
    if (start < sentence.length) rows.push(sentence.slice(start));
  }
  return rows;
}
