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
import { WEIGHTS, weightOf } from './evidence';
import { homeOf, namesSubject, wordClues } from './purpose';
import type { Symptom, Task } from './symptom';

export interface Shaper {
  document: Document;
  func: Node;
  /** The other files that use the function's name. */
  users: IndexedFile[];
}

/** The name of a function or a method where it is defined, and the start of its signature. */
const DEFINITION =
  /(?:\b(?:def|fn|function|func) (?:\([^()\n]*\) )?(\w+)(?=[(<[])|\bconst (\w+) = (?=async|\(|function)|^(?:\t| {2}| {4})(?:(?:private|public|protected|static|async) )*(\w+)(?=\((?:\w+\??:|\{?\n|[\w,= ]*\) \{)))/gm;
const SIGNATURE = /^[^]{0,400}?(?:\{|:|=>)\s*$/m;
const FIELD_WORDS = { messages: ['messages', 'history'], tools: ['tools'], system: ['system'] };
/** What the text of a function that does each task tends to have. This only decides which functions are parsed. */
const LOOKS: Record<Task, RegExp> = {
  shorten:
    /\[\s*-[^\]:]+:\s*\]|slice\(\s*-(?!1\))|(?:\.length|len\([\w.]*\))\s*- [a-zA-Z]|saturating_sub|\.(?:shift\(|pop\(0|popleft|drain\(|split_off)|maxlen|\bLIMIT\b/,
  rewrite: /content["'\]]* = |\.\.\.\w+,\s*(?:content|output)|\*\*\w+, ["']content/i,
  remove:
    /reversed\(|\.rev\(\)|\w--|findLast|\b(?:keep|last)_?(?:[rR]ecent|[uU]ser|[lL]ast|[aA]ssistant|[iI]dx|[iI]ndex)/,
  insert: /\.(?:insert|splice|unshift)\(|\[\s*(?:\.\.\.|\*)\w+,\s*(?:\.\.\.|\*)/,
  select: /active_?tools|tools\w*\.(?:filter|retain)\(|for \w+ in [\w.]*tools if/i,
  list: /list_?tools|mcp_?tools|range [\w.]*tools|tools\w*\.(?:values|iter)\(|\bset\(/i,
  compose: /\.(?:push|append|push_str|WriteString)\(|\+= /,
  mark: /cache_?(?:control|point|breakpoint)|\.cached\(/i,
};
const WINDOW = /(?:messages|msgs|history|turns)\w*(?:\.slice\(|\[)\s*-(?!1\b)/i;
const [LOOK, LEAST_SCORE, MAX_CODE] = [3, 4.5, 5000];
const [MAX_SHAPERS, MAX_PARSED] = [24, 600_000];

/** The likeliest first. Only their files are parsed. */
export async function shapersOf(program: Program, symptom: Symptom): Promise<Shaper[]> {
  const { snapshot } = program;
  const { task, names } = symptom;
  const field = task === 'compose' ? 'system' : symptom.wanted.fields.at(-1);
  if (!field || !task) return [];
  const mentions = field === 'tools' ? /tool/i : field === 'system' ? /system/i : /message|msg|history/i;
  const kind = symptom.fate && names?.length ? new RegExp(names.join('|').replaceAll('_', '_?'), 'i') : undefined;
  const named: { entry: IndexedFile; name: string; score: number }[] = [];
  for (const entry of new Set(FIELD_WORDS[field].flatMap((word) => filesWith(snapshot, word)))) {
    const { grammar } = languageOf(entry.path);
    if (!grammar || !program.includes(entry)) continue;
    const text = program.code(entry);
    const matches = [...text.matchAll(DEFINITION)];
    for (const [i, match] of matches.entries()) {
      const name = match[1] ?? match[2] ?? match[3]!;
      const start = match.index + match[0].length;
      const code = text.slice(start, Math.min(matches[i + 1]?.index ?? Infinity, start + MAX_CODE));
      if (!mentions.test(name + code)) continue;
      const clues = wordClues(name, homeOf(entry.file), SIGNATURE.exec(code)?.[0] ?? '', symptom);
      const score =
        clues.reduce((sum, clue) => sum + weightOf(clue), 0) +
        (namesSubject(name, symptom) ? WEIGHTS.namesSubject : 0) +
        (LOOKS[task].test(code) ? LOOK * (task === 'mark' ? 2 : 1) : 0) +
        (task === 'shorten' && WINDOW.test(code) ? LOOK : 0) +
        (kind?.test(code) ? LOOK : 0) -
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
