/** Follows names between files: to where a value is computed, and to where a constant is used. */

import { basename } from 'node:path';
import { identifiersOf, type Located, loadersOf } from '../align/constants';
import type { Document, Place } from '../document';
import { HANDICAP, isProgram, stepsUp } from '../files/roles';
import { filesWith } from '../files/search';
import type { Binding } from '../languages/outline';
import {
  argumentsOf,
  calleeOf,
  child,
  enclosing,
  functionName,
  guardOf,
  type Node,
  nameOf,
  nodeAt,
  targetOf,
  visit,
} from '../languages/syntax';
import { bindingsAt, CLOCK, RANDOM, readsOf, resultsOf } from '../lenses/volatility';
import { contains } from '../text/flat';
import { type Hole, holesOf } from '../text/template';
import type { Files, Snapshot } from '../workspace';

const MAX_READ = 60;
const MAX_STEPS = 4;

/** The code files nearest to a document in which a pattern matches. `name` narrows the search. */
async function filesMentioning(
  files: Files,
  from: Document,
  name: string,
  pattern: RegExp,
  limit: number,
): Promise<Document[]> {
  const nearest = filesWith(files.snapshot, name)
    .filter(isProgram)
    .map((entry) => ({ entry, distance: stepsUp(from.file, entry.file) + HANDICAP[entry.role] / 10 }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MAX_READ);
  const found: Document[] = [];
  for (const { entry } of nearest) {
    const document =
      (files.workspace.text(entry.path) ?? '').search(pattern) >= 0 && (await files.workspace.document(entry.path));
    if (document && found.push(document) === limit) break;
  }
  return found;
}

function wordPattern(name: string, before = '', after = ''): RegExp {
  return new RegExp(`${before}(?<![\\w$])${name.replace(/[^\w]/g, '\\$&')}(?![\\w$])${after}`, 'dgm');
}

/** The name by which other code knows a template. */
function handleOf({ document, template }: Located): string | undefined {
  return template.whole
    ? basename(document.path).replace(/\..*/, '')
    : template.names.at(document.language.family === 'data' ? 0 : -1);
}

/** The files that use a template. */
export async function usersOf(files: Files, located: Located, limit: number): Promise<Document[]> {
  const handle = handleOf(located);
  if (!handle) return [];
  const search = (name: string) => filesMentioning(files, located.document, name, wordPattern(name), limit);
  if (!located.template.whole) return search(handle);
  const fileName = basename(located.document.path);
  const loaders = await search(fileName);
  if (loaders.length === 0) return search(handle);
  // The variable that holds the file may be used from yet another.
  const variable = loadersOf(loaders[0]!, fileName)[0];
  return [...new Set([...loaders, ...(variable ? await search(variable) : [])])];
}

/** Where code uses a constant or a prompt file, and whether it does so only on a condition. */
export async function usesOf(files: Files, located: Located): Promise<(Place & { guarded: boolean })[]> {
  const { template } = located;
  if (template.node && enclosing(template.node, 'function')) return [];
  const documents = await usersOf(files, located, 4);
  const fileName = basename(located.document.path);
  const names = template.whole
    ? [fileName, ...documents.flatMap((one) => loadersOf(one, fileName))]
    : template.names.slice(0, 1);
  return documents.flatMap((document) => {
    const { root, comments } = document.outline;
    return names.flatMap((name) =>
      [...document.text.matchAll(wordPattern(name))].flatMap(({ index }) => {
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

const origins = new WeakMap<Hole, { snapshot: WeakRef<Snapshot>; place: Promise<Place | undefined> }>();

/** Where the value of a hole is computed. Undefined if that is in the hole itself, or unknown. */
export function computedAt(files: Files, located: Located, hole: Hole): Promise<Place | undefined> {
  if (origins.get(hole)?.snapshot.deref() !== files.snapshot) {
    origins.set(hole, { snapshot: new WeakRef(files.snapshot), place: originOf(files, located, hole) });
  }
  return origins.get(hole)!.place;
}

async function originOf(files: Files, located: Located, hole: Hole): Promise<Place | undefined> {
  const { document } = located;
  if (hole.value) return follow(files, document, hole.value, 0);
  const given = await argumentFor(files, located, hole);
  return given && ((given.node && (await follow(files, given.document, given.node, 0))) ?? given);
}

/** The files that set most of a template file's placeholders, which may be far from the one that loads it. */
async function fillersOf(files: Files, { document, template }: Located, key: string | number): Promise<Document[]> {
  const keys = [...new Set(holesOf(template.parts).map((hole) => hole.key))].filter((one) => typeof one === 'string');
  if (document.language.family === 'code' || typeof key !== 'string' || !key || keys.length < 3) return [];
  const setters = await filesMentioning(files, document, key, wordPattern(key, '', `["']?(?:, err)?\\s*[:=]`), 3);
  return setters.filter((one) => keys.filter((name) => one.bindings(name).length > 0).length > keys.length / 2);
}

/** What is handed to a template, from outside it, for one of its placeholders. */
async function argumentFor(files: Files, located: Located, hole: Hole): Promise<(Place & { node?: Node }) | undefined> {
  const key = hole.key ?? identifiersOf(located.document.slice(hole))[0] ?? '';
  const handle = handleOf(located);
  const users = await usersOf(files, located, 3);
  for (const document of new Set([located.document, ...users, ...(await fillersOf(files, located, key))])) {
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
        );
      const at = set && set.exec(document.text)?.indices?.[1];
      if (at) return { document, start: at[0], end: at[1] };
    }
    if (node) return { document, start: node.start, end: node.end, node };
  }
  return undefined;
}

/** From an expression to the furthest place that is known to compute what it reads. */
export async function follow(
  files: Files,
  document: Document,
  expression: Node,
  steps: number,
): Promise<Place | undefined> {
  const code = document.slice(expression);
  if (steps === MAX_STEPS || code.length > 600 || CLOCK.test(code) || RANDOM.test(code)) return undefined;
  const next = await sourceOf(files, document, expression);
  if (!next) return undefined;
  const { start, end } = next.node;
  // Past the first step, only plain renamings are followed, unless they end at a clock or an id.
  const further = await follow(files, next.document, next.node, steps + 1);
  const isVolatile = further && [CLOCK, RANDOM].some((pattern) => pattern.test(further.document.slice(further)));
  return further && (next.node.kind === 'name' || isVolatile) ? further : { document: next.document, start, end };
}

/** A short function that reads only its parameters, as one that escapes text does, is not where a value comes from. */
function isConversion(document: Document, { value }: Binding): boolean {
  if (value?.kind !== 'function' || value.end - value.start > 400) return false;
  const body = child(value, 'body');
  const reads = body ? readsOf(document, body) : [];
  return (
    reads.length > 0 &&
    !/\b(?:self|this)\./.test(document.slice(value)) &&
    reads.every(({ bindings: [binding] }) => binding?.scope === value && binding.node.kind === 'declare')
  );
}

async function sourceOf(
  files: Files,
  document: Document,
  expression: Node,
): Promise<{ document: Document; node: Node } | undefined> {
  const field =
    expression.kind === 'member' && bindingsAt(document, nameOf(expression, document.text), expression, true);
  const set = field && field.findLast(({ value }) => value && !contains(value, expression));
  if (set) return { document, node: set.value! };
  for (const { node, bindings } of readsOf(document, expression)) {
    const [binding] = bindings;
    if (binding && contains(expression, binding.node)) continue;
    if (binding && isConversion(document, binding)) continue;
    const [result] = binding && binding.node.kind !== 'declare' ? resultsOf(binding) : [];
    if (result) return { document, node: result };
    if (binding?.scope && node === expression) return callerOf(files, document, binding.scope, document.slice(node));
  }
  const name = nameOf(
    expression.kind === 'call' ? calleeOf(expression) : expression.kind === 'name' ? expression : undefined,
    document.text,
  );
  if (name.length < 4 || /^(?:format|strip|join|dumps|stringify|String|trim)$/i.test(name)) return undefined;
  const definition = wordPattern(name, '(?:\\b(?:def|function|func|fn|const|var|static) |^)');
  for (const other of await filesMentioning(files, document, name, definition, 2)) {
    const [result] = other
      .bindings(name)
      .filter((binding) => !binding.scope && !binding.member && !isConversion(other, binding))
      .flatMap(resultsOf);
    if (result) return { document: other, node: result };
  }
  return undefined;
}

/** What the nearest caller passes for a parameter. */
async function callerOf(files: Files, document: Document, scope: Node, parameter: string) {
  const name = functionName(scope, document.text);
  const position = (scope.children.find(({ field }) => field === 'parameters')?.children ?? [])
    .map((node) => identifiersOf(document.slice(node))[0])
    .filter((one) => !/^(?:self|cls|mut)$/.test(one ?? ''))
    .indexOf(parameter);
  if (!name) return undefined;
  for (const other of await filesMentioning(files, document, name, wordPattern(name, '', '\\('), 3)) {
    let node: Node | undefined;
    if (!other.outline.root) continue;
    visit(other.outline.root, (call) => {
      if (call.kind !== 'call' || nameOf(calleeOf(call), other.text) !== name) return;
      const args = argumentsOf(call);
      const named = args
        .flatMap((arg) => (arg.kind === 'object' ? arg.children : [arg]))
        .find((arg) => arg.kind === 'pair' && nameOf(targetOf(arg), other.text) === parameter);
      node ??= named?.children.at(-1) ?? (args[position]?.kind === 'pair' ? undefined : args[position]);
    });
    if (node) return { document: other, node };
  }
  return undefined;
}
