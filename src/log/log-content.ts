import type { ByteComparison } from './copies';
import type { DerivedParts } from './derived';
import type { Parser } from './json/parser';
import type { LogFile, LogListener, Place, RecordSink } from './types';

/** A file that holds records of a content, as far as the file has been read. */
export interface RecordHolder {
  readonly path: string;
  content: LogContent | undefined;
  /** The path now names another file, or none. */
  moved: boolean;
  /** The bytes of a record, if the file still has them, anywhere or else at `offset`. The next read overwrites them. */
  bytesOf(place: Place, offset?: number): Buffer | undefined;
  /** Whether the file has only grown since it was read. */
  isWhole(): boolean;
}

/** The records that a log has given so far, under whatever names and through however many rewrites. */
export class DeliveredRecords {
  /** How many records with each hash were delivered. Empty unless the log is followed. */
  readonly counts = new Map<number, number>();
  /** The readings of the files that still hold some of the records. */
  readonly readings = new Set<RecordHolder>();
  /** The key of the log's first content. */
  key: string | undefined;
}

/** A series of records that go to one sink. It outlives its file when that is renamed, copied, or written again. */
export class LogContent implements LogFile {
  /** Gone once no more records can come, and with it all that its reader remembered. */
  sink: RecordSink | undefined;
  /** These two are set when the first record is read. */
  key = '';
  original: ByteComparison | undefined;
  private editions = 0;

  constructor(
    public path: string,
    readonly delivered: DeliveredRecords,
    private readonly context: { listener: LogListener; parser: Parser; derived: DerivedParts; follow: boolean },
  ) {
    this.sink = context.listener.open(this);
  }

  get originalKey(): string {
    return this.delivered.key ?? this.key;
  }

  get edition(): number | undefined {
    return this.holder() && this.editions;
  }

  get derived(): DerivedParts {
    return this.context.derived;
  }

  isCopied({ offset, length }: Place): boolean {
    return this.original?.isEqualUpTo(offset + length) === true;
  }

  recordAt(place: Place): unknown {
    const bytes = this.bytesAt(place);
    // The parser that read the log reads this too, so the record shares its parts with those around it.
    const value = bytes && this.context.parser.parse(bytes, 0, bytes.length);
    return typeof value === 'symbol' ? undefined : value;
  }

  locate(place: Place): { text: string; path?: string } | undefined {
    const text = this.bytesAt(place)?.toString();
    if (text === undefined) return undefined;
    const readings = [...this.delivered.readings];
    return { text, path: readings.find((reading) => !reading.moved && reading.bytesOf(place, place.offset))?.path };
  }

  parseText(text: string): unknown {
    return this.context.parser.parseText(text);
  }

  /** The reader has reached the present end of the file. */
  caughtUp(): void {
    this.sink?.caughtUp?.();
    if (!this.context.follow) this.sink = undefined;
  }

  /** The reading of the file that holds this content, under a name that is still that file's. */
  holder(): RecordHolder | undefined {
    for (const reading of this.delivered.readings) if (reading.content === this && !reading.moved) return reading;
    return undefined;
  }

  add(reading: RecordHolder): void {
    if (!this.holder()) this.editions++;
    reading.content = this;
    this.delivered.readings.add(reading);
    this.updatePath();
  }

  updatePath(): void {
    this.path = this.holder()?.path ?? this.path;
  }

  private bytesAt(place: Place): Buffer | undefined {
    for (const reading of this.delivered.readings) {
      const bytes = reading.bytesOf(place);
      if (bytes) return bytes;
    }
    return undefined;
  }
}
