import { isObject, type JsonObject } from '../common/json';
import { WeakLast } from '../common/memo';
import type { LogFile, Place, RecordSink, SkipReason } from '../log/types';
import { type LastEnvelope, placeIn, recordAt, recordsIn } from './envelopes';
import { formatOf } from './list';
import { RecordOrigin } from './origin';
import type { SharedState } from './shared-state';
import type { Skimmer } from './skim/skimmer';
import type { CallSink, Format, Output, Reader } from './types';

/** Turns the records of one log into calls, whatever its format. */
export function readCalls(file: LogFile, sink: CallSink, shared: SharedState): RecordSink {
  return new CallReader(file, sink, shared);
}

/** Of the lines before the first known record, this many are listed one by one. */
const MAX_HELD = 10_000;

interface HeldLine {
  line: number;
  reason: SkipReason;
  place?: Place;
}

class CallReader implements RecordSink {
  private readonly readers = new Map<Format, Reader>();
  /** The format of the latest record, and its reader. */
  private format: Format | undefined;
  private reader: Reader | undefined;
  private skimmer: Skimmer | undefined;
  /** Lines before the first known record: bookkeeping, stray lines, or all there is to a file that is no log. */
  private readonly held: HeldLine[] = [];
  private saidUnknown = false;
  private readonly lastEnvelope: LastEnvelope = new WeakLast();
  /** The record that is being read, and why records were skipped, by their hashes. */
  private place: Place | undefined;
  private readonly skippedRecords = new Map<number, SkipReason>();

  constructor(
    private readonly file: LogFile,
    private readonly sink: CallSink,
    private readonly shared: SharedState,
  ) {}

  record(value: unknown, place: Place): void {
    if (this.recognise(value, place)) return;
    const records = recordsIn(value);
    if (!records) return this.stray(value, place);
    for (const [index, record] of records.entries()) {
      const inner = placeIn(place, index, this.lastEnvelope);
      if (!this.recognise(record, inner)) this.stray(record, inner);
    }
  }

  skip(line: number, reason: SkipReason): void {
    const suggestsOtherFile = reason === 'not-json' || (reason === 'cut-line' && this.held.length > 0);
    if (!this.format && line > 0 && suggestsOtherFile) this.hold({ line, reason });
    else this.sink.skip(line, reason);
  }

  skim(bytes: Buffer, start: number, place: Place): boolean {
    const record = this.skimmer?.match(bytes, start, place.length);
    if (record) this.read(record, place);
    return record !== undefined;
  }

  moved(hash: number, line: number): void {
    const reason = this.skippedRecords.get(hash);
    if (reason) this.sink.skip(line, reason);
  }

  caughtUp(): void {
    try {
      for (const reader of this.readers.values()) reader.caughtUp?.();
    } catch (error) {
      this.sink.fail(error, this.place?.line ?? 0);
    }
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
    this.skimmer?.learn(value);
    this.read(value, place);
    return true;
  }

  private stray(value: unknown, place: Place): void {
    if (!this.format) this.hold({ line: place.line, reason: 'not-a-record', place });
    else if (isObject(value) && this.format.tolerates?.(value)) this.read(value, place);
    else this.skipRecord(place.line, 'not-a-record', place);
  }

  private read(record: JsonObject, place: Place): void {
    this.place = place;
    try {
      this.reader?.read(record, place);
    } catch (error) {
      this.sink.fail(error, place.line);
    }
  }

  private switchTo(format: Format): void {
    const { file, sink } = this;
    const out: Output = {
      call(call, place, part = 0) {
        // A call with a key is known again by that. One without is known only by its file.
        if (call.key !== undefined || !file.isCopied(place))
          sink.call(call, new RecordOrigin(file, format, place, part));
      },
      total: (total, line) => sink.total(total, line),
      withdraw: (key) => sink.withdraw(key),
      skip: (line, reason) => this.skipRecord(line, reason, this.place),
    };
    this.format = format;
    this.skimmer = format.skimmer && this.shared.get(format.skimmer);
    this.reader = this.readers.get(format) ?? format.open(file, out, this.shared);
    this.readers.set(format, this.reader);
    for (const { line, reason, place } of this.held.splice(0)) {
      if (place && format.tolerates) this.stray(recordAt(file, place), place);
      else this.skipRecord(line, reason, place);
    }
  }

  private skipRecord(line: number, reason: SkipReason, place: Place | undefined): void {
    if (place?.hash !== undefined && place.line === line) this.skippedRecords.set(place.hash, reason);
    this.sink.skip(line, reason);
  }

  private hold(held: HeldLine): void {
    if (this.held.length < MAX_HELD) this.held.push(held);
  }
}
