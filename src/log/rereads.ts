import { MAX_WIDTH, partOf, type Stretch } from './windows';

/** The lines of one call are asked for together, and those of the next call soon after. */
const BEFORE = 8 << 10;
const AFTER = 64 << 10;
const MAX_KEPT_RECORD = 128 << 10;
/** About as many logs as are written side by side. */
const MAX_KEPT = 16;
/** After this the file is asked again, as it may have changed. */
const KEPT_MS = 50;

/** Fills a buffer from an offset on, and returns the part that it filled. Nothing, if the file has changed. */
type Read = (buffer: Buffer, offset: number) => Buffer | undefined;

/** Reads records again, apart from the window, which may be in use. Their bytes are only lent. */
export class Rereads {
  private large = Buffer.alloc(0);
  /** What was last read for each owner, oldest first. */
  private readonly kept = new Map<object, Stretch & { buffer: Buffer; until: number }>();

  /** `owner` stands for one edition of one file. */
  get(owner: object, at: number, length: number, read: Read): Buffer | undefined {
    const last = this.kept.get(owner);
    const held = last && performance.now() < last.until ? partOf(last, at, length) : undefined;
    return held ?? partOf(this.fetch(owner, at, length, read), at, length);
  }

  private fetch(owner: object, at: number, length: number, read: Read): Stretch | undefined {
    if (length > MAX_KEPT_RECORD) {
      const bytes = read(this.roomFor(length), at);
      return bytes && { bytes, from: at };
    }
    const { kept } = this;
    const [former = owner] = kept.has(owner) || kept.size < MAX_KEPT ? [] : kept.keys();
    const buffer = kept.get(former)?.buffer ?? Buffer.allocUnsafeSlow(BEFORE + MAX_KEPT_RECORD + AFTER);
    kept.delete(former);
    const from = Math.max(0, at - BEFORE);
    const bytes = read(buffer.subarray(0, at - from + length + AFTER), from);
    if (bytes) kept.set(owner, { buffer, bytes, from, until: performance.now() + KEPT_MS });
    return kept.get(owner);
  }

  private roomFor(length: number): Buffer {
    if (length > MAX_WIDTH) return Buffer.allocUnsafeSlow(length);
    if (length > this.large.length) this.large = Buffer.allocUnsafeSlow(2 * length);
    return this.large.subarray(0, length);
  }
}
