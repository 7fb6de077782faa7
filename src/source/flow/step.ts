import type { Document } from '../document';
import type { Node } from '../languages/syntax';
import type { FoundNode } from './names';

/** How far into a request a value is: around its fields, among one field's items, in an item's content, or in a string. */
export type Depth = 'request' | 'field' | 'content' | 'text';

/** Which part of a value matters. */
export interface Focus {
  depth: Depth;
  /** The key through which the trace entered the request's field. */
  field?: string;
  /** The keys that are read from the value further on. Only what lies under them matters. */
  keys: string[];
}

/** A piece of code on the way to a value. */
export interface TraceStep extends Focus {
  document: Document;
  node: Node;
  /** The next step towards the value. */
  to?: TraceStep;
  /** How long and how doubtful the way is. */
  cost: number;
  /** Set once the way leads through code that may not pass its input on, such as a library or a database. */
  loose: boolean;
  /** Set where no trace from a model call has reached the step's function. */
  isAdrift?: boolean;
  /** The calls through which the trace entered the functions around the node, innermost first. */
  frame?: Frame;
}

interface Frame {
  func: Node;
  call: TraceStep;
}

/** What one trace is after. */
export interface Guide {
  /** The depth under a key of an object. Undefined if nothing under that key matters. */
  under(depth: Depth, key: string): Depth | undefined;
  /** What it costs to go to this code. Infinity rules the code out. */
  toll?(step: TraceStep): number;
  /** The calls that are known to have run a function. */
  seenCallers?(func: FoundNode): Promise<FoundNode[]>;
  /** Whether the trace ends at a step, as it does at the reply of another model call. */
  endsAt?(step: TraceStep): boolean;
  /** Set where only the rules of the language may lead to a field or a callback, and never its name alone. */
  isStrict?: boolean;
  maxSteps: number;
}

export type TraceStart = Pick<TraceStep, 'document' | 'node' | 'depth'> & Partial<TraceStep>;

/** A step and the steps after it, up to the start of the trace. */
export function* wayOf(step: TraceStep | undefined): Generator<TraceStep> {
  for (; step; step = step.to) yield step;
}
