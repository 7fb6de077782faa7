/** In a large repository, the code at fault is near the files that hold the prompt's text, or linked to them. */

import { basename, dirname } from 'node:path/posix';
import { isDecoy, isProgram, stepsUp } from '../files/roles';
import { filesWith } from '../files/search';
import type { BlameQuery } from '../types';
import type { Entry, Files } from '../workspace';

const IMPORT =
  /\b(?:from|import|require)\s*\(?["'][^"'\n]+|^[ \t]*(?:from [\w.]+ import .*|import [\w.]+|(?:pub )?(?:use|mod) [^;]+;)|^\t(?:\w+ )?"[\w./-]+"$/gm;
/** A line that more files have says nothing about where the prompt comes from. */
const MAX_HOLDERS = 8;
const MAX_LINES = 12;
const MAX_READ = 40;

/** The name by which a file is imported or loaded. */
function moduleOf({ file }: Entry): string {
  const stem = basename(file).replace(/\..*/, '');
  return file.endsWith('.go') || /^(?:index|__init__|mod)$/.test(stem) ? basename(dirname(file)) : stem;
}

function importsOf(text: string): string[] {
  return (text.match(IMPORT) ?? []).flatMap((statement) =>
    /["']/.test(statement) ? basename(statement).replace(/^.*["'](?=.)|[."].*/g, '') : statement.split(/\W+/),
  );
}

/** For some lines of a request's system text and tools, the files that have each. */
function holdersOf({ snapshot }: Files, { texts }: BlameQuery): Entry[][] {
  const lines = texts
    .filter(({ tier, role }) => tier !== 'messages' || role === 'system' || role === 'developer')
    .flatMap(({ text }) => (text.slice(0, 2000).match(/.{24,}/g) ?? []).slice(0, 3));
  const step = Math.ceil(lines.length / MAX_LINES);
  return lines
    .filter((_, i) => i % step === 0 || i >= lines.length - 3)
    .map((line) => filesWith(snapshot, line, 12).filter(({ role }) => !isDecoy(role)))
    .filter((list) => list.length > 0 && list.length <= MAX_HOLDERS)
    .map((list) => (list.some(({ role }) => role === 'main') ? list.filter(({ role }) => role === 'main') : list));
}

/** The code around a request's prompt. */
export class Circle {
  /** The files that hold its text, and those that import or load them. */
  readonly core: Set<Entry>;
  private readonly holders: Entry[][];
  private readonly modules: Set<string>;
  private readonly imports: Set<string>;

  constructor(files: Files, query: BlameQuery) {
    const textOf = ({ path }: Entry) => files.workspace.text(path) ?? '';
    const usersOf = (used: Entry) =>
      filesWith(files.snapshot, moduleOf(used))
        .filter(isProgram)
        .sort((a, b) => stepsUp(used.file, a.file) - stepsUp(used.file, b.file))
        .slice(0, MAX_READ)
        .filter((user) =>
          isProgram(used)
            ? importsOf(textOf(user)).includes(moduleOf(used))
            : textOf(user).includes(basename(used.file)),
        );
    this.holders = holdersOf(files, query);
    const writers = [...new Set(this.holders.flat())].slice(0, MAX_LINES);
    this.core = new Set([...writers, ...writers.flatMap(usersOf)]);
    this.modules = new Set([...this.core].map(moduleOf));
    this.imports = new Set([...this.core].flatMap((entry) => importsOf(textOf(entry))));
  }

  /** From 0 to 2, by the folders between a file and the text. */
  closeness({ file }: Entry): number {
    const steps = this.holders.map((list) =>
      Math.min(...list.map((holder) => Math.max(0, stepsUp(file, holder.file) + stepsUp(holder.file, file) - 1))),
    );
    return steps.reduce((sum, count) => sum + 2 / (1 + count / 2), 0) / (steps.length || 1);
  }

  isImported(entry: Entry): boolean {
    return this.imports.has(moduleOf(entry));
  }

  /** Whether a file is one import from the core, in either direction, or in a Go package with it. */
  isLinked(entry: Entry, text: string): boolean {
    return (
      this.isImported(entry) ||
      this.modules.has(moduleOf(entry)) ||
      importsOf(text).some((name) => this.modules.has(name))
    );
  }
}
