/**
 * In a large program a trace ends early, or is lost at a plug-in, a queue or an interface. This search starts from the
 * other end: the functions that are named for what happened, take that part of a request, and are in use.
 */

import type { Document } from '../document';
import { HANDICAP } from '../files/roles';
import { filesWith } from '../files/search';
import type { IndexedFile } from '../files/snapshot';
import { type Program, wordPattern } from '../flow/program';
import { mentionsOf } from '../flow/scopes';
import { languageOf } from '../languages';
import { functionName, type Node } from '../languages/syntax';
import { weightOf } from './evidence';
import { homeOf, namesSubject, wordClues } from './purpose';
import type { Symptom } from './symptom';

export interface Shaper {
  document: Document;
  func: Node;
  /** The other files that use the function's name. */
  users: IndexedFile[];
}

/** The name of a function or a method where it is defined, and the start of its signature. */
const DEFINITION =
  /(?:\b(?:def|fn|function|func) (?:\([^()\n]*\) )?(\w+)(?=[(<[])|\bconst (\w+) = (?=async|\(|function)|^(?:\t| {2}| {4})(?:(?:private|public|protected|static|async) )*(\w+)(?=\((?:\w+\??:|\n)))/gm;
const SIGNATURE = /^[^]{0,400}?(?:\{|:|=>)\s*$/m;
const FIELD_WORDS = { messages: ['messages', 'history'], tools: ['tools'], system: ['prompt'] };
const LEAST_SCORE = 4;
const [MAX_SHAPERS, MAX_PARSED] = [16, 500_000];

/** The likeliest first. Only their files are parsed. */
export async function shapersOf(program: Program, symptom: Symptom): Promise<Shaper[]> {
  const { snapshot } = program;
  const field = symptom.wanted.fields.at(-1);
  if (!field || !symptom.task) return [];
  const named: { entry: IndexedFile; name: string; score: number }[] = [];
  for (const entry of new Set(FIELD_WORDS[field].flatMap((word) => filesWith(snapshot, word)))) {
    const { grammar } = languageOf(entry.path);
    if (!grammar || !program.includes(entry)) continue;
    const text = program.code(entry);
    for (const match of text.matchAll(DEFINITION)) {
      const name = match[1] ?? match[2] ?? match[3]!;
      const end = match.index + match[0].length;
      const signature = SIGNATURE.exec(text.slice(end, end + 400))?.[0] ?? '';
      if (!/message|msg|history|turn|tool|request|prompt|context/i.test(name + signature)) continue;
      const score =
        wordClues(name, homeOf(entry.file), signature, symptom).reduce((sum, clue) => sum + weightOf(clue), 0) +
        (namesSubject(name, symptom) ? 1.5 : 0) -
        HANDICAP[entry.role];
      if (score >= LEAST_SCORE) named.push({ entry, name, score });
    }
  }
  named.sort((a, b) => b.score - a.score || a.entry.size - b.entry.size);

  const shapers: Shaper[] = [];
  const parsed = new Set<IndexedFile>();
  let room = MAX_PARSED;
  for (const { entry, name } of named) {
    if (shapers.length >= MAX_SHAPERS || (room < 0 && !parsed.has(entry))) continue;
    if (!parsed.has(entry)) room -= program.code(entry).length;
    parsed.add(entry);
    const document = await snapshot.document(entry);
    for (const { value: func, member } of document?.bindings(name) ?? []) {
      if (func?.kind !== 'function' || shapers.some((one) => one.func === func)) continue;
      const users = usersOf(program, document!, func);
      // A framework may call a method that the program never names.
      if (member || users.length > 0 || mentionsOf(document!, name).length > 1)
        shapers.push({ document: document!, func, users });
    }
  }
  return shapers;
}

export function usersOf(program: Program, document: Document, func: Node): IndexedFile[] {
  const name = functionName(func, document.text);
  return name ? program.mentioning(document, name, wordPattern(name)).filter(({ path }) => path !== document.path) : [];
}
