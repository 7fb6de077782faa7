export const LINE_FEED = 0x0a;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
const ZERO = 0x30;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;

/** Later stages recurse over a record, so one with more levels than this is left out. */
export const MAX_DEPTH = 500;

export function opens(byte: number | undefined): boolean {
  return byte === OPEN_OBJECT || byte === OPEN_ARRAY;
}

export function closes(byte: number | undefined): boolean {
  return byte === CLOSE_OBJECT || byte === CLOSE_ARRAY;
}

/** Whether an odd number of backslashes, none of them before `from`, precedes `index`. */
export function isEscaped(bytes: Buffer, from: number, index: number): boolean {
  let first = index;
  while (first > from && bytes[first - 1] === BACKSLASH) first--;
  return (index - first) % 2 === 1;
}

/** The index of the quote that ends the string which `from` is in, or the length of `bytes`. */
export function closingQuote(bytes: Buffer, from: number): number {
  // Most strings are keys, which end sooner than a call to `indexOf` would return.
  let at = from;
  for (const near = Math.min(bytes.length, from + 48); at < near; at++) {
    if (bytes[at] === QUOTE) return at;
    if (bytes[at] === BACKSLASH) at++;
  }
  let quote = bytes.indexOf(QUOTE, at);
  while (quote >= 0 && isEscaped(bytes, from, quote)) quote = bytes.indexOf(QUOTE, quote + 1);
  return quote < 0 ? bytes.length : quote;
}

/**
 * The index of the bracket that closes the array or object which `from` is in, or -1 unless that is before `end`. It
 * throws a `RangeError` past `levels` more levels.
 */
export function closingBracket(bytes: Buffer, from: number, end: number, levels = Infinity): number {
  for (let at = from, depth = 0; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      at = closingQuote(bytes, at + 1);
      // Where a line was cut inside a string, what looks like a string's end is the start of the next record's key.
      const next = bytes[at + 1] ?? 0;
      if (next !== COMMA && next !== COLON && !closes(next) && next > SPACE) break;
    } else if (closes(byte) && depth-- === 0) return at;
    else if (opens(byte) && ++depth > levels) throw new RangeError();
  }
  return -1;
}

/** The index of the quote that opens the string which ends at `quote`, or -1 unless that is from `limit` on. */
export function openingQuote(bytes: Buffer, quote: number, limit: number): number {
  let at = quote - 1;
  while (at >= limit && (bytes[at] !== QUOTE || isEscaped(bytes, limit, at))) at--;
  return at < limit ? -1 : at;
}

/** The plain whole number that these bytes spell, or -1. Most tokens are such counts, which need no decoding. */
export function countAt(bytes: Buffer, start: number, end: number): number {
  // With more digits it could be rounded in another way than `JSON.parse` does.
  let count = end === start || end - start > 15 || (bytes[start] === ZERO && end - start > 1) ? -1 : 0;
  for (let at = start; at < end && count >= 0; at++) {
    const digit = (bytes[at] as number) - ZERO;
    count = digit >= 0 && digit <= 9 ? count * 10 + digit : -1;
  }
  return count;
}

/** Whether a parsed value has more than `levels` levels of arrays and objects. */
export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels <= 0) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (typeof item === 'object' && isDeeperThan(item, levels - 1)) return true;
    return false;
  }
  for (const key in value) {
    const member = (value as Record<string, unknown>)[key];
    if (typeof member === 'object' && isDeeperThan(member, levels - 1)) return true;
  }
  return false;
}
