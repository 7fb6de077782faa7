/** Says what makes a value change from one request to the next, if anything does. */

import type { Document } from '../document';
import type { Program } from '../flow/program';
import { type TraceStart, type TraceStep, wayOf } from '../flow/step';
import { trace } from '../flow/trace';
import { CLOCK, disordersIn, isKept, RANDOM, volatilityOf } from '../flow/volatility';
import type { Node } from '../languages/syntax';
import { contains } from '../text/flat';
import { wordCount } from '../text/names';
import { type Hole, holesOf, type Template, textOf } from '../text/template';
import { formattingOf, showsOnlyDate } from './time-of-day';

export type ValueKind = 'clock' | 'random' | 'unordered';

const MAX_STEPS = 200;
/** A template file gets its values from elsewhere, so only these placeholders are certain. */
const CLOCK_PLACEHOLDER = /^\W*(?:now|current_?(?:date_?)?time(?:stamp)?)\b/i;
const RANDOM_PLACEHOLDER = /\|\s*(?:random|shuffle)\b|^\W*uuid4?\b/;

export function kindOfPlaceholder(document: Document, hole: Hole): ValueKind | undefined {
  const code = document.slice(hole);
  if (CLOCK.test(code) || (!document.outline.root && CLOCK_PLACEHOLDER.test(code)))
    return showsOnlyDate(code) ? undefined : 'clock';
  return RANDOM.test(code) || RANDOM_PLACEHOLDER.test(code) ? 'random' : undefined;
}

/** `uses` are the value's steps to a prompt. A builder that also makes other text counts only with those calls. */
export async function kindOfValue(
  program: Program,
  document: Document,
  value: Node,
  uses: TraceStep[],
): Promise<ValueKind | undefined> {
  const frames = uses.length > 0 ? [...new Set(uses.map(({ frame }) => frame))] : [undefined];
  const starts = frames.map((frame): TraceStart => ({ document, node: value, depth: 'content', frame }));
  const steps = await trace(program, starts, {
    under: (depth) => depth,
    maxSteps: MAX_STEPS,
  });
  for (const step of steps) {
    const kind = await kindAt(program, step);
    // A value that first fills a hole in other text gets its warning there.
    if (kind && ![...wayOf(step)].some((one) => one.node !== value && fillsWordedHole(one))) return kind;
  }
  return disordersIn(steps).some(({ walk }) => walk?.document === document && contains(value, walk.node))
    ? 'unordered'
    : undefined;
}

/** Whether a step makes a new value for each request. A date does not count: it is the usual cure for a clock. */
export async function kindAt(program: Program, step: TraceStep): Promise<ValueKind | undefined> {
  const kind = step.loose ? undefined : volatilityOf(step.document, step.node);
  if (!kind || isKept(step)) return undefined;
  return kind === 'clock' && showsOnlyDate(await formattingOf(program, step)) ? undefined : kind;
}

export function isWorded({ parts }: Template): boolean {
  return wordCount(textOf(parts).slice(0, 2000)) > 0;
}

export function fillsWordedHole({ document, node }: TraceStep): boolean {
  return document.derived(valuesAmongWords).has(node);
}

function valuesAmongWords({ outline }: Document): Set<Node | undefined> {
  return new Set(outline.templates.filter(isWorded).flatMap(({ parts }) => holesOf(parts).map(({ value }) => value)));
}
