/** Reads the logs that a replay answers from. Any fault in them is found before the program runs. */

import { asCount, asObject, asString, type JsonObject, tryParse } from '../../common/json';
import { apiAt, apiOf } from '../../providers/apis';
import { modelInUrl } from '../../providers/endpoints';
import type { HttpReply } from '../exchange';
import { linesOf } from '../lines';
import { readSideReplies } from '../side-replies';
import { type CallOutline, outlineOf } from './outline';

/** Of the request, only an outline is kept. */
export interface RecordedCall {
  outline: CallOutline;
  api: string | undefined;
  /** Absent in a log that has no times. */
  start: number | undefined;
  durationMs: number;
  status: number;
  /** Absent if no answer began. */
  response: unknown;
  aborted: boolean;
  askedForStreamUsage: boolean;
}

export interface Recording {
  calls: RecordedCall[];
  runIds: string[];
  /** The paths that the calls were sent to. */
  paths: Set<string>;
  /** The last state of each stored response that the program read back, by its id. */
  fetched: Map<string, unknown>;
  sideReplies: Map<string, HttpReply>;
}

/** The status that stands for a connection that failed. SDKs retry both alike. */
const UNAVAILABLE = 503;

export function describeRequest(prompt: JsonObject, url: URL) {
  const api = apiOf(prompt, url.href) ?? apiAt(url.pathname);
  const model = asString(prompt.model) ?? modelInUrl(url.pathname) ?? '';
  return { api, model, askedForStreamUsage: asObject(prompt.stream_options)?.include_usage === true };
}

export function readRecording(files: readonly string[]): Recording {
  const recording: Recording = { calls: [], runIds: [], paths: new Set(), fetched: new Map(), sideReplies: new Map() };
  for (const file of files) {
    try {
      readLog(file, recording);
      readSideReplies(file, recording.sideReplies);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw new Error(`cannot replay ${file}: ${fileProblems.get(code) ?? message}`);
    }
  }
  // A log is in the order in which the calls ended.
  recording.calls.sort((a, b) => (a.start ?? 0) - (b.start ?? 0));
  return recording;
}

const fileProblems = new Map<string | undefined, string>([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a folder. Name one of the .jsonl files in it'],
  ['EACCES', 'you do not have permission to read it'],
]);

function readLog(file: string, recording: Recording): void {
  const before = recording.calls.length;
  let records = 0;
  let badLine: number | undefined;
  for (const [number, line] of linesOf(file)) {
    if (line.trim() === '') continue;
    if (number === 1) checkEncoding(line);
    // A recording that was killed may end in the middle of a line. Only the last line may be like that.
    if (badLine)
      throw new Error(`line ${badLine} is not a JSON record. A replay needs a log that "cacheblame record" wrote`);
    const record = asObject(tryParse(line.trimStart()));
    if (record) addRecord(record, recording);
    else badLine = number;
    records++;
  }
  const calls = recording.calls.slice(before);
  if (records === 0) throw new Error('it is empty');
  if (calls.length === 0) {
    throw new Error('it holds no request together with its reply. A replay needs a log that "cacheblame record" wrote');
  }
  if (calls.every(({ status }) => status >= 400)) {
    throw new Error(
      `every call in it failed (HTTP ${calls[0]?.status}), so it holds no reply. Record a run that works`,
    );
  }
}

function checkEncoding(firstLine: string): void {
  if (firstLine.startsWith('\x1f')) throw new Error('it is compressed. Unpack it first');
  if (firstLine.includes('\0')) throw new Error('it is not UTF-8 text. Save it as UTF-8');
  if (firstLine.startsWith('version https://git-lfs')) {
    throw new Error('it is a Git LFS pointer. Run "git lfs pull" first');
  }
}

function addRecord(record: JsonObject, recording: Recording): void {
  const runId = asString(asObject(record.run)?.id);
  if (runId && !recording.runIds.includes(runId)) recording.runIds.push(runId);
  const prompt = asObject(typeof record.request === 'string' ? tryParse(record.request) : record.request);
  const response = record.response ?? undefined;
  const fetchedId = prompt ? undefined : asString(asObject(response)?.id);
  if (fetchedId) recording.fetched.set(fetchedId, response);
  const status = asCount(record.status) ?? (record.error ? UNAVAILABLE : 200);
  // A call that the program itself gave up has no reply to give.
  if (!prompt || (response === undefined && status < 400)) return;

  const address = asString(record.url) ?? '';
  const url = new URL(URL.canParse(address) ? address : 'http://unknown/');
  const { api, model, askedForStreamUsage } = describeRequest(prompt, url);
  // Only a redirect's next request has the reply.
  if (!api || (status >= 300 && status < 400)) return;
  recording.paths.add(url.pathname);
  recording.calls.push({
    outline: outlineOf(prompt, url, api, model),
    api: api.name,
    start: startOf(record.timestamp),
    durationMs: asCount(record.durationMs) ?? 0,
    status: status < 200 || status > 599 ? UNAVAILABLE : status,
    response,
    aborted: record.aborted === true,
    askedForStreamUsage,
  });
}

/** The snippets for programs that log their own calls write seconds or milliseconds. */
function startOf(timestamp: unknown): number | undefined {
  const given = typeof timestamp === 'number' && timestamp < 1e11 ? timestamp * 1000 : timestamp;
  const time = typeof given === 'number' || typeof given === 'string' ? new Date(given).getTime() : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
