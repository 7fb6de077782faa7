import { type Lines, Literal, WORD, wordAt } from './literal';
import type { Scalar } from './scalar';

export type Direction = 1 | -1;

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
