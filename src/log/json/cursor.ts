import {
  BACKSLASH,
  COLON,
  COMMA,
  closes,
  closingBracket,
  closingQuote,
  countAt,
  LINE_FEED,
  MAX_DEPTH,
  QUOTE,
  SPACE,
} from './syntax';

const WORD = 64;
/** The bytes that stand for themselves in a string. */
const PLAIN = new Uint8Array(256)
  .fill(1, SPACE, 0x80)
  .fill(0, QUOTE, QUOTE + 1)
  .fill(0, BACKSLASH, BACKSLASH + 1);

/** A place in the bytes of one JSON text, and the small steps from it. */
export class Cursor {
  protected bytes: Buffer = Buffer.alloc(0);
  protected at = 0;
  protected end = 0;

  /** Passes whitespace, and gives the byte after it. */
  protected peek(): number | undefined {
    for (; this.at < this.end; this.at++) {
      const byte = this.bytes[this.at];
      if (byte !== SPACE && byte !== LINE_FEED && byte !== 0x0d && byte !== 0x09) return byte;
    }
    return undefined;
  }

  protected take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  /** A short string without escapes, such as a key, which needs no parsing. */
  protected word(): string | undefined {
    const { bytes } = this;
    const start = this.at + 1;
    const stop = Math.min(this.end, start + WORD);
    let end = start;
    while (end < stop && PLAIN[bytes[end] as number] === 1) end++;
    if (end >= stop || bytes[end] !== QUOTE) return undefined;
    this.at = end + 1;
    return bytes.toString('latin1', start, end);
  }

  /** Where the string that starts here ends. */
  protected stringEnd(): number {
    return Math.min(this.end, closingQuote(this.bytes, this.at + 1) + 1);
  }

  protected string(): string {
    return this.word() ?? (this.parseUpTo(this.stringEnd()) as string);
  }

  /** A member's key, with its colon. */
  protected key(): string {
    if (this.peek() !== QUOTE) throw new SyntaxError();
    const key = this.string();
    if (!this.take(COLON)) throw new SyntaxError();
    return key;
  }

  /** A number, `true`, `false` or `null`. */
  protected token(): unknown {
    const { bytes, at: start } = this;
    let end = start;
    while (end < this.end && bytes[end] !== COMMA && !closes(bytes[end])) end++;
    const count = countAt(bytes, start, end);
    if (count < 0) return this.parseUpTo(end);
    this.at = end;
    return count;
  }

  protected parseUpTo(end: number, before = '', after = ''): unknown {
    const text = this.bytes.toString('utf8', this.at, end);
    this.at = end;
    return JSON.parse(before + text + after);
  }

  /** The elements from here to the end of an array, which is at this depth. */
  protected restOfArray(depth: number): unknown[] {
    const bracket = closingBracket(this.bytes, this.at, this.end, MAX_DEPTH - depth);
    // The elements follow a comma, so there must be at least one.
    if (bracket <= this.at) throw new SyntaxError();
    return this.parseUpTo(bracket + 1, '[') as unknown[];
  }
}
