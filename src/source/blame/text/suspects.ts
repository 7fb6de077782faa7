/** Turns the ranked alignments of a change into suspects, each with how sure its text makes it. */

import { traits } from '../../../common/causes';
import { CLOCK, RANDOM } from '../../flow/volatility';
import type { CodePlace } from '../../document';
import { bindingsAt } from '../../flow/scopes';
import { contains } from '../../text/flat';
import { identifiersOf, wordCount } from '../../text/names';
import { holesOf, literalsOf, textOf } from '../../text/template';
import type { BlameQuery } from '../../types';
import type { Clue, SuspectPlace } from '../evidence';
import type { Inquiry } from '../inquiry';
import type { Ranked } from './candidate';
import { isRow, joinOf } from './joins';
import { originOf, usesOf } from './origin';
import { distanceOf, isQuote, isRendering, isValue, MOST, NEXT_TO, type Ranking, suits } from './rank';

/** Leads, in bits, below which two places are tied, and from which the first is beyond doubt. */
const TIE = 1;
const CERTAIN = 8;
/** A format argument further than this from its placeholder no longer shows which line of the prompt it fills. */
const MAX_ARGUMENT_LINES = 20;

const KEY = /["'](\w+)["']:\s*["']?[^"'\n]*$/;

type TextMatch = 'exactText' | 'closeText' | 'distantText';

function placeOf({ document, part, index }: Ranked): CodePlace {
  if (part.kind === 'hole') {
    const isNear =
      part.value && Math.abs(document.lineAt(part.value.start) - document.lineAt(part.start)) <= MAX_ARGUMENT_LINES;
    const { start, end } = isNear ? part.value! : part;
    return { document, start, end };
  }
  const { text, offsets } = literalsOf([part])[0]!;
  // From the changed point to the end of its line of text.
  const first = text[index!] === '\n' || text[index!] === ' ' ? index! + 1 : index!;
  const last = Math.min(first + 80, (text.indexOf('\n', first) + 1 || text.length + 1) - 1) - 1;
  const start = offsets[first]!;
  return { document, start, end: Math.min(offsets[last]! + 1, document.line(document.lineAt(start)).end) };
}

function lineOf(candidate: Ranked): string {
  const { document, start } = placeOf(candidate);
  return `${document.path}:${document.lineAt(start)}`;
}

/** An exact match needs text that matches as it stands right next to the change, and no other reading of it. */
function matchOf({ list, leads }: Ranking, query: BlameQuery): TextMatch {
  const best = list[0]!;
  const { document, part, change, clean, score } = best;
  if (isQuote(best) || best.loose || score < 16) return 'distantText';
  const isBlamedAway = part.kind === 'hole' && document.lineAt(placeOf(best).start) !== document.lineAt(part.start);
  // Circumstances may say which of two copies is likelier, but only the text itself can make that certain.
  const isRivalled =
    leads[0]! < TIE ||
    list.some((other, i) => {
      const isCopy =
        other.bits > best.bits - CERTAIN && other.clean && other.left === best.left && other.change === change;
      return i > 0 && ((isCopy && !isQuote(other)) || leads[i - 1]! < CERTAIN) && lineOf(other) !== lineOf(best);
    });
  if (
    !clean ||
    !best.worded ||
    isRivalled ||
    isBlamedAway ||
    document.role === 'copy' ||
    score < 40 ||
    best.share < MOST
  )
    return 'closeText';
  if (query.cause === 'whitespace' || query.cause === 'key-order') return 'closeText';
  if (change === 'value') {
    // Old messages are mostly rewritten by other code than that which wrote them.
    if (query.cause === 'history-edited' && !suits(best, 'volatile-time') && !suits(best, 'volatile-id'))
      return 'closeText';
    // The rows of a list change with the list, so the code that puts the list in the prompt may be at fault.
    if (query.cause === 'system-changed' && isRow(placeOf(best))) return 'closeText';
    const isNextToText = distanceOf(best) <= NEXT_TO;
    const holdsMore = list.some(
      (other) => other !== best && other.score >= 12 && other.clean && !isQuote(other) && isNearer(other, best),
    );
    const isAlone = !holdsMore && !isFormattedElsewhere(best) && !list.some((other) => isOtherReading(other, best));
    return isNextToText && isAlone ? 'exactText' : 'closeText';
  }
  const isEitherOr = list.some(
    (other) =>
      other.change !== 'value' &&
      other.side !== best.side &&
      other.clean &&
      other.score >= 24 &&
      !isQuote(other) &&
      lineOf(other) !== lineOf(best),
  );
  return isValue(best) || isEitherOr || mayBeChosenElsewhere(best) ? 'closeText' : 'exactText';
}

/** Whether another line puts a hole's value together with only punctuation, as `- {item}` does, and so cannot be aligned. */
function isFormattedElsewhere({ document, part }: Ranked): boolean {
  if (part.kind !== 'hole' || !part.value) return false;
  const { value } = part;
  const feeds = identifiersOf(document.slice(value).slice(0, 200)).flatMap((name) => bindingsAt(document, name, value));
  const spans = [value, ...feeds.flatMap((binding) => binding.value ?? [])];
  return document.outline.templates.some(
    (inner) =>
      spans.some((span) => contains(span, inner)) &&
      literalsOf(inner.parts).length > 0 &&
      literalsOf(inner.parts).every(({ text }) => !/\p{L}{2}/u.test(text)) &&
      holesOf(inner.parts).some(({ start }) => document.lineAt(start) !== document.lineAt(value.start)),
  );
}

/** Whether a copy with the value written in, or a conditional hole before the same text, may be what changed. */
function isOtherReading(other: Ranked, best: Ranked): boolean {
  if (other.template !== best.template) return other.document.role === 'main' && isRendering(other, best);
  const isSamePlace = other.change === 'value' && other.right === best.right && other.clean && !other.loose;
  return (
    isSamePlace && other.part.branch !== 0 && other.bits > best.bits - 2 * CERTAIN && lineOf(other) !== lineOf(best)
  );
}

/** Text that is handed to a hole, whole or as an included file, may have changed because of the code that hands it. */
function mayBeChosenElsewhere(best: Ranked): boolean {
  const { outer, template, document, change, index } = best;
  if (template.whole) return outer !== undefined && holesOf(template.parts).length === 0;
  if (change !== 'whole') return false;
  return (
    document.language.family === 'data' ||
    (outer?.left !== undefined && outer.left <= index! + 2 && lineOf(outer) !== lineOf(best))
  );
}

/** Whether another line has text nearer to the change, so that it may be what fills this hole. */
function isNearer(other: Ranked, best: Ranked): boolean {
  if (other.template === best.template || isValue(other) || lineOf(other) === lineOf(best)) return false;
  return (other.left ?? Infinity) < (best.left ?? Infinity) - 1 && (other.document === best.document || other.worded);
}

/** `behind` is how many better places there are. */
function suspectAt(
  place: CodePlace,
  { part }: Pick<Ranked, 'part'>,
  match: TextMatch,
  behind = 0,
  computedAt?: CodePlace,
): SuspectPlace {
  const evidence: Clue[] = [{ name: match, reason: { kind: 'text' } }];
  if (behind > 0) evidence.push({ name: 'outranked', times: behind / 2 });
  return { place, kind: part.kind === 'hole' ? 'value' : 'text', evidence, computedAt };
}

async function frontSuspect(inquiry: Inquiry, one: Ranked, query: BlameQuery, match: TextMatch): Promise<SuspectPlace> {
  const { document, part } = one;
  const place = placeOf(one);
  if (part.kind !== 'hole') return { ...suspectAt(place, one, match), isLeftOver: isLeftOver(inquiry, one) };
  const argument = part.value && { document, start: part.value.start, end: part.value.end };
  const from =
    (await inquiry.remembered(`origin ${query.executions?.id} ${document.path} ${part.start}`, () =>
      originOf(inquiry.sending.program, one, part),
    )) ?? (argument?.start === place.start ? undefined : argument);
  // In a serialised object, the key before the change says which of its values that is.
  const key = KEY.exec(
    query.after?.slice(Math.max(0, query.index! - Math.min(one.left ?? 200, 200)), query.index) ?? '',
  )?.[1];
  for (const object of key ? [place, from] : []) {
    const value = object?.document
      .bindings(key!)
      .find(({ node }) => node.kind === 'pair' && contains(object, node))?.value;
    if (!value) continue;
    const entry = { document: object!.document, start: value.start, end: value.end };
    const lessSure = match === 'exactText' ? 'closeText' : match;
    return object === place ? suspectAt(entry, one, lessSure) : suspectAt(place, one, lessSure, 0, entry);
  }
  return { ...suspectAt(place, one, match, 0, from), isLeftOver: isLeftOver(inquiry, one, from) };
}

/**
 * Whether the changed value had a place of its own, which an edit has since removed. Its neighbour then seems to have
 * written it, together with the label or the line break between the two.
 */
function isLeftOver(inquiry: Inquiry, one: Ranked, from?: CodePlace): boolean {
  const { query } = inquiry;
  const { document, part, left, change } = one;
  const { after = '', index = 0 } = query;
  if (traits[query.cause].culprit !== 'writer' || !inquiry.wasEdited(document)) return false;
  if (part.kind !== 'hole') return change === 'stale' && traits[query.cause].volatile === true;
  const origin = from ? from.document.slice(from) : '';
  if (suits(one, query.cause) > 0 || CLOCK.test(origin) || RANDOM.test(origin)) return false;
  // A hole on a line of its own may hold any text. One inside a line holds a few words at most.
  const line = document.text.slice(document.line(document.lineAt(part.start)).start, part.start);
  const isInline = /\p{L}[^"'`]*$/u.test(line.replace(/^[^"'`]*["'`]/, ''));
  return isInline && /\S\s+\p{L}[\p{L} ]*[:：=]|\n|\S(?: \p{L}+){3}/u.test(after.slice(index - (left ?? 0), index));
}

/** Best first. Those that tie for the first place have the same evidence. */
export async function suspectsIn(inquiry: Inquiry, ranking: Ranking, query: BlameQuery): Promise<SuspectPlace[]> {
  const { list, leads } = ranking;
  const [best] = list;
  if (!best) return [];
  // A few words in a list are data, so the hole that takes the words is at fault.
  const isItem =
    isValue(best) && best.template.node?.parent?.kind === 'list' && wordCount(textOf(best.template.parts)) < 5;
  const holder = isItem ? list.find((one) => one.change === 'value' && one.clean && one.worded) : undefined;
  if (holder) return [await frontSuspect(inquiry, holder, query, 'closeText')];
  const tied = 1 + leads.filter((lead) => lead < TIE).length;
  const match = isItem ? 'distantText' : matchOf(ranking, query);
  const isRunnerUp = (one: Ranked, i: number) =>
    leads[i - 1] !== undefined ||
    (one.clean && one.worded && one.score >= 20 && (one.template !== best.template || one.part.kind === 'text'));
  const others = list.filter((one, i) => i >= tied && isRunnerUp(one, i)).slice(0, 3);
  const runnersUp = others.map((one, i) => suspectAt(placeOf(one), one, 'distantText', i + 2));
  // A constant that comes and goes is not at fault. The code that chooses it is.
  if (tied === 1 && best.change === 'whole' && best.part.branch === 0 && query.before !== undefined) {
    const uses = await usesOf(inquiry.sending.program, best);
    const chosen = uses.filter(({ guarded }) => guarded || (uses.length === 1 && query.cause === 'history-edited'));
    const choosers = chosen.map(
      (use): SuspectPlace => ({ ...suspectAt(use, best, 'closeText', 0, placeOf(best)), kind: 'value' }),
    );
    if (choosers.length > 0) return [...choosers, suspectAt(placeOf(best), best, 'distantText', 1), ...runnersUp];
  }
  const front: SuspectPlace[] = [];
  for (const one of list.slice(0, tied)) front.push(await frontSuspect(inquiry, one, query, match));
  const row = query.cause === 'system-changed' && tied === 1 && match !== 'distantText' ? front[0]!.place : undefined;
  const join = row && (await joinOf(inquiry, row));
  if (!join) return [...front, ...runnersUp];
  if (join.document === row.document || !isRow(row)) {
    const evidence: Clue[] = [{ name: 'joinsText', reason: { kind: 'joins-text' } }];
    // A section from another file can also be fixed where the section joins the prompt, so neither line is beyond doubt.
    const writers = join.document === row.document ? front : [await frontSuspect(inquiry, best, query, 'closeText')];
    return [...writers, { place: join, kind: 'value', evidence }, ...runnersUp];
  }
  const evidence: Clue[] = [{ name: 'closeText', reason: { kind: 'joins-text' } }];
  return [
    { place: join, kind: 'value', evidence, computedAt: row },
    suspectAt(row, best, 'distantText', 1),
    ...runnersUp,
  ];
}
