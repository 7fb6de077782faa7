/** Follows a field of an object to the code that sets it. */

import { functionName, type Node, visit } from '../languages/syntax';
import { CALL_METHOD, type FoundNode, fieldUsesIn, membersOf } from './names';
import { chainOf, classOf, isSelf, keyRead, parametersOf } from './scopes';
import { writesThrough } from './writes';
import type { TraceStep } from './step';
import { COST, type Tracer } from './tracer';
import { followBinding, followWrites } from './follow-variables';

/** So many objects have these fields that the name alone leads nowhere. */
const COMMON_FIELD =
  /^(?:content|text|role|type|name|id|value|data|result|output|input|path|message|body|function|args|arguments|parts|description|config|options|state|env|error|status|key|url|current)$/i;

export async function followMember(tracer: Tracer, step: TraceStep): Promise<void> {
  const { document, node } = step;
  const key = keyRead(document, node);
  if (key === 'length' || key === 'size') return;
  const [object] = node.children;
  tracer.go(step, object, { keys: key === undefined ? step.keys : [key, ...step.keys] });
  const { base } = chainOf(document, node);
  if (key === undefined || !object || COMMON_FIELD.test(key) || document.text[node.end - 1] === ']') return;
  if (isSelf(document, object) || tracer.names.isFromLibrary(document, document.slice(base))) return;
  // Where the object comes from may be out of sight, so any field of this name may be the one.
  await followFieldByName(tracer, step, key, step.keys, () => true);
}

async function followFieldByName(
  tracer: Tracer,
  step: TraceStep,
  name: string,
  keys: string[],
  accepts: (use: FoundNode) => boolean,
): Promise<void> {
  if (tracer.guide.isStrict) return;
  const changes = ({ document, doubt }: FoundNode) => ({
    document,
    keys,
    frame: undefined,
    cost: COST.byName + doubt,
    loose: step.loose || doubt > 1,
  });
  for (const use of (await tracer.names.fieldUses(step.document, name)).filter(accepts)) {
    if (tracer.isNew(use.node.children.at(-1) ?? use.node, { ...step, keys, frame: undefined }))
      await followWrites(tracer, step, writesThrough(use.document, [use.node]), changes(use));
  }
  for (const field of (await tracer.names.fields(step.document, name)).filter(accepts))
    tracer.go(step, field.node, changes(field));
}

/** Follows the field that the first key names, in an object of a class. */
export async function followField(tracer: Tracer, step: TraceStep, owner: Node | undefined): Promise<void> {
  const { document } = step;
  const [name, ...keys] = step.keys;
  if (name === undefined) return followHooks(tracer, step, owner);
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
    if (tracer.isNew(binding, { ...step, ...changes })) await followBinding(tracer, step, binding, changes);
  }
  const isOwn = ({ document: other, node }: FoundNode) =>
    other === document && (!owner || !constructorName || classOf(node) === owner);
  const isOnSelf = ({ document: other, node }: FoundNode) => node.kind === 'member' && isSelf(other, node.children[0]!);
  const uses = fieldUsesIn(document, name).filter(
    (node) => isOwn({ document, node, doubt: 0 }) && isOnSelf({ document, node, doubt: 0 }),
  );
  if (!uses[0] || tracer.isNew(uses[0].children.at(-1)!, { ...step, ...changes })) {
    await followWrites(
      tracer,
      step,
      writesThrough(document, uses).filter(({ node }) => !members.some((one) => one.node === node)),
      changes,
    );
  }
  if (COMMON_FIELD.test(name)) return;
  // Other code may change the field from outside. A field that the class does not set may be inherited.
  const isDeclared = members.length + properties.length > 0 && constructorName !== '';
  await followFieldByName(tracer, step, name, keys, (use) =>
    isOnSelf(use) ? !isDeclared && !isOwn(use) : !isDeclared || use.node.kind === 'member',
  );
}

/** A framework that is handed a whole object, such as a middleware, calls the object's methods. So does a loop over it. */
function followHooks(tracer: Tracer, step: TraceStep, owner: Node | undefined): void {
  if (step.node !== owner) return;
  const { converters = [] } = step.document.outline.grammar!;
  const isCalled = (method: Node) =>
    step.depth === 'request' || [...converters, CALL_METHOD].includes(functionName(method, step.document.text));
  visit(owner, (node) => {
    if (node.kind === 'function' && isCalled(node)) tracer.go(step, node, { cost: COST.call });
    return node.kind !== 'function';
  });
}
