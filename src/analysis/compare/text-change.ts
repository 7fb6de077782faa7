import type { Cause } from '../../common/causes';
import { detached } from '../../common/detached';
import { spell } from '../../common/visible';
import type { Evidence } from '../results';
import { characterStart, commonSuffix, excerpt } from './text';

const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?';
const WEEKDAY =
  '(?:\\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\\b|(?:星期|周)[一二三四五六日天])';
const CLOCK = '\\d{1,2}:\\d\\d(?::\\d\\d(?:[.,]\\d+)?)?(?:\\s?[ap]m\\b)?(?:z\\b|[+-]\\d\\d:?\\d\\d)?';
const timePart = [
  `\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?(?:t${CLOCK})?`,
  '\\d\\d?[-/.]\\d\\d?[-/.](?:19|20)\\d\\d',
  '\\d\\d?/\\d\\d?/\\d\\d\\b',
  '\\b20\\d\\d[01]\\d[0-3]\\d(?:[t_-]?\\d{4,6}z?)?\\b',
  CLOCK,
  '\\b\\d\\d?\\s?[ap]m\\b',
  `\\b\\d\\d?(?:st|nd|rd|th)? (?:of )?${MONTH}(?:,? \\d{4})?`,
  `\\b${MONTH} (?:\\d{4}|\\d\\d?(?:st|nd|rd|th)?(?:,? \\d{4})?)\\b`,
  WEEKDAY,
  '(?:\\d+\\s?[年月日号时点分秒])+',
  '\\b1[5-9]\\d{8}(?:\\d{3}|\\.\\d+)?\\b',
  '\\b\\d+\\s?(?:[smhd]|(?:sec|second|min|minute|hour|day)s?) ago\\b',
].join('|');
/** The pattern expects lower-case text. Compiling it to ignore case would take longer than a small report does. */
const times = new RegExp(timePart, 'g');
/** What may stand between the parts of one time, as in "Friday, 1 May at 9:00". */
const joiner = /^(,? (at )?)?$/;
const inWord = /[\w-]/;
const blank = /[\s\p{Cf}]/gu;

/** How far around a difference is looked at. */
const WINDOW = 160;

/** How many characters of a change are quoted, and how many of the unchanged text on each side of it. */
const [QUOTE, CONTEXT] = [60, 40];
/** A quotation is widened by up to this many letters, so that it starts and ends with a whole word. */
const LONGEST_WORD = 24;
/** How many characters are compared to rule out a change of whitespace quickly. */
const GLANCE = 64;
/** Two lines go on alike after a value if this many of their characters are the same. */
const REST_OF_LINE = 12;
/** An id has at least this many characters, or one more if all are digits. */
const SHORTEST_ID = 5;
/** A word looks random with this many digits, or with this many changes between cases and digits. */
const [RANDOM_DIGITS, RANDOM_SWITCHES] = [2, 3];

type Span = [start: number, end: number];

