/** Names the code on the way to the model call that does what the change shows. */

import { append } from '../../common/maps';
import type { Document, CodePlace } from '../document';
import { FIELD_WORDS, plainKey, type Wanted } from '../flow/fields';
import { actsOf } from '../flow/operations';
import {
  bindingsAt,
  chainOf,
  isSelf,
  conditionsOf,
  guardsOf,
  isCalled,
  isLoop,
  loopOf,
  parametersOf,
} from '../flow/scopes';
import { type TraceStep, wayOf } from '../flow/step';
import { disordersIn, isKept } from '../flow/volatility';
import {
  argumentsOf,
  calleeOf,
  enclosing,
  functionName,
  type Node,
  nameOf,
  receiverOf,
  targetOf,
  valueOf,
  visit,
} from '../languages/syntax';
import { contains, type TextSpan } from '../text/flat';
import { identifiersOf, spaced } from '../text/names';
import type { BlameQuery, CodeEffect } from '../types';
import type { Carrier } from './carriers';
import { type Clue, type SuspectPlace, scoreOf, WEIGHTS } from './evidence';
import type { Inquiry } from './inquiry';
import { namesSubject, ownerAt, ownerOf, purposeClues } from './purpose';
import { beyondTrace } from './reach';
import { type Behaviour, BLOCK_NAMES, type Symptom } from './symptom';

interface Deed {
  step: TraceStep;
  behaviour: Behaviour;
  /** The code to show. */
  node: Node;
  /** Where the value comes from, if that is not the step. */
  origin?: TraceStep;
}

