/**
 * Follows a value backwards, through variables, calls, fields and imports, to all the code that can shape it. The
 * likeliest ways are followed first, so a large program gives a part of the answer in bounded time.
 */

import type { Document } from '../document';
import { pace } from '../files/pace';
import type { Binding } from '../languages/outline';
import {
  argumentsOf,
  calleeOf,
  child,
  enclosing,
  functionName,
  isShortCircuit,
  type Node,
  nameOf,
  receiverOf,
  targetOf,
  valueOf,
  visit,
} from '../languages/syntax';
import { type Found, fieldUsesIn, membersOf, type Names } from './names';
import {
  chainOf,
  classOf,
  decoratorsOf,
  eachOf,
  guardsOf,
  isParameter,
  isSelf,
  keyRead,
  mentionsOf,
  parametersOf,
  returnsOf,
  testOf,
  usesOf,
  valueOfBlock,
} from './scopes';
import { type Write, writesThrough } from './writes';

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
export interface Step extends Focus {
  document: Document;
  node: Node;
  /** The next step towards the value. */
  to?: Step;
  /** How long and how doubtful the way is. */
  cost: number;
  /** Set once the way leads through code that may not pass its input on, such as a library or a database. */
  loose: boolean;
  /** The calls through which the trace entered the functions around the node, innermost first. */
  frame?: Frame;
}

interface Frame {
  func: Node;
  call: Step;
}

/** What one trace is after. */
export interface Guide {
  /** The depth under a key of an object. Undefined if nothing under that key matters. */
  under(depth: Depth, key: string): Depth | undefined;
  /** What it costs to go to this code. Infinity rules the code out. */
  toll?(step: Step): number;
  /** The calls that are known to have run a function. */
  seenCallers?(func: Found): Promise<Found[]>;
  /** Whether the trace ends at a step, as it does at the reply of another model call. */
  endsAt?(step: Step): boolean;
  maxSteps: number;
}

export type Start = Pick<Step, 'document' | 'node' | 'depth'> & Partial<Step>;

const COST = { step: 0.1, call: 0.5, otherKey: 1, library: 1, store: 2, byName: 1, unseenCaller: 16 };
const MAX_KEYS = 4;
const MAX_VISITS = 8;
const [MIN_REQUEST_STEPS, REQUEST_SHARE] = [200, 0.1];
/** Parsing takes most of the time, so the code that one trace may visit is limited. */
const MAX_CHARACTERS = 4_000_000;

/** These give a number or a truth value, and nothing of their input. */
const MEASURES =
  /^(?:len|isinstance|hasattr|has|includes|is_?array|is_empty|starts_?with|ends_?with|some|every|any|test|find_?(?:last)?index|index_?of|exists\w*)$/i;
/** These give what their callback makes of each item. */
const MAPS = /^(?:map|flat_?map|filter_map|then|and_then|reduce)$/i;
/** These give back their input in another form. */
const CONVERTS =
  /str|format|fmt|sprint|join|concat|dump|json|list|tuple|dict|repr|int|round|floor|date|time|dedent|itoa|render|substitute|replace|message|^(?:append|from|Some|Ok)$/i;
const SCALAR_TYPE =
  /^(?:: )?&?(?:str|string|String|u?int\d*|[iuf](?:32|64|size)|float\d*|number|bool(?:ean)?|Path|error|context\.Context)(?: \| (?:None|undefined|null))?$/;
const ADDS_STAGE = /^(?:add_?node|add_?step|use|pipe)$/i;
const READS_STORE = /^(?:read\w*|load|get(?:Item|Store)?|fetch\w*|select|query|execute|find\w*|all|lrange|open)$/i;
const WRITES_STORE =
  /^(?:write\w*|appendFile\w*|dump|set(?:Item|ex)?|put|insert\w*|execute\w*|run|enterWith|[rl]push|ltrim)$/i;
/** So many objects have these fields that the name alone leads nowhere. */
const COMMON_FIELD =
  /^(?:content|text|role|type|name|id|value|data|result|output|input|path|message|body|function|args|arguments|parts|description|config|options|state|env|error|status|key|url|current)$/i;

