/** Follows a variable to its values, to the arguments that it stands for, and to the statements that change it. */

import type { Binding } from '../languages/outline';
import {
  argumentsOf,
  calleeOf,
  child,
  enclosing,
  functionName,
  type Node,
  nameOf,
  receiverOf,
  targetOf,
  valueOf,
  visit,
} from '../languages/syntax';
import type { FoundNode } from './names';
import { isParameter, mentionsOf, parametersOf, usesOf } from './scopes';
import { type Mutation, writesThrough } from './writes';
import type { TraceStep } from './step';
import { COST, type Tracer } from './tracer';

const SCALAR_TYPE =
  /^(?:: )?&?(?:str|string|String|u?int\d*|[iuf](?:32|64|size)|float\d*|number|bool(?:ean)?|Path|error|context\.Context)(?: \| (?:None|undefined|null))?$/;
const ADDS_STAGE = /^(?:add_?(?:node|step|sequence)|use|pipe)$/i;

export async function followVariable(tracer: Tracer, step: TraceStep): Promise<void> {
  // An argument with no key is known by its name.
  const [, field] =
    step.depth === 'request' && step.keys.length === 0
      ? (/(tools|tool_?(?:defs|definitions|specs|schemas)|messages|history)$/i.exec(step.document.slice(step.node)) ??
        [])
      : [];
  if (field) {
    const focus = tracer.enter(step, [field.toLowerCase()]);
    return tracer.go(step, focus && step.node, focus);
  }
  for (const { document, binding, keys, doubt } of await tracer.names.variable(step.document, step.node, step.keys)) {
    // A variable outside the present function is the same for every call of that function.
    const frame = binding.scope ? step.frame : undefined;
    const at = { ...step, document, keys, frame, cost: step.cost + doubt };
    if (!tracer.isNew(binding, at)) continue;
    await followBinding(tracer, step, binding, { document, keys, frame, cost: doubt });
    if (binding.name && binding.value?.kind !== 'function' && binding.value?.kind !== 'class') {
      await followWrites(tracer, step, writesThrough(document, usesOf(document, binding)), { document, keys, frame });
    }
  }
}

export async function followBinding(
  tracer: Tracer,
  step: TraceStep,
  binding: Binding,
  changes: Partial<TraceStep> & Pick<TraceStep, 'document' | 'keys'>,
): Promise<void> {
  const { node, value } = binding;
  const inner = { ...changes, keys: [...binding.keys, ...changes.keys] };
  if (node === value || node.kind === 'each') return tracer.go(step, node, inner);
  // A variable that is declared as a string or a number holds no items.
  const isScalar = SCALAR_TYPE.test(changes.document.slice(child(node, 'type') ?? { start: 0, end: 0 }));
  if (isScalar && (inner.keys.length > 0 || !tracer.textDepth(step))) return;
  const bound = tracer.note(step, node, inner);
  if (!bound) return;
  tracer.go(bound, value);
  // In `messages: Annotated[list, reduce]`, a framework calls the function to merge the field.
  const type = child(node, 'type');
  if (type && changes.document.slice(type).startsWith('Annotated[')) {
    visit(type, (one) => {
      if (one.kind === 'name') tracer.go(bound, one);
    });
  }
  if (isParameter(binding)) await followParameter(tracer, bound, binding);
}