const EFFECTS: Record<CodeEffect, Behaviour[]> = {
  drops: ['dropsOldest', 'skips', 'fillsBudget', 'filters', 'removes'],
  rewrites: ['keepsStart', 'overwrites', 'replacesText', 'trims', 'normalises', 'respaces', 'encodes', 'joins'],
  orders: ['unordered', 'sorts', 'shuffles', 'races', 'gathers', 'requeues', 'prepends', 'sortsKeys'],
  chooses: ['chooses', 'mayAdd'],
  varies: ['clock', 'random', 'hashes'],
  marks: ['marks'],
};
const SELECTS = /\[-?\d|\.(?:at|find\w*|map)\(|\bfor\b/;
const FAIR: Clue['name'][] = ['typicalEffect', 'possibleEffect', 'setsField'];
const GRADES = ['typicalEffect', 'possibleEffect', 'rareEffect'] as const;

const POSITION =
  /\b(?:i|j|n|idx|index|pos\w*)\s*(?:[<>]|[!=]==?\s*[^\s\d-])|[<>]=?\s*(?:i|idx|index)\b|(?:\blen\([\w.]+\)|\.length|\.len\(\))\s*-|\[\s*:\s*-|slice\(0,\s*-|\w--|\bis (?:not )?(?!None|not|True|False)\w/;
const AGE =
  /\b(?:last|recent|keep|kept|old|older|stale|age|latest|newest|remaining|round|cutoff|boundary|protected|ttl|expired|positions|current (?:turn|step|question))\b/;
/** What a choice of tools depends on, if it differs from one request to the next. */
const STATE =
  /\b(?:loaded|active|activated|deferred|discovered|unlocked|promoted|mode|phase|stage|step|turn|iteration|round|query|question|intent|relevan\w+|scores?|recent\w*|used|state)\b/;
const SHORTENS = /\b(?:trim|prune|truncate|window|compact|evict|shrink)\b/;
const DELEGATES: [Behaviour, RegExp][] = [
  ['filters', /^(?:without|strip|drop|remove) \w/],
  ['marks', /\b(?:cache control|cache breakpoint|cached|cache point)\b/],
  ['overwrites', /^(?:stub|mask|elide|clear|redact|fold|collapse|shorten) \w/],
];
/** Stands in a deed's context for a variable that its function counts up or down. */
const RUNNING_COUNT = '\0count';
const SORT = /tools\w*\.(?:sort|toSorted)\(|sorted\(\w*tools/i;
const FIXED_RANK = /name|\bid\b|compare|order|index|reverse|\[0\]/i;
/** A sort by one of these gives another order as the program runs. */
const CHANGING_RANK =
  /score|count|us(?:e|age)|recen|rank|relevan|priorit|similar|freq|hits|last|latenc|overlap|match|weight|distance|common|largest/i;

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
  for (const { document, addition, func, isSure } of symptom.fate === 'replaced' || isBuilt ? [] : carriers) {
    const step =
      addition && (all.find(({ node }) => node === addition) ?? all.find(({ node }) => contains(func, node)));
    const evidence: Clue[] = [{ name: 'addsText', times: isSure ? 1 : 0.7, reason: { kind: 'adds-text' } }];
    if (step) suspects.push({ place: placeOf(document, addition), kind: 'logic', evidence, step });
  }
  if (!search) return suspects;
  const writers = new Set(symptom.isReordered ? texts.slice(0, 2).map(({ place }) => ownerAt(place)) : []);
  for (const { step, evidence } of writers.size > 0 ? suspects : []) {
    const feeds = [...wayOf(step)].some(({ document, node }) => writers.has(ownerOf(document, node) ?? node));
    if (feeds && evidence[0]!.name === 'typicalEffect') evidence.push({ name: 'feedsText' });
  }
  const isWritten = symptom.isContext && texts[0]?.evidence[0]!.name === 'movedText';
  const isStubKnown = texts[0]?.evidence[0]!.reason?.kind === 'replacement' && texts[0].kind === 'text';
  const purposes = new Map<Node, Clue[]>();
  return suspects.map((suspect) => {
    const { document, node } = suspect.step!;
    const func = ownerOf(document, node);
    if (suspect.evidence.some(({ name }) => name === 'feedsText')) return { ...suspect, isInCrowd: search === 'names' };
    if (func && !purposes.has(func)) purposes.set(func, purposeClues(document, func, symptom));
    // Code that writes the new text is about the history, whatever its words are.
    const isWriter = suspect.evidence.some(({ name }) => name === 'newText');
    const clues = ((func && purposes.get(func)) ?? []).filter(({ name }) => !isWriter || name !== 'otherSubject');
    const evidence = [...suspect.evidence, ...clues];
    if (isWritten && !evidence.some(({ name }) => /^(?:addsText|testsText|namesChange|namedForText)$/.test(name)))
      evidence.push({ name: 'ignoresText' });
    if (isStubKnown && !isWriter && !carriers.some((carrier) => carrier.func === func))
      evidence.push({ name: 'lacksStub' });
    return { ...suspect, isInCrowd: search === 'names', evidence };
  });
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
  const suspected = deeds.filter((deed) => isSuspect(deed) && canVary(deed, query, symptom.wanted) && losesMark(deed));
  const byStep = new Map<TraceStep, Deed[]>();
  for (const deed of suspected) append(byStep, deed.step, deed);
  const deedsAbove = (step: TraceStep) => [...wayOf(step)].flatMap((one) => byStep.get(one) ?? []);
  const values = symptom.fate ? [] : literalsAmong(steps, symptom.names ?? []);
  // Of the choices that a value passes, the first picks it. The others only hand it on.
  const choosers = new Set(values.map((step) => deedsAbove(step)[0]));
  const isConstantText = text?.kind === 'text' && text.step && !enclosing(text.step.node, 'function');
  const handler = isConstantText && scoreOf(text) >= WEIGHTS.closeText ? deedsAbove(text.step!)[0] : undefined;
  const written = writersOfNewText(steps, deedsAbove, inquiry, symptom);

  const suspects = suspected.map((deed): SuspectPlace => {
    const { step, behaviour, node } = deed;
    const { document } = step;
    const grade = GRADES[symptom.behaviours.findIndex((list) => list?.includes(behaviour))]!;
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
      (symptom.fate || behaviour === 'marks' || grade === 'rareEffect') && isByPosition(context),
    );
    weigh('dependsOnState', symptom.task === 'select' && STATE.test(spaced(context)));
    weigh('namesChange', choosers.has(deed) || namesChange(context, symptom, tag));
    weigh('namesSubject', isAbout(document.slice(node).slice(0, 200)));
    weigh('namesSubject', func && isAbout(functionName(func, document.text)));
    weigh('namesSubject', behaviour === 'marks' && plainKey(step.field ?? '') !== 'system');
    weigh('otherBlock', symptom.fate && isForOtherBlocks(context, symptom));
    weigh('otherLevel', isOnOtherLevel(deed, symptom));
    weigh('runsOnce', symptom.task === 'rewrite' && !written.has(deed) && [...wayOf(step.to)].some(keepsItem));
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
  return [...suspects, ...fieldSuspects(steps, symptom, new Set(values.flatMap((step) => [...wayOf(step)])))];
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

/** Stubs often share their opening, and differ in the rest. */
function isInOtherText(document: Document, holder: Node, inquiry: Inquiry, { fate }: Symptom): boolean {
  const text = fate === 'replaced' ? enclosing(holder, 'string') : undefined;
  return (
    text !== undefined &&
    solidPieces(document, text).some((piece) => !inquiry.observe(({ query }) => !!query.after?.includes(piece)))
  );
}

/** The text of a string, without its values. */
function solidPieces(document: Document, string: Node): string[] {
  return document.outline
    .grammar!.string(string, document.text)
    .flatMap((piece) => ('text' in piece ? piece.text.split(/\{[^{}]*\}|%[sdv]/) : []))
    .map((piece) => piece.trim())
    .filter((piece) => piece.length > 2 || piece === '…');
}

function isByPosition(context: string): boolean {
  return POSITION.test(context) || AGE.test(spaced(context)) || context.includes(RUNNING_COUNT);
}

/** A helper that is named for its effect does to any item what its caller decides to do to the old ones. */
function delegatedIn(steps: TraceStep[]): Deed[] {
  return steps.flatMap((step): Deed[] => {
    const { document, node } = step;
    const name = node.kind === 'call' ? spaced(nameOf(calleeOf(node), document.text)) : '';
    const behaviour = DELEGATES.find(([, pattern]) => pattern.test(name))?.[0];
    return behaviour && isByPosition(testsAround(step, argumentsOf(node))) ? [{ step, behaviour, node }] : [];
  });
}

function deedsIn(steps: TraceStep[]): Deed[] {
  const deeds = steps.flatMap((step) =>
    actsOf(step).map(({ operation, node }) => atUse({ step, behaviour: operation, node })),
  );
  for (const { collection, walk } of disordersIn(steps)) {
    // An encoder walks a map that is only declared.
    const step = walk ?? (collection.node.kind === 'declare' ? collection : undefined);
    const node = step?.node.kind === 'each' ? valueOf(step.node)! : step?.node;
    if (step && node && !fillsOnlyMaps(step))
      deeds.push({ step, behaviour: 'unordered', node, origin: step === collection ? undefined : collection });
  }
  return deeds;
}

/** Where maps have no order, a loop that only fills another map passes none on. */
function fillsOnlyMaps({ document, node }: TraceStep): boolean {
  if (node.kind !== 'each' || document.outline.grammar?.modules) return false;
  return !/append|push|extend|[wW]rite|print|yield|\+[+=]|<-/.test(document.slice(loopOf(node)));
}

/** A breakpoint that is a constant is placed where the constant is used. A changing key is at fault where it is set. */
function atUse(deed: Deed): Deed {
  const { step, behaviour } = deed;
  const way = [...wayOf(step)];
  let use: TraceStep | undefined;
  if (behaviour === 'marks' && !enclosing(step.node, 'function')) use = way.find(({ node }) => node.kind === 'name');
  // A helper that marks whatever it is given leaves the choice to its caller.
  else if (
    behaviour === 'marks' &&
    step.frame &&
    conditionsOf(step.document, step.node).length === 0 &&
    !SELECTS.test(step.document.slice(step.frame.func))
  )
    use = step.frame.call;
  // So does a helper that stores whatever content it is given.
  else if (behaviour === 'overwrites' && step.frame && isSetter(step)) use = step.frame.call;
  if (EFFECTS.varies.includes(behaviour) && /key$|salt$|user$/.test(plainKey(step.field ?? '')))
    use = way.findLast(({ depth }) => depth !== 'request');
  return use && use !== step ? { step: use, behaviour, node: use.node, origin: step } : deed;
}

function isSetter({ document, node, frame }: TraceStep): boolean {
  const value = valueOf(node);
  const given = parametersOf(document, frame!.func).slice(1).flat();
  return (
    value !== undefined &&
    given.some(({ name }) => name === document.slice(value)) &&
    !guardsOf(document, node).some(isLoop)
  );
}

/** Whether the code can give two requests different results. */
function canVary({ step, behaviour, node, origin }: Deed, { cause }: BlameQuery, wanted: Wanted): boolean {
  const { document } = step;
  // A hook that a framework calls has no key to say what it returns, so only the names in its code can.
  const isInHook = enclosing(node, 'function') !== undefined && !step.frame && behaviour !== 'chooses';
  const isAboutField = wanted.fields.some((field) => FIELD_WORDS[field].test(document.slice(node).slice(0, 200)));
  if (step.depth === 'request' && behaviour !== 'marks' && !(isInHook && isAboutField)) return false;
  if (behaviour === 'chooses' && !enclosing(node, 'function') && !guardsOf(document, node).some(isLoop)) return false;
  if (behaviour === 'chooses' && node.kind === 'member' && isGivenConstant(step, node.children.at(-1)!)) return false;
  if (behaviour === 'sorts' && (cause === 'tools-reordered' || cause === 'history-truncated')) {
    // The last argument is the sort's key. A sort with no key, or by name, is the cure.
    const key = argumentsOf(node).findLast(({ kind }) => kind === 'pair' || kind === 'function');
    const code = `${nameOf(calleeOf(node), document.text)} ${key ? document.slice(key) : ''}`;
    return CHANGING_RANK.test(code) || (cause === 'tools-reordered' && key !== undefined && !FIXED_RANK.test(code));
  }
  if (behaviour === 'gathers')
    return ![...wayOf(step)].some((one) => SORT.test(one.document.slice(ownerOf(one.document, one.node) ?? one.node)));
  if (behaviour === 'unordered' && node.kind === 'declare') return cause === 'key-order';
  if ((behaviour === 'clock' || behaviour === 'random') && cause !== 'cache-key') return !isKept(origin ?? step);
  return true;
}

/** Whether a name is a parameter for which the call on this way gives a constant. */
function isGivenConstant({ document, frame }: TraceStep, name: Node): boolean {
  if (!frame) return false;
  const position = parametersOf(document, frame.func).findIndex(([one]) => one!.name === document.slice(name));
  const given = argumentsOf(frame.call.node)[position];
  return given?.kind === 'string' && isConstant(frame.call.document, given);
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

/** The code that decides when a deed happens, and to which items. */
function contextOf({ step, node, behaviour }: Deed): string {
  // A helper does to any item what its caller decides to do to some.
  const { call } = step.frame ?? {};
  const own = behaviour === 'filters' || behaviour === 'removes' || behaviour === 'chooses' ? [node] : [];
  const isHelper = call !== undefined && behaviour !== 'filters' && conditionsOf(step.document, step.node).length === 0;
  return `${testsAround(step, own)}\n${isHelper ? testsAround(call, []) : ''}`;
}

function testsAround({ document, node: statement }: TraceStep, own: Node[]): string {
  const tests = [...own, ...conditionsOf(document, statement)];
  // A callback's items are those of the list that it is called on.
  const host = enclosing(statement, 'function')?.parent;
  if (host?.kind === 'arguments') tests.push(calleeOf(host.parent!) ?? host);
  const code = tests.map((test) => document.slice(test).slice(0, own.includes(test) ? 800 : 300)).join('\n');
  // A test is often a variable that was computed just before.
  const func = enclosing(statement, 'function');
  const values = identifiersOf(code).flatMap((name) =>
    document
      .bindings(name)
      .filter((one) => one.scope === func && one.node.kind === 'assign' && !one.member)
      .slice(0, 1),
  );
  const compared = identifiersOf(code.match(/[\w.]+ [<>]=? [\w.]+/g)?.join() ?? '');
  const counts = func ? document.derived(countsIn).filter((count) => contains(func, count)) : [];
  return [
    code,
    ...values.map(({ value }) => (value ? document.slice(value).slice(0, 200) : '')),
    counts.some(({ name }) => compared.includes(name)) ? RUNNING_COUNT : '',
  ].join('\n');
}

function countsIn({ text }: Document): (TextSpan & { name: string })[] {
  return Array.from(text.matchAll(/\b(\w+)(?:\+\+|--| [+-]= )/g), ({ 1: name, index }) => ({
    name: name!,
    start: index,
    end: index,
  }));
}

/** Whether the code tests for a kind of block, and the changed block is of another kind. */
function isForOtherBlocks(context: string, { names = [] }: Symptom): boolean {
  const tested = Object.values(BLOCK_NAMES)
    .flat()
    .filter((name) => context.includes(`"${name}"`) || context.includes(`'${name}'`));
  return tested.length > 0 && !tested.some((name) => names.includes(name));
}

function namesChange(context: string, { names = [] }: Symptom, opening: string): boolean {
  const words = ` ${spaced(context)} `;
  if (names.some((name) => /[a-z]/i.test(name) && words.includes(` ${spaced(name)} `))) return true;
  // A block that starts with a tag is often recognised by a function or a constant that is named for the tag.
  const tag = spaced(opening).split(' ');
  return tag.slice(1).some((word, i) => words.includes(` ${tag[i]} ${word} `));
}

/** The steps that are a string or a number with one of these values. */
function literalsAmong(steps: TraceStep[], values: string[]): TraceStep[] {
  const valueAt = ({ document, node }: TraceStep) =>
    document.slice(node).replace(/^\w?["'`](?:\w+\/)?|["'`]$|(?<=\d)_/g, '');
  const isLiteral = ({ node }: TraceStep) =>
    node.kind === 'string' || (node.children.length === 0 && node.kind !== 'name');
  return values.length === 0 ? [] : steps.filter((step) => isLiteral(step) && values.includes(valueAt(step)));
}

/** How much of a literal is new in the later request. None, unless all of the literal is there. */
function newCharacters(pieces: string[], { before = '', after = '', index = 0 }: BlameQuery): number {
  const start = Math.max(0, index - 10);
  if (!pieces.every((piece) => after.includes(piece, start))) return 0;
  const size = pieces.filter((piece) => !before.includes(piece)).join('').length;
  // A word or two of a stub is in many other literals too.
  const isWord = pieces.every((piece) => /^[\w ]+$/.test(piece)) && size < Math.min(12, (after.length - start) / 2);
  return isWord ? 0 : size;
}

/** For each literal that holds text which is new in the later request, the deed that puts the literal in the history. */
function writersOfNewText(
  steps: TraceStep[],
  deedsAbove: (step: TraceStep) => Deed[],
  inquiry: Inquiry,
  symptom: Symptom,
) {
  const { fate } = symptom;
  const writers = new Map<Deed, { step: TraceStep; evidence: Clue }>();
  if (fate !== 'replaced' && fate !== 'reworded') return writers;
  const literals = steps.flatMap(({ document, node }) =>
    node.kind === 'string' ? { node, solid: solidPieces(document, node) } : [],
  );
  const measured = inquiry
    .observe(({ query }) => literals.map(({ solid }) => newCharacters(solid, query)).join())
    .split(',');
  const sizes = new Map(literals.map(({ node }, i) => [node, Number(measured[i])]));
  for (const step of steps) {
    const { node } = step;
    const size = sizes.get(node) ?? 0;
    if (size === 0) continue;
    if ([...wayOf(step)].some((one) => one !== step && isInOtherText(one.document, one.node, inquiry, symptom)))
      continue;
    const above = deedsAbove(step);
    const deed =
      above.find(({ behaviour }) => behaviour === 'overwrites' || behaviour === 'prepends') ??
      above.find((one) => POSITION.test(contextOf(one))) ??
      above[0];
    if (deed && !writers.has(deed))
      writers.set(deed, {
        step,
        evidence: { name: size >= 6 ? 'newText' : 'newMark', reason: { kind: 'replacement' } },
      });
  }
  return writers;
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

export function isConstant(document: Document, value: Node): boolean {
  let constant = true;
  visit(value, (node) => {
    const isKey = node.parent?.kind === 'pair' && node.field !== 'value';
    if (
      node.kind === 'self' ||
      isCalled(node) ||
      (node.kind === 'name' && !isKey && !/^[A-Z][A-Z\d_]+$|^undefined$/.test(document.slice(node)))
    )
      constant = false;
  });
  return constant;
}

/** The part of a node to underline: a pair's value, or the last link of a chain of calls that spans lines. */
export function placeOf(document: Document, node: Node): CodePlace {
  const value = node.kind === 'pair' ? valueOf(node) : undefined;
  if (value && document.lineAt(value.start) === document.lineAt(node.start))
    return { document, start: value.start, end: value.end };
  const callee = node.kind === 'call' ? calleeOf(node) : undefined;
  const method = callee?.kind === 'member' ? callee.children.at(-1)! : node;
  const start = document.lineAt(method.start) > document.lineAt(node.start) ? method.start : node.start;
  return { document, start, end: Math.min(node.end, document.line(document.lineAt(start)).end) };
}
