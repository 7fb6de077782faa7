import type { PartOrigin } from '../../align/constants';
import { occurrences } from '../../align/haystack';
import { type WalkStart, shareOf, type Trail, walk } from '../../align/walk';
import { bitsOf, isSpace } from '../../text/flat';
import { type LiteralPart, literalsOf, type Part } from '../../text/template';
import { type Candidate, evidenceOf, SEED } from './candidate';
import type { TextChange, RequestSide } from './change';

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

/** Supposes that, in one of the requests, the divergence is in the literal `parts[k]`. */
export function* inLiteral(
  parts: Part[],
  origin: PartOrigin,
  k: number,
  change: TextChange,
  side: Candidate['side'],
): Generator<Candidate> {
  const literal = parts[k] as LiteralPart;
  const { haystack } = change[side];
  const { text } = haystack;
  const other = change[side === 'after' ? 'before' : 'after'];
  const at = change[side].at + (isSpace(text.charCodeAt(change[side].at)) ? 1 : 0);
  if (at >= text.length) return;

  for (const index of seedsOf(literal.text, text, at)) {
    const start: WalkStart = { part: k, index, at, branch: literal.branch };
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
    const whole =
      exact && back === index && ahead === rest && !isKept(origin, other) && !sharesText(literal.text, index, other);
    yield {
      ...origin,
      index,
      change: whole ? 'whole' : exact ? 'edited' : 'stale',
      side,
      bits: left.bits + right.bits,
      clean: exact,
      left: 0,
      right: 0,
      ...evidenceOf(left, right, at),
      reach: [0, 0],
      loose: false,
    };
  }
}

/** What a template always writes can come and go only with the rest of it. */
function isKept({ template, part }: PartOrigin, { haystack }: RequestSide): boolean {
  const fixed = template.parts.filter(({ kind, branch }) => kind !== 'space' && branch === 0);
  const others = literalsOf(fixed).filter((one) => one !== part && one.text.length >= SEED);
  return fixed.indexOf(part) > 0 || (part.branch === 0 && others.some(({ text }) => haystack.holds(text)));
}

/** Whether the other request has much of this literal too, which makes the change an edit of it. */
function sharesText(literal: string, index: number, { haystack, at }: RequestSide): boolean {
  const tail = literal.slice(Math.max((index + literal.length) >> 1, literal.length - 60));
  return (
    bitsOf(literal, 0, index) >= 100 ||
    (bitsOf(literal, 0, index) + bitsOf(tail) >= 60 &&
      bitsOf(tail) >= 15 &&
      haystack.text.slice(at, at + literal.length + 200).includes(tail))
  );
}
