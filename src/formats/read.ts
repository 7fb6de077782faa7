import { isObject, type JsonObject } from '../common/json';
import type { LogFile, Place, RecordSink, SkipReason } from '../log/types';
import { formats } from './list';
import { RecordOrigin } from './origin';
import type { CallSink, Format, Reader } from './types';

/** Turns the records of one log into calls, whatever its format. */
export function readCalls(file: LogFile, sink: CallSink): RecordSink {
  return new CallReader(file, sink);
}

/** Of the lines before the first known record, this many are listed one by one. */
const MAX_HELD = 10_000;

interface Held {
  line: number;
  reason: SkipReason;
  place?: Place;
}

class CallReader implements RecordSink {
  private readonly readers = new Map<Format, Reader>();
  /** The format of the latest record, and its reader. */
  private format: Format | undefined;
  private reader: Reader | undefined;
  /** Lines before the first known record: bookkeeping, stray lines, or all there is to a file that is no log. */
  private held: Held[] = [];
  private saidUnknown = false;

  constructor(
    private readonly file: LogFile,
    private readonly sink: CallSink,
  ) {}

  skip(line: number, reason: SkipReason): void {
    // Only lines that suggest another kind of file are held back.
    if (this.format || line === 0 || reason !== 'not-json') this.sink.skip(line, reason);
    else this.hold({ line, reason });
  }

  skim(bytes: Buffer, place: Place): boolean {
    return this.reader?.skim?.(bytes, place) ?? false;
  }

  caughtUp(): void {
    for (const reader of this.readers.values()) reader.caughtUp?.();
    if (this.held.length === 0 || this.saidUnknown) return;
    this.saidUnknown = true;
    this.sink.skip(0, 'unknown-format');
  }

  record(value: unknown, place: Place): void {
    const format = isObject(value) ? this.formatOf(value) : undefined;
    if (format) this.read(format, value as JsonObject, place);
    else if (this.format) this.sink.skip(place.line, 'not-a-record');
    else this.hold({ line: place.line, reason: 'not-a-record', place });
  }

  private formatOf(record: JsonObject): Format | undefined {
    for (const format of formats) if (format.recognises(record)) return format;
    return this.format?.tolerates?.(record) ? this.format : undefined;
  }

  private read(format: Format, record: JsonObject, place: Place): void {
    if (format !== this.format) this.switchTo(format);
    try {
      this.reader?.read(record, place);
    } catch {
      this.sink.skip(place.line, 'not-a-record');
    }
  }

  private switchTo(format: Format): void {
    const { file, sink } = this;
    this.format = format;
    this.reader =
      this.readers.get(format) ??
      format.open(file, {
        call: (call, place, part = 0) => sink.call(call, new RecordOrigin(file, format, place, part, call.loadRequest)),
        skip: (line, reason) => sink.skip(line, reason),
      });
    this.readers.set(format, this.reader);
    for (const { line, reason, place } of this.held.splice(0)) {
      const record = place && format.tolerates && file.recordAt(place);
      if (!isObject(record) || !format.tolerates?.(record)) sink.skip(line, reason);
    }
  }

  private hold(held: Held): void {
    if (this.held.length < MAX_HELD) this.held.push(held);
  }
}
