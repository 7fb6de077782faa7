import { BACKSLASH, COMMA, closes, LINE_FEED, MAX_DEPTH, opens, QUOTE, SPACE, ZERO } from './syntax';

const WORD = 64;
const WORDS = 4096;

/** A place in the bytes of one JSON text, and the small steps from it. */
export class Cursor {
  protected bytes: Buffer = Buffer.alloc(0);
  protected at = 0;
  protected end = 0;
  private readonly words = Array<string>(WORDS).fill('');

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
    const { bytes } = this;
    const start = this.at + 1;
    const stop = Math.min(this.end, start + WORD);
    for (let at = start, hash = 0; at < stop; at++) {
      const byte = bytes[at] ?? 0;
      if (byte < SPACE || byte > 0x7f || byte === BACKSLASH) break;
      if (byte === QUOTE) {
        this.at = at + 1;
        const word = this.words[hash] ?? '';
        let same = word.length === at - start;
        for (let index = 0; same && index < word.length; index++)
          same = word.charCodeAt(index) === bytes[start + index];
        return same ? word : (this.words[hash] = bytes.toString('latin1', start, at));
      }
      hash = (hash * 33 + byte) & (WORDS - 1);
    }
    return undefined;
  }

  /** A number, `true`, `false` or `null`. Most are counts, which need no decoding. */
  protected token(): unknown {
    const { bytes, at: start } = this;
    let end = start;
    let count = 0;
    for (; end < this.end && bytes[end] !== COMMA && !closes(bytes[end]); end++) {
      const digit = (bytes[end] ?? 0) - ZERO;
      count = count >= 0 && digit >= 0 && digit <= 9 && end - start < 9 ? count * 10 + digit : -1;
    }
    if (count < 0 || end === start || (bytes[start] === ZERO && end - start > 1)) return this.parseUpTo(end);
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
