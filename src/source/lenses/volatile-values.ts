/** Finds, with no log, the values of a file that change and that flow into a system prompt or a tool. */

import { basename, dirname } from 'node:path/posix';
import type { Document } from '../document';
import type { FileSnapshot } from '../files/snapshot';
import { fieldOfKey, keysOf } from '../flow/fields';
import { Program, wordPattern } from '../flow/program';
import { bindingsAt, eachOf, guardsOf } from '../flow/scopes';
import { sendersIn, startsOf } from '../flow/senders';
import { type TraceStart, type TraceStep, wayOf } from '../flow/step';
import { trace } from '../flow/trace';
import { CLOCK, disordersIn, isKept, RANDOM, volatilityOf } from '../flow/volatility';
import { calleeOf, enclosing, functionName, type Node, nameOf, targetOf, valueOf, visit } from '../languages/syntax';
import { contains, type TextSpan } from '../text/flat';
import { wordCount } from '../text/names';
import { type Hole, holesOf, type Template, textOf } from '../text/template';
import { MODEL_CODE, sureRecogniserOf } from './prompts';
import { formattingOf, showsOnlyDate } from './time-of-day';

export interface VolatileValue {
  span: TextSpan;
  kind: 'clock' | 'random' | 'unordered';
}

/** Past these, a file is generated or beyond help. */
const MAX_HOLES = 500;
const MAX_USERS = 8;
const [MAX_PROMPT_STEPS, MAX_VALUE_STEPS] = [4000, 200];

const RENDERS = /^(?:render|render_template|format|substitute|safe_substitute|replace|replaceAll)$/;
const TOOL_LIST = /tools$|tool_?(?:def|spec|schema|param|decl)\w*s$/i;
/** In a template language, where the value comes from elsewhere, only these say for certain what it is. */
const CLOCK_PLACEHOLDER = /^\W*(?:now|current_?(?:date_?)?time(?:stamp)?)\b/i;
const RANDOM_PLACEHOLDER = /\|\s*(?:random|shuffle)\b|^\W*uuid4?\b/;

function programOf(snapshot: FileSnapshot): Program {
  return new Program(snapshot);
}

/** In source order. */
export async function volatileValuesIn(document: Document, snapshot: FileSnapshot): Promise<VolatileValue[]> {
  const program = snapshot.derived(programOf);
  const steps = await earlySteps(document, program);
  const own = steps.filter((step) => step.document === document && !step.loose);
  const reached = new Set(own.map(({ node }) => node));
  const prompts = sureRecogniserOf(document);
  const isEarly = (template: Template) =>
    (template.node && reached.has(template.node)) || prompts.useOf(template) === 'early';
  const found: VolatileValue[] = [];
  const add = (span: TextSpan, kind: VolatileValue['kind'] | undefined) => {
    if (kind && !found.some((other) => contains(other.span, span) || contains(span, other.span)))
      found.push({ span, kind });
  };

  const holes = document.outline.templates
    .filter((template) => template.parts.length > 1)
    .flatMap((template) => {
      const early = isEarly(template);
      return holesOf(template.parts).filter(
        ({ value }) => early || (value && reached.has(value) && isWorded(template)),
      );
    })
    .slice(0, MAX_HOLES);
  // A builder that is also used for other text counts only with the arguments that it gets for the prompt.
  const kindAt = (value: Node) =>
    kindOf(
      program,
      document,
      value,
      own.filter(({ node }) => node === value),
    );
  const values = new Set<Node>();
  for (const hole of holes) {
    const value = valueIn(document, hole);
    if (value) values.add(value);
    add(hole.value ?? hole, value ? await kindAt(value) : kindOfPlaceholder(document, hole));
  }
  // A template that is in a file of its own gets its values by name.
  for (const { node, to } of own) {
    const value = node.kind === 'pair' && isRendered(document, to) ? valueOf(node) : undefined;
    if (!value || values.has(value)) continue;
    values.add(value);
    add(value, await kindAt(value));
  }
  // A value may also be a whole block of the system prompt, with no text around it.
  for (const step of own.filter(
    ({ field, node }) => fieldOfKey(field ?? '') === 'system' && volatilityOf(document, node),
  )) {
    const way = [...wayOf(step)];
    if (way.some((one) => values.has(one.node) || one.document.derived(worded).has(one.node))) continue;
    const value = way.findLast(({ node }) => node.kind === 'call' && node.start === step.node.start) ?? step;
    add(value.node, await changeAt(program, step));
  }
  for (const { walk } of disordersIn(steps)) {
    // The flow marks every loop as loose, so it is the way from the loop to the prompt that must be sure.
    if ((walk?.node.kind === 'each' ? walk.to : walk)?.loose) continue;
    const shown = walk?.node.kind === 'each' ? valueOf(walk.node) : walk?.node;
    if (shown && walk!.document === document) add(shown, 'unordered');
  }
  return found.sort((a, b) => a.span.start - b.span.start);
}

function isWorded({ parts }: Template): boolean {
  return wordCount(textOf(parts).slice(0, 2000)) > 0;
}

function isRendered(document: Document, step: TraceStep | undefined): boolean {
  const call = step?.node.kind === 'object' ? step.to : step;
  return (
    call?.node.kind === 'call' && call.document === document && RENDERS.test(nameOf(calleeOf(call.node), document.text))
  );
}

