/** Follows values to the templates whose text they hold, within a few files. */

import type { Document } from '../document';
import { FileSnapshot } from '../files/snapshot';
import type { Node } from '../languages/syntax';
import { holesOf, type Template } from '../text/template';
import { Program } from './program';
import type { TraceStep } from './step';
import { trace } from './trace';

/** How many steps are taken for each value. */
const MAX_STEPS = 100;

/** Each template by its own syntax, and by that of its values. A text that is built in steps has no one node. */
function templatesByNode({ outline }: Document): Map<Node | undefined, Template> {
  return new Map([
    ...outline.templates.flatMap((one) => holesOf(one.parts).map(({ value }) => [value, one] as const)),
    ...outline.templates.map((one) => [one.node, one] as const),
  ]);
}

/** The template that a step has come to. */
export function templateAt({ document, node }: TraceStep): Template | undefined {
  return document.derived(templatesByNode).get(node);
}

export class TextFlow {
  private readonly program: Program;

  constructor(documents: Document[]) {
    // A test or an example that is among these files is part of the program too.
    this.program = new Program(FileSnapshot.of(documents), () => true);
  }

  /** The steps that lead to these values. With `endsAt`, the trace does not go past the steps that it accepts. */
  stepsTo(document: Document, values: Node[], endsAt?: (step: TraceStep) => boolean): Promise<TraceStep[]> {
    return trace(
      this.program,
      values.map((node) => ({ document, node, depth: 'content' })),
      { under: (depth) => depth, endsAt, isStrict: true, maxSteps: MAX_STEPS * values.length },
    );
  }
}
