import { mentionsCall, recordAfterCut, recordAfterPrefix } from './damage';
import { Extent } from './extent';
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COMMA,
  LINE_FEED,
  MAX_DEPTH,
  OPEN_ARRAY,
  OPEN_OBJECT,
  opens,
  QUOTE,
  SPACE,
} from './syntax';
import type { SkipReason } from '../types';

const MAX_RECORD_BYTES = 256 << 20;

export interface RecordTaker {
  /** Takes `bytes` from `start` to `end`, which stand at `offset` in the file. Returns why not, if they are no record. */
  take(bytes: Buffer, start: number, end: number, line: number, offset: number): SkipReason | undefined;
  skip(line: number, reason: SkipReason): void;
  /** Bytes that an earlier window held. */
  reread(offset: number, length: number): Buffer;
}

/** What follows a window: more bytes now, perhaps more later, or none ever. */
export type WindowEnding = 'more' | 'paused' | 'final';

/** Whitespace, the NULs that a truncation can leave, and the bytes of a byte order mark. */
const isBlank = (byte: number) => byte <= SPACE || byte === 0xef || byte === 0xbb || byte === 0xbf;

function trimEnd(bytes: Buffer, start: number, end: number): number {
  while (end > start && (bytes[end - 1] ?? 0) <= SPACE) end--;
  return end;
}

/**
 * Divides a file into records: its lines, its pretty-printed values, or the elements of its arrays. It keeps no bytes,
 * but moves `position` to the first one that it needs to see next, which can be one that it has seen.
 */
export class Splitter {
  position = 0;
  private line = 1;
  private lineStart = 0;
  private firstOnLine = true;
  private openArrays = 0;
  /** The record whose end is being looked for. */
  private extent: Extent | undefined;
  /** Set while a line that held no record is looked at as a whole, with the reason why it held none. */
  private failure: SkipReason | undefined;
  /** Set from the end of a logger's prefix to the end of its line. */
  private isAfterPrefix = false;
  private droppingLine = false;
  /** After a broken pretty-printed value, lines are dropped until one opens an object at this column or before it. */
  private resumeColumn: number | undefined;

  constructor(private readonly taker: RecordTaker) {}

  /** `bytes` start at `position`. */
  feed(bytes: Buffer, ending: WindowEnding): void {
    const base = this.position;
    while (this.position >= base) {
      const { extent } = this;
      if (extent) {
        const found = extent.scan(bytes, base);
        this.position = extent.end;
        if (!found && ending !== 'final') return;
        if (!found && extent.kind === 'value') extent.cut = true;
        this.finish(extent, bytes, base);
      } else if (this.position - base >= bytes.length || !this.advance(bytes, base, ending)) {
        return;
      }
    }
  }

  /** Takes one step between records. False if that needs bytes past the window. */
  private advance(bytes: Buffer, base: number, ending: WindowEnding): boolean {
    const at = this.position - base;
    const byte = bytes[at] ?? 0;
    const column = this.position - this.lineStart;
    if (byte === LINE_FEED) {
      this.line++;
      this.lineStart = ++this.position;
      this.firstOnLine = true;
      this.droppingLine = this.isAfterPrefix = false;
    } else if (this.droppingLine) {
      const lineFeed = bytes.indexOf(LINE_FEED, at);
      this.position = base + (lineFeed < 0 ? bytes.length : lineFeed);
    } else if (isBlank(byte)) {
      this.position++;
    } else if (this.resumeColumn !== undefined) {
      if (byte === OPEN_OBJECT && column <= this.resumeColumn) this.resumeColumn = undefined;
      else this.droppingLine = true;
    } else if (this.isAfterPrefix && !this.firstOnLine) {
      // A logger may add more after the message.
      this.droppingLine = true;
    } else if (byte === COMMA && (this.openArrays > 0 || !this.firstOnLine)) {
      this.position++;
    } else if (byte === CLOSE_ARRAY && this.openArrays > 0) {
      this.openArrays--;
      this.position++;
    } else {
      return this.begin(bytes, at, ending);
    }
    return true;
  }