async function followParameter(tracer: Tracer, step: TraceStep, binding: Binding): Promise<void> {
  const { document } = step;
  const func = binding.scope!;
  const position = parametersOf(document, func).findIndex((group) => group.includes(binding));
  const nameAt = document.text.lastIndexOf(binding.name, binding.node.end);
  const isRest = /(?:\*|\.\.\.)$/.test(document.text.slice(nameAt - 3, nameAt)) && binding.keys.length === 0;
  const pass = (call: TraceStep, all = argumentsOf(call.node)) => {
    if (isRest)
      return tracer.followEntries(
        call,
        all.filter((one, i) => i >= position || one.kind === 'pair'),
      );
    const named = all.find((one) => one.kind === 'pair' && nameOf(targetOf(one), call.document.text) === binding.name);
    const isKeyed = all[position]?.kind === 'pair' || all[position]?.type === 'dictionary_splat';
    const given = named ?? (isKeyed ? undefined : all[position]);
    if (given) return tracer.go(call, named ? valueOf(named) : given);
    for (const rest of all)
      if (rest.type === 'dictionary_splat') tracer.go(call, rest, { keys: [binding.name, ...call.keys] });
  };
  // The call is on the way of its arguments, but is no step itself: its result is not what is followed.
  const through = (call: Node, changes: Partial<TraceStep>) => pass(tracer.before(step, call, changes));

  let frame = step.frame;
  while (frame && frame.func !== func) frame = frame.call.frame;
  if (frame) return through(frame.call.node, { document: frame.call.document, frame: frame.call.frame });
  const host = func.parent?.kind === 'arguments' ? func.parent.parent! : undefined;
  if (host) followHost(tracer, step, { document, node: host, doubt: 0 }, func);
  const self = { document, node: func, doubt: 0 };
  const named = host && enclosing(func, 'function') ? [] : await tracer.names.callers(document, func);
  const onLine = (await tracer.guide.seenCallers?.(self)) ?? [];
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
  if (named.length > 0 || host || tracer.guide.isStrict) return;
  const name = functionName(func, document.text);
  for (const handed of await tracer.names.hosts(document, func)) {
    followHost(tracer, step, handed, func);
    // As in `retry(send, messages)`, what follows a function is often what the function will be given.
    const all = argumentsOf(handed.node);
    const at = all.findIndex((one) => nameOf(one, handed.document.text) === name);
    const host = tracer.before(step, handed.node, { document: handed.document, frame: undefined, cost: COST.library });
    if (at >= 0) pass(host, all.slice(at + 1));
  }
}

/** Follows what a library gives to a function that the program has handed to the library in the call `host`. */
function followHost(tracer: Tracer, step: TraceStep, { document, node: host }: FoundNode, func: Node): void {
  const at = { document, frame: document === step.document ? step.frame : undefined };
  tracer.go(step, receiverOf(host) ?? argumentsOf(host).find((one) => one !== func), at);
  const method = nameOf(calleeOf(host), document.text);
  // The steps of a graph or a pipeline get what the other steps return.
  for (const mention of ADDS_STAGE.test(method) ? mentionsOf(document, method) : []) {
    const call = enclosing(mention, 'call');
    if (call)
      for (const stage of argumentsOf(call))
        tracer.go(step, stage, { document, frame: undefined, cost: COST.library, loose: true });
  }
}

export async function followWrites(
  tracer: Tracer,
  step: TraceStep,
  writes: Mutation[],
  changes: Partial<TraceStep> & Pick<TraceStep, 'document' | 'keys'>,
  handoffs = 0,
): Promise<void> {
  const { document } = changes;
  for (const { node, keys, values, argument } of writes) {
    const focus = tracer.enter({ ...step, ...changes }, keys);
    if (!focus) continue;
    const inner = { ...changes, ...focus, cost: focus.cost + (changes.cost ?? 0) };
    if (!argument) {
      const written = tracer.note(step, node, inner);
      if (written) tracer.followEntries(written, values);
      continue;
    }
    const call = tracer.before(step, node, inner);
    if (handoffs > 2 || call.cost === Infinity || !tracer.isNew(argument, call)) continue;
    const listeners = await tracer.names.listeners(document, node);
    // A listener is not given the event's name.
    const position = argumentsOf(node).indexOf(argument) - Math.sign(listeners.length);
    for (const callee of listeners.length > 0 ? listeners : await tracer.names.callables(document, calleeOf(node)!)) {
      const parameters = parametersOf(callee.document, callee.node);
      const name = argument.parent!.kind === 'pair' && nameOf(targetOf(argument.parent!), document.text);
      const [parameter] = (name ? parameters.find(([one]) => one!.name === name) : parameters[position]) ?? [];
      const deeper = parameter
        ? writesThrough(callee.document, usesOf(callee.document, parameter), parameter.keys)
        : [];
      const frame = { func: callee.node, call };
      await followWrites(
        tracer,
        call,
        deeper,
        { document: callee.document, keys: call.keys, frame, cost: COST.call + callee.doubt },
        handoffs + 1,
      );
    }
  }
}
