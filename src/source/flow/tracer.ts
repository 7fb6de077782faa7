import { type Node, nameOf, targetOf, valueOf } from '../languages/syntax';
import { Names } from './names';
import type { Program } from './program';
import { eachOf, guardsOf } from './scopes';
import type { Depth, Focus, Guide, TraceStart, TraceStep } from './step';

/** What each kind of move adds to the cost of a way. */
export const COST = { step: 0.1, call: 0.5, otherKey: 1, library: 1, store: 2, byName: 1, unseenCaller: 16 };
const MAX_KEYS = 4;
const MAX_VISITS = 8;
/** The share of a trace for the code around the fields, and by how many tenths the rest of that code is put off. */
const [MIN_AROUND_STEPS, AROUND_SHARE, AROUND_DELAY] = [200, 0.2, 120];
/** Parsing takes most of the time, so the code that one trace may read is limited. */
const [MIN_CHARACTERS, CHARACTERS_PER_STEP] = [150_000, 120];

/** The steps of one trace: those that have been taken, and those that wait. */
export class Tracer {
  private readonly steps: TraceStep[] = [];
  /** The steps that wait, by their cost in tenths. */
  private readonly waiting: TraceStep[][] = [];
  private tenths = 0;
  private readonly visits = new Map<object, Set<string>>();
  /** Each trace has its own, so that where one ends does not depend on the traces before it. */
  readonly names: Names;
  private readonly room: number;

  constructor(
    program: Program,
    readonly guide: Guide,
  ) {
    this.room = Math.max(MIN_CHARACTERS, guide.maxSteps * CHARACTERS_PER_STEP);
    this.names = new Names(program, this.room);
  }

  async run(starts: TraceStart[], follow: (step: TraceStep) => Promise<void>): Promise<TraceStep[]> {
    const { room } = this;
    const around = { steps: 0, spent: 0 };
    for (const start of starts) this.wait({ keys: [], cost: 0, loose: false, ...start });
    for (; this.tenths < this.waiting.length; this.tenths++) {
      const { tenths } = this;
      for (const step of this.waiting[tenths] ?? []) {
        if (this.steps.length >= this.guide.maxSteps) return this.steps;
        // Around the fields, every value may matter, so that part must not use up the trace.
        const isAround = step.depth === 'request';
        if (isAround && around.spent > room * AROUND_SHARE && tenths < step.cost * 10 + 1) {
          (this.waiting[tenths + AROUND_DELAY] ??= []).push(step);
          continue;
        }
        if (!this.isNew(step.node, step)) continue;
        if (isAround && around.steps++ > Math.max(MIN_AROUND_STEPS, this.guide.maxSteps * AROUND_SHARE)) continue;
        this.steps.push(step);
        await this.names.program.snapshot.pace.yieldIfDue();
        const { spent } = this.names;
        if (!this.guide.endsAt?.(step)) await follow(step);
        if (isAround) around.spent += this.names.spent - spent;
      }
    }
    return this.steps;
  }

  isNew(subject: object, { depth, field, keys, frame, loose }: TraceStep): boolean {
    const visits = this.visits.get(subject) ?? new Set();
    const visit = `${depth} ${field} ${keys.join()} ${frame?.call.node.start} ${loose}`;
    if (visits.has(visit) || visits.size >= MAX_VISITS) return false;
    this.visits.set(subject, visits.add(visit));
    return true;
  }

  private wait(step: TraceStep): void {
    if (step.cost < Infinity) (this.waiting[Math.max(this.tenths, Math.round(step.cost * 10))] ??= []).push(step);
  }

  /** The step before `to`. The cost in `changes` is added to that of `to`. */
  before(to: TraceStep, node: Node, changes: Partial<TraceStep> = {}): TraceStep {
    const step = { ...to, ...changes, keys: (changes.keys ?? to.keys).slice(0, MAX_KEYS), node, to };
    step.cost = to.cost + COST.step + (changes.cost ?? 0) + (this.guide.toll?.(step) ?? 0);
    return step;
  }

  go(to: TraceStep, node: Node | undefined, changes?: Partial<TraceStep>): void {
    if (node) this.wait(this.before(to, node, changes));
  }

  /** Adds a statement to the trace, with the loops that repeat it. The caller follows the statement's values. */
  note(to: TraceStep, node: Node, changes?: Partial<TraceStep>): TraceStep | undefined {
    const step = this.before(to, node, changes);
    if (step.cost === Infinity) return undefined;
    this.steps.push(step);
    // What a loop goes through decides the order and the number of what the loop adds.
    for (const loop of node.kind === 'pair' ? [] : guardsOf(step.document, node))
      this.go(step, eachOf(loop), { keys: [], loose: true });
    return step;
  }

  /** The focus under some keys of the value in focus. Undefined if nothing under them matters. */
  enter(from: Focus, keys: string[]): (Focus & { cost: number }) | undefined {
    let focus = { depth: from.depth, field: from.field, keys: from.keys, cost: 0 };
    for (const key of keys) {
      if (focus.keys.length > 0) {
        if (focus.keys[0] !== key) return undefined;
        focus = { ...focus, keys: focus.keys.slice(1) };
        continue;
      }
      const depth = this.guide.under(focus.depth, key);
      if (!depth) return undefined;
      const entersField = focus.depth === 'request' && depth !== 'request';
      focus = {
        ...focus,
        depth,
        field: entersField ? key : focus.field,
        cost: focus.cost + (depth === 'request' ? COST.otherKey : 0),
      };
    }
    return focus;
  }

  /** The depth inside a string. Undefined if the trace is not after text. */
  textDepth({ depth }: Focus): Depth | undefined {
    return depth === 'request' ? depth : this.guide.under(depth, 'text') && 'text';
  }

  /** Follows the items of a list, the entries of an object or the arguments of a call. */
  followEntries(step: TraceStep, entries: Node[], changes: Partial<TraceStep> = {}): void {
    const { document } = step;
    for (const entry of entries) {
      const isShorthand =
        entry.kind === 'name' &&
        (entry.type.startsWith('shorthand') || entry.parent?.type === 'field_initializer_list');
      const isMethod = entry.kind === 'function' && entry.parent?.kind === 'object';
      const isPair = entry.kind === 'pair' || entry.kind === 'assign';
      if (!isShorthand && !isMethod && !isPair) {
        this.go(step, entry, changes);
        continue;
      }
      const key = isShorthand ? entry : targetOf(entry);
      const isComputed =
        key?.type === 'computed_property_name' || (entry.parent?.type === 'dictionary' && key?.kind !== 'string');
      const focus = this.enter(step, isComputed ? [] : [nameOf(key, document.text)]);
      // Whatever library took the request, what stands under the field's key is the field.
      const loose = step.depth === 'request' && focus?.depth !== 'request' ? false : (changes.loose ?? step.loose);
      if (focus && isPair) {
        const pair = this.note(step, entry, { ...changes, ...focus, loose, cost: focus.cost + (changes.cost ?? 0) });
        if (pair) this.go(pair, valueOf(entry));
      } else if (focus) this.go(step, entry, { ...changes, ...focus, loose });
    }
  }
}
