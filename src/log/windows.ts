import type { Source } from './types';

const MIN_WIDTH = 512 << 10;
const MAX_WIDTH = 8 << 20;
const NEIGHBOURS = 8 << 10;

/** Bytes of a file, from an offset on. */
export interface Stretch {
  bytes: Buffer;
  from: number;
}

export function partOf(stretch: Stretch | undefined, at: number, length: number): Buffer | undefined {
  if (!stretch || at < stretch.from || at + length > stretch.from + stretch.bytes.length) return undefined;
  return stretch.bytes.subarray(at - stretch.from, at - stretch.from + length);
}

/** The two buffers that all logs are read into. Their bytes are only lent. */
export class Windows {
  /** Narrow, so that the bytes are still in the processor's cache when they are parsed. */
  private width = MIN_WIDTH;
  private window = Buffer.alloc(0);
  private single = Buffer.alloc(0);
  private last: (Stretch & { source: Source; until: number }) | undefined;

  /** Widens the window so that few records of this length will straddle its end. */
  expect(length: number): void {
    this.width = Math.max(this.width, Math.min(MAX_WIDTH, length * 8));
  }

  /** Room for as many of these bytes as are read at a time. */
  forUpTo(length: number): Buffer {
    if (this.width > this.window.length) this.window = Buffer.allocUnsafeSlow(2 * this.width);
    return this.window.subarray(0, Math.min(this.width, length));
  }

  /**
   * Reads a record again, apart from the window, which may be in use. The lines of one call lie together and are asked
   * for together, so for a moment its neighbours need no reading and no check of their own.
   */
  readAgain(source: Source, at: number, length: number, isUnchanged: () => boolean): Buffer | undefined {
    const { last } = this;
    const now = performance.now();
    const held = last?.source === source && now < last.until ? partOf(last, at, length) : undefined;
    if (held) return held;
    this.last = undefined;
    const from = Math.max(0, at - NEIGHBOURS);
    const size = at - from + length + NEIGHBOURS;
    if (size > this.single.length && size <= MAX_WIDTH) this.single = Buffer.allocUnsafeSlow(2 * size);
    const isKept = size <= this.single.length;
    const bytes = source.read(isKept ? this.single.subarray(0, size) : Buffer.allocUnsafeSlow(size), from);
    if (!isUnchanged()) return undefined;
    if (isKept) this.last = { source, bytes, from, until: now + 1 };
    return partOf({ bytes, from }, at, length);
  }
}
