/** A string, array or object that was parsed before, with the bytes that spelled it. */
export class Known {
  /** The element that last followed this one in an array. */
  next: Known | undefined = undefined;

  constructor(
    readonly value: unknown,
    public bytes: Buffer,
    public start: number,
    readonly length: number,
    /** The deepest place at which the value was found to keep within the nesting limit. */
    public depth: number,
    /** The number of the last record that held it. */
    public seen: number,
  ) {}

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
    public clear: Tree,
    public set: Tree,
  ) {}
}

type Tree = Fork | Known;

/** A value is forgotten after this many records without it: enough for hundreds of interleaved conversations. */
const MAX_AGE = 2048;
const MAX_BYTES = 48 << 20;
const OVERHEAD = 200;
/** Bounds the time of a look-up, and the recursion of `prune`. */
const MAX_FORKS = 512;

/**
 * Finds a known value from its first byte, without looking for its end. No JSON string, array or object is the start of
 * another, so a crit-bit tree leads to the only candidate by testing a few bits, and one comparison confirms it.
 */
export class KnownValues {
  /** The number of the present record. */
  now = 0;
  private root: Tree | undefined;
  private all: Known[] = [];
  /** The values of the present record, inner before outer. Their bytes are still the caller's. */
  private added: Known[] = [];
  private size = 0;

  find(bytes: Buffer, at: number, end: number): Known | undefined {
    const candidate = this.nearest(bytes, at);
    return candidate?.isAt(bytes, at, end) ? candidate : undefined;
  }

  add(value: unknown, bytes: Buffer, start: number, end: number, depth: number): Known | undefined {
    if (end - (this.added[0]?.start ?? start) > MAX_BYTES) return undefined;
    const known = new Known(value, bytes, start, end - start, depth, this.now);
    this.added.push(known);
    return known;
  }

  /** Copies the bytes of the values added, once for each that is not inside another. */
  endRecord(): void {
    let [copy, copyStart]: [Buffer | undefined, number] = [undefined, 0];
    for (let known = this.added.pop(); known; known = this.added.pop()) {
      if (!copy || known.start < copyStart) {
        copyStart = known.start;
        copy = Buffer.allocUnsafe(known.length);
        this.size += known.bytes.copy(copy, 0, copyStart, copyStart + known.length);
      }
      known.bytes = copy;
      known.start -= copyStart;
      this.size += OVERHEAD;
      this.all.push(known);
      this.insert(known);
    }
    if (++this.now % (MAX_AGE / 4) === 0 || this.size > MAX_BYTES) this.forgetOldest();
  }

  private nearest(bytes: Buffer, at: number): Known | undefined {
    let tree = this.root;
    while (tree instanceof Fork) tree = (bytes[at + tree.offset] ?? 0) & tree.mask ? tree.set : tree.clear;
    return tree;
  }

  private insert(known: Known): void {
    const { bytes, start } = known;
    const nearest = this.nearest(bytes, start);
    if (!this.root || !nearest) {
      this.root = known;
      return;
    }
    const offset = commonLength(known, nearest);
    if (offset === known.length) return;
    const byte = bytes[start + offset] ?? 0;
    const mask = 0x80000000 >>> Math.clz32(byte ^ (nearest.bytes[nearest.start + offset] ?? 0));

    let parent: Fork | undefined;
    let tree = this.root;
    for (let forks = 0; tree instanceof Fork; forks++) {
      if (tree.offset > offset || (tree.offset === offset && tree.mask < mask)) break;
      if (forks === MAX_FORKS) return;
      parent = tree;
      tree = (bytes[start + tree.offset] ?? 0) & tree.mask ? tree.set : tree.clear;
    }
    const fork = byte & mask ? new Fork(offset, mask, tree, known) : new Fork(offset, mask, known, tree);
    if (!parent) this.root = fork;
    else if (parent.set === tree) parent.set = fork;
    else parent.clear = fork;
  }

  private forgetOldest(): void {
    let oldest = this.now - MAX_AGE;
    const counted = new Set<Buffer>();
    let size = 0;
    for (const { bytes, seen } of this.all.sort((a, b) => b.seen - a.seen)) {
      if (seen < oldest) break;
      size += OVERHEAD + (counted.has(bytes) ? 0 : bytes.length);
      counted.add(bytes);
      if (size > MAX_BYTES * 0.8) oldest = seen + 1;
    }
    this.size = size;
    this.all = this.all.filter(({ seen }) => seen >= oldest);
    for (const known of this.all) if (known.next && known.next.seen < oldest) known.next = undefined;
    this.root &&= prune(this.root, oldest);
  }
}

function commonLength(a: Known, b: Known): number {
  let [same, most] = [0, Math.min(a.length, b.length)];
  while (most - same > 32) {
    const middle = (same + most) >>> 1;
    if (a.bytes.compare(b.bytes, b.start + same, b.start + middle, a.start + same, a.start + middle)) most = middle;
    else same = middle;
  }
  while (same < most && a.bytes[a.start + same] === b.bytes[b.start + same]) same++;
  return same;
}

function prune(tree: Tree, oldest: number): Tree | undefined {
  if (tree instanceof Known) return tree.seen >= oldest ? tree : undefined;
  const clear = prune(tree.clear, oldest);
  const set = prune(tree.set, oldest);
  if (!clear || !set) return clear ?? set;
  tree.clear = clear;
  tree.set = set;
  return tree;
}
