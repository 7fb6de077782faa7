/** Reads the logs that a replay answers from. Any fault in them is found before the program runs. */

import fs from 'node:fs';
import path from 'node:path';
import { asArray, asCount, asObject, asString, type JsonObject, tryParse } from '../../common/json';
import { type Api, apiAt, apiOf, modelIn } from '../../providers/apis';
import { modelInUrl } from '../../providers/endpoints';
import { linesOf } from '../lines';
import { SideReplies } from '../side-replies';
import { isLoopback } from '../upstreams';
import { type CallOutline, outlineOf } from './outline';

/** Of the request, only an outline is kept. */
export interface RecordedCall {
  runId: string | undefined;
  /** The run's command, as JSON. */
  command: string | undefined;
  /** The workspace's file that made the call. */
  sourceFile: string | undefined;
  origin: string;
  path: string;
  wasLocal: boolean;
  outline: CallOutline;
  api: Api;
  /** Absent in a log that has no times. */
  start: number | undefined;
  durationMs: number;
  status: number;
  /** Absent if no answer began. */
  response: unknown;
  aborted: boolean;
  wasStandIn: boolean;
  askedForStreamUsage: boolean;
}

export interface Recording {
  /** In the order in which they started. */
  calls: RecordedCall[];
  /** The last state of each stored response that the program read back, by its id. */
  fetched: Map<string, unknown>;
  sideReplies: SideReplies;
}

/** The status that stands for a connection that failed. SDKs retry both alike. */
const UNAVAILABLE = 503;

export function describeRequest(prompt: JsonObject, url: URL) {
  const api = apiOf(prompt, url.href) ?? apiAt(url.pathname);
  const model = modelIn(prompt) ?? modelInUrl(url.pathname) ?? '';
  return { api, model, askedForStreamUsage: asObject(prompt.stream_options)?.include_usage === true };
}

/** `command` is the program that will be replayed, and `workspace` holds its source. */
export function readRecording(files: readonly string[], command?: readonly string[], workspace?: string): Recording {
  const fetched = new Map<string, unknown>();
  const sideReplies = new SideReplies();
  const calls = files.flatMap((file) => {
    try {
      const usable = usableCalls(readCalls(file, fetched), command);
      if (command && workspace) checkProgram(usable, command, workspace);
      sideReplies.read(file);
      return usable;
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw new Error(`cannot replay ${file}: ${fileProblems.get(code) ?? message}`);
    }
  });
  return { calls: calls.sort((a, b) => (a.start ?? 0) - (b.start ?? 0)), fetched, sideReplies };
}

const fileProblems = new Map<string | undefined, string>([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a folder. Name one of the .jsonl files in it'],
  ['EACCES', 'you do not have permission to read it'],
]);

const OWN_LOG = 'A replay needs a log that "cacheblame record" wrote';

function readCalls(file: string, fetched: Recording['fetched']): RecordedCall[] {
  const calls: RecordedCall[] = [];
  let isEmpty = true;
  let badLine: number | undefined;
  for (const [number, line] of linesOf(file)) {
    if (line.trim() === '') continue;
    if (isEmpty) checkEncoding(line);
    isEmpty = false;
    // A recording that was killed may end in the middle of a line. Only the last line may be like that.
    if (badLine) throw new Error(`line ${badLine} is not a JSON record. ${OWN_LOG}`);
    const record = asObject(tryParse(line.trimStart()));
    if (!record) badLine = number;
    const call = record && callOf(record);
    if (call) calls.push(call);
    const fetchedId = record?.request ? undefined : asString(asObject(record?.response)?.id);
    if (fetchedId) fetched.set(fetchedId, record?.response);
  }
  if (isEmpty) throw new Error('it is empty');
  if (calls.length === 0) throw new Error(`it holds no request together with its reply. ${OWN_LOG}`);
  return calls;
}

/** A terminal's log may hold several runs of one command. Their times and replies must not be mixed. */
function usableCalls(calls: RecordedCall[], command: readonly string[] | undefined): RecordedCall[] {
  const answered = calls.filter(({ status }) => status < 400);
  if (answered.length === 0) {
    throw new Error(
      `every call in it failed (HTTP ${calls[0]?.status}), so it holds no reply. Record a run that works`,
    );
  }
  const newest = command && answered.findLast((call) => call.command === JSON.stringify(command));
  // A missing key was no part of the program's behaviour, and a replay needs no key.
  return calls.filter(({ runId, status }) => status !== 401 && (!newest || runId === newest.runId));
}

/** Another command may start the same program, and a file may be renamed. Both at once mean another program. */
function checkProgram(calls: RecordedCall[], command: readonly string[], workspace: string): void {
  const files = [...new Set(calls.flatMap(({ sourceFile }) => sourceFile ?? []))];
  const isSameCommand = calls.some((call) => call.command === JSON.stringify(command));
  if (isSameCommand || files.length === 0 || files.some((file) => fs.existsSync(path.join(workspace, file)))) return;
  throw new Error(
    `it is a recording of another program. Its calls came from ${files[0]}, which is not in this workspace. Record this program first, or name the right folder with --workspace`,
  );
}

function checkEncoding(firstLine: string): void {
  if (firstLine.startsWith('\x1f')) throw new Error('it is compressed. Unpack it first');
  if (firstLine.includes('\0')) throw new Error('it is not UTF-8 text. Save it as UTF-8');
  if (firstLine.startsWith('version https://git-lfs')) {
    throw new Error('it is a Git LFS pointer. Run "git lfs pull" first');
  }
}

function callOf(record: JsonObject): RecordedCall | undefined {
  const prompt = asObject(typeof record.request === 'string' ? tryParse(record.request) : record.request);
  const response = record.response ?? undefined;
  const status = asCount(record.status) ?? (record.error ? UNAVAILABLE : 200);
  // A call that the program itself gave up has no reply to give.
  if (!prompt || (response === undefined && status < 400)) return undefined;

  const address = asString(record.url) ?? '';
  const url = new URL(URL.canParse(address) ? address : 'http://unknown/');
  const { api, model, askedForStreamUsage } = describeRequest(prompt, url);
  // Only a redirect's next request has the reply.
  if (!api || (status >= 300 && status < 400)) return undefined;
  const run = asObject(record.run);
  return {
    runId: asString(run?.id),
    command: JSON.stringify(run?.command),
    sourceFile: asString(asObject(asArray(asObject(record.execution)?.stack)[0])?.file),
    origin: url.origin,
    path: url.pathname,
    wasLocal: isLoopback(url),
    outline: outlineOf(prompt, url, api, model),
    api,
    start: startOf(record.timestamp),
    durationMs: asCount(record.durationMs) ?? 0,
    status: status < 200 || status > 599 ? UNAVAILABLE : status,
    response,
    aborted: record.aborted === true,
    wasStandIn: record.replayed === 'stand-in',
    askedForStreamUsage,
  };
}

/** The snippets for programs that log their own calls write seconds or milliseconds. */
function startOf(timestamp: unknown): number | undefined {
  const given = typeof timestamp === 'number' && timestamp < 1e11 ? timestamp * 1000 : timestamp;
  const time = typeof given === 'number' || typeof given === 'string' ? new Date(given).getTime() : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