/** Names the kind of a difference that starts at `index`, if it has a kind of its own, and quotes it. */
export function describeChange(a: string, b: string, index: number): { cause?: Cause; evidence: Evidence } {
  const suffix = commonSuffix(a, b, index);
  if (looksTheSame(a, b, index, suffix)) return { cause: 'whitespace', evidence: quoteInvisible(a, b, index) };

  for (const [spanAt, cause] of valueKinds) {
    const before = spanAt(a, index);
    const after = before && spanAt(b, index);
    if (!before || !after) continue;
    const [was, is] = [a.slice(before[0], before[1]), b.slice(after[0], after[1])];
    if (was === is || (cause === 'volatile-id' && !areIds(was, is))) continue;
    // An id that is in both texts has only moved, as the entries of a list do when one is added.
    if (cause === 'volatile-id' && (b.includes(was, after[1]) || a.includes(is, before[1]))) continue;
    if (goOnAlike(a, before[1], b, after[1])) return { cause, evidence: quote(a, b, before, after) };
  }

  const evidence = quote(a, b, ...hunk(a, b, index, suffix));
  if (a.length !== b.length || !sameWords(a, b, index, suffix)) return { evidence };
  const inJson = /["']\s*:/.test(b.slice(Math.max(0, index - CONTEXT), index + WINDOW));
  return inJson ? { cause: 'key-order', evidence } : { evidence: { ...evidence, variant: 'reordered' } };
}

const valueKinds = [
  [timeAt, 'volatile-time'],
  [wordAt, 'volatile-id'],
] as const;

/** Whether two texts differ only in whitespace, or in the form of their characters. */
function looksTheSame(a: string, b: string, index: number, suffix: number): boolean {
  // Most changes start with two plain characters, which settles it.
  if (isPlain(a.charCodeAt(index)) && isPlain(b.charCodeAt(index))) return false;
  const middle = (text: string) => text.slice(Math.max(0, index - 2), text.length - suffix + 2);
  const [was, is] = [middle(a), middle(b)];
  return (
    Math.abs(was.length - is.length) <= GLANCE + was.length / 2 &&
    bare(was.slice(0, GLANCE)).slice(0, 1) === bare(is.slice(0, GLANCE)).slice(0, 1) &&
    bare(was) === bare(is)
  );
}

/** Whether a character is ASCII, and visible. */
function isPlain(code: number): boolean {
  return code > 0x20 && code < 0x7f;
}

function bare(text: string): string {
  return text.normalize('NFKC').replace(blank, '');
}

function quoteInvisible(a: string, b: string, index: number): Evidence {
  const run = (text: string): Span => [
    index,
    index + (/^[\s\p{Cf}]*/u.exec(text.slice(index, index + CONTEXT))?.[0].length ?? 0),
  ];
  if (run(a)[1] > index || run(b)[1] > index) return quote(a, b, run(a), run(b));
  // Two forms of one character look the same, so they are quoted by their code points.
  const character = (text: string) => /^.\p{M}*/su.exec(text.slice(index, index + 8))?.[0] ?? '';
  const [before, after] = [a, b].map((text) => Array.from(character(text), spell).join(''));
  return { ...quote(a, b, [index, index], [index, index + character(b).length]), before, after };
}

/** The times in a stretch of text. The parts of one time come as one. */
function timesIn(text: string, from: number, to: number): Span[] {
  const spans: Span[] = [];
  // The lower case of this one capital is two characters, which would move the matches.
  const lower = text.slice(from, to).replaceAll('İ', 'I').toLowerCase();
  for (let match = times.exec(lower); match; match = times.exec(lower)) {
    const [start, last] = [from + match.index, spans.at(-1)];
    if (last && joiner.test(text.slice(last[1], start))) last[1] = start + match[0].length;
    else spans.push([start, start + match[0].length]);
  }
  return spans;
}

/** The time that holds a position, or ends there. */
function timeAt(text: string, index: number): Span | undefined {
  const spans = timesIn(text, Math.max(0, index - WINDOW / 2), index + WINDOW / 2);
  return spans.find(([start, end]) => start <= index && index <= end);
}

/** The word that holds a position, or ends there. */
function wordAt(text: string, index: number): Span | undefined {
  let [start, end] = [index, index];
  while (index - start < WINDOW / 2 && inWord.test(text.charAt(start - 1))) start--;
  while (end - index < WINDOW / 2 && inWord.test(text.charAt(end))) end++;
  return start < end ? [start, end] : undefined;
}

function areIds(a: string, b: string): boolean {
  const random = (word: string) =>
    (word.match(/\d/g)?.length ?? 0) >= RANDOM_DIGITS ||
    (word.match(/[a-z][A-Z]|[A-Z]{2}[a-z]|[a-z]\d[a-z]/g)?.length ?? 0) >= RANDOM_SWITCHES;
  const longEnough = (word: string) => word.length >= SHORTEST_ID + Number(/^\d+$/.test(word));
  return Math.abs(a.length - b.length) <= 2 && longEnough(a) && longEnough(b) && (random(a) || random(b));
}

/** Whether two lines go on alike after a value. Two recalled notes differ here, and two clocks do not. */
function goOnAlike(a: string, endInA: number, b: string, endInB: number): boolean {
  const restOfLine = (text: string, from: number) => text.slice(from, from + WINDOW).split('\n', 1)[0] ?? '';
  const [was, is] = [restOfLine(a, endInA), restOfLine(b, endInB)];
  return was === is || withoutValues(was).slice(0, REST_OF_LINE) === withoutValues(is).slice(0, REST_OF_LINE);
}

function withoutValues(line: string): string {
  for (const [start, end] of timesIn(line, 0, WINDOW).reverse()) line = `${line.slice(0, start)}#${line.slice(end)}`;
  return line.replace(/[\w-]*\d[\w-]*/g, '#');
}

/** Whether two texts of one length have the same words around their change, in another order. */
function sameWords(a: string, b: string, index: number, suffix: number): boolean {
  const wordsOf = (text: string) =>
    text.slice(Math.max(0, index - WINDOW), text.length - suffix + WINDOW).match(/[\p{L}\p{N}_]+/gu) ?? [];
  // Sorting is slow, and the sum of the changed characters mostly shows that they are not the same ones.
  let balance = 0;
  for (let at = index; at < a.length - suffix; at++) balance += wordCode(a, at) - wordCode(b, at);
  return balance === 0 && wordsOf(a).sort().join(' ') === wordsOf(b).sort().join(' ');
}

/** The code of a plain letter or digit, and 0 for any other character. */
function wordCode(text: string, at: number): number {
  return /\w/.test(text.charAt(at)) ? text.charCodeAt(at) : 0;
}

/** The changed words. Where later lines differ too, it stops at the end of the first. */
function hunk(a: string, b: string, index: number, suffix: number): [Span, Span] {
  let [endA, endB] = [a.length - suffix, b.length - suffix];
  const [lineA, lineB] = [a.indexOf('\n', index), b.indexOf('\n', index)];
  if (lineA > index && lineB > index && lineA < endA && lineB < endB) {
    const shared = commonSuffix(a.slice(0, lineA), b.slice(0, lineB), index);
    [endA, endB] = [lineA - shared, lineB - shared];
  }
  const isLetter = (text: string, at: number) => /[\w]/.test(text[at] ?? '');
  const splitsWord = (text: string, at: number) => isLetter(text, at - 1) && isLetter(text, at);
  let start = index;
  if (splitsWord(a, index) || splitsWord(b, index))
    while (index - start < LONGEST_WORD && isLetter(b, start - 1)) start--;
  if (splitsWord(a, endA) || splitsWord(b, endB))
    for (let n = 0; n < LONGEST_WORD && isLetter(b, endB); n++) [endA, endB] = [endA + 1, endB + 1];
  return [
    [start, endA],
    [start, endB],
  ];
}

function quote(a: string, b: string, before: Span, after: Span): Evidence {
  const piece = (text: string, start: number, end: number) =>
    text.slice(characterStart(text, start), characterStart(text, Math.min(end, start + 2 * QUOTE)));
  const [from, to] = [Math.max(0, after[0] - CONTEXT), after[1] + CONTEXT];
  const lead = `${from > 0 ? '…' : ''}${piece(b, from, after[0])}`;
  const trail = `${piece(b, after[1], to)}${to < b.length ? '…' : ''}`;
  // Nothing can follow a quotation that was cut short.
  const isCut = Math.max(before[1] - before[0], after[1] - after[0]) > QUOTE;
  return {
    before: excerpt(piece(a, before[0], before[1]), QUOTE),
    after: excerpt(piece(b, after[0], after[1]), QUOTE),
    lead: detached(lead.slice(lead.lastIndexOf('\n') + 1)),
    trail: isCut ? undefined : detached(trail.split('\n', 1)[0] ?? ''),
  };
}
