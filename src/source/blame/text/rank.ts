import { identifiersOf, wordCount } from '../../text/names';
import { HANDICAP, isDecoy } from '../../files/roles';
import { guardOf } from '../../languages/syntax';
import { CLOCK, RANDOM } from '../../flow/volatility';
import { holesOf, literalsOf, textOf } from '../../text/template';
import type { BlameQuery } from '../../types';
import type { Inquiry } from '../inquiry';
import type { Candidate, Ranked } from './candidate';
import { supportOf } from './twins';

export interface Ranking {
  /** Best first. */
  list: Ranked[];
  /** By how many bits the first leads each rival for the same text. */
  leads: number[];
}

/** Below this, a match is as good as chance. */
const MIN_SCORE = 9;
/** Within this many bits, the rest of the prompt decides. */
export const CLOSE = 12;
/** Text within this many characters of a change is next to it. */
export const NEXT_TO = 120;

/** With less than this share of its text in the prompt, a template may only resemble the one that was sent. */
export const MOST = 0.5;

const NAMES: Partial<Record<BlameQuery['cause'], RegExp>> = {
  'volatile-time': /now|time|date|stamp|clock|today|\bts\b|_at\b|At\b/i,
  'volatile-id': /(?:\b|_)(?:uu|ul|gu)?ids?\b|[a-z]I[dD]\b|uuid|nonce|trace|random|token|hash/,
};

/** How well a hole's expression suits the kind of value that changed. */
export function suits({ document, part }: Candidate, cause: BlameQuery['cause']): number {
  if (part.kind !== 'hole' || !NAMES[cause]) return 0;
  const code = document.slice(part.value ?? part);
  return (cause === 'volatile-time' ? CLOCK : RANDOM).test(code) ? 9 : NAMES[cause].test(code) ? 5 : 0;
}

/** A doc that is in the prompt nearly whole has been included, and is no decoy. */
export function isQuote({ document, template, bits }: Candidate): boolean {
  if (document.language.family !== 'text') return isDecoy(document.role);
  const size = template.end - template.start;
  return document.role === 'test' || (document.role === 'doc' && bits < Math.min(Math.max(1.5 * size, 1000), 3000));
}

/** Whether a literal is just one of the values that a hole can take, like an entry in a table. */
export function isValue(candidate: Candidate): boolean {
  const { template, document, change } = candidate;
  if (change !== 'whole' || holesOf(template.parts).length > 0) return false;
  if (candidate.part.branch !== 0 && literalsOf(template.parts).length > 1) return false;
  const isSentence = /(?:\S+\s+){3}|[\u4e00-\u9fff]{6}/.test(textOf(template.parts));
  return !(isSentence && template.node && guardOf(template.node, document.text));
}

/** Whether one candidate's text lies within what the other would have as its value. */
function isInside(inner: Candidate, outer: Candidate): boolean {
  if (inner === outer || outer.change !== 'value') return false;
  // To the right, the two requests have distances of their own.
  const margins = [
    inner.left,
    inner.side === outer.side || outer.right === undefined ? inner.right : undefined,
  ].flatMap((distance, i) => (distance === undefined ? [] : outer.reach[i]! - distance));
  if (inner.change === 'value') return margins.every((margin) => margin >= 0) && margins.some((margin) => margin > 1);
  return inner.change !== 'stale' || inner.bits > outer.bits - CLOSE;
}

/** Whether a literal is another template with its values written in. That explains one request, and the hole both. */
export function isRendering(literal: Candidate, hole: Candidate): boolean {
  return (
    literal.change === 'edited' &&
    hole.change === 'value' &&
    literal.template !== hole.template &&
    hole.clean &&
    hole.share > 0.9 &&
    (hole.left ?? Infinity) + (hole.right ?? Infinity) <= NEXT_TO &&
    literal.spread[0] > hole.left! + 10 &&
    literal.spread[1] > hole.right! + 10 &&
    hole.bits > 0.8 * literal.bits
  );
}

/** Whether a template only puts tags around whatever it is given, in a function that the outer hole calls. */
function isWrapper({ template, change }: Candidate, { document, part }: Candidate): boolean {
  const [name] = template.names;
  if (change !== 'value' || !name || part.kind !== 'hole' || wordCount(textOf(template.parts)) > 0) return false;
  const call = `${name}(`;
  return document.slice(part.value ?? part).startsWith(call) && document.text.split(call).length > 2;
}

