import { isDeepStrictEqual } from 'node:util';
import { hashText } from '../common/hash';
import { asString, isObject, type JsonObject } from '../common/json';
import type { LogFile, Place } from '../log/types';
import { usageOf } from '../providers/usage';
import { isInner } from './envelopes';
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

/**
 * Keys for a log whose every record is one whole call. An id alone will not do, as mocks and some gateways repeat
 * theirs, so the time must agree too. Without a believable id, only a copy of the file holds the same call again.
 */
export class RecordKeys {
  private lastId: string | undefined;
  private lastRecord: JsonObject | undefined;
  private idsRepeat = false;
  /** How often each record inside a document has come, by its hash. */
  private readonly innerRecords = new Map<number, number>();

  /** A log's own ids for its rows are believed whatever they look like. */
  constructor(
    private readonly file: LogFile,
    private readonly ids: 'of-rows' | 'of-replies' = 'of-replies',
  ) {}

  of(record: JsonObject, place: Place, id: string | undefined, time: number | string | undefined): string | undefined {
    if (id !== undefined && id === this.lastId) this.idsRepeat ||= !isDeepStrictEqual(record, this.lastRecord);
    this.lastId = id;
    this.lastRecord = record;
    const believable = this.ids === 'of-rows' ? id !== undefined : looksGenerated(id);
    if (believable && !this.idsRepeat && time !== undefined) return `${id}@${time}`;
    // A later line can name a response by its id. Other calls need no key, as a copy's lines are not read twice.
    return id === undefined && !isInner(place) ? undefined : this.ofPlace(record, place);
  }

  /** A key that only a copy or a later edition of the file gives again. */
  ofPlace(record: JsonObject, place: Place): string {
    if (!isInner(place)) return `${this.file.key}@${place.offset}@${place.length}`;
    // A document is written again as it grows, and then only their content shows which of its records are old.
    const hash = hashText(JSON.stringify(record));
    const count = (this.innerRecords.get(hash) ?? 0) + 1;
    this.innerRecords.set(hash, count);
    return `${this.file.originalKey}@${hash}#${count}`;
  }
}
