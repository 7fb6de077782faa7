/** Reads the fields that only our recorder writes. A log may come from anywhere, so each value is checked. */

import { asCount, asObject, asString, type JsonObject } from '../common/json';
import type { Execution, RunInfo } from '../common/recorded';
import type { Call } from '../providers/call';

/** `runs` holds the file's runs by id, so that all calls of a run share one object. */
export function addRecorded(call: Call, record: JsonObject, runs: Map<string, RunInfo>): void {
  const { run, account, replayed, execution, responseHeaders } = record;
  if (responseHeaders !== undefined) call.responseHeaders = asObject(responseHeaders);
  if (run !== undefined) call.run = readRun(asObject(run), runs);
  if (typeof account === 'string') call.account = account;
  if (replayed === 'matched' || replayed === 'stand-in') call.replayed = replayed;
  if (execution !== undefined) call.execution = readExecution(asObject(execution));
}

function readRun(run: JsonObject | undefined, runs: Map<string, RunInfo>): RunInfo | undefined {
  const id = asString(run?.id);
  if (!run || !id) return undefined;
  const info = runs.get(id) ?? {
    id,
    started: asString(run.started),
    command: asStrings(run.command),
    folder: asString(run.folder),
    commit: asString(run.commit),
    sourceVersion: asString(run.sourceVersion),
    replayOf: asStrings(run.replayOf),
  };
  runs.set(id, info);
  return info;
}

function readExecution(execution: JsonObject | undefined): Execution | undefined {
  const process = asString(execution?.process);
  if (!execution || process === undefined) return undefined;
  const frames = Array.isArray(execution.stack) ? execution.stack.map(asObject) : undefined;
  const stack = frames?.flatMap((frame) => {
    const [file, line] = [asString(frame?.file), asCount(frame?.line)];
    return file && line ? [{ file, line }] : [];
  });
  return { process, stack, ran: asStringsByFile(execution.ran), versions: asStringsByFile(execution.versions) };
}

const isString = (value: unknown) => typeof value === 'string';

function asStrings(value: unknown): string[] | undefined {
  return Array.isArray(value) && value.every(isString) ? value : undefined;
}

function asStringsByFile(value: unknown): Record<string, string> | undefined {
  const object = asObject(value);
  return object && Object.values(object).every(isString) ? (object as Record<string, string>) : undefined;
}
