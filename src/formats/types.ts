import type { JsonObject } from '../common/json';
import type { LogFile, Place, SkipReason } from '../log/types';
import type { Call } from '../providers/call';

/** Takes the calls found in one `LogFile`. */
export interface CallSink {
  call(call: Call, origin: Origin): void;
  skip(line: number, reason: SkipReason): void;
}

/** Where a call came from. One is kept for every request, so it is small. */
export interface Origin {
  readonly file: LogFile;
  readonly line: number;
  /** The name of the log's format. */
  readonly format: string;
  /** Reads the call from the log again, text included. `undefined` once the log no longer has it. */
  recall(): Call | undefined;
}

/** A log format: it maps records to calls, and does nothing else. */
export interface Format {
  readonly name: string;
  recognises(record: JsonObject): boolean;
  /** A reader for one file, which may remember earlier records. */
  open(file: LogFile): (record: JsonObject, place: Place) => Call[];
}
