const WORD = 2 ** 32;
/** A slot is three numbers: the two halves of its key, and its value plus two, so that 0 is a free slot. */
const SLOT = 3;
const FULLEST = 0.7;

/** Small integers by hash. A typed array is quicker than a `Map`, and the garbage collector need not trace it. */
export class HashTable {
  private capacity = 1024;
  private slots = new Int32Array(SLOT * this.capacity);
  private used = 0;

  /** -1 where nothing is stored. */
  get(key: number): number {
    return Math.max(-1, (this.slots[this.find(key | 0, (key / WORD) | 0) + 2] as number) - 2);
  }

  /** Returns the value that it replaces, or -1. Setting -1 takes a value back. */
  set(key: number, value: number): number {
    const old = this.put(key | 0, (key / WORD) | 0, value + 2);
    if (old === 0 && ++this.used > FULLEST * this.capacity) this.grow();
    return Math.max(-1, old - 2);
  }

  private put(low: number, high: number, stored: number): number {
    const { slots } = this;
    const at = this.find(low, high);
    const old = slots[at + 2] as number;
    slots[at] = low;
    slots[at + 1] = high;
    slots[at + 2] = stored;
    return old;
  }

  private find(low: number, high: number): number {
    const { slots } = this;
    const mask = this.capacity - 1;
    for (let slot = low & mask; ; slot = (slot + 1) & mask) {
      const at = SLOT * slot;
      if (slots[at + 2] === 0 || (slots[at] === low && slots[at + 1] === high)) return at;
    }
  }

  private grow(): void {
    const old = this.slots;
    this.capacity *= 2;
    this.slots = new Int32Array(SLOT * this.capacity);
    for (let at = 0; at < old.length; at += SLOT)
      if (old[at + 2] !== 0) this.put(old[at] as number, old[at + 1] as number, old[at + 2] as number);
  }
}
