import { tryParse } from '../../common/json';
import { BACKSLASH, countAt, isEscaped, QUOTE } from '../../log/syntax';

/** A longer value is not scanned: a layout that steps over it does better. */
export const MAX_SCALAR = 400;
/** The bytes of numbers, `true`, `false` and `null`. */
const IN_TOKEN = Uint8Array.from({ length: 256 }, (_, byte) => Number(/[\w.+-]/.test(String.fromCharCode(byte))));

export type Holder = Record<string, unknown>;

/** A string, number, boolean or null in a layout. It knows where it stood in the line that was matched last. */
export class Scalar {
  private start = 0;
  private end = 0;
  /** The string that was taken last, as it was written. */
  private text: string | undefined;

  constructor(
    /** Where its value goes, if it is wanted. */
    readonly holder?: Holder,
    private readonly key = '',
  ) {}

  /** Returns where it ends, or -1 unless that is before `limit`. */
  from(bytes: Buffer, start: number, limit: number): number {
    const stop = Math.min(limit, start + MAX_SCALAR);
    let end = start;
    if (bytes[start] !== QUOTE) {
      while (end < stop && IN_TOKEN[bytes[end] as number] === 1) end++;
    } else {
      for (end++; end < stop && bytes[end] !== QUOTE; end++) if (bytes[end] === BACKSLASH) end++;
      end++;
    }
    this.start = start;
    this.end = end;
    return end > start && end < stop ? end : -1;
  }

  /** The same backwards: where it starts, or -1 unless that is after `limit`. */
  upTo(bytes: Buffer, end: number, limit: number): number {
    const stop = Math.max(limit, end - MAX_SCALAR);
    let start = end;
    if (bytes[end - 1] !== QUOTE) {
      while (start > stop && IN_TOKEN[bytes[start - 1] as number] === 1) start--;
    } else {
      for (start -= 2; start > stop && (bytes[start] !== QUOTE || isEscaped(bytes, stop, start)); ) start--;
    }
    this.start = start;
    this.end = end;
    return start < end && start > stop ? start : -1;
  }

  /** Puts its value in place. False if it is no JSON after all. */
  take(bytes: Buffer): boolean {
    const { start, end, holder = {} } = this;
    const isString = bytes[start] === QUOTE;
    if (isString && this.isSpeltIn(bytes)) return true;
    const text = isString ? bytes.toString('utf8', start + 1, end - 1) : undefined;
    const value = text === undefined ? tokenAt(bytes, start, end) : text.includes('\\') ? tryParse(`"${text}"`) : text;
    this.text = value === undefined ? undefined : text;
    holder[this.key] = value;
    return value !== undefined;
  }

  /** A string that comes again stays the same one, which spares decoding it and comparing it. */
  private isSpeltIn(bytes: Buffer): boolean {
    const { text, start } = this;
    if (text?.length !== this.end - start - 2) return false;
    let at = text.length;
    while (at > 0 && text.charCodeAt(at - 1) === bytes[start + at]) at--;
    return at === 0;
  }
}

function tokenAt(bytes: Buffer, start: number, end: number): unknown {
  const count = countAt(bytes, start, end);
  if (count >= 0) return count;
  const token = bytes.toString('latin1', start, end);
  return token === 'null' ? null : tryParse(token);
}
