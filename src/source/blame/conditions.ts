/** Reads the tests that decide when a deed happens, and to which items. */

import type { Document } from '../document';
import { conditionsOf } from '../flow/scopes';
import type { TraceStep } from '../flow/step';
import { calleeOf, enclosing, type Node } from '../languages/syntax';
import { contains, type TextSpan } from '../text/flat';
import { identifiersOf, spaced } from '../text/names';
import { BLOCK_NAMES } from './history';
import type { Symptom } from './symptom';

export const POSITION =
  /\b(?:i|j|n|idx|index|pos\w*)\s*(?:[<>]|[!=]==?\s*[^\s\d-])|[<>]=?\s*(?:i|idx|index)\b|(?:\blen\([\w.]+\)|\.length|\.len\(\))\s*-|\[\s*:\s*-|slice\(0,\s*-|\w--|\bis (?:not )?(?!None|not|True|False)\w/;
const CONSTANT = /^[A-Z_][A-Z\d_]+$/;
const AGE =
  /\b(?:last|recent|keep|kept|old|older|stale|age|latest|newest|remaining|round|cutoff|boundary|protected|ttl|expired|positions|current (?:turn|step|question))\b/;
/** Stands in a deed's context for a variable that its function counts up or down. */
const RUNNING_COUNT = '\0count';
export function isByPosition(context: string): boolean {
  return POSITION.test(context) || AGE.test(spaced(context)) || context.includes(RUNNING_COUNT);
}

export function testsAround({ document, node: statement }: TraceStep, own: Node[]): string {
  const tests = [...own, ...conditionsOf(document, statement)];
  // A callback's items are those of the list that it is called on.
  const host = enclosing(statement, 'function')?.parent;
  if (host?.kind === 'arguments') tests.push(calleeOf(host.parent!) ?? host);
  const code = tests.map((test) => document.slice(test).slice(0, own.includes(test) ? 800 : 300)).join('\n');
  // A test is often a variable that was computed just before, or a constant of the file.
  const func = enclosing(statement, 'function');
  const values = identifiersOf(code).flatMap((name) =>
    document
      .bindings(name)
      .filter(
        (one) =>
          (one.scope === func || (!one.scope && CONSTANT.test(name))) && one.node.kind === 'assign' && !one.member,
      )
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
export function isForOtherBlocks(context: string, { names = [] }: Symptom): boolean {
  const tested = Object.values(BLOCK_NAMES)
    .flat()
    .filter((name) => context.includes(`"${name}"`) || context.includes(`'${name}'`));
  return tested.length > 0 && !tested.some((name) => names.includes(name));
}

export function namesChange(context: string, { names = [] }: Symptom, opening: string): boolean {
  const words = ` ${spaced(context)} `;
  if (names.some((name) => /[a-z]/i.test(name) && words.includes(` ${spaced(name)} `))) return true;
  // A block that starts with a tag is often recognised by a function or a constant that is named for the tag.
  const tag = spaced(opening).split(' ');
  return tag.slice(1).some((word, i) => words.includes(` ${tag[i]} ${word} `));
}
