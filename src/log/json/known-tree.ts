const NO_BYTES = Buffer.alloc(0);

/** A string, array or object that was parsed before, with the bytes that spelled it. */
export class KnownValue {
  /** The element that last followed this one in an array. */
  next: KnownValue | undefined = undefined;
  /** The elements that have kept following this one, as one value: their list, with the bytes from the first comma on. */
  run: KnownValue | undefined = undefined;

  constructor(
    readonly tree: KnownTree | undefined,
    public value: unknown,
    public bytes: Buffer,
    public start: number,
    readonly length: number,
    /** The deepest place at which the value was found to keep within the nesting limit. */
    public depth: number,
    /** The number of the last record that held it. */
    public seen: number,
  ) {}

  /** Other values may still point here by `next` or `run`, so a forgotten value is made to match nothing. */
  forget(): void {
    this.bytes = NO_BYTES;
    this.value = this.next = this.run = undefined;
  }

  isAt(bytes: Buffer, at: number, end: number): boolean {
    const { start, length } = this;
    return (
      at + length <= end &&
      bytes[at + length - 1] === this.bytes[start + length - 1] &&
      this.bytes.compare(bytes, at, at + length, start, start + length) === 0
    );
  }
}

/** The first bit at which the values on its two sides differ. */
class Fork {
  constructor(
    readonly offset: number,
    readonly mask: number,
    public clear: Subtree,
    public set: Subtree,
  ) {}

  toward(bytes: Buffer, at: number): Subtree {
    return at + this.offset < bytes.length && (bytes[at + this.offset] ?? 0) & this.mask ? this.set : this.clear;
  }
}

type Subtree = Fork | KnownValue;

/** Bounds the time of a look-up among values that each differ from the others a little later. */
const MAX_FORKS = 512;

/**
 * Finds a known value from its first byte, without looking for its end. No JSON string, array or object is the start of
 * another, so a crit-bit tree leads to the only candidate by testing a few bits, and one comparison confirms it.
 */
export class KnownTree {
  private root: Subtree | undefined;

  find(bytes: Buffer, at: number, end: number): KnownValue | undefined {
    const candidate = this.nearest(bytes, at);
    return candidate?.isAt(bytes, at, end) ? candidate : undefined;
  }

  insert(known: KnownValue): void {
    const { bytes, start } = known;
    const nearest = this.nearest(bytes, start);
    if (!this.root || !nearest) return this.replace(undefined, known, known);
    const offset = commonLength(known, nearest);
    if (offset === known.length) return;
    const byte = bytes[start + offset] ?? 0;
    const mask = 1 << (31 - Math.clz32(byte ^ (nearest.bytes[nearest.start + offset] ?? 0)));

    let parent: Fork | undefined;
    let tree = this.root;
    for (let forks = 0; tree instanceof Fork; forks++) {
      if (tree.offset > offset || (tree.offset === offset && tree.mask < mask)) break;
      if (forks === MAX_FORKS) return;
      parent = tree;
      tree = tree.toward(bytes, start);
    }
    this.replace(parent, tree, byte & mask ? new Fork(offset, mask, tree, known) : new Fork(offset, mask, known, tree));
  }

  remove(known: KnownValue): void {
    let grandparent: Fork | undefined;
    let parent: Fork | undefined;
    let tree = this.root;
    while (tree instanceof Fork) {
      grandparent = parent;
      parent = tree;
      tree = tree.toward(known.bytes, known.start);
    }
    if (tree !== known) return;
    if (parent) this.replace(grandparent, parent, parent.set === known ? parent.clear : parent.set);
    else this.root = undefined;
  }

  private nearest(bytes: Buffer, at: number): KnownValue | undefined {
    let tree = this.root;
    while (tree instanceof Fork) tree = tree.toward(bytes, at);
    return tree;
  }

  private replace(parent: Fork | undefined, child: Subtree, by: Subtree): void {
    if (!parent) this.root = by;
    else if (parent.set === child) parent.set = by;
    else parent.clear = by;
  }
}

function commonLength(a: KnownValue, b: KnownValue): number {
  let most = Math.min(a.length, b.length);
  // Most values part early, sooner than a call to `compare` would return.
  let same = passSame(a, b, 0, Math.min(most, 160));
  if (same < 160) return same;
  while (most - same > 64) {
    const middle = (same + most) >>> 1;
    if (a.bytes.compare(b.bytes, b.start + same, b.start + middle, a.start + same, a.start + middle)) most = middle;
    else same = middle;
  }
  return passSame(a, b, same, most);
}

function passSame(
  { bytes: a, start: aStart }: KnownValue,
  { bytes: b, start: bStart }: KnownValue,
  from: number,
  to: number,
): number {
  let same = from;
  while (same < to && a[aStart + same] === b[bStart + same]) same++;
  return same;
}
