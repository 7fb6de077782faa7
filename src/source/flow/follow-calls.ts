/** Follows a call into the functions that it may run or, for a library’s function, to its arguments. */

import type { Document } from '../document';
import { argumentsOf, calleeOf, child, type Node, nameOf, receiverOf, visit } from '../languages/syntax';
import { type FoundNode, membersOf } from './names';
import { classOf } from './scopes';
import type { TraceStep } from './step';
import { COST, type Tracer } from './tracer';

/** These give a number or a truth value, and nothing of their input. */
const MEASURES =
  /^(?:len|isinstance|hasattr|has|includes|is_?array|is_empty|starts_?with|ends_?with|some|every|any|test|find_?(?:last)?index|index_?of|exists\w*)$/i;
/** These give what their callback makes of each item. */
const MAPS = /^(?:map|flat_?map|filter_map|then|and_then|reduce)$/i;
/** These give back their input in another form. */
const CONVERTS =
  /str|format|fmt|sprint|join|concat|dump|json|list|tuple|dict|repr|int|round|floor|date|time|dedent|itoa|render|substitute|replace|message|(?:block|part|param)$|^(?:append|from|Some|Ok)$/i;
const READS_STORE = /^(?:read\w*|load|get(?:Item|Store)?|fetch\w*|select|query|execute|find\w*|all|lrange|open)$/i;
const WRITES_STORE =
  /^(?:write\w*|appendFile\w*|dump|set(?:Item|ex)?|put|insert\w*|execute\w*|run|enterWith|[rl]push|ltrim)$/i;

export async function followCall(tracer: Tracer, step: TraceStep): Promise<void> {
  const { document, node, keys } = step;
  const [callee, receiver, given] = [calleeOf(node), receiverOf(node), argumentsOf(node)];
  const name = nameOf(callee, document.text);
  if (MEASURES.test(name)) return;
  const isJoin = /^join$/i.test(name) && step.depth !== 'text' && step.depth !== 'request';
  if (isJoin)
    return tracer.textDepth(step) && keys.length === 0
      ? followCall(tracer, { ...step, depth: 'text', to: step })
      : undefined;
  const isLiteral = child(node, 'body') !== undefined;
  const targets = callee && !isLiteral ? await tracer.names.callables(document, callee) : [];
  for (const target of targets) {
    const frame = { func: target.node, call: step };
    tracer.go(step, target.node, {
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
  if (key) return tracer.go(step, receiver, { keys: [key, ...keys] });
  if (MAPS.test(name) && receiver) {
    tracer.go(step, receiver, { keys: [], loose: true });
    for (const one of given) tracer.go(step, one);
    return;
  }
  if (receiver) tracer.go(step, receiver, { cost: targets.length > 0 ? cost : 0 });
  else if (targets.length === 0 && !isLiteral) tracer.go(step, callee, { cost });
  // In `builder.tools(x)` and `model.bind_tools(x)`, the method's name is a key.
  const setter =
    receiver && step.depth === 'request' && tracer.enter(step, [name.replace(/^(?:with|set|bind)_?/i, '')]);
  if (setter && setter.depth !== 'request') tracer.followEntries(tracer.note(step, callee!, setter) ?? step, given);
  else if (!/^(?:filter|retain|find\w*|sort\w*|toSorted|slice|splice|substring|at)$/.test(name) || !receiver) {
    // A record's fields may be given in order, and then the keys cannot be matched.
    const isRecord = targets.some(
      (target) =>
        target.node.kind === 'class' &&
        !membersOf(target.document, target.node, target.document.outline.grammar?.constructorName ?? '').length,
    );
    tracer.followEntries(step, isRecord ? recordEntries(tracer, step, targets[0]!, given) : given, { cost, loose });
  }
  if (targets.length === 0 && READS_STORE.test(name)) followStore(tracer, step);
}

/** Follows the argument that a class with no constructor takes for the field in focus, and returns the named ones. */
function recordEntries(tracer: Tracer, step: TraceStep, { document, node: owner }: FoundNode, given: Node[]): Node[] {
  if (step.keys.length === 0) return given;
  const fields = (document.outline.bindings ?? []).filter(
    ({ member, scope, node }) => member && !scope && node.kind === 'assign' && classOf(node) === owner,
  );
  const positional = given[fields.findIndex(({ name }) => name === step.keys[0])];
  if (positional?.kind !== 'pair') tracer.go(step, positional, { keys: step.keys.slice(1) });
  return given.filter(({ kind }) => kind === 'pair');
}

/** What a file reads from a disk or a database is likely what the same file writes there. */
function followStore(tracer: Tracer, step: TraceStep): void {
  if (step.depth === 'request') return;
  for (const call of step.document.derived(storeWritesIn)) {
    if (call === step.node || !tracer.isNew(calleeOf(call)!, { ...step, keys: [], frame: undefined })) continue;
    const written = tracer.note(step, call, { keys: [], frame: undefined, cost: COST.store, loose: true });
    if (written) tracer.followEntries(written, argumentsOf(call));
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
