import type { Utf16Units } from '../../common/units';

/** A range of UTF-16 offsets. */
export interface TextSpan {
  start: Utf16Units;
  end: Utf16Units;
}

export function contains(outer: TextSpan, inner: TextSpan): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

/** The index of the last of some ascending numbers that is at most `value`, or -1. */
export function lastAtMost(ascending: ArrayLike<number>, value: number): number {
  let low = 0;
  let high = ascending.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle]! <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const FOLDED = /\s{2,}|[^\S \n]|([{}%])\1+/g;

/**
 * Text in the form in which source and prompt are compared. A run of whitespace is one space or one line break, so
 * indentation, dedents and line endings do not matter; doubled braces and percent signs, the escapes of format strings,
 * are single.
 */
export class Flat {
  readonly text: string;
  /** Pairs of positions from which the two texts run in step. */
  private readonly original = [0];
  private readonly flat = [0];

  constructor(text: string) {
    let removed = 0;
    this.text = text.replace(FOLDED, (run, doubled: string | undefined, at: number) => {
      removed += run.length - 1;
      this.original.push(at + run.length);
      this.flat.push(at + run.length - removed);
      return doubled ?? (run.includes('\n') ? '\n' : ' ');
    });
  }

  toOriginal(index: number): number {
    const step = lastAtMost(this.flat, index);
    return this.original[step]! + index - this.flat[step]!;
  }

  toFlat(index: number): number {
    const step = lastAtMost(this.original, index);
    return Math.min(this.flat[step]! + index - this.original[step]!, this.flat[step + 1] ?? Infinity);
  }
}

export function isSpace(code: number): boolean {
  return code === 32 || code === 10;
}

/** Roughly how unlikely it is that this character matches by chance, in bits. */
export function bitsOfChar(code: number): number {
  return code < 0x2e80 ? 2.5 : 6;
}

export function bitsOf(text: string, start = 0, end = text.length): number {
  let bits = 0;
  for (let i = start; i < end; i++) bits += bitsOfChar(text.charCodeAt(i));
  return bits;
}
