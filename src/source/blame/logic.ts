/** Names the code on the way to the model call that does what the change shows. */

import { append } from '../../common/maps';
import { plainKey } from '../flow/fields';
import { bindingsAt, chainOf, isSelf, conditionsOf } from '../flow/scopes';
import { type TraceStep, wayOf } from '../flow/step';
import {
  calleeOf,
  enclosing,
  functionName,
  type Node,
  nameOf,
  receiverOf,
  targetOf,
  valueOf,
} from '../languages/syntax';
import { contains } from '../text/flat';
import { spaced } from '../text/names';
import type { CodeEffect } from '../types';
import type { Carrier } from './carriers';
import { type Clue, type SuspectPlace, scoreOf, WEIGHTS } from './evidence';
import type { Inquiry } from './inquiry';
import { namesSubject } from './purpose';
import { beyondTrace } from './reach';
import type { Symptom } from './symptom';
import { type Deed, EFFECTS, delegatedIn, deedsIn, canVary, contextOf, isConstant } from './deeds';
import { isByPosition, isForOtherBlocks, namesChange } from './conditions';
import { isInOtherText, writersOfNewText } from './stubs';
import { limitClues } from './limits';
import { placeOf } from './place';
import { withWiderClues } from './wider';

const FAIR: Clue['name'][] = ['typicalEffect', 'possibleEffect', 'setsField'];
const GRADES = ['typicalEffect', 'possibleEffect', 'rareEffect'] as const;

/** What a choice of tools depends on, if it differs from one request to the next. */
const STATE =
  /\b(?:loaded|active|activated|deferred|discovered|unlocked|promoted|mode|phase|stage|step|turn|iteration|round|query|question|intent|relevan\w+|scores?|recent\w*|used|state)\b/;
const SHORTENS = /\b(?:trim|prune|truncate|window|compact|evict|shrink)\b/;

function deedsByTrace(): WeakMap<TraceStep[], Deed[]> {
  return new WeakMap();
}

/** `texts` are the suspects that wrote the changed text. */
export async function logicSuspects(
  inquiry: Inquiry,
  symptom: Symptom,
  texts: SuspectPlace[],
): Promise<SuspectPlace[]> {
  const { query } = inquiry;
  const traced = await inquiry.steps(symptom.wanted);
  const memo = inquiry.snapshot.derived(deedsByTrace);
  const known = memo.get(traced) ?? deedsIn(traced);
  memo.set(traced, known);
  const near = suspectsAmong(traced, known, inquiry, symptom, [], texts);
  const isFound = near.some(
    ({ evidence }) => FAIR.includes(evidence[0]!.name) && scoreOf({ evidence }) >= WEIGHTS.possibleEffect,
  );
  const isSettled = texts.some(({ kind, evidence }) => kind === 'value' && evidence[0]!.name === 'exactText');
  if (isSettled || query.agentTool) return near;
  const search = await inquiry.widerSearch(symptom.wanted, isFound);
  const { steps, carriers } = await beyondTrace(inquiry, symptom, traced, texts, search);
  if (!search && carriers.length === 0) return near;

  const all = [...traced, ...steps];
  const suspects = suspectsAmong(
    all,
    [...known, ...deedsIn(steps), ...(search ? delegatedIn(all) : [])],
    inquiry,
    symptom,
    carriers,
    texts,
  );
  // A function that builds the text for one request is a better answer than its caller, if the trace shows both.
  const isBuilt = !search && texts[0]?.step !== undefined && enclosing(texts[0].step.node, 'function') !== undefined;
  const isAdded = symptom.fate !== undefined && symptom.fate !== 'replaced' && !isBuilt;
  for (const { document, addition, func, isSure } of isAdded ? carriers : []) {
    const step =
      addition && (all.find(({ node }) => node === addition) ?? all.find(({ node }) => contains(func, node)));
    const evidence: Clue[] = [{ name: 'addsText', times: isSure ? 1 : 0.7, reason: { kind: 'adds-text' } }];
    if (step) suspects.push({ place: placeOf(document, addition), kind: 'logic', evidence, step });
  }
  return search ? withWiderClues(suspects, { symptom, texts, carriers, isInCrowd: search === 'names' }) : suspects;
}

