import { tryParse } from '../../common/json';
import { closingQuote, countAt, openingQuote, QUOTE } from '../../log/json/syntax';

/** A longer value is not taken: a layout that steps over it does better. */
export const MAX_SCALAR = 400;
/** The bytes of numbers, `true`, `false` and `null`. */
const IN_TOKEN = Uint8Array.from({ length: 256 }, (_, byte) => Number(/[\w.+-]/.test(String.fromCharCode(byte))));

/** A string, number, boolean or null in a layout. It knows where it stood in the line that was matched last. */
export class Scalar {
  private start = 0;
  private end = 0;
  /** The string that it was last. */
  private text = '';

  /** Returns where the scalar ends, or -1 unless that is before `limit`. */
  from(bytes: Buffer, start: number, limit: number): number {
    const stop = Math.min(limit, start + MAX_SCALAR);
    let end = start;
    if (bytes[start] === QUOTE) end = closingQuote(bytes, start + 1) + 1;
    else while (end < stop && IN_TOKEN[bytes[end] as number] === 1) end++;
    this.start = start;
    this.end = end;
    return end > start && end < stop ? end : -1;
  }

  /** The same backwards: where the scalar starts, or -1 unless that is after `limit`. */
  upTo(bytes: Buffer, end: number, limit: number): number {
    const stop = Math.max(limit, end - MAX_SCALAR);
    let start = end;
    if (bytes[end - 1] === QUOTE) start = openingQuote(bytes, end - 1, stop);
    else while (start > stop && IN_TOKEN[bytes[start - 1] as number] === 1) start--;
    this.start = start;
    this.end = end;
    return start < end && start > stop ? start : -1;
  }

  /** `undefined` if the bytes are no JSON after all. */
  valueIn(bytes: Buffer): unknown {
    const { start, end } = this;
    if (bytes[start] === QUOTE) {
      if (this.isSameText(bytes)) return this.text;
      const text = bytes.toString('utf8', start + 1, end - 1);
      return text.includes('\\') ? tryParse(`"${text}"`) : (this.text = text);
    }
    const count = countAt(bytes, start, end);
    if (count >= 0) return count;
    const token = bytes.toString('latin1', start, end);
    return token === 'null' ? null : tryParse(token);
  }

  /** A session's id or a tier is the same in line after line, and comparing is quicker than decoding. */
  private isSameText(bytes: Buffer): boolean {
    const { text, start, end } = this;
    if (text.length !== end - start - 2) return false;
    let at = text.length - 1;
    while (at >= 0 && bytes[start + 1 + at] === text.charCodeAt(at) && text.charCodeAt(at) < 0x80) at--;
    return at < 0;
  }
}
