/** Names the templates whose text is around the change. */

import { basename } from 'node:path';
import { traits } from '../../../common/causes';
import { Haystack } from '../../align/haystack';
import type { Document } from '../../document';
import { FAR, NEAR } from '../../files/search';
import { type TraceStep, wayOf } from '../../flow/step';
import { calleeOf, nameOf, targetOf } from '../../languages/syntax';
import { contains } from '../../text/flat';
import { textOf } from '../../text/template';
import type { BlameQuery } from '../../types';
import type { Clue, SuspectPlace } from '../evidence';
import type { Inquiry } from '../inquiry';
import { isAuthored } from '../history';
import type { Symptom } from '../symptom';
import type { Ranked } from './candidate';
import { type TextChange, changeIn, changeOf, NUMBER, WINDOW } from './change';
import { usersOf } from './origin';
import { Aligner } from './pivots';
import { copiesOf, documentsAround, documentsFarther, neighboursOf } from './pool';
import { distanceOf, isQuote, MOST, NEXT_TO, type Ranking, rank } from './rank';
import { suspectsIn } from './suspects';

/** How many files of the way to the call are aligned when the search by words finds nothing sure. */
const MAX_FLOW_FILES = 8;
/** How much of a rewritten block is enough to find the code that wrote its new text. */
const STUB = 400;
const CHANCE_BITS = 30;

/**
 * The strings to align with the source, if their writer may be at fault. Where text was dropped, cut or moved, its
 * writer is not: a tool's output is innocent of being pruned.
 */
export function searchedTexts(
  query: BlameQuery,
  { fate, role, names, isContext }: Symptom,
): { before: string; after: string; index: number } | undefined {
  const { cause, before = '', after = '', index, setting } = query;
  if (index === undefined || setting || traits[cause].culprit === 'mover' || (cause === 'tools-changed' && names))
    return undefined;
  const around = (was: string, is: string, reach: number) => {
    const start = Math.max(0, index - reach);
    return { before: was.slice(start, index + reach), after: is.slice(start, index + reach), index: index - start };
  };
  const [same, isOwn] = [after.slice(0, index), isAuthored(role)];
  switch (fate) {
    case 'moved':
      return undefined;
    case 'inserted':
      return { before: '', after: after.slice(0, STUB), index: 0 };
    case 'replaced':
      return around(isOwn ? before : same, after, isOwn ? WINDOW : STUB);
    case 'removed':
      return isContext ? { before: before.slice(0, WINDOW), after: '', index: 0 } : undefined;
    case 'cut':
      return isOwn ? around(before, after, WINDOW) : undefined;
    default:
      return around(before, after, WINDOW);
  }
}

export async function textSuspects(inquiry: Inquiry, symptom: Symptom): Promise<SuspectPlace[]> {
  const { query } = inquiry;
  const searched = searchedTexts(query, symptom);
  if (!searched) return [];
  const steps = await inquiry.steps(symptom.wanted);
  const change = symptom.fate ? changeOf(searched.before, searched.after, searched.index) : changeIn(inquiry);
  const ranking = await search(inquiry, change, steps);
  observeNumbers(inquiry, ranking);
  // A text that lost its end was cut by other code, unless what it lost starts with a literal.
  const [best] = ranking.list;
  if (symptom.fate === 'cut' && searched.index > 0 && best?.index !== 0) return [];
  // A tool wrote its result once. If that literal is no longer in the result, other code has changed the result.
  if (symptom.role === 'tool' && best?.side === 'before' && best.change !== 'value') return [];
  // Nor is the tool at fault for a change that comes before all of its text.
  if (symptom.role === 'tool' && best?.change === 'value' && best.left === undefined && searched.index > 0) return [];
  const found = await suspectsIn(inquiry, ranking, query);
  if (
    symptom.wanted.fields[0] === 'messages' &&
    symptom.fate &&
    found[0] &&
    writesNewestOnly(inquiry, best!, stepAt(found[0], steps))
  )
    return [];
  const isNew = ranking.list[0]?.side === 'after' && symptom.fate === 'replaced';
  const isSent = steps[0]?.depth === 'request';
  return found.flatMap((suspect) => {
    const [text] = suspect.evidence as [Clue];
    // The user of an agent tool owns only files such as AGENTS.md.
    if (query.agentTool && (text.name === 'distantText' || suspect.place.document.language.family === 'code'))
      return [];
    const step = stepAt(suspect, steps);
    // A few characters, such as `https://`, match code anywhere. They count only on the way to the call.
    const isChance =
      !step && isSent && suspect.place.document.language.family === 'code' && ranking.list[0]!.bits < CHANCE_BITS;
    // A value that is put into every copy of an old message needs no words around it.
    const isRedrawn = step && suspect.kind === 'value' && symptom.fate === 'reworded' && text.name === 'distantText';
    // A question, or a value in a list, is only data. Other code puts that data before a breakpoint or into a tool.
    const isInput =
      suspect.kind === 'text' && ((symptom.task === 'mark' && !symptom.fate) || symptom.suspectsField === 'enum');
    const clue: Clue =
      isChance || isInput
        ? { ...text, name: 'distantText', times: 0.6 }
        : isRedrawn
          ? text
          : inHistory(text, symptom, query, isNew);
    return { ...suspect, evidence: [clue, ...suspect.evidence.slice(1)], step };
  });
}

