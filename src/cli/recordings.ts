/** Finds the runs in a folder of recordings by their first lines, so that comparing two does not read them all. */

import fs from 'node:fs';
import { asObject } from '../common/json';
import type { RunInfo } from '../common/recorded';
import { runBefore } from '../engine/reports/runs';
import { runNamed } from './choice';
import { Failure } from './failure';
import { recordingsAt } from './session';

export interface RecordedLogs extends Pick<RunInfo, 'id' | 'command' | 'replayOf'> {
  /** False for a log that names no run. It stands for a run by itself, and its path is its id. */
  recorded: boolean;
  time: number;
  logs: string[];
}

/** Oldest first. */
export function recordingsIn(logs: string[]): RecordedLogs[] {
  const byId = new Map<string, RecordedLogs>();
  for (const log of logs) {
    const stats = fs.statSync(log, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size === 0) continue;
    const run = firstRun(log);
    const id = run?.id ?? log;
    const time = Date.parse(run?.started ?? '') || stats.mtimeMs;
    const recording = byId.get(id) ?? {
      id,
      command: run?.command,
      replayOf: run?.replayOf,
      recorded: run !== undefined,
      time,
      logs: [],
    };
    recording.logs.push(log);
    byId.set(id, recording);
  }
  return [...byId.values()].sort((a, b) => a.time - b.time);
}

function firstRun(log: string): RunInfo | undefined {
  try {
    const run = asObject(asObject(JSON.parse(firstLine(log)))?.run);
    const isList = (field: unknown) =>
      field === undefined || (Array.isArray(field) && field.every((word) => typeof word === 'string'));
    return typeof run?.id === 'string' && isList(run.command) && isList(run.replayOf)
      ? (run as unknown as RunInfo)
      : undefined;
  } catch {
    // The engine names what is wrong with the log, if the log is ever opened.
    return undefined;
  }
}

function firstLine(file: string): string {
  const descriptor = fs.openSync(file, 'r');
  try {
    const chunks: Buffer[] = [];
    for (;;) {
      const chunk = Buffer.allocUnsafe(65_536);
      const read = chunk.subarray(0, fs.readSync(descriptor, chunk));
      const end = read.indexOf('\n');
      chunks.push(end < 0 ? read : read.subarray(0, end));
      if (end >= 0 || read.length === 0) return new TextDecoder().decode(Buffer.concat(chunks));
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Whether a word on the command line stands for logs, and not for a run. */
export function namesLogs(name: string): boolean {
  return name === '-' || fs.existsSync(name) || /[./\\*]/.test(name);
}

/** The logs for the values of --replay. `latest` is the newest run of this program that called a model. */
export function logsToReplay(names: string[], command: string[], workspace = '.'): string[] {
  return names.flatMap((name) => {
    if (namesLogs(name)) return [name];
    const recordings = recordingsIn(recordingsAt(workspace));
    if (name !== 'latest') return runNamed(recordings, name).logs;
    const real = recordings.filter(({ replayOf }) => !replayOf);
    const latest = runBefore({ command }, real) ?? real.at(-1);
    if (latest) return latest.logs;
    throw new Failure('there is no recording to replay\nTo make one: cacheblame record -- COMMAND');
  });
}
