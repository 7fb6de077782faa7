import type { Document } from '../document';
import { Flat } from '../text/flat';
import type { PromptString } from '../types';
import type { Position, SeenSection } from './seen';

export type MappedString = PromptString & { block: number };

/** The parts of a tool's definition may be this many lines apart; those of a text, only next to each other. */
const TOOL_LINES = 40;
/** Values up to this length are counted with the text around them. Longer ones have sections of their own. */
const SHORT_VALUE = 200;

function textAt({ sample, matches }: SeenSection<MappedString>): MappedString {
  return sample.position(matches[0]!.at).text;
}

/** Joins what reads as one section: the strings of a tool, neighbouring lines, and strings inside another. */
export function grouped(document: Document, seen: SeenSection<MappedString>[]): SeenSection<MappedString>[] {
  const groups: SeenSection<MappedString>[] = [];
  for (const one of seen) {
    const last = groups.at(-1);
    const text = textAt(one);
    const isSameBlock = last?.sample === one.sample && textAt(last).block === text.block;
    const gap = last ? document.lineAt(one.start) - document.lineAt(last.end) : Infinity;
    const isShort = document.lineAt(one.end) - document.lineAt(one.start) < 2 && one.end - one.start < 400;
    if (last && (gap <= 0 || (isSameBlock && (text.tier === 'tools' ? gap <= TOOL_LINES : gap === 1 && isShort)))) {
      last.end = Math.max(last.end, one.end);
      if (last.sample === one.sample) last.matches = [...last.matches, ...one.matches];
    } else groups.push({ ...one, start: text.tier === 'tools' ? toolStart(document, one, last?.end ?? 0) : one.start });
  }
  return groups;
}

/** A tool's section starts at its name, if that is just above its description. */
function toolStart(document: Document, seen: SeenSection<MappedString>, floor: number): number {
  const { block } = textAt(seen);
  const name = seen.sample.texts.find((text) => text.block === block && text.path.endsWith('/name'))?.text;
  const from = Math.max(
    document.line(document.lineAt(floor) + (floor > 0 ? 1 : 0)).start,
    document.line(Math.max(1, document.lineAt(seen.start) - 4)).start,
  );
  const found = name ? document.text.slice(from, seen.start).lastIndexOf(name) : -1;
  return found < 0 ? seen.start : from + found;
}

/** What a section puts in the prompt. */
export function contentOf(document: Document, seen: SeenSection<MappedString>): string {
  if (textAt(seen).tier === 'tools' && document.language.family === 'data') return new Flat(document.slice(seen)).text;
  const { text } = seen.sample.haystack;
  let content = '';
  let done = -Infinity;
  for (const { at, length } of seen.matches.toSorted((a, b) => a.at - b.at)) {
    content += text.slice(at - done <= SHORT_VALUE ? done : at, at + length);
    done = Math.max(done, at + length);
  }
  return content.replaceAll('\0', ' ');
}

/** Where in the prompt an edit at a source offset would land. */
export function positionOf({ sample, matches }: SeenSection<MappedString>, offset: number): Position<MappedString> {
  const match = matches.findLast(({ literal, index }) => literal.offsets[index]! <= offset);
  if (!match) return sample.position(matches[0]!.at);
  const { literal, index, at, length } = match;
  const ahead = literal.offsets.slice(index, index + length).findIndex((one) => one >= offset);
  return sample.position(at + (ahead < 0 ? length : ahead));
}
