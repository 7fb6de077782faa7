/** Finds what the steps of a trace do to a request, and which of those deeds can differ between requests. */

import type { Document } from '../document';
import { FIELD_WORDS, plainKey, type Wanted } from '../flow/fields';
import { actsOf } from '../flow/operations';
import { conditionsOf, guardsOf, isCalled, isLoop, loopOf, memberNamedBy, parametersOf } from '../flow/scopes';
import { type TraceStep, wayOf } from '../flow/step';
import { disordersIn, isKept } from '../flow/volatility';
import {
  argumentsOf,
  calleeOf,
  enclosing,
  functionName,
  type Node,
  nameOf,
  targetOf,
  valueOf,
  visit,
} from '../languages/syntax';
import { identifiersOf, spaced } from '../text/names';
import type { BlameQuery, CodeEffect } from '../types';
import { ownerOf } from './purpose';
import type { Behaviour } from './symptom';
import { isByPosition, testsAround } from './conditions';

export interface Deed {
  step: TraceStep;
  behaviour: Behaviour;
  /** The code to show. */
  node: Node;
  /** Where the value comes from, if that is not the step. */
  origin?: TraceStep;
}

export const EFFECTS: Record<CodeEffect, Behaviour[]> = {
  drops: ['dropsOldest', 'skips', 'fillsBudget', 'filters', 'removes'],
  rewrites: ['keepsStart', 'overwrites', 'replacesText', 'trims', 'normalises', 'respaces', 'encodes', 'joins'],
  orders: ['unordered', 'sorts', 'shuffles', 'races', 'gathers', 'lists', 'requeues', 'prepends', 'sortsKeys'],
  chooses: ['chooses', 'mayAdd'],
  varies: ['clock', 'random', 'hashes'],
  marks: ['marks'],
  stores: ['stores'],
};
const SELECTS = /\[-?\d|\.(?:at|find\w*|map)\(|\bfor\b/;
const DELEGATES: [Behaviour, RegExp][] = [
  ['filters', /^(?:without|strip|drop|remove) \w/],
  ['marks', /\b(?:cache control|cache breakpoint|cached|cache point)\b/],
  ['overwrites', /^(?:stub|mask|elide|clear|redact|fold|collapse|shorten) \w/],
];
const SORT = /tools\w*\.(?:sort|toSorted)\(|sorted\(\w*tools/i;
const ANY_SORT = /\bsort(?:ed|_\w+|\.\w+)?\(|\.toSorted\(/;
const FIXED_RANK = /name|\bid\b|compare|order|index|reverse|\[0\]/i;
/** A sort by one of these gives another order as the program runs. */
const CHANGING_RANK =
  /score|count|us(?:e|age)|recen|rank|relevan|priorit|similar|freq|hits|last|latenc|overlap|match|weight|distance|common|largest/i;

/** A helper that is named for its effect does to any item what its caller decides to do to the old ones. */
export function delegatedIn(steps: TraceStep[]): Deed[] {
  return steps.flatMap((step): Deed[] => {
    const { document, node } = step;
    const name = node.kind === 'call' ? spaced(nameOf(calleeOf(node), document.text)) : '';
    const behaviour = DELEGATES.find(([, pattern]) => pattern.test(name))?.[0];
    return behaviour && isByPosition(testsAround(step, argumentsOf(node))) ? [{ step, behaviour, node }] : [];
  });
}

export function deedsIn(steps: TraceStep[]): Deed[] {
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
  const isStatement = step.node.kind === 'assign' && targetOf(step.node)?.kind === 'member';
  const isFixed = !enclosing(step.node, 'function') && !isStatement && guardsOf(step.document, step.node).length === 0;
  if (behaviour === 'marks' && isFixed) use = way.find(({ node }) => node.kind === 'name');
  // A helper that marks whatever it is given leaves the choice to its caller.
  else if (behaviour === 'marks' && step.frame && marksAnyItem(step)) use = step.frame.call;
  // So does a helper that stores whatever content it is given.
  else if (behaviour === 'overwrites' && step.frame && isSetter(step)) use = step.frame.call;
  if (EFFECTS.varies.includes(behaviour) && /key$|salt$|user$/.test(plainKey(step.field ?? '')))
    use = way.findLast(({ depth }) => depth !== 'request');
  return use && use !== step ? { step: use, behaviour, node: use.node, origin: step } : deed;
}

function marksAnyItem({ document, node, frame }: TraceStep): boolean {
  const [first] = parametersOf(document, frame!.func).flat();
  const tests = conditionsOf(document, node).map((test) => identifiersOf(document.slice(test)));
  // Tests of one item's own shape do not choose among items.
  if (first && /^(?:msg|message|block|part)$/.test(first.name))
    return tests.every((names) => names.includes(first.name));
  return tests.length === 0 && !SELECTS.test(document.slice(frame!.func));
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
export function canVary({ step, behaviour, node, origin }: Deed, { cause }: BlameQuery, wanted: Wanted): boolean {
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
  const code = document.slice(node).slice(0, 200);
  // A way through a library may stray from the tools to the history.
  if (wanted.fields.join() === 'tools' && /^(?:\w+\.)?(?:messages|history)\./.test(code)) return false;
  if (behaviour === 'lists') {
    const owner = ownerOf(document, node) ?? node;
    const isOfTools = step.depth === 'field' && /tool/i.test(functionName(owner, document.text) + code);
    if (!isOfTools || ANY_SORT.test(document.slice(owner))) return false;
  }
  if (behaviour === 'gathers' || behaviour === 'lists')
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

export function isConstant(document: Document, value: Node): boolean {
  let constant = true;
  visit(value, (node) => {
    const isKey = (node.parent?.kind === 'pair' && node.field !== 'value') || memberNamedBy(document, node);
    if (
      node.kind === 'self' ||
      (isCalled(node) && !/\.(?:sort|toSorted)$/.test(document.slice(node))) ||
      (node.kind === 'name' && !isKey && !/^[A-Z][A-Z\d_]+$|^undefined$/.test(document.slice(node)))
    )
      constant = false;
  });
  return constant;
}

/** The code that decides when a deed happens, and to which items. */
export function contextOf({ step, node, behaviour }: Deed): string {
  // A helper does to any item what its caller decides to do to some.
  const { call } = step.frame ?? {};
  const own =
    behaviour === 'filters' || behaviour === 'removes' || behaviour === 'chooses' || behaviour === 'prepends'
      ? [node]
      : [];
  const isHelper = call !== undefined && behaviour !== 'filters' && conditionsOf(step.document, step.node).length === 0;
  return `${testsAround(step, own)}\n${isHelper ? testsAround(call, []) : ''}`;
}
