import { Constants, type Expansion, type Origin } from '../align/constants';
import { Haystack, occurrences, type Presence } from '../align/haystack';
import { type Direction, type Start, shareOf, type Trail, walk } from '../align/walk';
import type { Document } from '../document';
import { bitsOf, isSpace } from '../text/flat';
import { type Hole, type Literal, literalsOf, type Part, type Template } from '../text/template';
import type { Change, Side } from './change';

/** A hole or a point in a literal that may have written the divergence. */
export interface Candidate extends Origin {
  /** For a literal: the point in it. */
  index?: number;
  /**
   * What happened there. A `value` changed; the literal was `edited`, and matches one request or, if `stale`, neither;
   * or it is `whole` in one request and absent from the other.
   */
  change: 'value' | 'edited' | 'stale' | 'whole';
  side: 'after' | 'before';
  bits: number;
  /** Like `bits`, but of the first few words on each side only, and the less the further off they are. */
  local: number;
  /** The text next to it matches as it stands. */
  clean: boolean;
  /** The share of its template's text, as far as it was compared, that is in the prompt. */
  share: number;
  /** Text with words in it was matched, not just punctuation. */
  worded: boolean;
  /** How far the nearest matched text is, on each side of the divergence. */
  left?: number;
  right?: number;
  /** How far its matched text reaches on each side. */
  spread: [left: number, right: number];
  /** How far its value may reach on each side. */
  reach: [left: number, right: number];
  /** It has text on one side only, and that is on another line. */
  loose: boolean;
}

/** The evidence below which a match is as good as chance. */
const MIN_BITS = 8;
const SEED = 10;

/** Aligns every template of these files with both requests, at the divergence. */
export function candidatesOf(documents: Document[], change: Change): Candidate[] {
  const samples = new Map<Template, Presence>();
  const sample = (template: Template) => {
    if (!samples.has(template)) {
      const [after, before] = [change.after, change.before].map(({ haystack }) => haystack.sample(template.parts));
      samples.set(template, after!.found >= before!.found ? after! : before!);
    }
    return samples.get(template)!;
  };
  const constants = new Constants(documents, (template) => sample(template).found > sample(template).absent / 2);
  const near = new Haystack(
    [change.after, change.before]
      .map(({ haystack, at }) => haystack.text.slice(Math.max(0, at - 200), at + 200))
      .join('\0'),
  );
  const best = new Map<Part, Candidate>();
  for (const document of documents) {
    for (const template of document.outline.templates) {
      const located = { document, template };
      if (!mayExplain(template, sample(template), near)) continue;
      for (const candidate of pivots(constants.expand(located), change)) {
        if (candidate.bits > (best.get(candidate.part)?.bits ?? MIN_BITS)) best.set(candidate.part, candidate);
      }
    }
  }
  return [...best.values()];
}

/** A quick test that spares most templates the walk: much of it is there, or some of it is close by. */
function mayExplain({ parts }: Template, { found, absent }: Presence, near: Haystack): boolean {
  // A long template is sampled thinly, so any find is enough.
  if (found * 3 >= absent || (found > 0 && (found + absent > 2800 || near.sample(parts).found > 0))) return true;
  return parts.some((part, k) => {
    if (part.kind !== 'text' || part.text.length < 5 || parts.length === 1) return false;
    return (
      (k > 0 && near.holds(part.text.slice(0, SEED))) || (k + 1 < parts.length && near.holds(part.text.slice(-SEED)))
    );
  });
}

function* pivots(expansion: Expansion, change: Change): Generator<Candidate> {
  const { parts, origins, replaced } = expansion;
  for (const [k, part] of parts.entries()) {
    if (part.kind === 'hole') yield* atHole(parts, origins[k]!, part, k, k, change);
    if (part.kind !== 'text') continue;
    yield* inLiteral(parts, origins[k]!, k, change, 'after');
    yield* inLiteral(parts, origins[k]!, k, change, 'before');
  }
  for (const { first, last, ...origin } of replaced) yield* atHole(parts, origin, origin.part, first, last, change);
}

