import type { Scalar } from './scalar';

/** The bytes that lines are in, with a view that compares eight of them at a time. They must not change. */
export interface Lines {
  bytes: Buffer;
  view: DataView;
  /** From 1. Parts remember this, and so keep no bytes alive. */
  number: number;
}

export type Direction = 1 | -1;

const WORD = 8;

/** Text makes no zero, so only the same bytes make an equal number. */
const wordAt = (view: DataView, at: number) => view.getFloat64(at, true);

/** In a literal, stands for any byte. JSON has no such character. */
export const ANY = '\0';

/** Keys, constants and punctuation. */
class Literal {
  readonly length: number;
  /** Up to its first string of any bytes, in whose place another line may have `null`. */
  readonly opening: Buffer;
  private readonly bytes: Buffer;
  /** Offsets of words, the last of a run overlapping the one before, and of the bytes of runs too short for one. */
  private readonly wordsAt: number[] = [];
  private readonly bytesAt: number[] = [];
  private readonly words: number[];

  constructor(text: string) {
    this.bytes = Buffer.from(text);
    this.length = this.bytes.length;
    this.opening = Buffer.from(text.split(`"${ANY}`, 1).join());
    for (const { 0: run, index } of this.bytes.toString('latin1').matchAll(/[^\0]+/g)) {
      if (run.length < WORD) for (let at = 0; at < run.length; at++) this.bytesAt.push(index + at);
      else for (let at = 0; at < run.length; at += WORD) this.wordsAt.push(index + Math.min(at, run.length - WORD));
    }
    this.words = this.wordsAt.map((at) => this.bytes.readDoubleLE(at));
  }

  isAt({ bytes, view }: Lines, start: number): boolean {
    const { words, wordsAt, bytesAt } = this;
    for (let i = 0; i < words.length; i++) if (wordAt(view, start + (wordsAt[i] as number)) !== words[i]) return false;
    for (let i = 0; i < bytesAt.length; i++) {
      const at = bytesAt[i] as number;
      if (bytes[start + at] !== this.bytes[at]) return false;
    }
    return true;
  }
}

/**
 * A stretch of a line between two values that are stepped over. Each step through it is a literal and then a scalar.
 * Most of it is what it was in the line before, and such steps are passed all at once.
 */
export class Part {
  /** What the first step starts with. */
  readonly opening: Buffer;
  private readonly literals: Literal[];
  private readonly scalars: Scalar[];
  /** Where each step began in the line that was accepted last, and in the one that is being tried. */
  private accepted: Int32Array;
  private tried: Int32Array;
  private acceptedIn = 0;
  /** The wanted scalars that the line being tried does not repeat. */
  private readonly changed: Scalar[] = [];
  private changes = 0;

  constructor(
    literals: string[],
    scalars: Scalar[],
    private readonly direction: Direction,
  ) {
    const inOrder = <T>(items: T[]) => (direction > 0 ? items : items.toReversed());
    this.literals = inOrder(literals).map((text) => new Literal(text));
    this.scalars = inOrder(scalars);
    this.opening = (this.literals[0] as Literal).opening;
    this.accepted = new Int32Array(literals.length + 1);
    this.tried = this.accepted.slice();
  }

  /** Returns where it ends, or -1 unless it is there and stays within `limit`. */
  walk(lines: Lines, from: number, limit: number): number {
    const { literals, scalars, accepted, tried, direction } = this;
    const last = scalars.length;
    const hasEarlier = this.acceptedIn === lines.number;
    this.changes = 0;
    for (let step = 0, at = from; ; step++) {
      if (hasEarlier) {
        const start = accepted[step] as number;
        const shift = at - start;
        const most = Math.min(Math.abs(limit - at), Math.abs((accepted[last + 1] as number) - start));
        const same = commonLength(lines.view, at, start, most, direction);
        for (; step < last && Math.abs((accepted[step + 1] as number) - start) < same; step++)
          tried[step] = (accepted[step] as number) + shift;
        at = (accepted[step] as number) + shift;
      }
      tried[step] = at;
      const literal = literals[step] as Literal;
      const end = at + literal.length * direction;
      if (Math.abs(limit - at) < literal.length || !literal.isAt(lines, Math.min(at, end))) return -1;
      if (step === last) return (tried[step + 1] = end);
      const scalar = scalars[step] as Scalar;
      at = direction > 0 ? scalar.from(lines.bytes, end, limit) : scalar.upTo(lines.bytes, end, limit);
      if (at < 0) return -1;
      if (scalar.holder) this.changed[this.changes++] = scalar;
    }
  }

  /** The same, at the first place from `from` on where it is. */
  search(lines: Lines, from: number, limit: number): number {
    const bytes = lines.bytes.subarray(0, limit);
    for (let at = bytes.indexOf(this.opening, from); at >= 0; at = bytes.indexOf(this.opening, at + 1)) {
      const end = this.walk(lines, at, limit);
      if (end >= 0) return end;
    }
    return -1;
  }

  /** Takes the values of the line that was walked last. False if one is no JSON. */
  accept(lines: Lines): boolean {
    const { changed, changes, accepted } = this;
    let count = 0;
    while (count < changes && (changed[count] as Scalar).take(lines.bytes)) count++;
    this.accepted = this.tried;
    this.tried = accepted;
    this.acceptedIn = count === changes ? lines.number : 0;
    return count === changes;
  }
}

/** How many bytes from two places on are the same, in whole words. */
function commonLength(view: DataView, one: number, other: number, most: number, direction: Direction): number {
  const stride = WORD * direction;
  const shift = other - one;
  let at = direction > 0 ? one : one - WORD;
  let length = 0;
  for (; length + WORD <= most && wordAt(view, at) === wordAt(view, at + shift); at += stride) length += WORD;
  return length;
}
