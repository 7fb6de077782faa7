import type { Bytes } from '../common/units';
import type { DerivedParts } from './derived';

/** Where a record stands in its file. */
export interface Place {
  /** Counted from 1. */
  readonly line: number;
  readonly offset: Bytes;
  readonly length: Bytes;
  /** The hash of the record's bytes, in a log that is followed. It finds the record again after a rewrite or a rotation. */
  readonly hash?: number;
}

/** The content of one log. After a truncation or a rotation the same path has a new one. */
export interface LogFile {
  /** Where it is now: a rotation can change this. */
  readonly path: string;
  /** Names this content in keys that mean nothing outside it. A copy of the file has the same name. */
  readonly key: string;
  /** The `key` of the first content that this log had. It stays the same when the file is written again. */
  readonly originalKey: string;
  /** Changes when the file is written again, which voids its skipped lines. Unset while no file holds this content. */
  readonly edition: number | undefined;
  /** Whether another open log has the same bytes, from its start to the end of this record. */
  isCopied(place: Place): boolean;
  /** Reads a record again. `undefined` once its bytes are gone or changed. */
  recordAt(place: Place): unknown;
  /** A record's text, and the path of a file that still has the record in its first place, if one does. */
  locate(place: Place): { text: string; path?: string } | undefined;
  /** The value of JSON that a record holds in a string. Its repeated parts are shared, as those of records are. */
  parseText(text: string): unknown;
  /** Shared by the logs that were opened together. */
  readonly derived: DerivedParts;
}

/** Why a line, or with line 0 a whole file, was left out. */
export type SkipReason =
  | 'not-json'
  | 'damaged-call'
  | 'cut-line'
  | 'too-deep'
  | 'too-long'
  | 'not-a-record'
  | 'unknown-format'
  | 'missing-body'
  | 'ambiguous-date'
  | 'unread-call'
  | 'too-many-requests'
  | 'wrong-encoding'
  | 'bad-archive';

/** Takes the records of one `LogFile`, in file order. Records may share parts, so nothing may change them. */
export interface RecordSink {
  record(value: unknown, place: Place): void;
  skip(line: number, reason: SkipReason): void;
  /** Sees a line before it is parsed, and returns true if it needs no parsing. It must not keep the bytes. */
  skim?(bytes: Buffer, start: number, place: Place): boolean;
  /** A record with this hash was delivered before, and is now on this line of a new edition of the file. */
  moved?(hash: number, line: number): void;
  /** The reader has reached the present end of the file. */
  caughtUp?(): void;
}

export interface LogStatus {
  path: string;
  /** `empty` is for a folder or a glob that is followed, and holds no log at present. */
  state: 'reading' | 'ready' | 'empty' | 'missing' | 'unreadable' | 'cancelled';
  bytesRead: Bytes;
  bytesTotal: Bytes;
  /** The system's error code, for an unreadable log. */
  error?: string;
}

export interface LogListener {
  open(file: LogFile): RecordSink;
  /** Called after each stretch of records, while no record is being read. */
  betweenRecords(): void;
  /** Called every few ms of reading, and when a status changes. */
  progress(): void;
  /** Everything known has been read. */
  settled(): void;
}

/** Bytes that can be read at any offset. */
export interface ByteSource {
  /** The size when the source was last looked at. */
  readonly size: Bytes;
  /** Fills `buffer` as far as there are bytes, and returns the part that it filled. */
  read(buffer: Buffer, offset: Bytes): Buffer;
  /** Whether it has been written to since it was last seen, yet is the same size. */
  wasRewritten(): boolean;
}
