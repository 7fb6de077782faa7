const MIN_WIDTH = 512 << 10;
const MAX_WIDTH = 8 << 20;

/** Bytes of a file, from an offset on. */
export interface FileBytes {
  bytes: Buffer;
  from: number;
}

export function partOf(stretch: FileBytes | undefined, at: number, length: number): Buffer | undefined {
  if (!stretch || at < stretch.from || at + length > stretch.from + stretch.bytes.length) return undefined;
  return stretch.bytes.subarray(at - stretch.from, at - stretch.from + length);
}

/** The buffers that all logs are read into. Each read overwrites the one before. */
export class Windows {
  /** Narrow, so that the bytes are still in the processor's cache when they are parsed. */
  private width = MIN_WIDTH;
  private window = Buffer.alloc(0);
  private single = Buffer.alloc(0);

  /** Widens the window so that few records of this length will straddle its end. */
  expect(length: number): void {
    this.width = Math.max(this.width, Math.min(MAX_WIDTH, length * 8));
  }

  /** Room for as many of these bytes as are read at a time. */
  forUpTo(length: number): Buffer {
    if (this.width > this.window.length) this.window = Buffer.allocUnsafeSlow(2 * this.width);
    return this.window.subarray(0, Math.min(this.width, length));
  }

  /** Room for one record that is read again, which can happen while the window is in use. */
  forRecord(length: number): Buffer {
    if (length > MAX_WIDTH) return Buffer.allocUnsafeSlow(length);
    if (length > this.single.length) this.single = Buffer.allocUnsafeSlow(2 * length);
    return this.single.subarray(0, length);
  }
}
