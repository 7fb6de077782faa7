import { systemCode } from './disk-file';
import type { ByteSource, LogFile } from './types';

const CHUNK = 64 << 10;
/** A new file is compared with this many of the latest files that start as it does. */
const MAX_CANDIDATES = 32;

/** Tells a copy of a log from a log that only starts like it, such as another run of the same test. */
export class Copies {
  private readonly byFirstRecord = new Map<number, { source: ByteSource; key: string }[]>();
  private count = 0;

  /** A file is a copy of another, and gets its key, if all bytes of one are the start of the other. */
  identify(source: ByteSource, firstRecord: number): Pick<LogFile, 'key' | 'copiedBytes'> {
    const candidates = this.byFirstRecord.get(firstRecord) ?? [];
    const original = candidates.findLast((other) => other.source !== source && startsAlike(source, other.source));
    const key = original?.key ?? `file${++this.count}`;
    const copiedBytes = original?.source.size ?? 0;
    // A short copy is the start of many files that are not copies of each other, so the longest stands for all.
    if (!original) candidates.push({ source, key });
    else if (source.size > original.source.size) original.source = source;
    this.byFirstRecord.set(firstRecord, candidates.slice(-MAX_CANDIDATES));
    return { key, copiedBytes };
  }
}

function startsAlike(one: ByteSource, other: ByteSource): boolean {
  const size = Math.min(one.size, other.size);
  const [first, second] = [Buffer.allocUnsafe(CHUNK), Buffer.allocUnsafe(CHUNK)];
  try {
    for (let at = 0; at < size; at += CHUNK) {
      const length = Math.min(CHUNK, size - at);
      if (!one.read(first.subarray(0, length), at).equals(other.read(second.subarray(0, length), at))) return false;
    }
    return size > 0;
  } catch (error) {
    systemCode(error);
    return false;
  }
}
