/** Follows names between files: to where a value is computed, and to where a constant is used. */

import { basename } from 'node:path';
import { type Located, loadersOf } from '../../align/constants';
import type { Document, CodePlace } from '../../document';
import { type Program, wordPattern } from '../../flow/program';
import { bindingsAt, parametersOf } from '../../flow/scopes';
import { type TraceStep, wayOf } from '../../flow/step';
import { trace } from '../../flow/trace';
import { volatilityOf } from '../../flow/volatility';
import {
  argumentsOf,
  calleeOf,
  enclosing,
  guardOf,
  type Node,
  nameOf,
  nodeAt,
  targetOf,
  visit,
} from '../../languages/syntax';
import { contains } from '../../text/flat';
import { identifiersOf } from '../../text/names';
import { type Hole, holesOf } from '../../text/template';

const MAX_STEPS = 300;

async function filesMentioning(
  program: Program,
  from: Document,
  name: string,
  pattern: RegExp,
  limit: number,
): Promise<Document[]> {
  const documents = await Promise.all(
    program
      .mentioning(from, name, pattern)
      .slice(0, limit)
      .map((entry) => program.snapshot.document(entry)),
  );
  return documents.filter((document) => document !== undefined);
}

/** The name by which other code knows a template. */
function handleOf({ document, template }: Located): string | undefined {
  return template.whole
    ? basename(document.path).replace(/\..*/, '')
    : template.names.at(document.language.family === 'data' ? 0 : -1);
}

/** The files that use a template. */
export async function usersOf(program: Program, located: Located, limit: number): Promise<Document[]> {
  const handle = handleOf(located);
  if (!handle) return [];
  const search = (name: string) => filesMentioning(program, located.document, name, wordPattern(name), limit);
  if (!located.template.whole) return search(handle);
  const fileName = basename(located.document.path);
  const loaders = await search(fileName);
  if (loaders.length === 0) return search(handle);
  // The variable that holds the file may be used from yet another.
  const variable = loadersOf(loaders[0]!, fileName)[0];
  return [...new Set([...loaders, ...(variable ? await search(variable) : [])])];
}

/** Where code uses a constant or a prompt file, and whether it does so only on a condition. */
export async function usesOf(program: Program, located: Located): Promise<(CodePlace & { guarded: boolean })[]> {
  const { template } = located;
  if (template.node && enclosing(template.node, 'function')) return [];
  const documents = await usersOf(program, located, 4);
  const fileName = basename(located.document.path);
  const names = template.whole
    ? [fileName, ...documents.flatMap((one) => loadersOf(one, fileName))]
    : template.names.slice(0, 1);
  return documents.flatMap((document) => {
    const { root, comments } = document.outline;
    return names.flatMap((name) =>
      [...document.text.matchAll(wordPattern(name, '', '', 'gm'))].flatMap(({ index }) => {
        const span = { start: index, end: index + name.length };
        const node = root && nodeAt(root, span);
        if (!node || comments?.some((comment) => contains(comment, span)) || !enclosing(node, 'function')) return [];
        if (targetOf(node.parent!) === node || /compar|condition/.test(`${node.parent!.type} ${node.parent!.field}`))
          return [];
        return { document, ...span, guarded: guardOf(node, document.text) !== undefined };
      }),
    );
  });
}

/** Where the value of a hole is computed. Undefined if that is in the hole itself, or unknown. */
export async function originOf(program: Program, located: Located, hole: Hole): Promise<CodePlace | undefined> {
  const { document } = located;
  if (hole.value) return originOfValue(program, document, hole.value, []);
  const inScope =
    document.outline.grammar?.placeholdersReadScope && bindingsAt(document, String(hole.key), hole)[0]?.value;
  const given = inScope ? { document, ...inScope, node: inScope } : await argumentFor(program, located, hole);
  // In `{{ sensors.reported }}`, the code gives `sensors`.
  const keys = /^\W*\w+((?:\.\w+)*)/.exec(document.slice(hole))?.[1]?.split('.').slice(1) ?? [];
  return given && ((given.node && (await originOfValue(program, given.document, given.node, keys))) ?? given);
}

