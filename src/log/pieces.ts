/**
 * Some tools log a request as JSON inside a string. No such string comes twice, but most of its pieces do, so the reader
 * keeps those. The string is then joined from them without a copy, and its own JSON is read from their bytes.
 */

import { BACKSLASH, isEscaped, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from './syntax';

const MIN_PIECE = 4 << 10;

export interface Piece {
  readonly text: string;
  readonly isLast: boolean;
  /** As UTF-8, once that was needed. */
  bytes: Buffer | undefined;
}

/** Whether the string whose text starts here starts as JSON with keys does. */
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

/** A long string, and what is known of it. */
export interface LongString {
  readonly text: string;
  readonly pieces: Piece[];
  /** The JSON in it, once that was read. */
  parsed: { value: unknown } | undefined;
}

const MAX_RECENT = 8;
const MAX_RECENT_LENGTH = 4e6;
/** Oldest first. */
const recent: LongString[] = [];

function keep(string: LongString): LongString {
  recent.push(string);
  const length = () => recent.reduce((sum, { text }) => sum + text.length, 0);
  while (recent.length > MAX_RECENT || (recent.length > 2 && length() > MAX_RECENT_LENGTH)) recent.shift();
  return string;
}

export function joined(pieces: Piece[]): string {
  const text = pieces.reduce((start, piece) => start + piece.text, '');
  return keep({ text, pieces, parsed: undefined }).text;
}

/** It has its pieces if it was joined of late. Looking into its text would copy it. */
export function longString(text: string): LongString {
  const at = recent.findLastIndex((one) => one.text === text);
  const [known] = at < 0 ? [] : recent.splice(at, 1);
  return keep(known ?? { text, pieces: [{ text, isLast: true, bytes: undefined }], parsed: undefined });
}