/** A template that goes straight into the request writes one message. If that message is the newest, other code changed the older messages. */
function writesNewestOnly(inquiry: Inquiry, { template, change }: Ranked, step: TraceStep | undefined): boolean {
  const repeats = ({ document, node }: TraceStep) =>
    node.kind === 'comprehension' ||
    node.kind === 'each' ||
    (node.kind === 'assign' && targetOf(node)?.kind === 'member') ||
    (node.kind === 'call' && /^(?:map|flat_?map|push|append|extend)$/i.test(nameOf(calleeOf(node), document.text)));
  if (change !== 'value' || !step || [...wayOf(step)].some(repeats)) return false;
  return inquiry.observe(({ query: { texts, path, after = '' } }) => {
    const newest = texts.at(-1);
    const has = (text: string) => new Haystack(text.slice(0, WINDOW)).sample(template).found > 0;
    return !!newest && newest.path !== path && has(newest.text) && has(after);
  });
}

/** A number that a template spells out, as in `Tier 2`, can tell that template from another. */
function observeNumbers(inquiry: Inquiry, { list }: Ranking): void {
  const texts = [...new Set(list.map(({ template }) => template))].map(({ parts }) => textOf(parts));
  // With what stands before it, a number is seldom a part of a value by chance.
  const phrases = texts.flatMap((text) =>
    Array.from(text.matchAll(NUMBER), ({ 0: number, index }) =>
      text.slice(Math.max(0, index - 6), index + number.length),
    ),
  );
  const patterns = [...new Set(phrases)].map(
    (phrase) => new RegExp(`${phrase.replace(/[^\w\s]/g, '\\$&').replace(/\s+/g, '\\s+')}(?!\\d)`),
  );
  if (patterns.length === 0) return;
  inquiry.observe(({ query: { before = '', after = '' } }) =>
    patterns.map((pattern) => `${Number(pattern.test(before))}${Number(pattern.test(after))}`).join(''),
  );
}

/** Old messages are mostly rewritten by other code than that which wrote them, so text counts for less there. */
function inHistory(
  text: Clue,
  { fate, wanted, isReordered, isContext }: Symptom,
  { cause }: BlameQuery,
  isNew: boolean,
): Clue {
  const isReformatted = (cause === 'whitespace' || cause === 'key-order') && wanted.fields[0] === 'messages';
  if (text.name === 'distantText' || isReformatted)
    return { ...text, name: 'distantText', times: fate || isReformatted ? 0.6 : 1 };
  if (isReordered) return { ...text, name: 'movedText', times: 0.9 };
  if (fate === 'reworded') return { ...text, name: 'closeText' };
  if (isNew) return { name: 'closeText', reason: { kind: 'replacement' } };
  return fate ? { ...text, name: 'movedText', times: fate === 'inserted' ? 0.7 : isContext ? 1.4 : 1 } : text;
}

/** The step of a trace that is a template's place, or that loads the template's file. */
function stepAt({ place }: SuspectPlace, steps: TraceStep[]): TraceStep | undefined {
  const { document } = place;
  if (document.language.family === 'code') {
    const isText = ({ node }: TraceStep) => contains(place, node) || (node.kind === 'string' && contains(node, place));
    return steps.find((step) => step.document === document && isText(step));
  }
  const stem = basename(document.path).replace(/\..*/, '');
  return steps.find(
    (step) =>
      step.node.kind === 'string' &&
      new RegExp(`["'\`/]${stem.replace(/\W/g, '.')}["'\`.]`).test(step.document.slice(step.node)),
  );
}

/** The places that wrote a string at an index. */
export async function writersOf(inquiry: Inquiry, text: string, index: number): Promise<SuspectPlace[]> {
  return suspectsIn(inquiry, await search(inquiry, changeOf(text.slice(0, index), text, index), []), inquiry.query);
}

function isSettled({ list: [best] }: Ranking): boolean {
  if (!best || isQuote(best) || !best.clean || !best.worded || best.loose || best.score < 30 || best.share < MOST)
    return false;
  return best.change === 'value' ? distanceOf(best) <= NEXT_TO : best.change === 'edited';
}

/** Aligns the change with ever more files, until one explains it well. */
async function search(inquiry: Inquiry, change: TextChange, steps: TraceStep[]): Promise<Ranking> {
  const { snapshot, coverage } = inquiry;
  const aligner = new Aligner(change);
  const pool = aligner.documents;
  const align = async (documents: Document[]) => {
    await snapshot.pace.yieldIfDue();
    const ran = (await aligner.add(documents)).filter(({ document, template, part }) => {
      const start = part.kind === 'hole' ? part.start : part.kind === 'text' ? part.offsets[0]! : template.start;
      return coverage?.mayHaveRun({ document, start, end: start }) !== false;
    });
    return rank(ran, inquiry);
  };

  let ranking = await align(await documentsAround(snapshot, change, NEAR));
  if (!isSettled(ranking)) {
    const more = [...(await documentsAround(snapshot, change, FAR)), ...(await documentsFarther(snapshot, change))];
    more.push(
      ...[
        ...new Set(
          steps.filter(({ depth }) => depth === 'content' || depth === 'text').map(({ document }) => document),
        ),
      ].slice(0, MAX_FLOW_FILES),
    );
    // A hole between two constants has no text of its own to be found by.
    for (const neighbour of neighboursOf([...new Set([...pool, ...more])], change))
      more.push(...(await usersOf(inquiry.sending.program, neighbour, 3)));
    if (more.some((document) => !pool.has(document))) ranking = await align(more);
  }
  const copies = (await copiesOf(snapshot, ranking)).filter((document) => !pool.has(document));
  return copies.length > 0 ? align(copies) : ranking;
}