/** All the steps that lead to these starts, likeliest first. */
export async function trace(names: Names, starts: Start[], guide: Guide): Promise<Step[]> {
  return new Tracer(names, guide).run(starts);
}

class Tracer {
  private readonly steps: Step[] = [];
  /** The steps that wait, by their cost in tenths. */
  private readonly waiting: Step[][] = [];
  private readonly visits = new Map<object, Set<string>>();
  private readonly documents = new Set<Document>();
  private characters = 0;
  private requestSteps = 0;

  constructor(
    private readonly names: Names,
    private readonly guide: Guide,
  ) {}

  async run(starts: Start[]): Promise<Step[]> {
    for (const start of starts) this.wait({ keys: [], cost: 0, loose: false, ...start });
    for (let tenths = 0; tenths < this.waiting.length; tenths++) {
      for (const step of this.waiting[tenths] ?? []) {
        if (this.steps.length >= this.guide.maxSteps || this.characters > MAX_CHARACTERS) return this.steps;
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
        await pace();
        if (!this.guide.endsAt?.(step)) await this.follow(step);
      }
    }
    return this.steps;
  }

  private isNew(subject: object, { depth, field, keys, frame, loose }: Step): boolean {
    const visits = this.visits.get(subject) ?? new Set();
    const visit = `${depth} ${field} ${keys.join()} ${frame?.call.node.start} ${loose}`;
    if (visits.has(visit) || visits.size >= MAX_VISITS) return false;
    this.visits.set(subject, visits.add(visit));
    return true;
  }

  private wait(step: Step): void {
    if (step.cost < Infinity) (this.waiting[Math.round(step.cost * 10)] ??= []).push(step);
  }

  /** The step before `to`. The cost in `changes` is added to that of `to`. */
  private before(to: Step, node: Node, changes: Partial<Step> = {}): Step {
    const step = { ...to, ...changes, keys: (changes.keys ?? to.keys).slice(0, MAX_KEYS), node, to };
    step.cost = to.cost + COST.step + (changes.cost ?? 0) + (this.guide.toll?.(step) ?? 0);
    return step;
  }

  private go(to: Step, node: Node | undefined, changes?: Partial<Step>): void {
    if (node) this.wait(this.before(to, node, changes));
  }

  /** Adds a statement to the trace, with the loops that repeat it. The caller follows the statement's values. */
  private note(to: Step, node: Node, changes?: Partial<Step>): Step | undefined {
    const step = this.before(to, node, changes);
    if (step.cost === Infinity) return undefined;
    this.steps.push(step);
    // What a loop goes through decides the order and the number of what the loop adds.
    for (const loop of node.kind === 'pair' ? [] : guardsOf(step.document, node))
      this.go(step, eachOf(loop), { keys: [], loose: true });
    return step;
  }

