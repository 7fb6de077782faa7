/** Small integers by hash. A typed array is quicker than a `Map`, and the garbage collector need not trace it. */
export class HashTable {
  /** Each key stands beside its value, which is stored plus two, so that 0 is a free slot. */
  private slots = new Float64Array(2048);
  private used = 0;

  /** -1 where nothing is stored. */
  get(key: number): number {
    return Math.max(-1, ((this.slots[this.find(key) + 1] as number) - 2) | 0);
  }

  /** Returns the value that it replaces, or -1. Setting -1 takes a value back. */
  set(key: number, value: number): number {
    const { slots } = this;
    const at = this.find(key);
    const old = (slots[at + 1] as number) | 0;
    slots[at] = key;
    slots[at + 1] = value + 2;
    if (old === 0 && ++this.used > slots.length * 0.35) this.grow();
    return Math.max(-1, old - 2);
  }

  private find(key: number): number {
    const { slots } = this;
    const mask = slots.length - 2;
    let at = key & mask;
    while (slots[at + 1] !== 0 && slots[at] !== key) at = (at + 2) & mask;
    return at;
  }

  private grow(): void {
    const old = this.slots;
    const slots = (this.slots = new Float64Array(old.length * 2));
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      const at = this.find(old[from] as number);
      slots[at] = old[from] as number;
      slots[at + 1] = old[from + 1] as number;
    }
  }
}
