import type { Source } from './types';

const MIN_WIDTH = 1 << 20;
const MAX_WIDTH = 8 << 20;

/** Lends out the few buffers that all logs are read into. */
export class WindowPool {
  width = MIN_WIDTH;
  private free: Buffer[] = [];
  private single = Buffer.alloc(0);

  /** Widens the windows so that few records of this length will straddle an end. */
  expect(length: number): void {
    if (length * 12 > this.width) this.width = Math.min(MAX_WIDTH, length * 24);
  }

  /** Twice the width: room for the bytes that are needed again, then for new ones. */
  take(): Buffer {
    this.free = this.free.filter((buffer) => buffer.length === 2 * this.width);
    return this.free.pop() ?? Buffer.allocUnsafeSlow(2 * this.width);
  }

  /** Apart from the windows, as a record may be read again while one is being worked on. */
  forOneRecord(length: number): Buffer {
    if (length > MAX_WIDTH) return Buffer.allocUnsafeSlow(length);
    if (length > this.single.length) this.single = Buffer.allocUnsafeSlow(2 * length);
    return this.single.subarray(0, length);
  }

  give(buffer: Buffer | undefined): void {
    if (buffer) this.free.push(buffer);
  }
}

/** Reads a source up to `size` a window at a time. While the caller works on one, another thread fetches the next. */
export class Windows {
  /** Whether the latest window reached the end. */
  last = false;
  private current: Buffer | undefined;
  private ahead: { buffer: Buffer; offset: number; count: Promise<number> } | undefined;

  constructor(
    private readonly source: Source,
    private readonly size: number,
    private readonly pool: WindowPool,
  ) {}

  /** The bytes from this offset on. They are the caller's until its next call. */
  async at(from: number): Promise<Buffer> {
    const { source, size, pool } = this;
    let bytes = await this.fetched(from);
    if (!bytes) {
      pool.give(this.current);
      this.current = pool.take();
      bytes = source.read(this.current.subarray(pool.width, pool.width + Math.max(0, size - from)), from);
    }
    const offset = from + bytes.length;
    // A file that has just shrunk gives no bytes.
    this.last = offset >= size || bytes.length === 0;
    if (!this.last && source.readAhead) {
      const buffer = pool.take();
      this.ahead = {
        buffer,
        offset,
        count: source.readAhead(buffer.subarray(pool.width, pool.width + size - offset), offset),
      };
    }
    return bytes;
  }

  async close(): Promise<void> {
    await this.fetched(-Infinity);
    this.pool.give(this.current);
  }

  private async fetched(from: number): Promise<Buffer | undefined> {
    if (!this.ahead) return undefined;
    const { buffer, offset, count: pending } = this.ahead;
    const count = await pending;
    this.ahead = undefined;
    this.pool.give(this.current);
    this.current = buffer;
    const [middle, again] = [buffer.length / 2, offset - from];
    if (count === 0 || again > middle) return undefined;
    const whole = this.source.read(buffer.subarray(middle - again, middle), from).length === again;
    return whole ? buffer.subarray(middle - again, middle + count) : undefined;
  }
}
