import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { append } from '../../common/maps';
import type { Execution } from '../../common/recorded';
import type { Document, Place } from '../document';
import type { Snapshot } from '../files/snapshot';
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

  constructor(snapshot: Snapshot, { all, breaks, earlier }: Executions) {
    const versions = Object.assign({}, ...all.map((one) => one.versions)) as Record<string, string>;
    this.versions = versions;
    this.changedFiles = Object.keys(versions).filter(
      (file) => snapshot.entry(file) && !isVersion(snapshot, file, versions[file]!),
    );
    // Each frame is kept in its place, as the next frame is the caller.
    this.stack = (breaks.at(-1)?.at(-1)?.stack ?? []).map(({ file, line }) => ({
      file,
      line: this.changedFiles.includes(file) ? 0 : line,
    }));
    this.breaks = breaks.map(linesOf);
    this.earlier = earlier.map((one) => linesOf([one]));
    // Compiled code with no source map is in no file that the user edits, and says nothing of those that are.
    const hasLines =
      all.every(({ ran }) => ran) && this.stack.every(({ file }) => snapshot.entry(file)?.role !== 'copy');
    for (const [file, ranges] of hasLines ? linesOf(all) : []) if (snapshot.entry(file)) this.ever.set(file, ranges);
    // A file that was renamed has the code that ran, under a name that did not.
    if (Object.keys(versions).some((file) => !snapshot.entry(file) && !/^(?:dist|build|out)\//.test(file)))
      this.ever.clear();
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
  mayHaveRun(place: Place): boolean {
    const { document } = place;
    if (!this.isKnown || !isWatched(document) || this.changedFiles.includes(document.file)) return true;
    return overlaps(this.ever.get(document.file), statementLines(place));
  }

  /** Before how many of the breaks, and of the earlier requests, a place ran. */
  timesRun(place: Place): { breaks: number; of: number; earlier: number; ofEarlier: number } | undefined {
    const { file } = place.document;
    if (!this.isKnown || this.changedFiles.includes(file)) return undefined;
    const lines = statementLines(place);
    const count = (windows: Map<string, Ranges>[]) => windows.filter((ran) => overlaps(ran.get(file), lines)).length;
    return {
      breaks: count(this.breaks),
      of: this.breaks.length,
      earlier: count(this.earlier),
      ofEarlier: this.earlier.length,
    };
  }

  /** The position in the stack of the first frame inside a node, or -1. */
  frameIn(document: Document, node: Node): number {
    const [first, last] = [document.lineAt(node.start), document.lineAt(node.end)];
    return this.stack.findIndex(({ file, line }) => file === document.file && first <= line && line <= last);
  }
}

/** The recorder sees only these languages run. */
function isWatched({ language }: Document): boolean {
  return language.grammar?.family === 'javascript' || language.grammar?.family === 'python';
}

function isVersion(snapshot: Snapshot, file: string, version: string): boolean {
  const entry = snapshot.entry(file)!;
  const hash = (content: string | Buffer) => createHash('sha1').update(content).digest('hex').slice(0, 12);
  const text = snapshot.text(entry);
  if (hash(text) === version) return true;
  // The text has no byte order mark, and no bytes that are not UTF-8.
  try {
    const bytes = readFileSync(entry.path);
    return hash(bytes) === version && bytes.toString().endsWith(text);
  } catch {
    return false;
  }
}

function linesOf(executions: Execution[]): Map<string, Ranges> {
  const lines = new Map<string, Ranges>();
  for (const [file, list] of executions.flatMap(({ ran = {} }) => Object.entries(ran))) {
    for (const range of list.split(','))
      append(lines, file, [parseInt(range, 10), parseInt(range.slice(range.indexOf('-') + 1), 10)]);
  }
  return lines;
}

function overlaps(ranges: Ranges | undefined, [first, last]: Ranges[number]): boolean {
  return ranges?.some(([from, to]) => from <= last && first <= to) ?? false;
}

/** A runtime may report only some lines of a statement that spans several, so the whole statement counts. */
function statementLines(place: Place): Ranges[number] {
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
