import { isObject, type JsonObject } from '../common/json';
import type { LogFile, Place, RecordSink, SkipReason } from '../log/types';
import { placeIn, recordAt, recordsIn } from './envelopes';
import { formatOf } from './list';
import { RecordOrigin } from './origin';
import type { CallSink, Format, Output, Reader } from './types';

/**
 * Turns the records of one log into calls, whatever its format. Logs that are open together are given the same
 * `scope`, which may be any object, so that a batch's results find their requests.
 */
export function readCalls(file: LogFile, sink: CallSink, scope: object = file): RecordSink {
  return new CallReader(file, sink, scope);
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
  private readonly held: Held[] = [];
  private saidUnknown = false;

  constructor(
    private readonly file: LogFile,
    private readonly sink: CallSink,
    private readonly scope: object,
  ) {}

  record(value: unknown, place: Place): void {
    if (this.recognise(value, place)) return;
    const records = recordsIn(value);
    if (!records) return this.stray(value, place);
    for (const [index, record] of records.entries()) {
      const inner = placeIn(place, index);
      if (!this.recognise(record, inner)) this.stray(record, inner);
    }
  }

  skip(line: number, reason: SkipReason): void {
    const suggestsOtherFile = reason === 'not-json' || (reason === 'cut-line' && this.held.length > 0);
    if (!this.format && line > 0 && suggestsOtherFile) this.hold({ line, reason });
    else this.sink.skip(line, reason);
  }

  skim(bytes: Buffer, start: number, place: Place): boolean {
    const record = this.format?.layouts?.match(bytes, start, place.length);
    if (record) this.read(record, place);
    return record !== undefined;
  }

  caughtUp(): void {
    for (const reader of this.readers.values()) reader.caughtUp?.();
    if (this.held.length === 0 || this.saidUnknown) return;
    this.saidUnknown = true;
    // A file that is one broken document may well be a log, and its user should hear what is wrong with it.
    const only = this.held.length === 1 && this.held[0]?.reason === 'not-json' ? this.held.pop() : undefined;
    if (only) this.sink.skip(only.line, only.reason);
    this.sink.skip(0, 'unknown-format');
  }

  private recognise(value: unknown, place: Place): boolean {
    if (!isObject(value)) return false;
    const format = formatOf(value);
    if (!format) return false;
    if (format !== this.format) this.switchTo(format);
    format.layouts?.learn(value);
    this.read(value, place);
    return true;
  }

  private stray(value: unknown, place: Place): void {
    if (!this.format) this.hold({ line: place.line, reason: 'not-a-record', place });
    else if (isObject(value) && this.format.tolerates?.(value)) this.read(value, place);
    else this.sink.skip(place.line, 'not-a-record');
  }

  private read(record: JsonObject, place: Place): void {
    try {
      this.reader?.read(record, place);
    } catch (error) {
      this.sink.fail(error, place.line);
    }
  }

  private switchTo(format: Format): void {
    const { file, sink } = this;
    const out: Output = {
      call: (call, place, part = 0) => sink.call(call, new RecordOrigin(file, format, place, part)),
      withdraw: (key) => sink.withdraw(key),
      skip: (line, reason) => sink.skip(line, reason),
    };
    this.format = format;
    this.reader = this.readers.get(format) ?? format.open(file, out, this.scope);
    this.readers.set(format, this.reader);
    for (const { line, reason, place } of this.held.splice(0)) {
      if (place && format.tolerates) this.stray(recordAt(file, place), place);
      else sink.skip(line, reason);
    }
  }

  private hold(held: Held): void {
    if (this.held.length < MAX_HELD) this.held.push(held);
  }
}
