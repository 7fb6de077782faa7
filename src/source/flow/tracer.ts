import type { Document } from '../document';
import { type Node, nameOf, targetOf, valueOf } from '../languages/syntax';
import type { Names } from './names';
import { eachOf, guardsOf } from './scopes';
import type { Depth, Focus, Guide, TraceStart, TraceStep } from './step';

/** What each kind of move adds to the cost of a way. */
export const COST = { step: 0.1, call: 0.5, otherKey: 1, library: 1, store: 2, byName: 1, unseenCaller: 16 };
const MAX_KEYS = 4;
const MAX_VISITS = 8;
const [MIN_REQUEST_STEPS, REQUEST_SHARE] = [200, 0.1];
/** Parsing takes most of the time, so the code that one trace may visit is limited. */
const MAX_CHARACTERS = 4_000_000;
/** So is the text that one trace may search for names. */
const MAX_SEARCHED = 600_000_000;

/** The steps of one trace: those that have been taken, and those that wait. */
export class Tracer {
  private readonly steps: TraceStep[] = [];
  /** The steps that wait, by their cost in tenths. */
  private readonly waiting: TraceStep[][] = [];
  private readonly visits = new Map<object, Set<string>>();
  private readonly documents = new Set<Document>();
  private characters = 0;
  private requestSteps = 0;

  constructor(
    readonly names: Names,
    readonly guide: Guide,
  ) {}

  async run(starts: TraceStart[], follow: (step: TraceStep) => Promise<void>): Promise<TraceStep[]> {
    const { program } = this.names;
    const searchedBefore = program.searched;
    for (const start of starts) this.wait({ keys: [], cost: 0, loose: false, ...start });
    for (let tenths = 0; tenths < this.waiting.length; tenths++) {
      for (const step of this.waiting[tenths] ?? []) {
        const isSpent = this.characters > MAX_CHARACTERS || program.searched - searchedBefore > MAX_SEARCHED;
        if (isSpent || this.steps.length >= this.guide.maxSteps) return this.steps;
        if (!this.isNew(step.node, step)) continue;
        // Around the fields, every value may matter, so that part must not use up the trace.
        if (
          step.depth === 'request' &&
          this.requestSteps++ > Math.max(MIN_REQUEST_STEPS, this.guide.maxSteps * REQUEST_SHARE)
        )
          continue;
        this.steps.push(step);
        if (!this.documents.has(step.document)) this.characters += step.document.text.length;
        this.documents.add(step.document);
        await program.snapshot.pace.yieldIfDue();
        if (!this.guide.endsAt?.(step)) await follow(step);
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
    if (step.cost < Infinity) (this.waiting[Math.round(step.cost * 10)] ??= []).push(step);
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
