import { type Lines, LiteralBytes } from './literal';
import type { Scalar } from './scalar';

/** A stretch of a line between two values that are stepped over: literals, with a scalar between each two. */
export class Segment {
  /** What the segment starts with. */
  readonly opening: Buffer;
  private readonly literals: LiteralBytes[];

  constructor(
    literals: string[],
    private readonly scalars: Scalar[],
  ) {
    this.literals = literals.map((text) => new LiteralBytes(text));
    this.opening = (this.literals[0] as LiteralBytes).opening;
  }

  /** Returns where the segment ends, or -1 unless it starts at `start` and ends by `limit`. */
  from(lines: Lines, start: number, limit: number): number {
    const { literals, scalars } = this;
    for (let step = 0, at = start; at >= 0; step++) {
      const literal = literals[step] as LiteralBytes;
      const end = at + literal.length;
      if (end > limit || !literal.isAt(lines, at)) break;
      if (step === scalars.length) return end;
      at = (scalars[step] as Scalar).from(lines.bytes, end, limit);
    }
    return -1;
  }

  /** The same backwards: where the segment starts, or -1 unless it ends at `end` and starts from `limit` on. */
  upTo(lines: Lines, end: number, limit: number): number {
    const { literals, scalars } = this;
    for (let step = scalars.length, at = end; at >= 0; step--) {
      const literal = literals[step] as LiteralBytes;
      const start = at - literal.length;
      if (start < limit || !literal.isAt(lines, start)) break;
      if (step === 0) return start;
      at = (scalars[step - 1] as Scalar).upTo(lines.bytes, start, limit);
    }
    return -1;
  }

  /** Returns where the segment ends, at the first place from `start` on where it stands, or -1. */
  search(lines: Lines, start: number, limit: number): number {
    const bytes = lines.bytes.subarray(0, limit);
    for (let at = bytes.indexOf(this.opening, start); at >= 0; at = bytes.indexOf(this.opening, at + 1)) {
      const end = this.from(lines, at, limit);
      if (end >= 0) return end;
    }
    return -1;
  }
}