/** The clock or the random value behind an expression or, with none, the first value that is more than another name. */
async function originOfValue(
  program: Program,
  document: Document,
  node: Node,
  keys: string[],
): Promise<CodePlace | undefined> {
  const steps = await trace(program, [{ document, node, depth: 'content', keys }], {
    under: (depth) => depth,
    maxSteps: MAX_STEPS,
  });
  const isOutside = (step: TraceStep) => step.document !== document || !contains(node, step.node);
  const given = steps.filter((step) => {
    const holder = step.to?.node;
    const isGiven =
      holder?.kind === 'assign' ||
      holder?.kind === 'return' ||
      holder?.kind === 'pair' ||
      holder?.kind === 'declare' ||
      holder?.kind === 'function' ||
      (holder?.kind === 'call' && step.to?.to?.node.kind === 'declare');
    return (
      isGiven &&
      isOutside(step) &&
      !step.loose &&
      step.keys.length === 0 &&
      step.node.kind !== 'return' &&
      !isConversion(step)
    );
  });
  const volatile = steps.find((step) => !step.loose && volatilityOf(step.document, step.node));
  const origin = volatile
    ? [...wayOf(volatile)].find((step) => given.includes(step))
    : (given.find((step) => step.node.kind !== 'name') ?? given[0]);
  return origin && { document: origin.document, start: origin.node.start, end: origin.node.end };
}

/** A function that returns its argument in another form, as one that escapes text does, is not where a value comes from. */
function isConversion({ document, node, frame }: TraceStep): boolean {
  if (!frame || !contains(frame.func, node) || frame.func.end - frame.func.start > 400) return false;
  const parameters = parametersOf(document, frame.func).flat();
  const code = document.slice(node);
  return (
    !/\b(?:self|this)\./.test(code) &&
    parameters.some(({ name }) => identifiersOf(code).includes(name)) &&
    !volatilityIn(document, node)
  );
}

function volatilityIn(document: Document, expression: Node): boolean {
  let found = false;
  visit(expression, (node) => void (found ||= volatilityOf(document, node) !== undefined));
  return found;
}

/** The files that set most of a template file's placeholders, which may be far from the one that loads it. */
async function fillersOf(program: Program, { document, template }: Located, key: string | number): Promise<Document[]> {
  const keys = [...new Set(holesOf(template.parts).map((hole) => hole.key))].filter((one) => typeof one === 'string');
  if (document.language.family === 'code' || typeof key !== 'string' || !key || keys.length < 3) return [];
  const setters = await filesMentioning(program, document, key, wordPattern(key, '', `["']?(?:, err)?\\s*[:=]`), 3);
  return setters.filter((one) => keys.filter((name) => one.bindings(name).length > 0).length > keys.length / 2);
}

/** What is handed to a template, from outside it, for one of its placeholders. */
async function argumentFor(
  program: Program,
  located: Located,
  hole: Hole,
): Promise<(CodePlace & { node?: Node }) | undefined> {
  const key = hole.key ?? identifiersOf(located.document.slice(hole))[0] ?? '';
  const handle = handleOf(located);
  const users = await usersOf(program, located, 3);
  for (const document of new Set([located.document, ...users, ...(await fillersOf(program, located, key))])) {
    const { root } = document.outline;
    let node: Node | undefined;
    if (typeof key === 'number' && root) {
      visit(root, (call) => {
        if (call.kind !== 'call') return;
        const args = argumentsOf(call);
        const at = [calleeOf(call)?.children[0], ...args].findIndex((one) => nameOf(one, document.text) === handle);
        if (at >= 0) node ??= args[at + key];
      });
    } else if (typeof key === 'string' && key) {
      const bindings = document.bindings(key).filter(({ value }) => value);
      node = (bindings.find((binding) => binding.node.kind === 'pair') ?? bindings[0])?.value;
      // `.replace('{{key}}', value)`, or an assignment in a language with no parser.
      const set =
        !node &&
        wordPattern(
          key,
          '',
          root ? `[}_>\\]% ]*["'\`/]g?,\\s*(.+?)\\)?[;,]?$` : `["']?\\s*:?=(?!=)\\s*(.+?)\\s*(?:-?%\\}|;)?$`,
          'dm',
        );
      const at = set && set.exec(document.text)?.indices?.[1];
      if (at) return { document, start: at[0], end: at[1] };
    }
    if (node) return { document, start: node.start, end: node.end, node };
  }
  return undefined;
}
