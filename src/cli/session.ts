import fs from 'node:fs';
import path from 'node:path';
import type { Engine, Reading, Run } from '../engine/api';
import { createEngine } from '../engine/engine';
import { logTrouble, skipReason } from '../wording/logs';
import { Failure, messageOf } from './failure';
import { limitHeapGrowth } from './heap';
import { describeReading, Progress } from './progress';

export interface SessionOptions {
  workspace?: string;
  prices?: string;
}

export const RECORDINGS = '.cacheblame';

/** Reads the logs to their end, and lends the engine that holds them. */
export async function withEngine<T>(
  logs: string[],
  options: SessionOptions,
  use: (engine: Engine, progress: Progress) => Promise<T>,
): Promise<T> {
  const { engine, progress } = await startEngine(options);
  try {
    await openLogs(engine, logs);
    return await use(engine, progress);
  } finally {
    progress.clear();
    engine.close();
  }
}

/** An engine with no logs yet. It fails here if the prices or the project file cannot be used. */
export async function startEngine(options: SessionOptions): Promise<{ engine: Engine; progress: Progress }> {
  const roots = options.workspace === undefined ? [] : [existing(options.workspace, 'folder')];
  const prices = options.prices === undefined ? {} : (await import('./prices')).readPrices(options.prices);
  limitHeapGrowth();
  const progress = new Progress();
  const engine: Engine = await createEngine({
    onChange() {
      progress.show(() => describeReading(engine.reading()));
    },
  });
  engine.configure({ roots, projectFolders: [roots[0] ?? process.cwd()], prices, trusted: true });
  await engine.open([], { follow: false });
  const { projectErrors } = engine.reading();
  const [first] = projectErrors;
  if (first)
    throw new Failure(`cannot use ${shortPath(first.file)}. ${projectErrors.map(({ message }) => message).join('\n')}`);
  return { engine, progress };
}

export async function openLogs(engine: Engine, logs: string[]): Promise<void> {
  if (logs.length === 0) return;
  await engine.open(logs, { follow: false });
  requireReadable(engine.reading(), logs);
}

export function openBaseline(engine: Engine, source: string): Promise<Run | undefined> {
  return engine.openBaseline(source).catch((error: unknown) => {
    throw new Failure(`cannot compare with ${source}. ${messageOf(error)}`);
  });
}

function requireReadable({ logs, turns, skipped }: Reading, names: string[]): void {
  if (turns > 0) return;
  if (logs.length === 0) throw new Failure(`no log found in ${names.map(shortPath).join(', ')}`);
  const troubles = logs.map((log) => {
    const whole = skipped.find(({ file, line }) => file === log.path && line === 0);
    const trouble = logTrouble(log) ?? (whole && skipReason(whole.reason));
    return trouble && `${logPlace({ file: log.path, line: 0 })}: ${trouble}`;
  });
  if (troubles.every(Boolean)) throw new Failure(troubles.join('\n'));
}

/** The project whose recordings a command reads when no log is named: the current folder, or else the workspace. */
export function recordedProject({ workspace = '.' }: SessionOptions): { workspace: string; logs: string[] } {
  const logs = ['.', workspace].map(recordingsAt).find((found) => found.length > 0);
  if (logs) return { workspace, logs };
  throw new Failure(
    `name a log, or - for standard input: there is no recording in a ${RECORDINGS} folder here\nTo make one: cacheblame record -- python agent.py`,
  );
}

/** The absolute paths of a project's recordings. The oldest come first, as a replay is sized by the run before it. */
export function recordingsAt(project: string): string[] {
  const folder = path.resolve(project, RECORDINGS);
  const names = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder) : [];
  return names
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
    .map((name) => path.join(folder, name))
    .map((log) => ({ log, modified: fs.statSync(log, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => a.modified - b.modified)
    .map(({ log }) => log);
}

/** The absolute path of a file or folder that the user named. */
export function existing(name: string, kind: 'file' | 'folder'): string {
  const stats = fs.statSync(name, { throwIfNoEntry: false });
  if (!stats) throw new Failure(`${name} does not exist`);
  if (stats.isDirectory() !== (kind === 'folder')) throw new Failure(`${name} is not a ${kind}`);
  return path.resolve(name);
}

/** A path as the user would type it: relative if it is under the current folder. */
export function shortPath(file: string): string {
  const here = process.cwd() + path.sep;
  return file.startsWith(here) ? file.slice(here.length) : file;
}

/** A log's line, or the whole log for line 0. */
export function logPlace({ file, line }: { file: string; line: number }): string {
  return (file === '-' ? 'stdin' : shortPath(file)) + (line > 0 ? `:${line}` : '');
}
