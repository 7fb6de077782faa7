import type { Known } from './known-tree';
import { KnownValues } from './known-values';
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  closes,
  closingQuote,
  isDeeperThan,
  LINE_FEED,
  MAX_DEPTH,
  OPEN_ARRAY,
  OPEN_OBJECT,
  opens,
  QUOTE,
  SPACE,
  ZERO,
} from './syntax';

/** An array or object of up to this many bytes goes to `JSON.parse` whole. */
const SMALL = 384;
/** An element above this size is not kept when only a little of it is new, as its parts are kept already. */
const LARGE = 16 << 10;
/** After this many more small new elements than known ones, an array is taken to be one that does not repeat. */
const PATIENCE = 32;
/** How many elements that keep coming together are confirmed by one comparison. */
const RUN = 15;
const WORD = 64;
const WORDS = 4096;

/**
 * Gives what `JSON.parse` would, but parses only what it has not seen before: a repeated array element, array or long
 * string is the value that an earlier record got. Throws a `RangeError` past `MAX_DEPTH`, else a `SyntaxError`.
 */
export class RepeatParser {
  /** How many bytes of the last record were known. */
  reused = 0;
  private readonly known = new KnownValues();
  private readonly words = Array<string>(WORDS).fill('');
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;
  private end = 0;
  private learn = true;
  /** How many bytes of this record are in values that it has added to the known ones. */
  private added = 0;
  /** How many records ago the longest unseen of its known values was seen. */
  private gap = 0;

  /** Without `learn`, known values are used but no new ones are kept. */
  parse(bytes: Buffer, start: number, end: number, learn = true): unknown {
    this.learn = learn;
    this.bytes = bytes;
    this.at = start;
    this.end = end;
    this.reused = this.added = this.gap = 0;
    try {
      this.peek();
      const value = this.newValue(0);
      if (this.peek() !== undefined) throw new SyntaxError();
      return value;
    } finally {
      this.known.endRecord(this.gap, 1 - this.reused / (end - start || 1));
    }
  }

  private newValue(depth: number): unknown {
    const { bytes, at } = this;
    const first = bytes[at];
    if (first === QUOTE) return this.string();
    if (!opens(first)) return this.integer() ?? this.parseUpTo(this.endOfToken());
    if (depth >= MAX_DEPTH) throw new RangeError();
    this.at++;
    return first === OPEN_OBJECT ? this.object(depth + 1) : this.array(depth + 1);
  }

  private object(depth: number): unknown {
    const object: Record<string, unknown> = {};
    if (this.take(CLOSE_OBJECT)) return object;
    do {
      if (this.peek() !== QUOTE) throw new SyntaxError();
      const key = this.string();
      if (!this.take(COLON)) throw new SyntaxError();
      const value = this.member(depth);
      if (key !== '__proto__') object[key] = value;
      else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
    } while (this.take(COMMA));
    if (!this.take(CLOSE_OBJECT)) throw new SyntaxError();
    return object;
  }

  private member(depth: number): unknown {
    const first = this.peek();
    if (first !== QUOTE && first !== OPEN_ARRAY) return this.newValue(depth);
    const word = first === QUOTE ? this.word() : undefined;
    if (word !== undefined) return word;
    const { at: start, added } = this;
    const known = this.known.tree.find(this.bytes, start, this.end);
    if (known) return this.reuse(known, depth);
    const value = this.newValue(depth);
    // An array that gained nothing, as `tools` does and `messages` does not, is likely to come again as it is.
    const likelyAgain = first === QUOTE ? this.at - start > SMALL : this.added === added;
    if (likelyAgain) this.remember(value, start, depth, added);
    return value;
  }

  private array(depth: number): unknown[] {
    const items: unknown[] = [];
    if (this.take(CLOSE_ARRAY)) return items;
    let previous: Known | undefined;
    let patience = PATIENCE;
    /** The element since which all came as expected, its count, and where it ends. */
    let opener: Known | undefined;
    let openerCount = 0;
    let openerEnd = 0;
    do {
      this.peek();
      const { bytes, at: start, end } = this;
      const expected = previous?.next?.isAt(bytes, start, end) ? previous.next : undefined;
      const found = expected ?? this.known.tree.find(bytes, start, end);
      if (!found && patience === 0) return items.concat(this.restOfArray(depth));
      const known = found ?? this.newElement(items, depth);
      if (previous) previous.next = known;
      previous = known;
      if (!found) {
        if (this.at - start <= SMALL) patience--;
        opener = undefined;
        continue;
      }
      items.push(this.reuse(found, depth));
      patience++;
      if (found.run?.isAt(bytes, this.at, end)) {
        previous = found.run;
        for (const item of this.reuse(found.run, depth - 1) as unknown[]) items.push(item);
        patience += RUN;
        opener = undefined;
      } else if (!opener || !expected || found.length > LARGE) {
        opener = found;
        openerCount = items.length;
        openerEnd = this.at;
      } else if (items.length - openerCount === RUN && this.learn) {
        opener.run = this.known.addRun(items.slice(openerCount), bytes, openerEnd, this.at, depth - 1);
        opener = undefined;
      }
    } while (this.take(COMMA));
    if (!this.take(CLOSE_ARRAY)) throw new SyntaxError();
    return items;
  }

