const LIFETIME = 5 * 60_000;
const LOOK_BACK = 20;
/** The tokens after the last block, which no cache holds. */
const TRAILING = 3;

/** A provider's prompt cache, written apart from the product's simulator so that it can check it. */
export class Cache {
  root = { next: new Map() };

  constructor(api) {
    this.api = api;
  }

  /** The usage that a prompt is billed. `marked` holds the blocks with breakpoints. */
  bill(blocks, marked, time) {
    const { step, minimum } = this.api;
    let [node, tokens, position] = [this.root, 0, 0];
    const path = blocks.map((block) => {
      if (!node.next.has(block)) node.next.set(block, { next: new Map(), expires: 0 });
      node = node.next.get(block);
      tokens += block.tokens;
      position += block.kind === 'call' ? 2 : 1;
      return { node, tokens, position, writes: tokens >= minimum && (step || marked.includes(block)) };
    });
    const writers = path.filter((place) => place.writes);
    const inReach = (place) =>
      writers.some((at) => at.position >= place.position && at.position - place.position < LOOK_BACK);
    const hit = path.findLast((place) => place.node.expires > time && (step || inReach(place)))?.tokens ?? 0;
    for (const place of path) {
      if (place.writes || (place.tokens <= hit && place.node.expires > time)) place.node.expires = time + LIFETIME;
    }
    const input = tokens + TRAILING;
    if (step) return { input, cacheRead: hit - (hit % step), cacheWrite: 0 };
    return { input, cacheRead: hit, cacheWrite: Math.max(0, (writers.at(-1)?.tokens ?? 0) - hit) };
  }
}
