import { isDeepStrictEqual } from 'node:util';
import { hashText } from '../common/hash';
import { asString, isObject, type JsonObject } from '../common/json';
import type { LogFile, Place } from '../log/types';
import { usageOf } from '../providers/usage';
import { usageIn } from './values';

/** Providers' ids have a long run that mixes digits and letters. `msg_1`, `REDACTED` and `chatcmpl-xxxx` do not. */
const LONG_RUNS = /[\w-]{20,}/g;
const ID_IN_STREAM = /"(?:id|responseId)": ?"([^"]+)"/;

export function looksGenerated(id: string | undefined): boolean {
  return id?.match(LONG_RUNS)?.some((run) => /\d/.test(run) && /[a-zA-Z]/.test(run)) ?? false;
}

/** The id of a response body, or the first one in a stream. */
export function replyId(response: unknown): string | undefined {
  if (typeof response === 'string') return ID_IN_STREAM.exec(response.slice(0, 1000))?.[1];
  return isObject(response) ? (asString(response.id) ?? asString(response.responseId)) : undefined;
}

/** Where a response has no time, its counts stand in for that in telling a copy from a mock's repeated id. */
export function countsOf(response: unknown): string | undefined {
  const usage = isObject(response) && replyId(response) !== undefined ? usageOf(usageIn(response)) : undefined;
  return usage && `${usage.input}/${usage.cacheRead}/${usage.output}`;
}

const fileNumbers = new WeakMap<LogFile, number>();
let files = 0;

/** A name for this content of a file, for keys and conversations that mean nothing outside it. */
export function fileKey(file: LogFile): string {
  if (!fileNumbers.has(file)) fileNumbers.set(file, ++files);
  return `file${fileNumbers.get(file)}`;
}

const starts = new WeakMap<LogFile, string>();

/** A hash of the first record that is offered for a file. It outlives the reader, as each recall has a new one. */
function startOf(file: LogFile, record: JsonObject): string {
  const start = starts.get(file) ?? hashText(JSON.stringify(record)).toString(36);
  starts.set(file, start);
  return start;
}

/**
 * Keys for a log whose every record is one whole call. An id alone will not do, as mocks and some gateways repeat
 * theirs, so the time must agree too. Without a believable id, only a copy of the file holds the same call again:
 * it starts with the same record, and has one of that time and length in that place.
 */
export class RecordKeys {
  private lastId: string | undefined;
  private lastRecord: JsonObject | undefined;
  private idsRepeat = false;
  private start: string | undefined;

  /** A log's own ids for its rows are believed whatever they look like. */
  constructor(
    private readonly file: LogFile,
    private readonly ids: 'of-rows' | 'of-replies' = 'of-replies',
  ) {}

  of(record: JsonObject, place: Place, id: string | undefined, time: number | string | undefined): string | undefined {
    if (id !== undefined && id === this.lastId) this.idsRepeat ||= !isDeepStrictEqual(record, this.lastRecord);
    this.lastId = id;
    this.lastRecord = record;
    if (time === undefined) return undefined;
    const believable = this.ids === 'of-rows' ? id !== undefined : looksGenerated(id);
    if (believable && !this.idsRepeat) return `${id}@${spell(time)}`;
    this.start ??= startOf(this.file, record);
    return `${this.start}@${spell(time)}@${place.offset}@${place.length}`;
  }
}

/** A time is spelt as two small integers, as a large one takes five times as long to print. */
function spell(time: number | string): string {
  return typeof time === 'string' ? time : `${Math.floor(time / 1e9)}.${(time % 1e9) | 0}`;
}
