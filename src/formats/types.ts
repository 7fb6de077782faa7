import type { JsonObject } from '../common/json';
import type { LogFile, Place, SkipReason } from '../log/types';
import type { Call } from '../providers/call';
import type { SharedState } from './shared-state';
import type { Skimmer } from './skim/skimmer';

export interface LoggedCall extends Call {
  /** The log says that the request is its conversation's previous one with more messages, and no other change. */
  onlyAdds?: boolean;
}

/** A log's own count of a session's input tokens, which may take in calls that the log has no line for. */
export interface StatedTotal {
  /** The session's conversations have this id, or go on from it with `/` or `#`. */
  session: string;
  input: number;
  /** The time of the last call that the count can include. */
  until: number;
}

/** Takes the calls found in one `LogFile`. */
export interface CallSink {
  call(call: LoggedCall, origin: Origin): void;
  total(total: StatedTotal, line: number): void;
  /** The call with this key has turned out to be none. */
  withdraw(key: string): void;
  skip(line: number, reason: SkipReason): void;
  /** A reader threw on this line. Readers accept any JSON, so the fault is ours and not the log's. */
  fail(error: unknown, line: number): void;
}

/** Where a call came from. One is kept for every request, so it is small. */
export interface Origin {
  readonly file: LogFile;
  readonly line: number;
  /** The name of the log's format. */
  readonly format: string;
  /** Reads the call's own record again, text included. `undefined` once the log no longer has it. */
  recall(): Call | undefined;
  /** The text of the record and, if a file still has it on `line`, that file's path. `undefined` once it is gone. */
  locate(): { text: string; path?: string } | undefined;
}

/** A log format: it maps records to calls. */
export interface Format {
  readonly name: string;
  /** Whether this record alone shows the format. Bookkeeping need not. */
  recognises(record: JsonObject): boolean;
  /** Whether a record that no format recognises is this format's bookkeeping, and so no stray line. */
  tolerates?(record: JsonObject): boolean;
  /**
   * For logs that are mostly text of no use here. Their reader may be given records with only the fields that it needs,
   * and must keep no object of such a record.
   */
  readonly skimmer?: () => Skimmer;
  /** A reader for one file, which may remember earlier records. */
  open(file: LogFile, out: Output, shared: SharedState): Reader;
}

export interface Reader {
  read(record: JsonObject, place: Place): void;
  caughtUp?(): void;
}

export interface Output extends Pick<CallSink, 'withdraw' | 'skip' | 'total'> {
  /**
   * `part` tells apart the calls of one record. A fresh reader that is given only the record at `place` must give
   * the same `request` for the same part; a body that needs more than that record goes in `loadRequest`.
   */
  call(call: LoggedCall, place: Place, part?: number): void;
}