/** Whether a few words are unlikely to be in a hole by chance: their file sets its value, or wrote more of it. */
function isRelated(inner: Ranked, outer: Ranked, pool: Ranked[]): boolean {
  if (inner.document === outer.document) return true;
  if (inner.change !== 'value' || outer.part.kind !== 'hole') return false;
  const name = identifiersOf(outer.document.slice(outer.part.value ?? outer.part)).at(-1) ?? '';
  const isSibling = (other: Ranked) =>
    other.document === inner.document &&
    other.worded &&
    other.clean &&
    (other.left ?? 0) > (inner.left ?? Infinity) &&
    isInside(other, outer);
  return (/.[_A-Z]/.test(name) && inner.document.bindings(name).length > 0) || pool.some(isSibling);
}

/** Whether there is enough for a candidate to take the blame from the hole that it is inside. */
function displaces(inner: Ranked, outer: Ranked, pool: Ranked[]): boolean {
  if (!isInside(inner, outer) || (isInside(outer, inner) && outer.score > inner.score)) return false;
  if (isRendering(inner, outer) || isWrapper(inner, outer)) return false;
  // A hole with no text right before it may be far from the literal, and have nothing to do with it.
  if (isValue(inner)) return outer.loose || !outer.worded || (outer.left ?? Infinity) > (inner.index ?? 0) + 200;
  // It must fit in the hole, unless it explains the text around the hole as well.
  const overflows =
    inner.spread[0] > (outer.left ?? Infinity) + 1 ||
    (inner.side === outer.side && inner.spread[1] > (outer.right ?? Infinity) + 1);
  if (overflows && outer.clean && (!inner.clean || inner.local <= outer.local)) return false;
  // Between two holes of one template, the whole alignment decides.
  if (inner.template === outer.template && inner.change === 'value') return false;
  if (!inner.worded || (inner.loose && !outer.loose) || inner.share < Math.min(0.5, outer.share)) return false;
  return inner.clean ? inner.score >= 24 || (inner.score >= 14 && isRelated(inner, outer, pool)) : inner.score >= 80;
}

export function distanceOf({ left, right }: Candidate): number {
  return Math.min(left ?? Infinity, right ?? Infinity);
}

export function rank(candidates: Candidate[], inquiry: Inquiry): Ranking {
  const { query } = inquiry;
  const scored = candidates.map((candidate): Ranked => {
    const { bits, document, side, change } = candidate;
    const handicap = document.role === 'doc' && !isQuote(candidate) ? 0 : HANDICAP[document.role];
    const stale = change === 'stale' ? 4 : 0;
    return {
      ...candidate,
      score: bits + suits(candidate, query.cause) - handicap - stale - (side === 'before' ? 1 : 0),
    };
  });
  const real = scored.filter(
    (candidate) => !isQuote(candidate) && (candidate.worded || candidate.clean) && candidate.score >= MIN_SCORE,
  );
  const pool = (real.length > 0 ? real : scored.filter(({ bits, clean }) => clean && bits > 60))
    .sort((a, b) => b.score - a.score)
    .slice(0, 200);

  const innermost = pool.filter((outer) => !pool.some((inner) => displaces(inner, outer, pool)));
  // What is inside a hole and could not take the blame from it is only that hole's value.
  const standing = innermost.filter((inner) => !innermost.some((outer) => outranks(outer, inner)));
  const tier = (one: Ranked) => Number(one.loose) + Number(one.change !== 'value' && one.side === 'before') / 2;
  const order = (a: Ranked, b: Ranked) => (Math.min(a.score, b.score) >= 24 && tier(a) - tier(b)) || b.score - a.score;
  const front = (standing.length > 0 ? standing : pool).toSorted(order);
  for (const one of front.slice(0, 8)) {
    one.outer = pool.find((outer) => outer.template !== one.template && outer.clean && isInside(one, outer));
  }

  const [first] = front;
  const rivals = front.filter((one) => tier(one) === tier(first!) && one.score > first!.score - CLOSE).slice(0, 8);
  if (new Set(rivals.map(({ template }) => template)).size > 1) {
    const twins = [...rivals];
    const supports = inquiry.observe(({ query, snapshot }) => supportOf(twins, query, snapshot).join());
    for (const [i, support] of supports.split(',').entries()) twins[i]!.score += Number(support);
  }
  rivals.sort(order);
  const list = [...new Set([...rivals, ...front, ...pool])];
  return { list, leads: rivals.slice(1).map(({ score }) => rivals[0]!.score - score) };
}

function outranks(outer: Ranked, inner: Ranked): boolean {
  if (isWrapper(inner, outer)) return outer.clean && isInside(inner, outer);
  // A long text that fits neither request at the change only stands near a hole that fits both.
  const isSnug = outer.change === 'value' && (outer.left ?? Infinity) + (outer.right ?? Infinity) <= NEXT_TO;
  if (inner.change === 'stale' && inner.template !== outer.template)
    return isSnug && outer.clean && outer.worded && !outer.loose && outer.score >= 40;
  return isRendering(inner, outer) || (isValue(inner) && isInside(inner, outer) && outer.worded && outer.score >= 20);
}