function hasWords(...trails: Trail[]): boolean {
  return trails.some(({ matches }) =>
    matches.some(({ literal, index, length }) =>
      /\p{L}{2}|[\u4e00-\u9fff]/u.test(literal.text.slice(index, index + length)),
    ),
  );
}

function localOf({ matches }: Trail, from: number): number {
  let [local, counted, matched] = [0, 0, 0];
  for (const { literal, index, at, length } of matches) {
    const unexplained = (at >= from ? at - from : from - at - length) - matched;
    const bits = Math.min(100 - counted, bitsOf(literal.text, index, index + Math.min(length, 40)));
    local += bits / (1 + unexplained / 40);
    matched += length;
    if ((counted += bits) >= 100) break;
  }
  return local;
}

function spreadOf(left: Trail, right: Trail, at: number): Candidate['spread'] {
  const [first, last] = [left.matches.at(-1), right.matches.at(-1)];
  return [first ? at - first.at : 0, last ? last.at + last.length - at : 0];
}

function* atHole(
  parts: Part[],
  origin: Origin,
  { branch }: Hole,
  first: number,
  last: number,
  change: Change,
): Generator<Candidate> {
  const from = (side: Side, direction: Direction) =>
    walk(parts, { part: direction > 0 ? last : first, at: side.at, branch }, side.haystack, direction);
  const left = from(change.after, -1);
  const after = from(change.after, 1);
  // With its text missing on both sides it is out, and with all of it there the other request has nothing to add.
  if (!left.clean && !after.clean && left.bits + after.bits < 0) return;
  const rights = { after, before: after.missed === 0 && after.matched > 0 ? after : from(change.before, 1) };
  const side = rights.before.bits > rights.after.bits + 20 ? 'before' : 'after';
  const right = rights[side];
  if (left.matches.length + right.matches.length === 0) return;

  const { haystack, at } = change[side];
  const { text } = haystack;
  const [lead, trail] = [left.matches[0], right.matches[0]];
  const toLeft = lead && change.after.at - lead.at - lead.length;
  const toRight = trail && trail.at - at;
  // The text that should end the value is there, but on the wrong side of the divergence.
  if (!right.clean && toLeft && closes(parts, last, 1, text.slice(at - toLeft, at))) return;
  if (!left.clean && toRight && closes(parts, first, -1, text.slice(at, at + toRight))) return;
  const lineStart = at - (at > 0 ? text.lastIndexOf('\n', at - 1) + 1 : 0);
  const lineEnd = (text.indexOf('\n', at) + 1 || text.length + 1) - 1 - at;
  // A value that starts on a line of its own may take many lines; one after a label seldom does.
  const loose =
    toLeft === undefined
      ? toRight! > lineEnd + 1 && !right.breaksLine
      : toRight === undefined &&
        toLeft > lineStart &&
        (!left.breaksLine || /\n#+ /.test(text.slice(at - toLeft + 1, at)));
  yield {
    ...origin,
    change: 'value',
    side,
    bits: left.bits + Math.max(rights.after.bits, rights.before.bits),
    clean: left.clean && (right.clean || rights.before.clean),
    share: shareOf(left, right),
    local: localOf(left, at) + localOf(right, at),
    worded: hasWords(left, right),
    left: toLeft,
    right: toRight,
    spread: spreadOf(left, right, at),
    reach: [toLeft ?? (right.breaksLine ? Infinity : lineStart), toRight ?? (left.breaksLine ? Infinity : lineEnd)],
    loose,
  };
}

/** Whether some text has the near end of the next literal in a direction. */
function closes(parts: Part[], from: number, direction: Direction, text: string): boolean {
  const [next] = literalsOf(
    direction > 0 ? parts.slice(from + 1, from + 3) : parts.slice(Math.max(0, from - 2), from).reverse(),
  );
  const end = direction > 0 ? next?.text.slice(0, 2 * SEED) : next?.text.slice(-2 * SEED);
  return end !== undefined && bitsOf(end) >= 15 && text.includes(end);
}

/** The points of a literal that may be at `at`: where text across, from or up to that place is in it. */
function seedsOf(literal: string, text: string, at: number): Set<number> {
  const seeds = new Set<number>();
  if (literal.length < 2 * SEED) {
    const from = Math.max(0, at - literal.length + 1);
    for (const found of occurrences(text.slice(from, at + literal.length), literal, 4)) seeds.add(at - from - found);
    return seeds;
  }
  const seed = (back: number, length: number) => {
    const isThere = back <= at && at - back + length <= text.length;
    const places = isThere ? occurrences(literal, text.slice(at - back, at - back + length), 24) : [];
    for (const found of places) {
      let same = length;
      while (same < back && literal[found + same] === text[at - back + same]) same++;
      // Short of the divergence, the literal has been edited since; the point is then where it stops matching.
      const index = found + Math.min(same, back);
      if (index < literal.length) seeds.add(index);
    }
    return places.length;
  };
  // In text that repeats itself, only a longer piece is sure to have the right place among its first few.
  if (seed(0, SEED) === 24) seed(0, 8 * SEED);
  if (seed(SEED - 1, SEED) === 24) seed(8 * SEED - 1, 8 * SEED);
  for (let back = 2 * SEED; back <= 16 * SEED; back += 4) {
    const found = seed(back, SEED + 4);
    if (found === 24) seed(back + 6 * SEED, 8 * SEED - 4);
    if (found > 0) break;
  }
  return seeds;
}

function* inLiteral(
  parts: Part[],
  origin: Origin,
  k: number,
  change: Change,
  side: Candidate['side'],
): Generator<Candidate> {
  const literal = parts[k] as Literal;
  const { haystack } = change[side];
  const { text } = haystack;
  const other = change[side === 'after' ? 'before' : 'after'];
  const at = change[side].at + (isSpace(text.charCodeAt(change[side].at)) ? 1 : 0);
  if (at >= text.length) return;

  for (const index of seedsOf(literal.text, text, at)) {
    const start: Start = { part: k, index, at, branch: literal.branch };
    const [left, right] = [walk(parts, start, haystack, -1), walk(parts, start, haystack, 1)];
    const runOf = ({ matches: [first] }: Trail, edge: (at: number, length: number) => number) =>
      first?.literal === literal && edge(first.at, first.length) === at ? first.length : 0;
    const [back, ahead] = [runOf(left, (at, length) => at + length), runOf(right, (at) => at)];
    const share = shareOf(left, right);
    const run = bitsOf(text, at - back, at + ahead);
    if (!(run >= 750 || share >= (run >= 200 ? 0.3 : 0.6))) continue;

    const rest = literal.text.length - index;
    const exact = back >= Math.min(index, 2 * SEED) && ahead >= Math.min(rest, 2 * SEED);
    // Text that the other request has too has only moved.
    if (exact && other.haystack.text.includes(text.slice(at - back, at + ahead), Math.max(0, at - back - 1))) continue;
    // Past its end it is the next hole that explains the change.
    const resumes = right.matches.some((match) => match.literal === literal && match.index + match.length > index + 2);
    if (!exact && (!resumes || left.matched < SEED)) continue;
    // What its template always writes can come and go only with the rest of it.
    const isKept =
      origin.part.branch === 0 &&
      literalsOf(origin.template.parts).some(
        (one) => one !== origin.part && one.branch === 0 && one.text.length >= SEED && other.haystack.holds(one.text),
      );
    const whole = exact && back === index && ahead === rest && !isKept && !sharesText(literal.text, index, other);
    yield {
      ...origin,
      index,
      change: whole ? 'whole' : exact ? 'edited' : 'stale',
      side,
      bits: left.bits + right.bits,
      local: localOf(left, at) + localOf(right, at),
      clean: exact,
      share,
      worded: hasWords(left, right),
      left: 0,
      right: 0,
      spread: spreadOf(left, right, at),
      reach: [0, 0],
      loose: false,
    };
  }
}

/** Whether the other request has much of this literal too, which makes the change an edit of it. */
function sharesText(literal: string, index: number, { haystack, at }: Side): boolean {
  const tail = literal.slice(Math.max((index + literal.length) >> 1, literal.length - 60));
  return (
    bitsOf(literal, 0, index) >= 100 ||
    (bitsOf(literal, 0, index) + bitsOf(tail) >= 60 &&
      bitsOf(tail) >= 15 &&
      haystack.text.slice(at, at + literal.length + 200).includes(tail))
  );
}
