import { tryParse } from '../common/json';
import { Parser } from './parser';
import { type LongString, longString, type Piece } from './pieces';

/** A shorter text is quicker to parse than to look for. */
const SHORT = 3 << 10;
const MAX_KEPT_BUFFER = 16 << 20;
const OPENS = /^\s*[[{]/;

let parser: Parser | undefined;
let buffer = Buffer.alloc(0);

/** The array or object that a string holds as JSON, if it does. What repeats is the same value, as in records. */
export function parseQuoted(text: string): unknown {
  if (text.length < SHORT) return OPENS.test(text) ? tryParse(text) : undefined;
  const string = longString(text);
  return (string.parsed ??= { value: parsePieces(string) }).value;
}

function parsePieces({ text, pieces }: LongString): unknown {
  if (!OPENS.test(pieces[0]?.text ?? '')) return undefined;
  const bytes = bytesOf(pieces);
  const value = bytes ? (parser ??= new Parser()).parse(bytes, 0, bytes.length) : tryParse(text);
  return typeof value === 'symbol' ? undefined : value;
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
