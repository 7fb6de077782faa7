import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { diffLines } from 'diff';
import { append } from '../../common/maps';
import type { Execution } from '../../common/recorded';
import type { Document, CodePlace } from '../document';
import { roleOf } from '../files/roles';
import { withoutDirectives } from '../lenses/directives';
import type { FileSnapshot } from '../files/snapshot';
import { type Node, nodeAt } from '../languages/syntax';
import type { Executions } from '../types';

type Ranges = [first: number, last: number][];

/** Which lines of the workspace ran in a recorded run, as far as the files are still what they were then. */
export class Coverage {
  /** The files that ran, and have been edited or deleted since. */
  readonly changedFiles: string[];
  /** The frames of the latest break, innermost first. */
  readonly stack: { file: string; line: number }[];
  private readonly versions: Record<string, string>;
  private readonly ever = new Map<string, Ranges>();
  private readonly breaks: Map<string, Ranges>[];
  private readonly earlier: Map<string, Ranges>[];

  /** For each changed file whose earlier text is known: where each line of that text is now. */
  private readonly movedLines = new Map<string, number[]>();

  constructor(snapshot: FileSnapshot, { all, breaks, earlier }: Executions) {
    const versions = Object.assign({}, ...all.map((one) => one.versions)) as Record<string, string>;
    this.versions = versions;
    const present = Object.keys(versions).filter((file) => snapshot.entry(file));
    this.changedFiles = present.filter((file) => !isVersion(snapshot, file, versions[file]!));
    for (const file of this.changedFiles) {
      const entry = snapshot.entry(file)!;
      const now = snapshot.text(entry);
      const then = [...snapshot.earlierTexts(entry), withoutDirectives(now)].find(
        (text) => versionOf(text) === versions[file],
      );
      if (then !== undefined) this.movedLines.set(file, linesMoved(then, now));
    }
    // Compiled code with no source map is in no file that the user edits, and says nothing of those that are.
    const isCompiled = (file: string) => roleOf(file) === 'copy';
    const frames = breaks.at(-1)?.at(-1)?.stack ?? [];
    const ranCompiled = frames.some(({ file }) => isCompiled(file));
    // A frame whose line is lost keeps its place, as the next frame is its caller.
    this.stack = ranCompiled ? [] : frames.map(({ file, line }) => ({ file, line: this.lineNow(file, line) }));
    this.breaks = breaks.map((window) => this.linesOf(window));
    this.earlier = earlier.map((one) => this.linesOf([one]));
    // A file that was renamed has the code that ran, under a name that did not.
    const isRenamed = Object.keys(versions).some((file) => !snapshot.entry(file) && !isCompiled(file));
    const hasLines = all.every(({ ran }) => ran) && !isRenamed && !ranCompiled;
    for (const [file, ranges] of hasLines ? this.linesOf(all) : [])
      if (snapshot.entry(file)) this.ever.set(file, ranges);
  }

  /** Whether a file has changed so that its recorded lines say nothing. */
  hasLostLines(file: string): boolean {
    return this.changedFiles.includes(file) && !this.movedLines.has(file);
  }

  private lineNow(file: string, line: number): number {
    return this.changedFiles.includes(file) ? (this.movedLines.get(file)?.[line] ?? 0) : line;
  }

  private linesOf(executions: Execution[]): Map<string, Ranges> {
    const lines = new Map<string, Ranges>();
    for (const [file, list] of executions.flatMap(({ ran = {} }) => Object.entries(ran))) {
      for (const range of list.split(',')) {
        const [first = 0, last = first] = range.split('-').map(Number);
        const moved = this.movedLines
          .get(file)
          ?.slice(first, last + 1)
          .filter(Boolean);
        append(lines, file, moved ? [moved[0] ?? 0, moved.at(-1) ?? 0] : [first, last]);
      }
    }
    return lines;
  }

  /** Whether the lines that ran are known. */
  get isKnown(): boolean {
    return this.ever.size > 0;
  }

  knowsVersion(file: string): boolean {
    return Object.hasOwn(this.versions, file);
  }

  fileRan(file: string): boolean {
    return !this.isKnown || this.ever.has(file);
  }

  /** False only where the place is known not to have run. */
  mayHaveRun(place: CodePlace): boolean {
    const { document } = place;
    if (!this.isKnown || !isWatched(document) || this.hasLostLines(document.file)) return true;
    return overlaps(this.ever.get(document.file), statementLines(place));
  }

  /** Before how many of the breaks, and of the earlier requests, a place ran. */
  timesRun(place: CodePlace): { breaks: number; of: number; earlier: number; ofEarlier: number } | undefined {
    const { file } = place.document;
    if (!this.isKnown || this.hasLostLines(file)) return undefined;
    const lines = statementLines(place);
    const count = (windows: Map<string, Ranges>[]) => windows.filter((ran) => overlaps(ran.get(file), lines)).length;
    return {
      breaks: count(this.breaks),
      of: this.breaks.length,
      earlier: count(this.earlier),
      ofEarlier: this.earlier.length,
    };
  }

  /** The position in the stack of the outermost frame inside a node, or -1. */
  lastFrameIn(document: Document, node: Node): number {
    const [first, last] = [document.lineAt(node.start), document.lineAt(node.end)];
    return this.stack.findLastIndex(({ file, line }) => file === document.file && first <= line && line <= last);
  }
}

/** The recorder sees only these languages run. */
function isWatched({ language }: Document): boolean {
  return language.grammar?.family === 'javascript' || language.grammar?.family === 'python';
}

function versionOf(content: string | Buffer): string {
  return createHash('sha1').update(content).digest('hex').slice(0, 12);
}

function isVersion(snapshot: FileSnapshot, file: string, version: string): boolean {
  const entry = snapshot.entry(file)!;
  const text = snapshot.text(entry);
  if (versionOf(text) === version) return true;
  // The text has no byte order mark, and no bytes that are not UTF-8.
  try {
    const bytes = readFileSync(entry.path);
    return versionOf(bytes) === version && bytes.toString().endsWith(text);
  } catch {
    return false;
  }
}

/** By line of the earlier text, the line now. An edited line is the line in its place, and a deleted line is 0. */
function linesMoved(then: string, now: string): number[] {
  const moved = [0];
  let line = 1;
  const changes = diffLines(then, now);
  changes.forEach(({ added, removed, count }, i) => {
    const replacing = removed && changes[i + 1]?.added ? changes[i + 1]!.count : 0;
    for (let n = 0; n < count && !added; n++)
      moved.push(!removed ? line + n : replacing && line + Math.min(n, replacing - 1));
    if (!removed) line += count;
  });
  return moved;
}

function overlaps(ranges: Ranges | undefined, [first, last]: Ranges[number]): boolean {
  return ranges?.some(([from, to]) => from <= last && first <= to) ?? false;
}

/** A runtime may report only some lines of a statement that spans several, so the whole statement counts. */
function statementLines(place: CodePlace): Ranges[number] {
  const { document } = place;
  const { root } = document.outline;
  let node = root && nodeAt(root, place);
  const isStatement = ({ parent }: Node) =>
    !parent ||
    parent.kind === 'block' ||
    parent.kind === 'function' ||
    (parent.kind === 'branch' && parent.type.endsWith('statement'));
  while (node && !isStatement(node)) node = node.parent;
  const { start, end } = node ?? place;
  return [document.lineAt(start), document.lineAt(end)];
}
