/** A long list is kept in chunks, so that it is never copied as it grows. */
const CHUNK_BITS = 14;
const CHUNK = 1 << CHUNK_BITS;
const SMALLEST_CHUNK = 64;
/** Stands for `undefined`. */
const NONE = -(2 ** 31);

/** Numbers by index, outside the garbage collector's heap. An integer of 32 bits takes four bytes, and others eight. */
export class NumberList {
  private readonly chunks: (Int32Array | Float64Array)[] = [];

  get(index: number): number | undefined {
    const value = this.chunks[index >> CHUNK_BITS]?.[index & (CHUNK - 1)];
    return value === NONE ? undefined : value;
  }

  set(index: number, value = NONE): void {
    const at = index & (CHUNK - 1);
    let chunk = this.chunks[index >> CHUNK_BITS];
    // A list of nothing but `undefined` takes no room.
    if (value === NONE && at >= (chunk?.length ?? 0)) return;
    const mustWiden = value !== (value | 0) && !(chunk instanceof Float64Array);
    if (!chunk || at >= chunk.length || mustWiden) {
      // Most lists are short, so the first chunk starts small.
      const length = Math.max(chunk?.length ?? SMALLEST_CHUNK, Math.min(CHUNK, 2 * index));
      const larger = mustWiden || chunk instanceof Float64Array ? new Float64Array(length) : new Int32Array(length);
      larger.fill(NONE).set(chunk ?? []);
      chunk = this.chunks[index >> CHUNK_BITS] = larger;
    }
    chunk[at] = value;
  }
}
