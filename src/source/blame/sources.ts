/** Turns ranked candidates and suspects into what the user is shown. */

import { identifiersOf } from '../align/constants';
import type { Place } from '../document';
import { acceptanceAt } from '../lenses/directives';
import { bindingsAt } from '../lenses/volatility';
import { reasonFor } from '../lenses/warnings';
import { contains } from '../text/flat';
import { holesOf, literalsOf } from '../text/template';
import type { Blame, BlameQuery, Source } from '../types';
import type { Files } from '../workspace';
import type { Suspect } from './inspect';
import { computedAt, follow, usesOf } from './origin';
import { distanceOf, isQuote, isRendering, isValue, NEXT_TO, type Ranked, type Ranking, suits } from './rank';

const MAX_SOURCES = 8;
/** Leads, in bits, below which two places are tied, and from which the first is beyond doubt. */
const TIE = 1;
const CERTAIN = 8;
/** A format argument further than this from its placeholder no longer shows which line of the prompt it fills. */
const MAX_ARGUMENT_LINES = 20;

const KEY = /["'](\w+)["']:\s*["']?[^"'\n]*$/;

function sourceAt(place: Place, kind: Source['kind'], confidence: Source['confidence'], from?: Place): Source {
  const { document } = place;
  const accepted = reasonFor(document, place) ?? (from && reasonFor(from.document, from));
  const why: Source['why'] = kind === 'logic' ? [] : [{ kind: 'text' }];
  const source: Source = { ...document.range(place), kind, confidence, preview: document.preview(place.start), why };
  const accept = accepted ? undefined : acceptanceAt(document, place.start);
  return {
    ...source,
    ...(from && { computedAt: from.document.range(from) }),
    ...(accepted && { accepted }),
    ...(accept && { accept }),
  };
}

function placeOf({ document, part, index }: Ranked): Place {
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

/** `high` needs text that matches as it stands right next to the change, and no other reading of it. */
function confidenceOf({ list, leads }: Ranking, query: BlameQuery): Source['confidence'] {
  const best = list[0]!;
  const { document, part, change, clean, score } = best;
  if (isQuote(best) || best.loose || score < 16) return 'low';
  const isBlamedAway = part.kind === 'hole' && document.lineAt(placeOf(best).start) !== document.lineAt(part.start);
  // Circumstances may say which of two copies is likelier, but only the text itself can make that certain.
  const isRivalled =
    leads[0]! < TIE ||
    list.some((other, i) => {
      const isCopy =
        other.bits > best.bits - CERTAIN && other.clean && other.left === best.left && other.change === change;
      return i > 0 && ((isCopy && !isQuote(other)) || leads[i - 1]! < CERTAIN) && lineOf(other) !== lineOf(best);
    });
  if (!clean || !best.worded || isRivalled || isBlamedAway || document.role === 'copy' || score < 40) return 'medium';
  if (query.cause === 'whitespace' || query.cause === 'key-order') return 'medium';
  if (change === 'value') {
    // Old messages are mostly rewritten by other code than that which wrote them.
    if (query.cause === 'history-edited' && !suits(best, 'volatile-time') && !suits(best, 'volatile-id'))
      return 'medium';
    const isNextToText = distanceOf(best) <= NEXT_TO;
    const holdsMore = list.some(
      (other) => other !== best && other.score >= 12 && other.clean && !isQuote(other) && isNearer(other, best),
    );
    const isAlone = !holdsMore && !isFormattedElsewhere(best) && !list.some((other) => isOtherReading(other, best));
    return isNextToText && isAlone ? 'high' : 'medium';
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
  return isValue(best) || isEitherOr || mayBeChosenElsewhere(best) ? 'medium' : 'high';
}

/** Whether another line puts a hole's value together with only punctuation, as `- {item}` does, and so cannot be aligned. */
function isFormattedElsewhere({ document, part }: Ranked): boolean {
  if (part.kind !== 'hole' || !part.value) return false;
  const { value } = part;
  const feeds = identifiersOf(document.slice(value).slice(0, 200)).flatMap((name) =>
    bindingsAt(document, name, value, false),
  );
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

function kindOf({ part }: Ranked): Source['kind'] {
  return part.kind === 'hole' ? 'value' : 'text';
}

async function sourceOf(
  files: Files,
  one: Ranked,
  query: BlameQuery,
  confidence: Source['confidence'],
): Promise<Source> {
  const { document, part } = one;
  const place = placeOf(one);
  if (part.kind !== 'hole') return sourceAt(place, 'text', confidence);
  const argument = part.value && { document, start: part.value.start, end: part.value.end };
  const from = (await computedAt(files, one, part)) ?? (argument?.start === place.start ? undefined : argument);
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
    const lessSure = confidence === 'high' ? 'medium' : confidence;
    return object === place ? sourceAt(entry, 'value', lessSure) : sourceAt(place, 'value', lessSure, entry);
  }
  return sourceAt(place, 'value', confidence, from);
}

export async function blameOfText(files: Files, ranking: Ranking, query: BlameQuery): Promise<Blame> {
  const { list, leads } = ranking;
  const [best] = list;
  if (!best) return { sources: [], tied: 0 };
  const tied = 1 + leads.filter((lead) => lead < TIE).length;
  const confidence = confidenceOf(ranking, query);
  const others = list
    .slice(tied)
    .filter(
      (one) =>
        (one.clean && one.worded && one.score >= 20 && (one.template !== best.template || one.part.kind === 'text')) ||
        leads[list.indexOf(one) - 1] !== undefined,
    );
  const sources: Source[] = [];
  for (const [i, one] of [...list.slice(0, tied), ...others.slice(0, 3)].entries()) {
    sources.push(i < tied ? await sourceOf(files, one, query, confidence) : sourceAt(placeOf(one), kindOf(one), 'low'));
  }
  // A constant that comes and goes is not at fault; the code that chooses it is.
  if (tied === 1 && best.change === 'whole' && best.part.branch === 0 && query.before !== undefined) {
    const uses = await usesOf(files, best);
    const chosen = uses.filter(({ guarded }) => guarded || (uses.length === 1 && query.cause === 'history-edited'));
    if (chosen.length > 0) {
      const at = chosen.map((use) => sourceAt(use, 'value', 'medium', placeOf(best)));
      return distinct([...at, ...lowered({ sources, tied }).sources], at.length);
    }
  }
  return distinct(sources, tied);
}

export async function blameOfLogic(files: Files, suspects: Suspect[]): Promise<Blame> {
  const [best] = suspects;
  const shown = suspects.filter(({ score }) => score > best!.score - 4).slice(0, 5);
  const tied = shown.filter(({ score }) => score > best!.score - 0.01).length;
  const sources: Source[] = [];
  for (const [i, suspect] of shown.entries()) {
    const from = i < tied && suspect.value ? await follow(files, suspect.document, suspect.value, 0) : undefined;
    sources.push(sourceAt(suspect, 'logic', 'low', from));
  }
  return { sources, tied };
}

export function lowered({ sources, tied }: Blame): Blame {
  return { sources: sources.map((source) => ({ ...source, confidence: 'low' })), tied };
}

/** One source for each position. Past the tied ones, one for each line. */
export function distinct(sources: Source[], tied: number): Blame {
  const kept = sources.filter((source, i) =>
    sources
      .slice(0, i)
      .every(
        (other) =>
          other.path !== source.path || other.line !== source.line || (i < tied && other.column !== source.column),
      ),
  );
  const stillTied = kept.filter((source) => sources.indexOf(source) < tied).length;
  return { sources: kept.slice(0, Math.max(stillTied, MAX_SOURCES)), tied: stillTied };
}
