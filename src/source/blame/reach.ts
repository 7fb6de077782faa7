/** Gathers the code that may be at fault: the trace from the call and, where that is not enough, what other evidence points to. */

import type { CodePlace, Document } from '../document';
import { keysOf } from '../flow/fields';
import { Program } from '../flow/program';
import { eachOf, guardsOf } from '../flow/scopes';
import type { TraceStep } from '../flow/step';
import { trace } from '../flow/trace';
import { enclosing, type Node, nodeAt, visit } from '../languages/syntax';
import { contains } from '../text/flat';
import { type Carrier, carriersOf, toolNamesIn } from './carriers';
import { type SuspectPlace, scoreOf } from './evidence';
import type { Inquiry, WiderSearch } from './inquiry';
import { ownerAt } from './purpose';
import { shapersOf, usersOf } from './shapers';
import type { Symptom } from './symptom';

/** The cost of a function that the trace did not reach: if a file of the trace uses it, and if none does. */
const [BESIDE_WAY, OFF_WAY] = [14, 22];
const LOCAL_STEPS = 400;
/** A text is followed from this many of its likely writers, if they are within this score of the best. */
const [MAX_WRITERS, RIVAL_GAP] = [3, 4];
const STATEMENTS = new Set<Node['kind']>([
  'call',
  'assign',
  'member',
  'slice',
  'comprehension',
  'list',
  'object',
  'pair',
]);

/** The functions that have the changed text or are named for the change, and their steps that the trace lacks. */
export async function beyondTrace(
  inquiry: Inquiry,
  symptom: Symptom,
  traced: TraceStep[],
  texts: SuspectPlace[],
  search: WiderSearch,
): Promise<{ steps: TraceStep[]; carriers: Carrier[] }> {
  const { program } = inquiry.sending;
  const isRival = (text: SuspectPlace) => scoreOf(text) >= scoreOf(texts[0]!) - RIVAL_GAP;
  const writers = texts[0]?.evidence[0]!.name === 'distantText' ? [] : texts.slice(0, MAX_WRITERS).filter(isRival);
  const isMoved = symptom.fate !== undefined && symptom.fate !== 'reworded';
  const literals = writers.map(({ place, computedAt }) => (computedAt && !ownerAt(computedAt) ? computedAt : place));
  const tools = symptom.task === 'select' && search === 'names' ? await toolNamesIn(program, symptom.names!) : [];
  const carriers = await carriersOf(program, isMoved ? literals : tools);
  const others =
    search === 'names' ? await shapersOf(program, symptom) : search ? await allFunctions(program, symptom) : [];
  const functions = new Map([...carriers, ...others].map((one) => [one.func, one]));
  const steps: TraceStep[] = [];
  for (const one of functions.values()) steps.push(...(await stepsWithin(inquiry, symptom, one, traced)));
  for (const { place, step } of symptom.isReordered ? writers : [])
    if (!step) steps.push(...(await stepsBehind(inquiry, symptom, place)));
  return { steps, carriers };
}

async function allFunctions(program: Program, { task }: Symptom): Promise<{ document: Document; func: Node }[]> {
  const found: { document: Document; func: Node }[] = [];
  for (const entry of task ? program.snapshot.entries.filter((one) => program.includes(one)) : []) {
    const document = await program.snapshot.document(entry);
    if (document?.outline.root)
      visit(document.outline.root, (func) => {
        if (func.kind === 'function') found.push({ document, func });
        return func.kind !== 'function';
      });
  }
  return found;
}

/** The steps of a function that the trace from the call lacks. They lead to no call. */
async function stepsWithin(
  inquiry: Inquiry,
  { wanted }: Symptom,
  { document, func }: { document: Document; func: Node },
  known: TraceStep[],
): Promise<TraceStep[]> {
  const { program } = inquiry.sending;
  const inside = known.filter((step) => step.document === document && contains(func, step.node));
  const users = new Set([document.path, ...usersOf(program, document, func).map(({ path }) => path)]);
  const cost = Math.min(
    inside[0]?.cost ?? Infinity,
    known.some((step) => users.has(step.document.path)) ? BESIDE_WAY : OFF_WAY,
  );
  const start = { document, depth: 'field' as const, keys: [], cost, loose: true, isAdrift: inside.length === 0 };
  const oneFile = new Program(inquiry.snapshot, (file) => file === document.file, true);
  const steps = await trace(oneFile, [{ ...start, node: func }], {
    under: keysOf(wanted),
    maxSteps: LOCAL_STEPS,
    // Only a declared field or a helper may be outside the function. Its callers are other suspects.
    toll: (step) =>
      step.document === document && (step.frame || contains(func, step.node) || !enclosing(step.node, 'function'))
        ? 0
        : Infinity,
  });
  const seen = new Set([...inside, ...steps].map(({ node }) => node));
  // A function may change its argument in a way that no trace knows.
  visit(func, (node) => {
    if (STATEMENTS.has(node.kind) && !seen.has(node)) steps.push({ ...start, node });
  });
  return steps;
}

/** The steps that lead to the items of the loops around a text which the trace from the call did not reach. */
function stepsBehind(inquiry: Inquiry, { wanted }: Symptom, { document, ...span }: CodePlace): Promise<TraceStep[]> {
  const { root } = document.outline;
  const value = root && nodeAt(root, span);
  const starts = value ? [value, ...guardsOf(document, value).flatMap((loop) => eachOf(loop) ?? [])] : [];
  return trace(
    inquiry.sending.program,
    starts.map((node) => ({ document, node, depth: 'text' })),
    { under: keysOf(wanted), maxSteps: 8 * LOCAL_STEPS },
  );
}
