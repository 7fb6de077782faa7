/** Finds the code that shapes the early part of a prompt, which is the system prompt and the tools. */

import { basename, dirname } from 'node:path/posix';
import type { Document } from '../document';
import { keysOf } from '../flow/fields';
import { type Program, wordPattern } from '../flow/program';
import { eachOf, guardsOf } from '../flow/scopes';
import { sendersIn, startsOf } from '../flow/senders';
import type { TraceStart, TraceStep } from '../flow/step';
import { trace } from '../flow/trace';
import { calleeOf, enclosing, functionName, type Node, nameOf, targetOf, visit } from '../languages/syntax';
import { contains } from '../text/flat';
import { holesOf } from '../text/template';
import { MODEL_CODE, sureRecogniserOf } from './prompts';

/** A file with more holes is generated. */
export const MAX_HOLES = 500;
const MAX_USERS = 8;
const MAX_STEPS = 4000;

/** The methods that fill a template. */
export const RENDERS = /^(?:render|render_template|format|substitute|safe_substitute|replace|replaceAll)$/;
const TOOL_LIST = /tools$|tool_?(?:def|spec|schema|param|decl)\w*s$/i;

/** The trace starts at the model calls and the prompts of a file, and of the files that use it. */
export async function earlySteps(document: Document, program: Program): Promise<TraceStep[]> {
  if (!document.outline.root) return [];
  const users = await usersOf([document], program);
  const documents = [...new Set([document, ...users, ...(await usersOf(users.slice(0, 3), program))])];
  const starts = documents.flatMap((one) => one.derived(earlyStartsIn));
  const under = keysOf({ fields: ['system', 'tools'], content: true });
  const steps = await trace(program, starts, { under, maxSteps: MAX_STEPS });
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
