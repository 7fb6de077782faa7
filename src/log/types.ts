/** Where a record stands in its file. */
export interface Place {
  /** Counted from 1. */
  readonly line: number;
  readonly offset: number;
  readonly length: number;
  /** Of its bytes, in a log that is followed: it finds the record again after the file was rewritten or rotated. */
  readonly hash?: number;
}

/** The content of one log. After a truncation or a rotation the same path has a new one. */
export interface LogFile {
  /** Where it is now: a rotation can change this. */
  readonly path: string;
  /** Reads a record again, unless `skim` makes enough of its bytes. `undefined` once they are gone or changed. */
  recordAt(place: Place, skim?: (bytes: Buffer) => unknown): unknown;
}

/** Why a line, or with line 0 a whole file, was left out. */
export type SkipReason =
  | 'not-json'
  | 'cut-line'
  | 'too-deep'
  | 'too-long'
  | 'not-a-record'
  | 'unknown-format'
  | 'missing-body'
  | 'unread-call'
  | 'too-many-requests'
  | 'wrong-encoding'
  | 'bad-archive';

/** Takes the records of one `LogFile`, in file order. Records may share parts, so nothing may change them. */
export interface RecordSink {
  record(value: unknown, place: Place): void;
  skip(line: number, reason: SkipReason): void;
  /** Sees a line, from `start` on, before it is parsed. Returning true says that it needs no parsing. The bytes are only lent. */
  skim?(bytes: Buffer, start: number, place: Place): boolean;
  /** The reader has reached the present end of the file. */
  caughtUp?(): void;
}

export interface LogStatus {
  path: string;
  state: 'reading' | 'ready' | 'missing' | 'unreadable' | 'cancelled';
  bytesRead: number;
  bytesTotal: number;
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
export interface Source {
  /** As last seen. */
  readonly size: number;
  /** Fills `buffer` as far as there are bytes, and returns the part that it filled. */
  read(buffer: Buffer, offset: number): Buffer;
  /** Whether it has been written to since it was last seen, yet is the same size. */
  wasRewritten(): boolean;
}