  private begin(bytes: Buffer, at: number, ending: WindowEnding): boolean {
    const byte = bytes[at];
    // Looking again from here helps only if this is not already the start of a full window.
    const canWait = ending === 'more' && at > 0;
    if (byte === OPEN_OBJECT && this.firstOnLine) {
      const lineFeed = bytes.indexOf(LINE_FEED, at);
      if (lineFeed < 0 && canWait) return false;
      if (lineFeed >= 0 && this.takeLine(bytes, at, lineFeed)) return true;
    } else if (byte === OPEN_ARRAY) {
      let next = at + 1;
      while (bytes[next] !== LINE_FEED && (bytes[next] ?? 0xff) <= SPACE) next++;
      if (next === bytes.length && (canWait || ending === 'paused')) return false;
      // Anything else, such as `[INFO]`, is a stray line.
      if (
        bytes[next] === OPEN_OBJECT ||
        bytes[next] === LINE_FEED ||
        (bytes[next] === CLOSE_ARRAY && this.line === 1)
      ) {
        this.openArrays++;
        this.position++;
        return true;
      }
    }
    const inArray = this.openArrays > 0;
    const closesItself = byte === OPEN_OBJECT || (inArray && (opens(byte) || byte === QUOTE));
    this.extent = new Extent(
      closesItself ? 'value' : inArray ? 'token' : 'line',
      this.position,
      this.position - this.lineStart,
      this.isAfterPrefix,
    );
    this.firstOnLine = false;
    return true;
  }

  /** The usual case, which needs no scan: the line is one object. */
  private takeLine(bytes: Buffer, start: number, lineFeed: number): boolean {
    let end = trimEnd(bytes, start, lineFeed);
    if (bytes[end - 1] === COMMA) end--;
    if (bytes[end - 1] !== CLOSE_OBJECT || this.taker.take(bytes, start, end, this.line, this.position)) return false;
    this.position += lineFeed - start;
    return true;
  }

  private finish(extent: Extent, bytes: Buffer, base: number): void {
    const { failure } = this;
    this.extent = this.failure = undefined;
    const { start, end, cut, depth, firstLineEnd, pretty } = extent;
    const isTooLong = (cut ? (firstLineEnd ?? end) : end) - start > MAX_RECORD_BYTES;
    const whole = cut || isTooLong ? undefined : this.bytesOf(extent, bytes, base);
    let reason: SkipReason | undefined = isTooLong ? 'too-long' : depth > MAX_DEPTH ? 'too-deep' : 'cut-line';
    if (whole) reason = failure ?? this.taker.take(whole, 0, whole.length, this.line, start);

    if (!reason) {
      this.line += extent.lineFeeds;
    } else if (whole && extent.kind === 'line') {
      this.salvage(whole, start, reason, failure !== undefined);
    } else if (!cut && (pretty || this.openArrays > 0)) {
      this.taker.skip(this.line, reason === 'not-json' && whole && mentionsCall(whole) ? 'damaged-call' : reason);
      this.line += extent.lineFeeds;
    } else if (pretty || isTooLong) {
      // The lines after the first may be records, which a cut value only seemed to hold.
      this.taker.skip(this.line, reason);
      this.position = firstLineEnd ?? end;
      this.droppingLine = true;
      if (pretty) this.resumeColumn = extent.column;
    } else {
      this.failure = reason;
      this.position = start;
      this.extent = new Extent('line', start, extent.column, false);
    }
  }

  private bytesOf({ start, end }: Extent, bytes: Buffer, base: number): Buffer {
    const whole = start >= base ? bytes.subarray(start - base, end - base) : this.taker.reread(start, end - start);
    return whole.subarray(0, trimEnd(whole, 0, whole.length));
  }

  /** Looks for a record in a line that is not one as a whole. The line starts at `start` in the file. */
  private salvage(line: Buffer, start: number, reason: SkipReason, opensAsRecord: boolean): void {
    const afterPrefix = reason === 'not-json' && !this.isAfterPrefix ? recordAfterPrefix(line) : -1;
    if (afterPrefix > 0 && !(opensAsRecord && line.subarray(0, afterPrefix).includes(QUOTE))) {
      this.position = start + afterPrefix;
      this.firstOnLine = this.isAfterPrefix = true;
      return;
    }
    const afterCut = opensAsRecord ? recordAfterCut(line) : -1;
    if (reason !== 'not-json') this.taker.skip(this.line, reason);
    else this.taker.skip(this.line, afterCut > 0 ? 'cut-line' : mentionsCall(line) ? 'damaged-call' : reason);
    if (afterCut > 0) this.taker.take(line, afterCut, line.length, this.line, start + afterCut);
  }
}
