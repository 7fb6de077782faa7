import { Cursor } from './cursor';
import { type KnownValue, KnownTree } from './known-tree';
import { KnownValues } from './known-values';
import { endOfPiece, holdsJson, JoinedStrings, type StringPiece } from './pieces';
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COMMA,
  isDeeperThan,
  isEscaped,
  MAX_DEPTH,
  OPEN_ARRAY,
  OPEN_OBJECT,
  opens,
  QUOTE,
} from './syntax';

/** A string of up to this many bytes is kept only as a part of something else. */
const SMALL = 384;
/** An element above this size is not kept when only a little of it is new, as its parts are kept already. */
const LARGE = 16 << 10;
/** After this many more small new elements than known ones, an array is taken to be one that does not repeat. */
const PATIENCE = 32;
/** The first parts of an element come again only with it, apart from their long strings, so they are not looked for. */
const FEW_PARTS = 4;
/** How many elements that keep coming together are confirmed by one comparison. */
const RUN = 15;

/**
 * Gives what `JSON.parse` would, but parses only what it has not seen before: a repeated array element, array or long
 * string is the value that an earlier record got. Throws a `RangeError` past `MAX_DEPTH`, else a `SyntaxError`.
 */
export class RepeatParser extends Cursor {
  /** How many bytes of the last record were known. */
  reused = 0;
  readonly strings = new JoinedStrings();
  private readonly known = new KnownValues();
  private readonly values = new KnownTree();
  private readonly pieces = new KnownTree();
  private learn = true;
  /** How many bytes of this record are in values that it has added to the known ones. */
  private added = 0;
  /** The most records that have passed since one of this record's known values was last seen. */
  private gap = 0;
  /** How many new array elements enclose the present position. */
  private inElements = 0;

  /** Without `learn`, known values are used but no new ones are kept. */
  parse(bytes: Buffer, start: number, end: number, learn = true): unknown {
    this.learn = learn;
    this.bytes = bytes;
    this.at = start;
    this.end = end;
    this.reused = this.added = this.gap = this.inElements = 0;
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
    if (!opens(first)) return this.token();
    if (depth >= MAX_DEPTH) throw new RangeError();
    this.at++;
    return first === OPEN_OBJECT ? this.object(depth + 1) : this.array(depth + 1);
  }

  private object(depth: number): unknown {
    const object: Record<string, unknown> = {};
    if (this.take(CLOSE_OBJECT)) return object;
    do {
      const key = this.key();
      const value = this.member(depth);
      if (key !== '__proto__') object[key] = value;
      else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
    } while (this.take(COMMA));
    if (!this.take(CLOSE_OBJECT)) throw new SyntaxError();
    return object;
  }

  private member(depth: number): unknown {
    const first = this.peek();
    if (first !== QUOTE && (first !== OPEN_ARRAY || this.inElements > 0)) return this.newValue(depth);
    const word = first === QUOTE ? this.word() : undefined;
    if (word !== undefined) return word;
    const { at: start, added } = this;
    const known = this.values.find(this.bytes, start, this.end);
    if (known) return this.reuse(known, depth);
    const pieces = first === QUOTE && holdsJson(this.bytes, start + 1) ? this.stringInPieces() : undefined;
    if (pieces) return this.strings.join(pieces);
    const value = first === QUOTE ? this.parseUpTo(this.stringEnd()) : this.newValue(depth);
    // An array that gained nothing, as `tools` does and `messages` does not, is likely to come again as it is.
    const likelyAgain = first === QUOTE ? this.at - start > SMALL : this.added === added;
    if (likelyAgain) this.remember(value, start, depth, added);
    return value;
  }

  private array(depth: number): unknown[] {
    const items: unknown[] = [];
    if (this.take(CLOSE_ARRAY)) return items;
    const { reused } = this;
    // What follows a known document is kept by itself, or each new question would keep another copy of the document.
    while (this.inElements > 0 && items.length < FEW_PARTS && this.reused - reused <= LARGE) {
      items.push(this.peek() === QUOTE ? this.member(depth) : this.newValue(depth));
      // A copy has no room to spare, and these are kept for long.
      if (this.take(CLOSE_ARRAY)) return items.slice();
      if (!this.take(COMMA)) throw new SyntaxError();
    }
    let previous: KnownValue | undefined;
    let patience = PATIENCE;
    // Elements that keep following `opener` become its run. The run starts at this index of `items`, and at this byte.
    let opener: KnownValue | undefined;
    let runIndex = 0;
    let runStart = 0;
    do {
      this.peek();
      const { bytes, at: start, end } = this;
      const expected = previous?.next?.isAt(bytes, start, end) ? previous.next : undefined;
      const found = expected ?? this.values.find(bytes, start, end);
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
        runIndex = items.length;
        runStart = this.at;
      } else if (items.length - runIndex === RUN && this.learn) {
        opener.run = this.known.add(undefined, items.slice(runIndex), bytes, runStart, this.at, depth - 1);
        opener = undefined;
      }
    } while (this.take(COMMA));
    if (!this.take(CLOSE_ARRAY)) throw new SyntaxError();
    return items;
  }

  private newElement(items: unknown[], depth: number): KnownValue | undefined {
    const { at: start, added } = this;
    this.inElements++;
    const value = this.newValue(depth);
    this.inElements--;
    items.push(value);
    const length = this.at - start;
    const gained = this.added - added;
    if (length > LARGE && gained > 0 && gained <= length / 2) return undefined;
    return this.remember(value, start, depth, added);
  }

  /** Reads a string as pieces, unless it is only one. */
  private stringInPieces(): StringPiece[] | undefined {
    const { bytes, end } = this;
    const pieces: StringPiece[] = [];
    let previous: KnownValue | undefined;
    for (this.at++; !pieces.at(-1)?.isLast; ) {
      const start = this.at;
      let known = previous?.next?.isAt(bytes, start, end) ? previous.next : this.pieces.find(bytes, start, end);
      if (known) {
        pieces.push(this.reuse(known, 0) as StringPiece);
      } else {
        const quote = endOfPiece(bytes, start);
        if (quote >= end) throw new SyntaxError();
        const isLast = !isEscaped(bytes, start, quote);
        if (isLast && pieces.length === 0) {
          this.at = start - 1;
          return undefined;
        }
        const piece = { text: this.parseUpTo(quote + 1, '"', isLast ? '' : '"') as string, isLast, bytes: undefined };
        pieces.push(piece);
        known = this.remember(piece, start, 0, this.added, this.pieces);
      }
      if (previous) previous.next = known;
      previous = known;
    }
    return pieces;
  }

  private reuse(known: KnownValue, depth: number): unknown {
    if (depth > known.depth) {
      if (isDeeperThan(known.value, MAX_DEPTH - depth)) throw new RangeError();
      known.depth = depth;
    }
    // A small value also comes again by chance, long after its conversation has ended.
    if (known.length > SMALL) this.gap = Math.max(this.gap, this.known.now - known.seen);
    known.seen = this.known.now;
    this.at += known.length;
    this.reused += known.length;
    return known.value;
  }

  private remember(
    value: unknown,
    start: number,
    depth: number,
    addedBefore: number,
    tree = this.values,
  ): KnownValue | undefined {
    // A number could be the start of another, and a few bytes are quicker to parse than to keep.
    if (!this.learn || typeof value === 'number' || this.at - start < 16) return undefined;
    this.added = addedBefore + this.at - start;
    return this.known.add(tree, value, this.bytes, start, this.at, depth);
  }
}
