import { tryParse } from '../../common/json';
import { RepeatParser } from './repeat-parser';
import { closingQuote, isDeeperThan, MAX_DEPTH, OPEN_OBJECT, QUOTE } from './syntax';

export const NOT_JSON = Symbol('not-json');
export const TOO_DEEP = Symbol('too-deep');

/** In a record shorter than this, there is too little to gain from what repeats. */
const SHORT = 8 << 10;
/** In a record longer than this, absurd nesting would exhaust the memory before `JSON.parse` returned. */
const LONG = 1 << 20;
const MIN_BUDGET = -(1 << 20);
const MAX_BUDGET = 16 << 20;

/** The first and last characters of JSON text. An exception costs far more than this test, and a text file has millions. */
const JSON_ENDS = /^(?:\[\]|""|nl|[tf]e|[-\d]\d|\s[^]|[^]\s)$/;
/** Python's `json.dumps` writes these by default, though JSON has no such numbers. */
const NON_FINITE = /\bNaN\b|-?\bInfinity\b/g;

/** Turns bytes into the value that `JSON.parse` would give, by the quickest way for the log at hand. */
export class Parser {
  private readonly repeats = new RepeatParser();
  /**
   * How many more bytes may be searched for repeats. A byte that is found to repeat earns two, and 32 bytes that are
   * parsed plainly earn one. So in a log where nothing repeats, only a sample of the records is searched.
   */
  private budget = 2 << 20;

  /** Gives the value, `NOT_JSON` or `TOO_DEEP`. Python's `NaN` and `Infinity` become `null`. */
  parse(bytes: Buffer, start: number, end: number): unknown {
    const first = bytes[start] ?? 0;
    if (first !== OPEN_OBJECT && !JSON_ENDS.test(String.fromCharCode(first, bytes[end - 1] ?? 0))) return NOT_JSON;
    const value = this.parseStrictly(bytes, start, end);
    const mended = value === NOT_JSON && withFiniteNumbers(bytes.subarray(start, end));
    return mended ? this.parseStrictly(mended, 0, mended.length) : value;
  }

  /** The value of JSON that a record holds in a string, or `undefined`. Its repeated parts are shared too. */
  parseText(text: string): unknown {
    const bytes = text.length < SHORT ? undefined : this.repeats.strings.bytesOf(text);
    const value = bytes ? this.parse(bytes, 0, bytes.length) : tryParse(text);
    return typeof value === 'symbol' ? undefined : value;
  }

  private parseStrictly(bytes: Buffer, start: number, end: number): unknown {
    const length = end - start;
    const learn = length >= SHORT && this.budget > 0;
    if (length >= SHORT) this.budget = Math.max(MIN_BUDGET, this.budget + (learn ? -length : length / 32));
    try {
      if (learn || length > LONG) {
        const value = this.repeats.parse(bytes, start, end, learn);
        this.budget = Math.min(MAX_BUDGET, this.budget + 2 * this.repeats.reused);
        return value;
      }
      const value: unknown = JSON.parse(bytes.toString('utf8', start, end));
      return length > 2 * MAX_DEPTH && isDeeperThan(value, MAX_DEPTH) ? TOO_DEEP : value;
    } catch (error) {
      if (error instanceof RangeError) return TOO_DEEP;
      if (error instanceof SyntaxError) return NOT_JSON;
      throw error;
    }
  }
}

/** A copy with `null` for each number that is not finite, if there is such a number outside the strings. */
function withFiniteNumbers(bytes: Buffer): Buffer | undefined {
  if (!bytes.includes('NaN') && !bytes.includes('Infinity')) return undefined;
  const parts: Buffer[] = [];
  let copied = 0;
  for (let at = 0; at < bytes.length; ) {
    const quote = bytes.indexOf(QUOTE, at);
    const end = quote < 0 ? bytes.length : quote;
    const between = end - at < 'NaN'.length ? '' : bytes.toString('latin1', at, end);
    const mended = between.replace(NON_FINITE, 'null');
    if (mended !== between) {
      parts.push(bytes.subarray(copied, at), Buffer.from(mended, 'latin1'));
      copied = end;
    }
    at = closingQuote(bytes, end + 1) + 1;
  }
  return parts.length > 0 ? Buffer.concat([...parts, bytes.subarray(copied)]) : undefined;
}
