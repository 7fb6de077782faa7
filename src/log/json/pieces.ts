/**
 * Some tools log a request as JSON inside a string. No such string comes twice, but most of its pieces do, so the parser
 * keeps the pieces. The string is then joined from them without a copy, and the JSON in it is read from their bytes.
 */

import { BACKSLASH, isEscaped, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from './syntax';

const MIN_PIECE = 4 << 10;
const MAX_KEPT_BUFFER = 16 << 20;
const MAX_RECENT = 8;
const MAX_RECENT_LENGTH = 4e6;

export interface StringPiece {
  readonly text: string;
  readonly isLast: boolean;
  /** The text as UTF-8, once that was needed. */
  bytes: Buffer | undefined;
}

/** Whether the string whose text starts here looks like a JSON object, or a list of them. */
export function holdsJson(bytes: Buffer, at: number): boolean {
  const brace = bytes[at] === OPEN_ARRAY ? at + 1 : at;
  return bytes[brace] === OPEN_OBJECT && bytes[brace + 1] === BACKSLASH;
}

/**
 * The index of the quote that ends the piece which starts here: the string's own, or that of the first `{\"` past the
 * least length. So no piece is the start of another, and text that has shifted is soon cut in the same places again.
 */
export function endOfPiece(bytes: Buffer, start: number): number {
  let quote = bytes.indexOf(QUOTE, start);
  while (quote >= 0 && isEscaped(bytes, start, quote)) {
    if (quote - start >= MIN_PIECE && bytes[quote - 2] === OPEN_OBJECT) break;
    quote = bytes.indexOf(QUOTE, quote + 1);
  }
  return quote < 0 ? bytes.length : quote;
}

/** The strings that one parser has lately joined from pieces. */
export class JoinedStrings {
  /** Oldest first. */
  private readonly recent: { text: string; pieces: StringPiece[] }[] = [];
  private buffer = Buffer.alloc(0);

  join(pieces: StringPiece[]): string {
    const { recent } = this;
    const text = pieces.reduce((start, piece) => start + piece.text, '');
    recent.push({ text, pieces });
    const length = () => recent.reduce((sum, one) => sum + one.text.length, 0);
    while (recent.length > MAX_RECENT || (recent.length > 2 && length() > MAX_RECENT_LENGTH)) recent.shift();
    return text;
  }

  /**
   * Any text as UTF-8, in a buffer that the next call uses again. Text that was joined here is neither copied nor
   * encoded again. Text with half a surrogate pair has no UTF-8.
   */
  bytesOf(text: string): Buffer | undefined {
    const pieces = this.recent.findLast((one) => one.text === text)?.pieces ?? [
      { text, isLast: true, bytes: undefined },
    ];
    let length = 0;
    for (const piece of pieces) {
      if (!piece.bytes && !piece.text.isWellFormed()) return undefined;
      length += (piece.bytes ??= Buffer.from(piece.text)).length;
    }
    if (length > this.buffer.length && length <= MAX_KEPT_BUFFER) this.buffer = Buffer.allocUnsafeSlow(2 * length);
    const whole = length <= this.buffer.length ? this.buffer.subarray(0, length) : Buffer.allocUnsafeSlow(length);
    let at = 0;
    for (const { bytes } of pieces as { bytes: Buffer }[]) {
      whole.set(bytes, at);
      at += bytes.length;
    }
    return whole;
  }
}
