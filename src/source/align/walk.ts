/**
 * The aligner. From a point where a template and a prompt are assumed to meet, it walks outward through both, matching
 * literal text, stepping over holes, and resuming after an edit. Evidence is counted in bits: matched text
 * earns them; distance, missing text and missing separators cost them.
 */

import { bitsOf, bitsOfChar, isSpace } from '../text/flat';
import type { Branch, LiteralPart, Part } from '../text/template';
import type { Haystack } from './haystack';

export type WalkDirection = 1 | -1;

/** A stretch of a literal that is in the prompt. */
export interface Match {
  literal: LiteralPart;
  /** Its start in the literal and in the prompt. */
  index: number;
  at: number;
  length: number;
}

export interface Trail {
  bits: number;
  /** Nearest first. */
  matches: Match[];
  /** How many characters matched, and how many characters of either text failed to match. */
  matched: number;
  missed: number;
  /** The prompt has everything that the template writes between the start and the first match. */
  clean: boolean;
  /** A line break of the template stands between the start and the first match, or the template's end. */
  breaksLine: boolean;
}

/** Of the characters that two walks compared, the share that matched. */
export function shareOf(left: Trail, right: Trail): number {
  const matched = left.matched + right.matched;
  return matched / (matched + left.missed + right.missed);
}

/** Where a walk starts: in a literal at `index`, or else next to a hole. */
export interface WalkStart {
  part: number;
  index?: number;
  at: number;
  /** The prompt must have the parts of this branch, of the branches around this one, and of no branch. */
  branch: Branch;
}

const MISS = 6;
const MAX_PARTS = 600;
const MAX_MISSES = 3;
const HOPELESS = 40;
const NEEDLE_BITS = 40;
/** The least evidence that an edited literal resumes, and how many of the literal's characters may be skipped. */
const RESUME_BITS = 28;
const MAX_SKIP = 320;
const SHORT = 4;
const WORD = /[\p{Ll}\p{Lu}\d]/u;

/** What the template has between two literals. */
interface Gap {
  holes: number;
  spaces: number;
  newlines: number;
  /** The gap ends with whitespace, so further whitespace adds nothing. */
  spaced: boolean;
  /** Something optional was passed, so the whitespace is not known. */
  unsure: boolean;
}

function gapOf(holes: number): Gap {
  return { holes, spaces: 0, newlines: 0, spaced: false, unsure: false };
}

export function walk(parts: readonly Part[], start: WalkStart, haystack: Haystack, direction: WalkDirection): Trail {
  const { text } = haystack;
  const trail: Trail = { bits: 0, matches: [], matched: 0, missed: 0, clean: true, breaksLine: false };
  let { at } = start;
  let gap = gapOf(start.index === undefined ? 1 : 0);
  let misses = 0;
  const { within } = parts[start.part]!;

  const miss = (characters: number) => {
    trail.bits -= MISS + Math.log2(characters);
    trail.missed += characters;
    if (trail.matches.length === 0) trail.clean = false;
  };

  let k = start.index === undefined ? start.part + direction : start.part;
  const [first, last] = [Math.max(0, k - MAX_PARTS), Math.min(parts.length - 1, k + MAX_PARTS)];
  for (; k >= first && k <= last && misses < MAX_MISSES && trail.bits > -HOPELESS; k += direction) {
    const part = parts[k]!;
    const required = part.branch === 0 || part.branch === start.branch || (within?.includes(part.branch) ?? false);
    if (part.kind === 'hole') {
      gap.holes++;
      gap.spaced = false;
    } else if (part.kind === 'space') {
      if (trail.matches.length === 0) trail.breaksLine ||= part.newline;
      if (!required) gap.unsure = true;
      else if (!gap.spaced) gap[part.newline ? 'newlines' : 'spaces']++;
      gap.spaced ||= required;
    } else {
      const end = direction > 0 ? part.text.length : 0;
      let index = k === start.part ? start.index! : part.text.length - end;
      let exact = k === start.part;
      let found = exact;
      while (index !== end) {
        const spaced = !found && required && gap.holes > 0 ? seekSpaced(parts, k, text, at, direction) : undefined;
        const next = exact
          ? { index, at }
          : (spaced ?? seek(part.text, index, haystack, at, direction, gap, required || found));
        if (!next) {
          if (required || found) miss(Math.abs(end - index));
          if (required && !found) misses++;
          gap.unsure = true;
          break;
        }
        if (!exact) {
          if (next.index !== index) miss(Math.abs(next.index - index));
          const cost = gapCost(text, Math.min(at, next.at), Math.max(at, next.at), gap, trail);
          trail.bits -= cost;
          if (gap.holes === 0 && found) trail.missed += Math.abs(next.at - at);
        }
        const length = extend(part.text, next.index, text, next.at, direction, trail);
        index = next.index + direction * length;
        at = next.at + direction * length;
        if (length > 0) {
          trail.matches.push({ literal: part, index: Math.min(index, next.index), at: Math.min(at, next.at), length });
        }
        [gap, misses, exact, found] = [gapOf(0), 0, false, true];
      }
    }
  }
  if (trail.matches.length > 0 && gap.holes === 0 && !gap.unsure) trail.bits += edgeBits(text, at, direction, gap);
  return trail;
}

/** The length of the common run. A space matches a line break, since programs fold lines. */
function extend(
  literal: string,
  index: number,
  text: string,
  at: number,
  direction: WalkDirection,
  trail: Trail,
): number {
  const back = direction > 0 ? 0 : -1;
  const most = direction > 0 ? Math.min(literal.length - index, text.length - at) : Math.min(index, at);
  let length = 0;
  for (; length < most; length++) {
    const wanted = literal.charCodeAt(index + direction * length + back);
    const got = text.charCodeAt(at + direction * length + back);
    if (wanted !== got && !(isSpace(wanted) && isSpace(got))) break;
    trail.bits += bitsOfChar(got);
  }
  trail.matched += length;
  return length;
}