/** The code that shapes a system prompt or a tool: from the model calls and the prompts of a file and of its users. */
async function earlySteps(document: Document, program: Program): Promise<TraceStep[]> {
  if (!document.outline.root) return [];
  const users = await usersOf([document], program);
  const documents = [...new Set([document, ...users, ...(await usersOf(users.slice(0, 3), program))])];
  const starts = documents.flatMap((one) => one.derived(earlyStartsIn));
  const under = keysOf({ fields: ['system', 'tools'], content: true });
  const steps = await trace(program, starts, { under, maxSteps: MAX_PROMPT_STEPS });
  return steps.filter(({ depth }) => depth !== 'request');
}

/** The files that import one of these, or that are in the same package. */
async function usersOf(documents: Document[], program: Program): Promise<Document[]> {
  const users: Document[] = [];
  for (const used of documents) {
    const modules = used.outline.grammar?.modules;
    const stem = basename(used.file).replace(/\.\w+$/, '');
    const name = stem === modules?.index || used.file.endsWith('.go') ? basename(dirname(used.file)) : stem;
    const pattern = wordPattern(name, '\\b(?:import|from|require|use|mod|package)\\b.*');
    for (const entry of program.mentioning(used, name, pattern).slice(0, MAX_USERS)) {
      const user = await program.snapshot.document(entry);
      if (user && user.path !== used.path) users.push(user);
    }
  }
  return users;
}

function earlyStartsIn(document: Document): TraceStart[] {
  const { root, templates } = document.outline;
  if (!root) return [];
  const prompts = sureRecogniserOf(document);
  const text = (node: Node): TraceStart => ({ document, node, depth: 'content', field: 'system' });
  const starts = document.derived(sendersIn).flatMap((sender) => startsOf(sender, false));
  starts.push(...prompts.earlyCode.map((node): TraceStart => ({ ...text(node), depth: 'field' })));
  for (const template of templates.filter((one) => one.node && prompts.useOf(one) === 'early')) {
    for (const { value } of holesOf(template.parts).slice(0, MAX_HOLES)) {
      // Text that is written once for each item of a collection has the collection's order.
      const loops = value
        ? guardsOf(document, value).flatMap((guard) => (contains(template, guard) && eachOf(guard)) || [])
        : [];
      starts.push(...(value ? [value, ...loops] : []).map(text));
    }
  }
  if (!MODEL_CODE.test(document.text)) return starts;
  visit(root, (node) => {
    const callee = node.kind === 'call' ? calleeOf(node) : undefined;
    if (callee && RENDERS.test(nameOf(callee, document.text)) && /system/i.test(document.slice(callee).slice(0, 120)))
      starts.push(text(node));
    const name =
      node.kind === 'function'
        ? functionName(node, document.text)
        : node.kind === 'assign' && enclosing(node, 'function')
          ? nameOf(targetOf(node), document.text)
          : '';
    if (TOOL_LIST.test(name) && !/name|keys|ids/i.test(name))
      starts.push({ document, node: node.kind === 'assign' ? targetOf(node)! : node, depth: 'field', field: 'tools' });
  });
  return starts;
}

/** The code that fills a hole, if the file has it. */
function valueIn(document: Document, hole: Hole): Node | undefined {
  if (hole.value || typeof hole.key !== 'string') return hole.value;
  if (document.outline.grammar?.placeholdersReadScope) return bindingsAt(document, hole.key, hole)[0]?.value;
  const given = document.bindings(hole.key).filter(({ node }) => node.kind === 'pair');
  return given.length === 1 ? given[0]!.value : undefined;
}

function kindOfPlaceholder(document: Document, hole: Hole): VolatileValue['kind'] | undefined {
  const code = document.slice(hole);
  if (CLOCK.test(code) || (!document.outline.root && CLOCK_PLACEHOLDER.test(code)))
    return showsOnlyDate(code) ? undefined : 'clock';
  return RANDOM.test(code) || RANDOM_PLACEHOLDER.test(code) ? 'random' : undefined;
}

/** What makes a value change from request to request. */
async function kindOf(
  program: Program,
  document: Document,
  value: Node,
  uses: TraceStep[],
): Promise<VolatileValue['kind'] | undefined> {
  const frames = uses.length > 0 ? [...new Set(uses.map(({ frame }) => frame))] : [undefined];
  const starts = frames.map((frame): TraceStart => ({ document, node: value, depth: 'content', frame }));
  const steps = await trace(program, starts, {
    under: (depth) => depth,
    maxSteps: MAX_VALUE_STEPS,
  });
  for (const step of steps) {
    const kind = await changeAt(program, step);
    if (kind && !hasOwnTemplate(step, value)) return kind;
  }
  return disordersIn(steps).some(({ walk }) => walk?.document === document && contains(value, walk.node))
    ? 'unordered'
    : undefined;
}

/** Whether a step makes a new value for each request. A date does not count: it is the usual cure for a clock. */
async function changeAt(program: Program, step: TraceStep): Promise<'clock' | 'random' | undefined> {
  const kind = step.loose ? undefined : volatilityOf(step.document, step.node);
  if (!kind || isKept(step)) return undefined;
  return kind === 'clock' && showsOnlyDate(await formattingOf(program, step)) ? undefined : kind;
}

function worded(document: Document): Set<Node | undefined> {
  return new Set(
    document.outline.templates.filter(isWorded).flatMap(({ parts }) => holesOf(parts).map(({ value }) => value)),
  );
}

/** Whether a value first fills a hole in other text, which then gets the warning itself. */
function hasOwnTemplate(source: TraceStep, value: Node): boolean {
  return [...wayOf(source)].some(({ document, node }) => node !== value && document.derived(worded).has(node));
}
