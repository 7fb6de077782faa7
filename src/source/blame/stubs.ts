/** Finds the deeds that put new text, such as a stub, into an old message. */

import type { Document } from '../document';
import { type TraceStep, wayOf } from '../flow/step';
import { enclosing, type Node } from '../languages/syntax';
import type { BlameQuery } from '../types';
import type { Clue } from './evidence';
import type { Inquiry } from './inquiry';
import type { Symptom } from './symptom';
import { contextOf, type Deed } from './deeds';
import { POSITION } from './conditions';

/** Stubs often share their opening, and differ in the rest. */
export function isInOtherText(document: Document, holder: Node, inquiry: Inquiry, { fate }: Symptom): boolean {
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
    .flatMap((piece) => ('text' in piece ? piece.text.split(/\{[^{}]*\}|%[sdv]|[$\\]\d/) : []))
    .map((piece) => piece.trim())
    .filter((piece) => piece.length > 2 || piece === '…');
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
export function writersOfNewText(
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
