import { KnownValue, type KnownTree } from './known-tree';

const SLAB_BYTES = 512 << 10;
const MAX_BYTES = 48 << 20;
/** What a value is taken to cost in the heap, beyond its text. */
const OVERHEAD = 200;
const LONG_GAP = 512;

/** The bytes of the values that were kept at about one time. */
interface Slab {
  readonly bytes: Buffer;
  readonly values: KnownValue[];
  used: number;
  /** The number of the last record that added to it. */
  filled: number;
}

/** The values of recent records, in bounded memory. The oldest slab is emptied first; what is still used moves on. */
export class KnownValues {
  /** The number of the present record. */
  now = 0;
  private readonly slabs: Slab[] = [];
  private spare: Buffer | undefined;
  private size = 0;
  /** The new values of the present record, inner before outer. They point into the caller's bytes until it ends. */
  private readonly added: KnownValue[] = [];
  /** The mean number of records until a record's values come again. It is about the number of live conversations. */
  private gap = LONG_GAP;

  /** Keeps a value, which `tree` finds from the next record on. */
  add(
    tree: KnownTree | undefined,
    value: unknown,
    bytes: Buffer,
    start: number,
    end: number,
    depth: number,
  ): KnownValue | undefined {
    if (end - (this.added[0]?.start ?? start) > MAX_BYTES / 2) return undefined;
    const known = new KnownValue(tree, value, bytes, start, end - start, depth, this.now);
    this.added.push(known);
    return known;
  }

  /** `gap` is how many records ago its known values were last seen, and `unknown` the share of its other bytes. */
  endRecord(gap: number, unknown: number): void {
    let outer: KnownValue | undefined;
    let outerStart = 0;
    for (let known = this.added.pop(); known; known = this.added.pop()) {
      if (outer && known.start >= outerStart) {
        this.place(known, outer.start + known.start - outerStart);
      } else {
        outer = known;
        outerStart = known.start;
        this.copy(known);
      }
      known.tree?.insert(known);
    }
    // What was not found may have been forgotten too soon, so it counts as a long gap.
    this.gap += (Math.max(gap, unknown * LONG_GAP) - this.gap) / 64;
    const span = 128 + 8 * this.gap;
    while (this.size > MAX_BYTES || (this.slabs.length > 1 && this.now - (this.slabs[0]?.filled ?? 0) > span)) {
      this.emptyOldest(this.now - span / 2);
    }
    this.now++;
  }

  private copy(known: KnownValue): void {
    let slab = this.slabs.at(-1);
    if (!slab || slab.used + known.length > slab.bytes.length) {
      const fits = known.length <= SLAB_BYTES;
      const bytes = (fits && this.spare) || Buffer.allocUnsafeSlow(Math.max(SLAB_BYTES, known.length));
      if (fits) this.spare = undefined;
      slab = { bytes, values: [], used: 0, filled: this.now };
      this.slabs.push(slab);
      this.size += bytes.length;
    }
    known.bytes.copy(slab.bytes, slab.used, known.start, known.start + known.length);
    this.place(known, slab.used);
    slab.used += known.length;
  }

  /** Points a value at its bytes in the newest slab. */
  private place(known: KnownValue, start: number): void {
    const slab = this.slabs.at(-1) as Slab;
    known.bytes = slab.bytes;
    known.start = start;
    slab.values.push(known);
    slab.filled = this.now;
    this.size += OVERHEAD;
  }

  private emptyOldest(usedSince: number): void {
    const { bytes, values, filled } = this.slabs.shift() as Slab;
    this.size -= bytes.length + values.length * OVERHEAD;
    for (const known of values) {
      if (known.seen > Math.max(filled, usedSince)) {
        this.copy(known);
      } else {
        known.tree?.remove(known);
        known.forget();
      }
    }
    if (bytes.length === SLAB_BYTES) this.spare = bytes;
  }
}
