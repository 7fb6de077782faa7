import {
  BACKSLASH,
  COLON,
  COMMA,
  closes,
  closingQuote,
  countAt,
  LINE_FEED,
  MAX_DEPTH,
  opens,
  QUOTE,
  SPACE,
} from './syntax';

const WORD = 64;
const WORDS = 1024;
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
  private readonly words = Array<string>(WORDS).fill('');
  /** The bytes of each word, with its closing quote. */
  private readonly spellings = new Uint8Array(WORDS * WORD);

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

  /** A short, plain string such as a key. Most come again and again, and decoding one costs more than finding it. */
  protected word(): string | undefined {
    const { bytes, spellings } = this;
    const start = this.at + 1;
    const stop = Math.min(this.end, start + WORD);
    let end = start;
    let hash = 0;
    for (; end < stop && PLAIN[bytes[end] as number] === 1; end++) hash = (hash * 33 + (bytes[end] as number)) | 0;
    if (end >= stop || bytes[end] !== QUOTE) return undefined;
    this.at = end + 1;
    const slot = hash & (WORDS - 1);
    let at = start;
    let spelt = slot * WORD;
    while (at <= end && bytes[at] === spellings[spelt]) {
      at++;
      spelt++;
    }
    if (at > end) return this.words[slot];
    while (at <= end) spellings[spelt++] = bytes[at++] as number;
    return (this.words[slot] = bytes.toString('latin1', start, end));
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
    const { bytes, end } = this;
    for (let at = this.at, open = 0; at < end; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        for (at++; at < end && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
      } else if (opens(byte)) {
        if (depth + ++open > MAX_DEPTH) throw new RangeError();
      } else if (closes(byte) && open-- === 0) {
        // An end at once would follow a comma.
        if (at === this.at) break;
        return this.parseUpTo(at + 1, '[') as unknown[];
      }
    }
    throw new SyntaxError();
  }
}
