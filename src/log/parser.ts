import { RepeatParser } from './repeat-parser';
import { isDeeperThan, MAX_DEPTH, OPEN_OBJECT } from './syntax';

export const NOT_JSON = Symbol('not-json');
export const TOO_DEEP = Symbol('too-deep');

/** In a record shorter than this, there is too little to gain from what repeats. */
const SHORT = 3 << 10;
/** In a record longer than this, absurd nesting would exhaust the memory before `JSON.parse` returned. */
const LONG = 1 << 20;
const MIN_CREDIT = -(1 << 20);
const MAX_CREDIT = 16 << 20;

/** The first and last characters of JSON text. An exception costs far more than this test, and a text file has millions. */
const JSON_ENDS = /^(?:\[\]|""|nl|[tf]e|[-\d]\d|\s[^]|[^]\s)$/;

/** Turns bytes into the value that `JSON.parse` would give, by the quickest way for the log at hand. */
export class Parser {
  private readonly repeats = new RepeatParser();
  /** Looking for repeats spends it and finding them earns it, so where nothing repeats only a sample is looked at. */
  private credit = 2 << 20;

  /** Gives the value, `NOT_JSON` or `TOO_DEEP`. */
  parse(bytes: Buffer, start: number, end: number): unknown {
    const first = bytes[start] ?? 0;
    if (first !== OPEN_OBJECT && !JSON_ENDS.test(String.fromCharCode(first, bytes[end - 1] ?? 0))) return NOT_JSON;
    const length = end - start;
    const learn = length >= SHORT && this.credit > 0;
    if (length >= SHORT) this.credit = Math.max(MIN_CREDIT, this.credit + (learn ? -length : length / 32));
    try {
      if (learn || length > LONG) {
        const value = this.repeats.parse(bytes, start, end, learn);
        this.credit = Math.min(MAX_CREDIT, this.credit + 8 * this.repeats.reused);
        return value;
      }
      const value: unknown = JSON.parse(bytes.toString('utf8', start, end));
      return length > 2 * MAX_DEPTH && isDeeperThan(value, MAX_DEPTH) ? TOO_DEEP : value;
    } catch (error) {
      return error instanceof RangeError ? TOO_DEEP : NOT_JSON;
    }
  }
}
