/** Measures of how two strings relate. */

import { detached } from '../../common/detached';
import type { Bytes, Utf16Units } from '../../common/units';

/** How many characters of a long text stand for all of it. */
const SEARCHED = 16_384;
/** A text that keeps more than this share of another is a rewrite of it. */
const REWRITTEN = 0.6;
const PHRASE_WORDS = 5;
/** Where the two ends cover this share of a text, its middle is not worth comparing. */
const NEARLY_ALL = 0.95;
const SHORT_MIDDLE = 16;

/** How many characters are compared at a time. */
const [WIDEST_STEP, NARROWEST_STEP] = [4096, 64];

/** The length of the common start. Comparing slices first lets the runtime do the bulk. */
export function commonPrefix(a: string, b: string): Utf16Units {
  const most = Math.min(a.length, b.length);
  let length = 0;
  for (let step = WIDEST_STEP; step >= NARROWEST_STEP; step >>= 3) {
    while (length + step <= most && a.slice(length, length + step) === b.slice(length, length + step)) length += step;
  }
  while (length < most && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

/** The length of the common end, leaving out the first `skip` characters of both. */
export function commonSuffix(a: string, b: string, skip: Utf16Units = 0): Utf16Units {
  const most = Math.min(a.length, b.length) - skip;
  let length = 0;
  for (let step = WIDEST_STEP; step >= NARROWEST_STEP; step >>= 3) {
    while (length + step <= most && sliceFromEnd(a, length, step) === sliceFromEnd(b, length, step)) length += step;
  }
  while (length < most && a.charCodeAt(a.length - 1 - length) === b.charCodeAt(b.length - 1 - length)) length++;
  return length;
}

function sliceFromEnd(text: string, from: number, count: number): string {
  return text.slice(text.length - from - count, text.length - from);
}

/** Moves an index that falls between the halves of a surrogate pair to the start of the pair. */
export function characterStart(text: string, index: Utf16Units): Utf16Units {
  return index > 0 && (text.charCodeAt(index - 1) & 0xfc00) === 0xd800 ? index - 1 : index;
}

/** The UTF-8 offset of the first differing byte, given the start of the first differing character. */
export function byteOffset(a: string, b: string, index: Utf16Units): Bytes {
  const [left, right] = [Buffer.from(a.slice(index, index + 2)), Buffer.from(b.slice(index, index + 2))];
  let inside = 0;
  while (inside < left.length && left[inside] === right[inside]) inside++;
  return Buffer.byteLength(b.slice(0, index)) + inside;
}

/** The share of the longer string that the other also has. */
export function similarity(a: string, b: string): number {
  const prefix = commonPrefix(a, b);
  const suffix = commonSuffix(a, b, prefix);
  const longer = Math.max(a.length, b.length, 1);
  let shared = prefix + suffix;
  // A short middle is a value or a few words, with no whole line in common.
  if (shared < NEARLY_ALL * longer && Math.min(a.length, b.length) - shared > SHORT_MIDDLE) {
    const earlier = new Set(pieces(a.slice(prefix, a.length - suffix)));
    for (const piece of pieces(b.slice(prefix, b.length - suffix)))
      if (earlier.delete(piece)) shared += piece.length + 1;
  }
  return Math.min(1, shared / longer);
}

/** Whether one text is the other, edited, rather than something else in its place. */
export function isRewrite(a: string, b: string): boolean {
  if (a === '' || b === '') return false;
  return a.includes(b) || b.includes(a) || similarity(a, b) > REWRITTEN || phrasesShared(a, b) > REWRITTEN;
}

/** The share of one text's phrases that the other has too. It sees through a change to every line, such as trimming. */
function phrasesShared(a: string, b: string): number {
  const [was, is] = [phrasesOf(a.slice(0, SEARCHED)), phrasesOf(b.slice(0, SEARCHED))];
  const known = new Set(was);
  return is.filter((phrase) => known.has(phrase)).length / Math.max(1, was.length, is.length);
}

/** The share of a text's phrases that stand in a longer text, even if that one is escaped as JSON. */
export function shareWithin(part: string, whole: string): number {
  if (whole.includes(part)) return 1;
  const unescaped = (text: string) => text.replace(/\\+[nrt]/g, ' ');
  const [wanted, known] = [phrasesOf(unescaped(part.slice(0, SEARCHED))), new Set(phrasesOf(unescaped(whole)))];
  return wanted.filter((phrase) => known.has(phrase)).length / Math.max(1, wanted.length);
}

function phrasesOf(text: string): string[] {
  const words = text.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]+/gu) ?? [];
  return words.slice(PHRASE_WORDS - 1).map((_, i) => words.slice(i, i + PHRASE_WORDS).join(' '));
}

/** Lines, or sentences where there are hardly any lines. */
function pieces(text: string): string[] {
  const lines = text.split('\n');
  return lines.length > 3 ? lines : text.split(/[.。\n]/);
}

/** A short copy, which does not keep the whole prompt in memory. */
export function excerpt(text: string, limit = 60): string {
  return detached(text.length > limit ? `${text.slice(0, characterStart(text, limit))}…` : text);
}

/** The longest line is the likeliest to be static prose, and to be unlike another prompt's. */
export function longestLine(text: string): string {
  let [start, length] = [0, 0];
  for (let from = 0; from < Math.min(text.length, SEARCHED); ) {
    const end = (text.indexOf('\n', from) + 1 || text.length + 1) - 1;
    if (end - from > length) [start, length] = [from, end - from];
    from = end + 1;
  }
  return text.slice(start, start + length);
}