function suspectsAmong(
  steps: TraceStep[],
  deeds: Deed[],
  inquiry: Inquiry,
  symptom: Symptom,
  carriers: Carrier[],
  [text]: SuspectPlace[],
): SuspectPlace[] {
  const { query } = inquiry;
  const tag = symptom.fate
    ? inquiry.observe(({ query }) => /^[<[].{0,80}/.exec(query.before ?? '')?.[0].replace(/\d+/g, '') ?? '')
    : '';
  const isSuspect = ({ behaviour }: Deed) => symptom.behaviours.some((list) => list?.includes(behaviour));
  // A request with no breakpoint may have lost one on its way. Only a recording shows that the breakpoint was ever set.
  const aboveMarks = new Set(deeds.flatMap(({ step, behaviour }) => (behaviour === 'marks' ? [...wayOf(step)] : [])));
  const losesMark = ({ step, behaviour }: Deed) =>
    query.cause !== 'no-breakpoint' ||
    behaviour === 'marks' ||
    (aboveMarks.has(step) && (behaviour === 'joins' || inquiry.coverage?.isKnown === true));
  const values = symptom.fate ? [] : literalsAmong(steps, symptom.names ?? []);
  const aboveValues = new Set(values.flatMap((step) => [...wayOf(step)]));
  // A program may choose between whole clients or agents, each of which has one of the values.
  const picksOwner = ({ step, behaviour }: Deed) =>
    behaviour === 'chooses' && step.depth === 'request' && aboveValues.has(step);
  const suspected = deeds.filter(
    (deed) => isSuspect(deed) && (canVary(deed, query, symptom.wanted) || picksOwner(deed)) && losesMark(deed),
  );
  const byStep = new Map<TraceStep, Deed[]>();
  for (const deed of suspected) append(byStep, deed.step, deed);
  const deedsAbove = (step: TraceStep) => [...wayOf(step)].flatMap((one) => byStep.get(one) ?? []);
  // Of the choices that a value passes, the first picks it. The others only hand it on.
  const choosers = new Set(values.map((step) => deedsAbove(step)[0]));
  const isConstantText = text?.kind === 'text' && text.step && !enclosing(text.step.node, 'function');
  const handler = isConstantText && scoreOf(text) >= WEIGHTS.closeText ? deedsAbove(text.step!)[0] : undefined;
  const written = writersOfNewText(steps, deedsAbove, inquiry, symptom);

  const suspects = suspected.map((deed): SuspectPlace => {
    const { step, behaviour, node } = deed;
    const { document } = step;
    // Much code encodes something. The encoder of the very string that changed is no rare suspect.
    const isEncoder = behaviour === 'encodes' && isValueOf(step, symptom.wanted.encoded);
    const grade = GRADES[isEncoder ? 0 : symptom.behaviours.findIndex((list) => list?.includes(behaviour))]!;
    const effect = (Object.keys(EFFECTS) as CodeEffect[]).find((one) => EFFECTS[one].includes(behaviour))!;
    const context = contextOf(deed);
    const evidence: Clue[] = [
      {
        name: grade,
        reason: { kind: 'effect', effect: behaviour === 'keepsStart' && symptom.level === 'field' ? 'drops' : effect },
      },
    ];
    const weigh = (name: Clue['name'], holds: unknown) => holds && evidence.push({ name });
    const func = enclosing(node, 'function');
    const isAbout = (code: string) =>
      namesSubject(code, symptom) || (symptom.wanted.fields.at(-1) === 'messages' && SHORTENS.test(spaced(code)));
    weigh(
      'dependsOnPosition',
      (symptom.fate || behaviour === 'marks' || (grade === 'rareEffect' && behaviour !== 'lists')) &&
        isByPosition(context),
    );
    weigh('dependsOnState', symptom.task === 'select' && STATE.test(spaced(context)));
    weigh('namesChange', isEncoder || choosers.has(deed) || namesChange(context, symptom, tag));
    weigh('namesSubject', isAbout(document.slice(node).slice(0, 200)));
    weigh('namesSubject', func && isAbout(functionName(func, document.text)));
    weigh('namesSubject', behaviour === 'marks' && plainKey(step.field ?? '') !== 'system');
    weigh('otherBlock', symptom.fate && isForOtherBlocks(context, symptom));
    weigh('otherLevel', isOnOtherLevel(deed, symptom));
    weigh('runsOnce', symptom.task === 'rewrite' && !written.has(deed) && [...wayOf(step.to)].some(keepsItem));
    if ((behaviour === 'dropsOldest' || behaviour === 'fillsBudget') && symptom.task === 'shorten')
      evidence.push(...limitClues(inquiry, document, node));
    const literal = written.get(deed);
    const carrier = carriers.find(({ holders }) =>
      holders.some((holder) => isUsedBy(deed, holder) && !isInOtherText(document, holder, inquiry, symptom)),
    );
    if (literal) evidence.push(literal.evidence);
    else if (deed === handler) evidence.push({ name: 'handlesText' });
    else if (carrier && symptom.fate === 'replaced' && !carrier.isTest && behaviour === 'overwrites')
      evidence.push({ name: 'newText', reason: { kind: 'replacement' } });
    else weigh('testsText', carrier?.isTest && symptom.fate !== 'replaced');
    const origin = literal?.step ?? deed.origin ?? (deed === handler ? text!.step : undefined);
    return {
      place: placeOf(document, node),
      kind: 'logic',
      evidence,
      step,
      computedAt: origin && placeOf(origin.document, origin.node),
    };
  });
  // A key is blamed where it is set, and the code that makes its value is the next place to look.
  const makers = suspected.flatMap(({ behaviour, origin }): SuspectPlace[] =>
    origin && EFFECTS.varies.includes(behaviour)
      ? [
          {
            place: placeOf(origin.document, origin.node),
            kind: 'logic',
            step: origin,
            evidence: [{ name: 'possibleEffect', reason: { kind: 'effect', effect: 'varies' } }],
          },
        ]
      : [],
  );
  return [...suspects, ...makers, ...fieldSuspects(steps, symptom, aboveValues)];
}

/** Whether a step's result goes straight under a key. */
function isValueOf({ document, node }: TraceStep, key: string | undefined): boolean {
  const holder = enclosing(node, 'pair') ?? enclosing(node, 'assign');
  return holder !== undefined && nameOf(targetOf(holder), document.text) === key;
}

/** Whether a step adds to a list that outlives its function, as a history does. */
function keepsItem({ document, node, depth }: TraceStep): boolean {
  const isAdded = node.kind === 'call' && /^(?:push|append)$/.test(nameOf(calleeOf(node), document.text));
  const list = isAdded && depth === 'field' ? receiverOf(node) : undefined;
  if (list?.kind !== 'name') return list?.kind === 'member' && isSelf(document, chainOf(document, list).base);
  return bindingsAt(document, document.slice(list), list).some((one) => !one.scope);
}

/** Whether a deed, or a test that decides on it, has an expression. */
function isUsedBy({ step, node }: Deed, expression: Node): boolean {
  const parts = [node, ...conditionsOf(step.document, step.node)];
  for (let inner: Node | undefined = expression; inner; inner = inner.parent) if (parts.includes(inner)) return true;
  return false;
}

function isOnOtherLevel({ step, behaviour }: Deed, { level, fate }: Symptom): boolean {
  if (
    behaviour === 'overwrites' ||
    behaviour === 'unordered' ||
    (behaviour === 'prepends' && step.depth === 'field') ||
    step.depth === 'request'
  )
    return false;
  // With keys still to be read, the code works on what holds the content.
  const depth = step.keys.length > 0 && step.depth === 'content' ? 'field' : step.depth;
  if (level) return (depth === 'field') !== (level === 'field');
  return fate === 'removed' ? depth === 'text' : fate !== undefined && depth === 'field';
}

/** The steps that are a string or a number with one of these values. */
function literalsAmong(steps: TraceStep[], values: string[]): TraceStep[] {
  const valueAt = ({ document, node }: TraceStep) =>
    document.slice(node).replace(/^\w?["'`](?:\w+\/)?|["'`]$|(?<=\d)_/g, '');
  const isLiteral = ({ node }: TraceStep) =>
    node.kind === 'string' || (node.children.length === 0 && node.kind !== 'name');
  return values.length === 0 ? [] : steps.filter((step) => isLiteral(step) && values.includes(valueAt(step)));
}

/** The lines that give the changed field, or its changed entry, a value that is not a constant. */
function fieldSuspects(
  steps: TraceStep[],
  { suspectsField, behaviours, wanted }: Symptom,
  aboveValues: Set<TraceStep>,
): SuspectPlace[] {
  if (!suspectsField) return [];
  return steps.flatMap((step): SuspectPlace[] => {
    const { document, node, depth, to } = step;
    const key = nameOf(node.kind === 'pair' || node.kind === 'assign' ? targetOf(node) : node, document.text);
    const sets =
      suspectsField === true
        ? depth !== 'request' && to?.depth === 'request'
        : (node.kind === 'pair' || node.kind === 'assign') && key === suspectsField;
    const isFirstField = wanted.fields.length < 2 || !/^(?:messages|input|contents)$/.test(key);
    const mustVary = behaviours.flat().length > 0;
    if (!sets || (mustVary && isConstant(document, valueOf(node) ?? node) && conditionsOf(document, node).length === 0))
      return [];
    const evidence: Clue[] = [{ name: 'setsField', times: isFirstField ? 1 : 0.5 }];
    // A choice further back that names the values is the better suspect, so the field gets only half.
    if (aboveValues.has(step)) evidence.push({ name: 'namesChange', times: 0.5 });
    return [{ place: placeOf(document, node), kind: 'logic', evidence, step }];
  });
}
