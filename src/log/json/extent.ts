import {
  CLOSE_ARRAY,
  COLON,
  COMMA,
  closes,
  closingQuote,
  isEscaped,
  LINE_FEED,
  MAX_DEPTH,
  OPEN_ARRAY,
  OPEN_OBJECT,
  opens,
  QUOTE,
  SPACE,
} from './syntax';

/** What ends a stretch of bytes: its own closing bracket or quote, the end of the line, or that and any separator. */
export type ExtentKind = 'value' | 'line' | 'token';

/** Finds the end of one record a window at a time, holding none of its bytes. Offsets are in the file. */
export class Extent {
  /** How far it has been scanned: its end, once that is found. */
  end: number;
  /** Whether the end is where it proved to be cut short. */
  cut = false;
  depth = 0;
  lineFeeds = 0;
  firstLineEnd: number | undefined;
  /** Whether its first line holds only the opening bracket, as a pretty-printer writes it. */
  pretty = false;
  private inString = false;
  private escaped = false;
  /** The last byte that was not whitespace, and where the present line starts if it has none yet. */
  private last = 0;
  private blankSince: number | undefined;

  constructor(
    readonly kind: ExtentKind,
    readonly start: number,
    readonly column: number,
    /** After a logger's prefix, the next line starts with a prefix too. */
    private readonly endsWithLine: boolean,
  ) {
    this.end = start;
  }

  /** Goes on through `bytes`, which start at `base`. True when the end is found. */
  scan(bytes: Buffer, base: number): boolean {
    const from = this.end - base;
    const end = this.kind === 'value' ? this.endOfValue(bytes, from, base) : this.endOfText(bytes, from);
    this.end = base + (end < 0 ? bytes.length : end);
    return end >= 0;
  }

  private endOfText(bytes: Buffer, from: number): number {
    if (this.kind === 'line') return bytes.indexOf(LINE_FEED, from);
    for (let at = from; at < bytes.length; at++) {
      if (bytes[at] === LINE_FEED || bytes[at] === COMMA || bytes[at] === CLOSE_ARRAY) return at;
    }
    return -1;
  }

  private endOfValue(bytes: Buffer, from: number, base: number): number {
    for (let at = from; at < bytes.length; at++) {
      if (this.inString) {
        at = this.endOfString(bytes, at);
        if (at === bytes.length) break;
        if (bytes[at] === LINE_FEED) return this.cutAt(at);
        this.inString = false;
        if (this.depth === 0) return at + 1;
        continue;
      }
      const byte = bytes[at] ?? 0;
      if (byte === LINE_FEED) {
        if (this.lineFeeds++ === 0) {
          this.firstLineEnd = base + at;
          this.pretty = this.depth === 1 && opens(this.last);
        }
        this.blankSince = base + at + 1;
        if (this.depth > MAX_DEPTH || this.endsWithLine) return this.cutAt(at);
      }
      if (byte <= SPACE) continue;
      if (byte === OPEN_OBJECT && this.startsAnother(base + at)) return this.cutAt(at);
      this.last = byte;
      this.blankSince = undefined;
      if (byte === QUOTE) this.inString = true;
      else if (opens(byte)) this.depth++;
      else if (closes(byte) && --this.depth === 0) return at + 1;
    }
    return -1;
  }

  /** The index of the closing quote, or of a line feed before it, or the length of `bytes`. */
  private endOfString(bytes: Buffer, at: number): number {
    const from = this.escaped && bytes[at] !== LINE_FEED ? at + 1 : at;
    const quote = closingQuote(bytes, from);
    this.escaped = quote === bytes.length && isEscaped(bytes, from, quote);
    if (quote - from > 64) {
      const lineFeed = bytes.subarray(from, quote).indexOf(LINE_FEED);
      return lineFeed < 0 ? quote : from + lineFeed;
    }
    for (let index = from; index < quote; index++) if (bytes[index] === LINE_FEED) return index;
    return quote;
  }

  /** Whether an opening brace is the next record's: it begins a line, where this one could not have an object. */
  private startsAnother(offset: number): boolean {
    if (this.blankSince === undefined || this.last === OPEN_ARRAY) return false;
    const outdented = offset - this.blankSince <= this.column;
    return (this.last !== COLON && this.last !== COMMA) || (outdented && this.lineFeeds === 1);
  }

  private cutAt(at: number): number {
    this.cut = true;
    return at;
  }
}