/** A separator such as a full stop is in many values too, but seldom with the same whitespace around it. */
function seekSpaced(parts: readonly Part[], k: number, text: string, at: number, direction: WalkDirection) {
  const { text: literal } = parts[k] as LiteralPart;
  const [before, after] = [parts[k - 1], parts[k + 1]].map((part) =>
    part?.kind !== 'space' ? '' : part.newline ? '\n' : ' ',
  );
  if (literal.length > SHORT || !(before || after)) return undefined;
  const needle = before + literal + after;
  // The whitespace on the near side may have been passed already.
  const from = direction > 0 ? Math.max(0, at - before!.length) : Math.max(0, at - MAX_SKIP);
  const nearby = text.slice(from, direction > 0 ? at + MAX_SKIP : at + after!.length);
  const found = direction > 0 ? nearby.indexOf(needle) : nearby.lastIndexOf(needle);
  if (found < 0) return undefined;
  const index = direction > 0 ? 0 : literal.length;
  return { index, at: from + found + before!.length + index };
}

/** The next place where a literal, or failing that a later piece of it, is in the prompt. */
function seek(
  literal: string,
  index: number,
  haystack: Haystack,
  at: number,
  direction: WalkDirection,
  gap: Gap,
  required: boolean,
): { index: number; at: number } | undefined {
  const rest = direction > 0 ? literal.length - index : index;
  const fresh = rest === literal.length;

  const find = (skip: number, wanted: number, range: (bits: number) => number) => {
    const from = index + direction * skip;
    let length = 0;
    let bits = 0;
    while (length < rest - skip && bits < wanted) {
      bits += bitsOfChar(literal.charCodeAt(direction > 0 ? from + length++ : from - ++length));
    }
    const start = direction > 0 ? from : from - length;
    if (!haystack.mayHold(literal, start, start + length)) return undefined;
    const needle = literal.slice(start, start + length);
    const reach = range(bits) + length;
    if (direction > 0) {
      const found = haystack.text.slice(at, at + reach).indexOf(needle);
      return found < 0 ? undefined : { index: from, at: at + found };
    }
    const first = Math.max(0, at - reach);
    const found = haystack.text.slice(first, at).lastIndexOf(needle);
    return found < 0 ? undefined : { index: from, at: first + found + length };
  };

  // The longer the text, the further away it can be and still be believed.
  const far = (bits: number) => Math.floor((required && gap.holes > 0 ? 200 : 1) * 2 ** (bits / 3));
  const near = (bits: number) => (bits >= NEEDLE_BITS * 2 || (fresh && gap.holes > 0) ? far(bits) : MAX_SKIP);
  // Prompts repeat their phrases, so a long needle goes first.
  let found = fresh ? (find(0, NEEDLE_BITS * 3, far) ?? find(0, NEEDLE_BITS, far)) : undefined;
  if (fresh && required) found ??= find(0, 15, () => 120);
  if (!required && rest < 100) return found;
  // A few words in common do not show that optional text is there: the arms of a condition tend to share some.
  for (let skip = 0; required && !found && skip < Math.min(rest, MAX_SKIP); skip += 1 + (skip >> 4)) {
    const from = index + direction * skip;
    if (rest - skip < 12 && bitsOf(literal, direction > 0 ? from : 0, direction > 0 ? undefined : from) < 15) break;
    found = find(skip, RESUME_BITS, (bits) => (bits < RESUME_BITS ? 40 : near(bits)));
  }
  // Whole paragraphs may have been added or left out.
  for (let skip = 0; !found && skip + 40 < Math.min(rest, 8000); skip += 40) found = find(skip, NEEDLE_BITS * 3, near);
  return found;
}

/** What it costs to believe that the template's gap wrote this stretch of the prompt. */
function gapCost(text: string, from: number, to: number, gap: Gap, trail: Trail): number {
  let [spaces, newlines] = [0, 0];
  for (let i = from; i < Math.min(to, from + 2000); i++) {
    const code = text.charCodeAt(i);
    if (code === 32) spaces++;
    else if (code === 10) newlines++;
  }
  const wanted = gap.spaces + gap.newlines;
  const lacking = Math.max(0, wanted - spaces - newlines, gap.newlines - newlines);
  if (lacking > 0 && !gap.unsure && trail.matches.length === 0) trail.clean = false;
  const spareLines = Math.max(0, newlines - gap.newlines);
  const spare = Math.max(0, spaces + newlines - wanted);
  const distance = Math.log2(1 + Math.max(0, to - from - Math.min(wanted, spaces + newlines)));
  const separators = (gap.unsure ? 0 : 6 * lacking) - 2 * Math.min(wanted, spaces + newlines);
  return distance * (gap.holes > 0 ? 0.7 : 2) + separators + 2 * Math.log2(1 + spareLines) + 0.5 * Math.log2(1 + spare);
}

/** Templates tend to start and end with a line, and never in the middle of a word. */
function edgeBits(text: string, at: number, direction: WalkDirection, gap: Gap): number {
  const [inside, outside] = direction > 0 ? [text[at - 1], text[at]] : [text[at], text[at - 1]];
  if (outside === undefined || outside === '\0') return 6;
  if (outside === '\n') return 4;
  if (outside === ' ') return gap.newlines > 0 ? -2 : gap.spaces > 0 ? 3 : 0;
  return WORD.test(outside) && WORD.test(inside ?? '') ? -10 : gap.spaces + gap.newlines > 0 ? -3 : 0;
}
