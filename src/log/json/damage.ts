/** What can still be learnt from a line that is not one JSON value. */

import {
  CLOSE_OBJECT,
  COLON,
  COMMA,
  closes,
  closingQuote,
  openingQuote,
  OPEN_ARRAY,
  OPEN_OBJECT,
  opens,
  QUOTE,
  SPACE,
} from './syntax';

const MAX_PREFIX = 1000;
/** A logger's prefix, and the start of an object after it. */
const PREFIX = /^(.*?)\{\s*"/s;
/** An object after one of these is part of a larger value, whose start is lost. */
const INSIDE_VALUE = /(?:"\s*:|[[,])\s*$/;
/** The keys of a request or of its usage, in JSON or as Python and Node print objects. */
const KEY_OF_A_CALL = /(?:^|[{,"'])\s*(?:messages|contents|(?:input|prompt)_tokens)\\?["']?:\s*[[\d]/;

/** Where a record starts after a logger's prefix, such as `INFO:root:`, or -1. */
export function recordAfterPrefix(line: Buffer): number {
  if (!line.includes(OPEN_OBJECT)) return -1;
  const prefix = PREFIX.exec(line.toString('latin1', 0, MAX_PREFIX))?.[1];
  return prefix && !INSIDE_VALUE.test(prefix) ? prefix.length : -1;
}

/** Where a whole record starts that a writer added to a line which another left unfinished, or -1. */
export function recordAfterCut(line: Buffer): number {
  const start = line.at(-1) === CLOSE_OBJECT ? startOfLastValue(line) : -1;
  if (start <= 0 || line[start] !== OPEN_OBJECT) return -1;
  if (!expectsValue(line.subarray(0, start))) return start;
  // The object could be a part of the cut record. It is taken for a new one only if both open with the same key.
  const opening = line.subarray(0, line.indexOf(COLON) + 1);
  return opening.equals(line.subarray(start, start + opening.length)) && !isPartOfOne(line, start) ? start : -1;
}

/** Whether a line that cannot be read seems to hold a model call. */
export function mentionsCall(line: Buffer): boolean {
  return KEY_OF_A_CALL.test(line.toString('latin1'));
}

/** A record that nests objects which open as it does shows that before `start` too. */
function isPartOfOne(line: Buffer, start: number): boolean {
  return line.indexOf(line.subarray(0, line.indexOf(COLON) + 1), 1) < start;
}

/** The bracket that the last byte closes, or -1. */
function startOfLastValue(line: Buffer): number {
  let depth = 0;
  for (let at = line.length - 1; at >= 0; at--) {
    const byte = line[at];
    if (byte === QUOTE) at = openingQuote(line, at, 0);
    else if (closes(byte)) depth++;
    else if (opens(byte) && --depth === 0) return at;
  }
  return -1;
}

/** Whether JSON that starts with these bytes could go on with a value. */
function expectsValue(start: Buffer): boolean {
  let last = 0;
  for (let at = 0; at < start.length; at++) {
    const byte = start[at] as number;
    if (byte === QUOTE) at = closingQuote(start, at + 1);
    if (byte > SPACE) last = byte;
  }
  return last === COLON || last === COMMA || last === OPEN_ARRAY;
}
