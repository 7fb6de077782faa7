/** Where a trace starts in code that only a library calls. */

import { scoreFiles } from '../files/search';
import { fieldOfKey, plainKey, type Wanted } from '../flow/fields';
import type { Document } from '../document';
import { type Program, wordPattern } from '../flow/program';
import { isParameter } from '../flow/scopes';
import type { TraceStart } from '../flow/step';
import { functionName, targetOf } from '../languages/syntax';
import { spaced } from '../text/names';

const MAX_FILES = 12;
const PHRASES = {
  system: ['system prompt', 'instructions'],
  tools: ['tools', 'input schema'],
  messages: ['messages', 'history', 'role'],
};

/** For a workspace that calls no model itself, such as a plug-in: all that is named as the wanted part of a request is. */
export async function unanchoredStarts(program: Program, { fields, settings = [] }: Wanted): Promise<TraceStart[]> {
  const { snapshot } = program;
  const scores = scoreFiles(
    snapshot,
    fields.length > 0 ? fields.flatMap((field) => PHRASES[field]) : ['model', 'messages', 'thinking', 'cache key'],
  );
  const entries = [...scores].filter(([entry]) => program.includes(entry)).sort((a, b) => b[1] - a[1]);
  const isWanted = (name: string) =>
    settings.includes(plainKey(name)) ||
    fields.some((field) => field === fieldOfKey(name) && !/^(?:input|prompt)$/.test(name));
  const starts: TraceStart[] = [];
  for (const [entry] of entries.slice(0, MAX_FILES)) {
    const document = await snapshot.document(entry);
    for (const binding of document?.outline.bindings ?? []) {
      const { name, node, value, scope } = binding;
      const start = { document: document!, depth: 'field' as const, field: name };
      if (value?.kind === 'function') {
        if (isWanted(spaced(functionName(value, document!.text)).split(' ').at(-1)!))
          starts.push({ ...start, node: value });
      } else if (isWanted(name) && isParameter(binding)) {
        // A hook takes the messages, and either changes them or returns others.
        starts.push({ ...start, node: scope! });
        const target = node.kind === 'name' ? node : node.children.find((inner) => document!.slice(inner) === name);
        if (target) starts.push({ ...start, node: target });
      } else if (name === 'role' && node.kind === 'pair' && fields.includes('messages')) {
        starts.push({ ...start, field: 'messages', node: node.parent! });
      } else if (isWanted(name) && value && node.kind !== 'each') {
        starts.push({ ...start, node: node.kind === 'pair' ? value : (targetOf(node) ?? value) });
      }
    }
  }
  return starts;
}

/** The methods by which types encode themselves, and the declared fields that are encoded under a key. */
export async function encoderStarts(program: Program, from: Document, key: string): Promise<TraceStart[]> {
  const starts: TraceStart[] = [];
  for (const name of [...(from.outline.grammar?.encoders ?? []), key].filter(Boolean)) {
    for (const entry of program.mentioning(from, name, wordPattern(name)).slice(0, MAX_FILES)) {
      const document = await program.snapshot.document(entry);
      const members = document
        ?.bindings(name)
        .filter(({ member, node }) => member && node.kind === (name === key ? 'declare' : 'function'));
      starts.push(
        ...(members ?? []).map(({ node }): TraceStart => ({ document: document!, node, depth: 'content', cost: 1 })),
      );
    }
  }
  return starts;
}