  private newElement(items: unknown[], depth: number): Known | undefined {
    const { at: start, added } = this;
    const value = this.newValue(depth);
    items.push(value);
    const length = this.at - start;
    const gained = this.added - added;
    if (length <= LARGE) this.known.keepOnlyStrings(start);
    else if (gained > 0 && gained <= length / 2) return undefined;
    return this.remember(value, start, depth, added);
  }

  private restOfArray(depth: number): unknown[] {
    const start = this.at;
    this.at = this.endOfContainer(start, this.end, depth - 1);
    if (this.at <= start + 1) throw new SyntaxError();
    return JSON.parse(`[${this.bytes.toString('utf8', start, this.at)}`);
  }

  private string(): string {
    return this.word() ?? (this.parseUpTo(Math.min(this.end, closingQuote(this.bytes, this.at + 1) + 1)) as string);
  }

  /** A short, plain string such as a key. Most come again and again, and decoding one costs more than finding it. */
  private word(): string | undefined {
    const { bytes } = this;
    const start = this.at + 1;
    const stop = Math.min(this.end, start + WORD);
    for (let at = start, hash = 0; at < stop; at++) {
      const byte = bytes[at] ?? 0;
      if (byte < SPACE || byte > 0x7f || byte === BACKSLASH) break;
      if (byte === QUOTE) {
        this.at = at + 1;
        const word = this.words[hash] ?? '';
        let same = word.length === at - start;
        for (let index = 0; same && index < word.length; index++)
          same = word.charCodeAt(index) === bytes[start + index];
        return same ? word : (this.words[hash] = bytes.toString('latin1', start, at));
      }
      hash = (hash * 33 + byte) & (WORDS - 1);
    }
    return undefined;
  }

  /** A count, such as most numbers in a log are. */
  private integer(): number | undefined {
    const { bytes, at: start } = this;
    const end = this.endOfToken();
    if (end === start || end - start > 9 || (bytes[start] === ZERO && end - start > 1)) return undefined;
    let value = 0;
    for (let at = start; at < end; at++) {
      const digit = (bytes[at] ?? 0) - ZERO;
      if (digit < 0 || digit > 9) return undefined;
      value = value * 10 + digit;
    }
    this.at = end;
    return value;
  }

  private reuse(known: Known, depth: number): unknown {
    if (depth > known.depth) {
      if (isDeeperThan(known.value, MAX_DEPTH - depth)) throw new RangeError();
      known.depth = depth;
    }
    this.gap = Math.max(this.gap, this.known.now - known.seen);
    known.seen = this.known.now;
    this.at += known.length;
    this.reused += known.length;
    return known.value;
  }

  private remember(value: unknown, start: number, depth: number, addedBefore: number): Known | undefined {
    // A number could be the start of another, and a few bytes are quicker to parse than to keep.
    if (!this.learn || typeof value === 'number' || this.at - start < 16) return undefined;
    this.added = addedBefore + this.at - start;
    return this.known.add(value, this.bytes, start, this.at, depth);
  }

  private parseUpTo(end: number): unknown {
    const text = this.bytes.toString('utf8', this.at, end);
    this.at = end;
    return JSON.parse(text);
  }

  /** Where the array or object that is open at `from` ends, or -1 if not before `stop`. */
  private endOfContainer(from: number, stop: number, depth: number): number {
    if (depth >= MAX_DEPTH) throw new RangeError();
    const { bytes } = this;
    for (let at = from, open = 1; at < stop; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        for (at++; at < stop && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
      } else if (opens(byte)) {
        if (depth + ++open > MAX_DEPTH) throw new RangeError();
      } else if (closes(byte) && --open === 0) {
        return at + 1;
      }
    }
    return -1;
  }

  private endOfToken(): number {
    const { bytes, end } = this;
    let { at } = this;
    while (at < end && bytes[at] !== COMMA && !closes(bytes[at])) at++;
    return at;
  }

  /** Passes whitespace, and gives the byte after it. */
  private peek(): number | undefined {
    for (; this.at < this.end; this.at++) {
      const byte = this.bytes[this.at];
      if (byte !== SPACE && byte !== LINE_FEED && byte !== 0x0d && byte !== 0x09) return byte;
    }
    return undefined;
  }

  private take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }
}
