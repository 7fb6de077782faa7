import fs from 'node:fs';
import path from 'node:path';
import type { Engine, Reading } from '../engine/api';
import { createEngine } from '../engine/engine';
import { logTrouble, skipReason } from '../wording/logs';
import { Failure } from './failure';
import { readPrices } from './prices';
import { describeReading, Progress } from './progress';
import { tuning } from './tuning';

export interface SessionOptions {
  workspace?: string;
  prices?: string;
}

/** Reads the logs to their end, and lends the engine that holds them. */
export async function withEngine<T>(
  logs: string[],
  options: SessionOptions,
  use: (engine: Engine, progress: Progress) => Promise<T>,
): Promise<T> {
  const roots = options.workspace === undefined ? [] : [existing(options.workspace, 'folder')];
  const prices = options.prices === undefined ? {} : readPrices(options.prices);
  const progress = new Progress();
  const tune = tuning(() => engine.reading());
  const engine: Engine = await createEngine({
    onChange() {
      tune();
      progress.show(() => describeReading(engine.reading()));
    },
  });
  try {
    engine.configure({ roots, prices, trusted: true });
    await engine.open(logs, { follow: false });
    if (logs.length > 0) requireReadable(engine.reading(), logs);
    return await use(engine, progress);
  } finally {
    progress.clear();
    engine.close();
  }
}

function requireReadable({ logs, turns, skipped }: Reading, names: string[]): void {
  if (turns > 0) return;
  if (logs.length === 0) throw new Failure(`no log found in ${names.join(', ')}`);
  const troubles = logs.map((log) => {
    const whole = skipped.find(({ file, line }) => file === log.path && line === 0);
    const trouble = logTrouble(log) ?? (whole && skipReason(whole.reason));
    return trouble && `${logPlace({ file: log.path, line: 0 })}: ${trouble}`;
  });
  if (troubles.every(Boolean)) throw new Failure(troubles.join('\n'));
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
