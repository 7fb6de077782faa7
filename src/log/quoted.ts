import { tryParse } from '../common/json';
import { Parser } from './parser';
import { type Piece, piecesOf } from './pieces';

/** A shorter text is quicker to parse than to look for. */
const SHORT = 3 << 10;
const MAX_KEPT_BUFFER = 16 << 20;
const OPENS = /^\s*[[{]/;

let parser: Parser | undefined;
let buffer = Buffer.alloc(0);
let last: { text: string; value: unknown } | undefined;

/** The array or object that a string holds as JSON, if it does. What repeats is the same value, as in records. */
export function parseQuoted(text: string): unknown {
  if (text === last?.text) return last.value;
  const pieces = text.length < SHORT ? undefined : piecesOf(text);
  if (!pieces && !OPENS.test(text)) return undefined;
  const bytes = text.length < SHORT ? undefined : bytesOf(pieces ?? [{ text, isLast: true, bytes: undefined }]);
  if (!bytes) return tryParse(text);
  const value = (parser ??= new Parser()).parse(bytes, 0, bytes.length);
  last = { text, value: typeof value === 'symbol' ? undefined : value };
  return last.value;
}

/** None for text with half a surrogate pair, which UTF-8 cannot hold. */
function bytesOf(pieces: Piece[]): Buffer | undefined {
  let length = 0;
  for (const piece of pieces) {
    if (!piece.bytes && !piece.text.isWellFormed()) return undefined;
    length += (piece.bytes ??= Buffer.from(piece.text)).length;
  }
  if (length > buffer.length && length <= MAX_KEPT_BUFFER) buffer = Buffer.allocUnsafeSlow(2 * length);
  const whole = length <= buffer.length ? buffer.subarray(0, length) : Buffer.allocUnsafeSlow(length);
  let at = 0;
  for (const { bytes } of pieces as { bytes: Buffer }[]) {
    whole.set(bytes, at);
    at += bytes.length;
  }
  return whole;
}
