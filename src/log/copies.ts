import type { Bytes } from '../common/units';
import { systemCode } from './disk-file';
import type { ByteSource } from './types';

const CHUNK = 64 << 10;
/** A new file is compared with this many of the latest files that start as it does. */
const MAX_CANDIDATES = 32;

/** Compares a file with an earlier one, as far as both reach. */
export class ByteComparison {
  private equalBytes = 0;
  private differs = false;

  constructor(
    private readonly source: ByteSource,
    private readonly original: ByteSource,
  ) {}

  /** Either file may have grown since the last time, as an archive does while it is unpacked. */
  isEqualUpTo(end: Bytes): boolean {
    const size = Math.min(this.source.size, this.original.size);
    while (this.equalBytes < Math.min(end, size) && !this.differs) {
      const length = Math.min(CHUNK, size - this.equalBytes);
      if (this.isEqualAt(this.equalBytes, length)) this.equalBytes += length;
      else this.differs = true;
    }
    return this.equalBytes >= end;
  }

  private isEqualAt(offset: Bytes, length: Bytes): boolean {
    try {
      const [one, other] = [this.source, this.original].map((file) => file.read(Buffer.allocUnsafe(length), offset));
      return one?.equals(other as Buffer) === true;
    } catch (error) {
      systemCode(error);
      return false;
    }
  }
}

/** Tells a copy of a log from a log that only starts like it, such as another run of the same test. */
export class Copies {
  private readonly byFirstRecord = new Map<number, { source: ByteSource; key: string }[]>();
  private count = 0;

  /** A file is a copy of another, and gets its key, if all bytes of one are the start of the other. */
  identify(source: ByteSource, firstRecord: number): { key: string; original?: ByteComparison } {
    const candidates = this.byFirstRecord.get(firstRecord) ?? [];
    for (const candidate of candidates) {
      const original = new ByteComparison(source, candidate.source);
      const size = Math.min(source.size, candidate.source.size);
      if (candidate.source === source || size === 0 || !original.isEqualUpTo(size)) continue;
      // A short copy is the start of many files that are not copies of each other, so the longest stands for all.
      if (source.size > size) candidate.source = source;
      return { key: candidate.key, original };
    }
    const key = `file${++this.count}`;
    this.byFirstRecord.set(firstRecord, [{ source, key }, ...candidates.slice(0, MAX_CANDIDATES - 1)]);
    return { key };
  }
}
