/** The quoted lines of a problem in the terminal: its source, and the text that changed. */

import fs from 'node:fs';
import { visibleLine } from '../common/visible';
import type { Evidence, Source } from '../engine/api';
import type { Look, Style } from './style';
import { widthOf } from './text';

/** One line in three parts, of which the middle one is marked. */
type Marked = [lead: string, mark: string, trail: string];

/** The source line, and carets under the expression. None if the file has gone. */
export function sourceExcerpt(source: Source, width: number, { paint }: Style, look: Look): string[] {
  const text = readLine(source)?.replaceAll('\t', ' ');
  if (text === undefined) return [];
  const end = source.endLine === source.line ? source.endColumn : text.length;
  const parts: Marked = [text.slice(0, source.column).trimStart(), text.slice(source.column, end), text.slice(end)];
  const [lead, mark, trail] = fit(parts, width);
  return [lead + mark + trail, paint(carets(lead, mark), look, 'bold')];
}

/** The text as it was and as it is, with carets under the change. None where no text changed. */
export function changeExcerpt(evidence: Evidence, width: number, { paint }: Style): string[] {
  const { before = '', after = '', lead = '', trail = '' } = evidence;
  if (before === after || (!lead && !trail)) return [];
  const [start, was, wasTrail] = fit([lead, before, trail], width, after);
  const [, is, isTrail] = fit([lead, after, trail], width, before);
  return [
    `${paint('-', 'red')} ${start}${paint(was, 'red', 'mark')}${wasTrail}`,
    `${paint('+', 'green')} ${start}${paint(is, 'green', 'mark')}${isTrail}`,
    `  ${carets(start, is)}`,
  ];
}

function readLine({ path, line }: Source): string | undefined {
  try {
    return new TextDecoder().decode(fs.readFileSync(path)).split(/\r?\n/)[line - 1];
  } catch {
    return undefined;
  }
}

function carets(lead: string, mark: string): string {
  return ' '.repeat(widthOf(lead)) + '^'.repeat(Math.max(1, widthOf(mark)));
}

/** Makes the parts visible and cuts them to `width`, with the same lead for `rival` as for this mark. */
function fit(parts: Marked, width: number, rival = ''): Marked {
  const [lead, mark, trail] = parts.map(visibleLine) as Marked;
  const longest = Math.max(widthOf(mark), widthOf(visibleLine(rival)));
  const start = cut(lead, Math.max(width / 3, width - longest - Math.min(12, widthOf(trail))), 'end');
  const middle = cut(mark, width - widthOf(start), 'start');
  return [start, middle, cut(trail, width - widthOf(start + middle), 'start')];
}

function cut(text: string, width: number, keep: 'start' | 'end'): string {
  if (widthOf(text) <= width) return text;
  if (width < 1) return '';
  const characters = keep === 'start' ? Array.from(text) : Array.from(text).reverse();
  let room = width - 1;
  const kept = characters.slice(
    0,
    characters.findIndex((character) => (room -= widthOf(character)) < 0),
  );
  return keep === 'start' ? `${kept.join('')}…` : `…${kept.reverse().join('')}`;
}
