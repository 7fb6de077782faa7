/** Turns a hook's evidence into places in the workspace's source. */

import fs from 'node:fs';
import type { Execution } from '../../../common/recorded';
import { type CoveredScript, type EvidenceMessage, type LoadedPlace, WHOLE_FILE } from '../protocol';
import { Script } from './script';
import { isOwnFile, WorkspaceFile } from './workspace-file';

const MOST_FRAMES = 12;

type LinesByFile = Map<string, Set<number>>;

/** What is known of one call so far. */
interface Gathered {
  stack?: LoadedPlace[];
  lines?: LinesByFile;
}

/** What the program did before one call, or before the newest message of a WebSocket. */
export interface CallEvidence {
  take(): Execution | undefined;
  /** The call was not logged, as it only counted tokens or reached no server. So its lines count for the next call. */
  giveBack(): void;
}

/** There is one for each process, as each has loaded its own version of the files. */
export class ExecutionReader {
  private readonly started = Date.now();
  private readonly files = new Map<string, WorkspaceFile | undefined>();
  private readonly scripts = new Map<string, Script>();
  private readonly covered = new Set<string>();
  private readonly versioned = new Set<string>();
  private readonly calls = new Map<number, Gathered>();
  private readonly unloggedLines: LinesByFile = new Map();
  /** Once one script's coverage cannot be read, a line that is not listed may still have run. */
  private hasUnreadableScript = false;

  constructor(
    private readonly workspace: string,
    private readonly process: string,
  ) {}

  /** A WebSocket has evidence from its opening, and then from each message. */
  gather({ id, stack, lines, scripts }: EvidenceMessage): void {
    const gathered = this.calls.get(id) ?? {};
    this.calls.set(id, gathered);
    if (stack?.length) gathered.stack = stack;
    if (!lines && !scripts) return;
    gathered.lines ??= new Map();
    for (const [file, numbers] of Object.entries(lines ?? {})) addLines(gathered.lines, file, numbers);
    for (const script of scripts ?? [])
      for (const { file, line } of this.linesThatRan(script)) addLines(gathered.lines, file, [line]);
  }

  evidenceOf(id: number): CallEvidence {
    let taken: { lines?: LinesByFile; versions?: Execution['versions'] } = {};
    return {
      take: () => {
        const gathered = this.calls.get(id);
        this.calls.delete(id);
        if (gathered?.lines) {
          for (const [file, numbers] of this.unloggedLines) addLines(gathered.lines, file, numbers);
          this.unloggedLines.clear();
        }
        const execution = gathered && this.describe(gathered);
        taken = { lines: gathered?.lines, versions: execution?.versions };
        return execution;
      },
      giveBack: () => {
        for (const [file, numbers] of taken.lines ?? []) addLines(this.unloggedLines, file, numbers);
        for (const name of Object.keys(taken.versions ?? {})) this.versioned.delete(name);
      },
    };
  }

  private describe({ stack = [], lines }: Gathered): Execution {
    const versions: Record<string, string> = {};
    const named = (path: string) => {
      const file = this.fileAt(path);
      if (file && !this.versioned.has(file.name)) versions[file.name] = file.version;
      if (file) this.versioned.add(file.name);
      return file;
    };
    const frames = stack.flatMap((place) => {
      const [path, line] = (place[2] === undefined ? place : this.scriptAt(place[0])?.sourceOf(place)) ?? [];
      const file = path && named(path);
      return file && line ? { file: file.name, line } : [];
    });
    // A hook joins stacks that it took at several moments, so frames may repeat.
    const distinct = [...new Map(frames.map((frame) => [`${frame.file}:${frame.line}`, frame])).values()];
    const ran = [...(this.hasUnreadableScript ? [] : (lines ?? []))].flatMap(([path, numbers]) => {
      const file = named(path);
      const listed = numbers.has(WHOLE_FILE)
        ? `1-${file?.lines.length}`
        : file?.listLines([...numbers].filter(Boolean));
      return file && listed ? [[file.name, listed]] : [];
    });
    return {
      process: this.process,
      stack: frames.length > 0 ? distinct.slice(0, MOST_FRAMES) : undefined,
      ran: lines && !this.hasUnreadableScript ? Object.fromEntries(ran) : undefined,
      versions: Object.keys(versions).length > 0 ? versions : undefined,
    };
  }

  private linesThatRan({ file, ranges, compiled }: CoveredScript) {
    const text = this.fileAt(file)?.text;
    if (compiled && text !== undefined) this.scripts.set(file, new Script(file, text, compiled));
    const script = this.scriptAt(file);
    if (!this.covered.has(file) && script?.fits(ranges) === false) this.hasUnreadableScript = true;
    this.covered.add(file);
    return script?.linesThatRan(ranges) ?? [];
  }

  private scriptAt(path: string): Script | undefined {
    const text = this.fileAt(path)?.text;
    if (text !== undefined && !this.scripts.has(path)) this.scripts.set(path, new Script(path, text));
    return this.scripts.get(path);
  }

  private fileAt(path: string): WorkspaceFile | undefined {
    if (this.files.has(path)) return this.files.get(path);
    this.files.set(path, undefined);
    // tsx names `x.mts` and `x.cts` as `x.ts` in its source maps.
    const found = ['.ts', '.mts', '.cts'].map((ending) => path.replace(/\.ts$/, ending)).find(fs.existsSync);
    try {
      if (found && isOwnFile(found, this.workspace))
        this.files.set(path, new WorkspaceFile(found, this.workspace, this.started));
    } catch {
      // A file that cannot be read gives no evidence.
    }
    return this.files.get(path);
  }
}

function addLines(byFile: LinesByFile, file: string, numbers: Iterable<number>): void {
  const lines = byFile.get(file) ?? new Set();
  byFile.set(file, lines);
  for (const line of numbers) lines.add(line);
}
