/** Finds, with no log, the values of a file that change and that flow into a system prompt or a tool. */

import type { Document } from '../document';
import type { FileSnapshot } from '../files/snapshot';
import { fieldOfKey } from '../flow/fields';
import { Program } from '../flow/program';
import { bindingsAt } from '../flow/scopes';
import { type TraceStep, wayOf } from '../flow/step';
import { disordersIn, volatilityOf } from '../flow/volatility';
import { calleeOf, type Node, nameOf, valueOf } from '../languages/syntax';
import { contains, type TextSpan } from '../text/flat';
import { type Hole, holesOf } from '../text/template';
import { earlySteps, MAX_HOLES, RENDERS } from './early-steps';
import { sureRecogniserOf } from './prompts';
import { fillsWordedHole, isWorded, kindAt, kindOfPlaceholder, kindOfValue, type ValueKind } from './value-kinds';

export interface VolatileValue {
  span: TextSpan;
  kind: ValueKind;
}

function programOf(snapshot: FileSnapshot): Program {
  return new Program(snapshot);
}

/** In source order. */
export async function volatileValuesIn(document: Document, snapshot: FileSnapshot): Promise<VolatileValue[]> {
  const program = snapshot.derived(programOf);
  const steps = await earlySteps(document, program);
  const own = steps.filter((step) => step.document === document && !step.loose);
  const found: VolatileValue[] = [];
  const add = (span: TextSpan, kind: ValueKind | undefined) => {
    if (kind && !found.some((other) => contains(other.span, span) || contains(span, other.span)))
      found.push({ span, kind });
  };

  const judged = new Set<Node>();
  const judge = (value: Node) => {
    judged.add(value);
    const uses = own.filter(({ node }) => node === value);
    return kindOfValue(program, document, value, uses);
  };
  for (const hole of earlyHolesIn(document, own)) {
    const value = valueIn(document, hole);
    add(hole.value ?? hole, value ? await judge(value) : kindOfPlaceholder(document, hole));
  }
  // A template that is in a file of its own gets its values by name.
  for (const { node, to } of own) {
    const value = node.kind === 'pair' && isRendered(document, to) ? valueOf(node) : undefined;
    if (value && !judged.has(value)) add(value, await judge(value));
  }
  // A value may also be a whole block of the system prompt, with no text around it.
  for (const step of own) {
    if (fieldOfKey(step.field ?? '') !== 'system' || !volatilityOf(document, step.node)) continue;
    const way = [...wayOf(step)];
    if (way.some((one) => judged.has(one.node) || fillsWordedHole(one))) continue;
    const value = way.findLast(({ node }) => node.kind === 'call' && node.start === step.node.start) ?? step;
    add(value.node, await kindAt(program, step));
  }
  for (const { walk } of disordersIn(steps)) {
    if (walk?.document !== document) continue;
    // The flow marks every loop as loose, so for a loop the rest of the way to the prompt must be sure.
    const [shown, onward] = walk.node.kind === 'each' ? [valueOf(walk.node), walk.to] : [walk.node, walk];
    if (shown && !onward?.loose) add(shown, 'unordered');
  }
  return found.sort((a, b) => a.span.start - b.span.start);
}

/** The holes of a file's system prompts and tools: those that these steps reach, and those that look the part. */
function earlyHolesIn(document: Document, steps: TraceStep[]): Hole[] {
  const reached = new Set<Node | undefined>(steps.map(({ node }) => node));
  // A value that goes on to stand among words gets its one warning there.
  const goesOn = new Set<Node | undefined>(
    steps.filter(({ to }) => [...wayOf(to)].some(fillsWordedHole)).map(({ node }) => node),
  );
  const recogniser = sureRecogniserOf(document);
  return document.outline.templates
    .filter(({ parts }) => parts.length > 1)
    .flatMap((template) => {
      const isEarly = reached.has(template.node) || recogniser.useOf(template) === 'early';
      const hasWords = isWorded(template);
      return holesOf(template.parts).filter(({ value }) =>
        hasWords ? isEarly || reached.has(value) : isEarly && !goesOn.has(value),
      );
    })
    .slice(0, MAX_HOLES);
}

function isRendered(document: Document, step: TraceStep | undefined): boolean {
  const call = step?.node.kind === 'object' ? step.to : step;
  return (
    call?.node.kind === 'call' && call.document === document && RENDERS.test(nameOf(calleeOf(call.node), document.text))
  );
}

/** The code that fills a hole, if the file has it. */
function valueIn(document: Document, hole: Hole): Node | undefined {
  if (hole.value || typeof hole.key !== 'string') return hole.value;
  if (document.outline.grammar?.placeholdersReadScope) return bindingsAt(document, hole.key, hole)[0]?.value;
  const given = document.bindings(hole.key).filter(({ node }) => node.kind === 'pair');
  return given.length === 1 ? given[0]!.value : undefined;
}
