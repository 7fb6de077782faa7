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

const MAX_RECENT = 16;
const recent: { text: string; pieces: Piece[] }[] = [];

export function joined(pieces: Piece[]): string {
  const text = pieces.reduce((start, piece) => start + piece.text, '');
  if (recent.push({ text, pieces }) > MAX_RECENT) recent.shift();
  return text;
}

/** The pieces of a string that was joined of late. Looking at its text in any other way would copy it. */
export function piecesOf(text: string): Piece[] | undefined {
  return recent.findLast((one) => one.text === text)?.pieces;
}