  /** The focus under some keys of the value in focus. Undefined if nothing under them matters. */
  private enter(from: Focus, keys: string[]): (Focus & { cost: number }) | undefined {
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

  private async follow(step: Step): Promise<void> {
    const { document, node, keys } = step;
    if (isSelf(document, node)) return this.followField(step, classOf(node));
    if (/^(?:comparison_operator|not_operator|if_clause|type_\w*|\w+_type)$/.test(node.type) && node.kind !== 'name')
      return;
    switch (node.kind) {
      case 'name':
        return this.followVariable(step);
      case 'member':
        return this.followMember(step);
      case 'call':
        return this.followCall(step);
      case 'class':
        return this.followField(step, node);
      case 'function':
        // A decorator of a function that is handed on, such as a tool, holds that function's options.
        if (step.frame?.func !== node) for (const one of decoratorsOf(node)) this.go(step, one);
        for (const result of returnsOf(document, node)) {
          const returned = result.parent?.kind === 'return' ? this.note(step, result.parent) : step;
          if (returned) this.go(returned, result);
        }
        return;
      case 'object':
      case 'arguments':
      case 'list':
        return this.followEntries(step, node.children);
      case 'each':
      case 'assign':
        return this.go(step, valueOf(node));
      case 'block':
        return this.go(step, valueOfBlock(node));
      case 'slice':
        return this.go(step, child(node, 'operand'));
      case 'branch':
        for (const arm of node.children) if (arm !== testOf(node)) this.go(step, arm);
        return;
      case 'comprehension':
        for (const inner of node.children) this.go(step, inner, inner.kind === 'each' ? { keys: [], loose: true } : {});
        return;
      case 'binary':
        if (
          /^\s*(?:[!=]==?|[<>]=?|instanceof|in)\s*$/.test(
            document.text.slice(node.children[0]?.end, node.children[1]?.start),
          )
        )
          return;
        if (
          isShortCircuit(node, document.text) &&
          /&&|\band\b/.test(document.text.slice(node.children[0]!.end, node.children[1]!.start))
        )
          return this.go(step, node.children[1]);
        break;
      case 'string':
        if (keys.length > 0) return;
        return this.followString(step);
      default:
    }
    for (const inner of node.children) this.go(step, inner);
  }

  private followString(step: Step): void {
    const { document, node } = step;
    const depth = this.textDepth(step);
    for (const piece of depth ? document.outline.grammar!.string(node, document.text) : []) {
      if (!('text' in piece)) this.go(step, piece, { depth });
    }
  }

  /** The depth inside a string. Undefined if the trace is not after text. */
  private textDepth({ depth }: Focus): Depth | undefined {
    return depth === 'request' ? depth : this.guide.under(depth, 'text') && 'text';
  }

  /** Follows the items of a list, the entries of an object or the arguments of a call. */
  private followEntries(step: Step, entries: Node[], changes: Partial<Step> = {}): void {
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

  private async followVariable(step: Step): Promise<void> {
    // An argument with no key is known by its name.
    const [, field] =
      step.depth === 'request' && step.keys.length === 0
        ? (/(tools|messages|history)$/i.exec(step.document.slice(step.node)) ?? [])
        : [];
    if (field) {
      const focus = this.enter(step, [field.toLowerCase()]);
      return this.go(step, focus && step.node, focus);
    }
    for (const { document, binding, keys, doubt } of await this.names.variable(step.document, step.node, step.keys)) {
      // A variable outside the present function is the same for every call of that function.
      const frame = binding.scope ? step.frame : undefined;
      const at = { ...step, document, keys, frame, cost: step.cost + doubt };
      if (!this.isNew(binding, at)) continue;
      await this.followBinding(step, binding, { document, keys, frame, cost: doubt });
      if (binding.name && binding.value?.kind !== 'function' && binding.value?.kind !== 'class') {
        await this.followWrites(step, writesThrough(document, usesOf(document, binding)), { document, keys, frame });
      }
    }
  }

  private async followBinding(
    step: Step,
    binding: Binding,
    changes: Partial<Step> & Pick<Step, 'document' | 'keys'>,
  ): Promise<void> {
    const { node, value } = binding;
    const inner = { ...changes, keys: [...binding.keys, ...changes.keys] };
    if (node === value || node.kind === 'each') return this.go(step, node, inner);
    // A variable that is declared as a string or a number holds no items.
    const isScalar = SCALAR_TYPE.test(changes.document.slice(child(node, 'type') ?? { start: 0, end: 0 }));
    if (isScalar && (inner.keys.length > 0 || !this.textDepth(step))) return;
    const bound = this.note(step, node, inner);
    if (!bound) return;
    this.go(bound, value);
    // In `messages: Annotated[list, reduce]`, a framework calls the function to merge the field.
    const type = child(node, 'type');
    if (type && changes.document.slice(type).startsWith('Annotated[')) {
      visit(type, (one) => {
        if (one.kind === 'name') this.go(bound, one);
      });
    }
    if (isParameter(binding)) await this.followParameter(bound, binding);
  }

  private async followParameter(step: Step, binding: Binding): Promise<void> {
    const { document } = step;
    const func = binding.scope!;
    const position = parametersOf(document, func).findIndex((group) => group.includes(binding));
    const isRest =
      /^\W*(?:\*|\.\.\.)/.test(
        document.text.slice(document.text.lastIndexOf(binding.name, binding.node.end) - 3, binding.node.end),
      ) && binding.keys.length === 0;
    const pass = (call: Step) => {
      const all = argumentsOf(call.node);
      if (isRest)
        return this.followEntries(
          call,
          all.filter((one, i) => i >= position || one.kind === 'pair'),
        );
      const named = all.find(
        (one) => one.kind === 'pair' && nameOf(targetOf(one), call.document.text) === binding.name,
      );
      const given = named ?? (all[position]?.kind === 'pair' ? undefined : all[position]);
      if (given) return this.go(call, named ? valueOf(named) : given);
      for (const rest of all)
        if (rest.type === 'dictionary_splat') this.go(call, rest, { keys: [binding.name, ...call.keys] });
    };
    // The call is on the way of its arguments, but is no step itself: its result is not what is followed.
    const through = (call: Node, changes: Partial<Step>) => pass(this.before(step, call, changes));

    let frame = step.frame;
    while (frame && frame.func !== func) frame = frame.call.frame;
    if (frame) return through(frame.call.node, { document: frame.call.document, frame: frame.call.frame });
    const host = func.parent?.kind === 'arguments' ? func.parent.parent! : undefined;
    if (host) this.followHost(step, host, func);
    const self = { document, node: func, doubt: 0 };
    const named = host && enclosing(func, 'function') ? [] : await this.names.callers(document, func);
    const onLine = (await this.guide.seenCallers?.(self)) ?? [];
    const known = named.filter(({ node }) => onLine.some((one) => one.node === node));
    const seen = known.length > 0 ? known : onLine;
    // A call that the recorder saw counts most. It may have come through a decorator or a callback, which no name shows.
    for (const caller of [...seen, ...named.filter(({ node }) => !seen.some((one) => one.node === node))]) {
      const cost = COST.call + caller.doubt + (seen.length > 0 && !seen.includes(caller) ? COST.unseenCaller : 0);
      through(caller.node, {
        document: caller.document,
        frame: undefined,
        cost,
        loose: step.loose || caller.doubt > 1,
      });
    }
    const mentions = named.length > 0 || host ? [] : mentionsOf(document, functionName(func, document.text));
    for (const { parent } of mentions) if (parent?.kind === 'arguments') this.followHost(step, parent.parent!, func);
  }

  /** Follows what a library gives to a function that the program has handed to the library in the call `host`. */
  private followHost(step: Step, host: Node, func: Node): void {
    const { document } = step;
    this.go(step, receiverOf(host) ?? argumentsOf(host).find((one) => one !== func));
    const method = nameOf(calleeOf(host), document.text);
    // The steps of a graph or a pipeline get what the other steps return.
    for (const mention of ADDS_STAGE.test(method) ? mentionsOf(document, method) : []) {
      const call = enclosing(mention, 'call');
      if (call)
        for (const stage of argumentsOf(call))
          this.go(step, stage, { frame: undefined, cost: COST.library, loose: true });
    }
  }

  private async followWrites(
    step: Step,
    writes: Write[],
    changes: Partial<Step> & Pick<Step, 'document' | 'keys'>,
    handoffs = 0,
  ): Promise<void> {
    const { document } = changes;
    for (const { node, keys, values, argument } of writes) {
      const focus = this.enter({ ...step, ...changes }, keys);
      if (!focus) continue;
      const inner = { ...changes, ...focus, cost: focus.cost + (changes.cost ?? 0) };
      if (!argument) {
        const written = this.note(step, node, inner);
        if (written) this.followEntries(written, values);
        continue;
      }
      const call = this.before(step, node, inner);
      if (handoffs > 2 || call.cost === Infinity || !this.isNew(argument, call)) continue;
      for (const callee of await this.names.callables(document, calleeOf(node)!)) {
        const parameters = parametersOf(callee.document, callee.node);
        const name = argument.parent!.kind === 'pair' && nameOf(targetOf(argument.parent!), document.text);
        const [parameter] =
          (name ? parameters.find(([one]) => one!.name === name) : parameters[argumentsOf(node).indexOf(argument)]) ??
          [];
        const deeper = parameter
          ? writesThrough(callee.document, usesOf(callee.document, parameter), parameter.keys)
          : [];
        const frame = { func: callee.node, call };
        await this.followWrites(
          call,
          deeper,
          { document: callee.document, keys: call.keys, frame, cost: COST.call + callee.doubt },
          handoffs + 1,
        );
      }
    }
  }

  private async followMember(step: Step): Promise<void> {
    const { document, node } = step;
    const key = keyRead(document, node);
    if (key === 'length' || key === 'size') return;
    const [object] = node.children;
    this.go(step, object, { keys: key === undefined ? step.keys : [key, ...step.keys] });
    const { base } = chainOf(document, node);
    if (key === undefined || !object || COMMON_FIELD.test(key) || document.text[node.end - 1] === ']') return;
    if (isSelf(document, object) || this.names.isFromLibrary(document, document.slice(base))) return;
    // Where the object comes from may be out of sight, so any field of this name may be the one.
    await this.followFieldByName(step, key, step.keys, () => true);
  }

  private async followFieldByName(
    step: Step,
    name: string,
    keys: string[],
    accepts: (use: Found) => boolean,
  ): Promise<void> {
    const changes = ({ document, doubt }: Found) => ({
      document,
      keys,
      frame: undefined,
      cost: COST.byName + doubt,
      loose: step.loose || doubt > 1,
    });
    for (const use of (await this.names.fieldUses(step.document, name)).filter(accepts)) {
      if (this.isNew(use.node.children.at(-1)!, { ...step, keys, frame: undefined }))
        await this.followWrites(step, writesThrough(use.document, [use.node]), changes(use));
    }
    for (const field of (await this.names.fields(step.document, name)).filter(accepts))
      this.go(step, field.node, changes(field));
  }

  /** Follows the field that the first key names, in an object of a class. */
  private async followField(step: Step, owner: Node | undefined): Promise<void> {
    const { document } = step;
    const [name, ...keys] = step.keys;
    if (name === undefined) return this.followHooks(step, owner);
    const changes = { document, keys, frame: undefined };
    const members = membersOf(document, owner, name);
    const constructorName = document.outline.grammar?.constructorName ?? '';
    // A parameter of a constructor can be a field as well.
    const properties = membersOf(document, owner, constructorName).flatMap(({ node }) =>
      parametersOf(document, node)
        .flat()
        .filter((one) => one.name === name),
    );
    for (const binding of [...members, ...(members.length === 0 ? properties : [])]) {
      if (this.isNew(binding, { ...step, ...changes })) await this.followBinding(step, binding, changes);
    }
    const isOwn = ({ document: other, node }: Found) =>
      other === document && (!owner || !constructorName || classOf(node) === owner);
    const isOnSelf = ({ document: other, node }: Found) => node.kind === 'member' && isSelf(other, node.children[0]!);
    const uses = fieldUsesIn(document, name).filter(
      (node) => isOwn({ document, node, doubt: 0 }) && isOnSelf({ document, node, doubt: 0 }),
    );
    if (!uses[0] || this.isNew(uses[0].children.at(-1)!, { ...step, ...changes })) {
      await this.followWrites(
        step,
        writesThrough(document, uses).filter(({ node }) => !members.some((one) => one.node === node)),
        changes,
      );
    }
    if (COMMON_FIELD.test(name)) return;
    // Other code may change the field from outside. A field that the class does not set may be inherited.
    const isDeclared = members.length + properties.length > 0 && constructorName !== '';
    await this.followFieldByName(step, name, keys, (use) =>
      isOnSelf(use) ? !isDeclared && !isOwn(use) : !isDeclared || use.node.kind === 'member',
    );
  }

  /** A framework that is handed a whole object, such as a middleware, calls the object's methods. So does a loop over it. */
  private followHooks(step: Step, owner: Node | undefined): void {
    if (step.node !== owner) return;
    const { converters = [] } = step.document.outline.grammar!;
    const isCalled = (method: Node) =>
      step.depth === 'request' || converters.includes(functionName(method, step.document.text));
    visit(owner, (node) => {
      if (node.kind === 'function' && isCalled(node)) this.go(step, node, { cost: COST.call });
      return node.kind !== 'function';
    });
  }

  private async followCall(step: Step): Promise<void> {
    const { document, node, keys } = step;
    const [callee, receiver, given] = [calleeOf(node), receiverOf(node), argumentsOf(node)];
    const name = nameOf(callee, document.text);
    if (MEASURES.test(name)) return;
    const isJoin = /^join$/i.test(name) && step.depth !== 'text' && step.depth !== 'request';
    if (isJoin)
      return this.textDepth(step) && keys.length === 0
        ? this.followCall({ ...step, depth: 'text', to: step })
        : undefined;
    const isLiteral = child(node, 'body') !== undefined;
    const targets = callee && !isLiteral ? await this.names.callables(document, callee) : [];
    for (const target of targets) {
      const frame = { func: target.node, call: step };
      this.go(step, target.node, {
        document: target.document,
        frame,
        cost: COST.call + target.doubt,
        loose: step.loose || target.doubt > 1,
      });
    }
    const isCertain = targets.length > 0 && targets.every(({ doubt, node }) => doubt === 0 && node.kind === 'function');
    if (isCertain) return;

    // This is a library's function, a constructor, or a function in a variable. Its result is made of what it is given.
    const loose = step.loose || !(isLiteral || CONVERTS.test(name) || targets.length > 0);
    const cost = targets.length > 0 ? 2 * COST.library : loose ? COST.library : 0;
    const key =
      receiver &&
      /^(?:get|pop|setdefault)$/i.test(name) &&
      given[0]?.kind === 'string' &&
      nameOf(given[0], document.text);
    if (key) return this.go(step, receiver, { keys: [key, ...keys] });
    if (MAPS.test(name) && receiver) {
      this.go(step, receiver, { keys: [], loose: true });
      for (const one of given) this.go(step, one);
      return;
    }
    if (receiver) this.go(step, receiver, { cost: targets.length > 0 ? cost : 0 });
    else if (targets.length === 0 && !isLiteral) this.go(step, callee, { cost });
    // In `builder.tools(x)` and `model.bind_tools(x)`, the method's name is a key.
    const setter =
      receiver && step.depth === 'request' && this.enter(step, [name.replace(/^(?:with|set|bind)_?/i, '')]);
    if (setter && setter.depth !== 'request') this.followEntries(this.note(step, callee!, setter) ?? step, given);
    else if (!/^(?:filter|retain|find\w*|sort\w*|toSorted|slice|splice|substring|at)$/.test(name) || !receiver) {
      // A record's fields may be given in order, and then the keys cannot be matched.
      const isRecord = targets.some(
        (target) =>
          target.node.kind === 'class' &&
          !membersOf(target.document, target.node, target.document.outline.grammar?.constructorName ?? '').length,
      );
      this.followEntries(step, isRecord ? this.recordEntries(step, targets[0]!, given) : given, { cost, loose });
    }
    if (targets.length === 0 && READS_STORE.test(name)) this.followStore(step);
  }

  /** Follows the argument that a class with no constructor takes for the field in focus, and returns the named ones. */
  private recordEntries(step: Step, { document, node: owner }: Found, given: Node[]): Node[] {
    if (step.keys.length === 0) return given;
    const fields = (document.outline.bindings ?? []).filter(
      ({ member, scope, node }) => member && !scope && node.kind === 'assign' && classOf(node) === owner,
    );
    const positional = given[fields.findIndex(({ name }) => name === step.keys[0])];
    if (positional?.kind !== 'pair') this.go(step, positional, { keys: step.keys.slice(1) });
    return given.filter(({ kind }) => kind === 'pair');
  }

  /** What a file reads from a disk or a database is likely what the same file writes there. */
  private followStore(step: Step): void {
    if (step.depth === 'request') return;
    for (const call of step.document.derived(storeWritesIn)) {
      if (call === step.node || !this.isNew(calleeOf(call)!, { ...step, keys: [], frame: undefined })) continue;
      const written = this.note(step, call, { keys: [], frame: undefined, cost: COST.store, loose: true });
      if (written) this.followEntries(written, argumentsOf(call));
    }
  }
}

function storeWritesIn(document: Document): Node[] {
  const calls: Node[] = [];
  visit(document.outline.root!, (node) => {
    if (
      node.kind === 'call' &&
      node.parent?.kind !== 'member' &&
      WRITES_STORE.test(nameOf(calleeOf(node), document.text))
    )
      calls.push(node);
  });
  return calls;
}

/** A step and the steps after it, up to the start of the trace. */
export function* wayOf(step: Step | undefined): Generator<Step> {
  for (; step; step = step.to) yield step;
}
