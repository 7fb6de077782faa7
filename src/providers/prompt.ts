import { chain, hashText } from '../common/hash';
import type { Block, Marker } from './block';
import type { Rules, Tier } from './rules';
import type { Setting } from './settings';

/** A list in the request, such as its tools or its messages. */
export interface BlockList {
  pointer: string;
  /** The blocks of each element. */
  elements: (readonly Block[])[];
  /** False where the request has one value in place of a list. */
  indexed: boolean;
}

export interface PromptParts {
  rules: Rules;
  /** The model and its endpoint, which share no cache with another. */
  scope: number;
  /** In the provider's order. */
  lists: BlockList[];
  /** The request's own list of messages, and their blocks before any are moved or inherited. */
  history: BlockList & { values: readonly unknown[] };
  /** The marker that the request's options put on its last block. */
  lastMarker?: Marker;
  /** What markers mean when they name no lifetime. */
  defaultMarker?: Marker;
  settings(hasImage: boolean): Setting[];
  /** Markers and settings are not the wire's. */
  approximate: boolean;
  /** The start of the prompt is stored at the provider, and is not in the log. */
  partial: boolean;
  /** The name of the explicit cache that it starts with. */
  resource?: string;
  /** Tokens that are billed after the prefix and never cached. */
  trailing?: readonly Block[];
}

export interface Breakpoint {
  /** How many blocks it covers. */
  end: number;
  marker: Marker;
}

/** A request as the provider's cache sees it. Positions in it are counts of blocks, from 0 to `blocks.length`. */
export class Prompt {
  readonly rules: Rules;
  readonly blocks: Block[];
  /** Where the tools and the system prompt end. */
  readonly historyStart: number;
  readonly breakpoints: Breakpoint[] = [];
  readonly settings: Setting[];
  /** The hash of the tools and the system prompt. */
  readonly staticHash: number;
  /** Per position, the weight of what comes before it. */
  readonly weights: number[];
  /** Per position, the hash of what comes before it. The chain starts anew with the history. */
  readonly hashes: number[];
  private readonly scopes: Record<Tier, number>;

  /** The position of the first block with an image. */
  private firstImage = Infinity;

  /** An `earlier` prompt changes nothing in this one, but saves going through the history that both have. */
  constructor(
    readonly parts: PromptParts,
    earlier?: Prompt,
  ) {
    const { blocks, keptFrom, keptTo } = flatten(parts.lists, earlier);
    const { breakpoints } = this;
    const dynamic = blocks.findIndex((block) => !isStatic(block));
    this.blocks = blocks;
    this.historyStart = dynamic < 0 ? blocks.length : dynamic;
    this.hashes = doubles(blocks.length + 1);
    this.weights = doubles(blocks.length + 1);
    let position = this.addUp(0, Math.min(blocks.length, this.historyStart + 1));
    if (earlier && keptFrom <= position && position < keptTo && this.agreesAt(position, earlier)) {
      position = this.copy(earlier, position, keptTo);
    }
    this.addUp(position, blocks.length);
    this.staticHash = this.hashes[this.historyStart] ?? 0;

    const marked = breakpoints.length > 0;
    this.rules = marked && parts.rules.whenMarked ? { ...parts.rules, ...parts.rules.whenMarked } : parts.rules;
    const end = blocks.findLastIndex((block) => block.kind !== 'thinking') + 1;
    if (parts.lastMarker && end > (breakpoints.at(-1)?.end ?? 0)) breakpoints.push({ end, marker: parts.lastMarker });

    this.settings = parts.settings(this.firstImage < Infinity);
    this.scopes = scopesOf(parts.scope, this.settings);
  }

  /** Works out the hashes, weights and breakpoints from one position to another. */
  private addUp(from: number, to: number): number {
    const { blocks, hashes, weights, historyStart } = this;
    const toolChoice = blocks[0]?.kind === 'tool' ? (this.parts.rules.tokens.toolChoice ?? 0) : 0;
    for (let i = from; i < to; i++) {
      const block = blocks[i] as Block;
      hashes[i + 1] = chain(i === historyStart ? 0 : (hashes[i] as number), block.hash);
      weights[i + 1] = (weights[i] as number) + (i === historyStart ? toolChoice : 0) + block.weight;
      if (block.hasImage) this.firstImage = Math.min(this.firstImage, i);
      if (block.marker) this.mark(i + 1);
    }
    return to;
  }

  private agreesAt(position: number, other: Prompt): boolean {
    return (
      this.historyStart === other.historyStart &&
      this.hashes[position] === other.hashes[position] &&
      this.weights[position] === other.weights[position] &&
      other.firstImage >= Math.min(position, this.firstImage)
    );
  }

  /** Does what `addUp` would, where another prompt has the same blocks. */
  private copy(other: Prompt, from: number, to: number): number {
    const { hashes, weights } = this;
    for (let i = from + 1; i <= to; i++) {
      hashes[i] = other.hashes[i] as number;
      weights[i] = other.weights[i] as number;
    }
    if (other.firstImage < to) this.firstImage = Math.min(this.firstImage, other.firstImage);
    for (const { end } of other.breakpoints) if (end > from && end <= to) this.mark(end);
    return to;
  }

  private mark(end: number): void {
    const marker = this.blocks[end - 1]?.marker;
    if (marker)
      this.breakpoints.push({ end, marker: marker === 'long' ? 'long' : (this.parts.defaultMarker ?? 'short') });
  }

  get length(): number {
    return this.blocks.length;
  }

  /** Where the last breakpoint is; 0 without one. */
  get markedEnd(): number {
    return this.breakpoints.at(-1)?.end ?? 0;
  }

  /** The model, the endpoint and every setting. */
  get scope(): number {
    return this.scopes.messages;
  }

  blockAt(index: number): Block | undefined {
    return this.blocks[index];
  }

  /** The hash of the static blocks before a position or, past those, of the history before it. */
  hashAt(position: number): number {
    return this.hashes[position] ?? 0;
  }

  weightAt(position: number): number {
    return this.weights[position] ?? 0;
  }

  tierOf(index: number): Tier {
    if (index >= this.historyStart) return 'messages';
    return this.blocks[index]?.kind === 'tool' ? 'tools' : 'system';
  }

  /** The first position that a change of a setting in this tier loses. */
  startOf(tier: Tier): number {
    if (tier === 'messages') return this.historyStart;
    let start = 0;
    while (tier === 'system' && start < this.length && this.tierOf(start) === 'tools') start++;
    return start;
  }

  /** The hash of the blocks before a position. */
  contentAt(position: number): number {
    const hash = this.hashes[position] ?? 0;
    return position > this.historyStart ? chain(this.staticHash, hash) : hash;
  }

  /** The cache key of the prefix that ends at a position. */
  keyAt(position: number): number {
    return chain(this.scopes[this.tierOf(position - 1)], this.contentAt(position));
  }

  /** For each block, the JSON Pointers of its list, of its element there and of its content. */
  locate(index: number): { list: string; element: string; content: string } {
    let rest = index;
    for (const { pointer, elements, indexed } of this.parts.lists) {
      for (let i = 0; i < elements.length; i++) {
        const block = elements[i]?.[rest];
        const element = indexed ? `${pointer}/${i}` : pointer;
        if (block) return { list: pointer, element, content: element + block.pointer };
        rest -= elements[i]?.length ?? 0;
      }
    }
    const list = this.parts.lists.at(-1)?.pointer ?? '';
    return { list, element: list, content: list };
  }

  /** The JSON Pointer of every block's content. */
  pointers(): string[] {
    return this.parts.lists.flatMap(({ pointer, elements, indexed }) =>
      elements.flatMap((blocks, i) => blocks.map((block) => (indexed ? `${pointer}/${i}` : pointer) + block.pointer)),
    );
  }
}

/** The blocks of all lists. From `keptFrom` to `keptTo`, the earlier prompt has the same ones in the same places. */
function flatten(
  lists: BlockList[],
  earlier: Prompt | undefined,
): { blocks: Block[]; keptFrom: number; keptTo: number } {
  const opening: Block[] = [];
  for (let i = 0; i < lists.length - 1; i++) pushBlocks(opening, lists[i] as BlockList, 0);
  const [last, before] = [lists.at(-1) as BlockList, earlier?.parts.lists.at(-1)];
  const same = before ? sharedStart(last.elements, before.elements) : 0;
  if (!earlier || !before || same === 0) return { blocks: pushBlocks(opening, last, 0), keptFrom: 0, keptTo: 0 };

  const start = earlier.parts.lists.slice(0, -1).reduce((count, list) => count + countBlocks(list, 0), 0);
  const end = earlier.length - countBlocks(before, same);
  const blocks = opening.concat(earlier.blocks.slice(start, end), pushBlocks([], last, same));
  return { blocks, keptFrom: start, keptTo: start === opening.length ? end : 0 };
}

function pushBlocks(blocks: Block[], { elements }: BlockList, from: number): Block[] {
  for (let i = from; i < elements.length; i++) {
    const element = elements[i] as readonly Block[];
    for (let j = 0; j < element.length; j++) blocks.push(element[j] as Block);
  }
  return blocks;
}

function countBlocks({ elements }: BlockList, from: number): number {
  let count = 0;
  for (let i = from; i < elements.length; i++) count += (elements[i] as readonly Block[]).length;
  return count;
}

/** For how many items two lists start with the very same ones. */
export function sharedStart(a: readonly unknown[], b: readonly unknown[]): number {
  const most = Math.min(a.length, b.length);
  let count = 0;
  while (count < most && a[count] === b[count]) count++;
  return count;
}

let zeros = [0.5].fill(0);

/** Zeros in an array that is already laid out for fractions, so that filling it allocates nothing more. */
function doubles(length: number): number[] {
  while (zeros.length < length) zeros = zeros.concat(zeros);
  return zeros.slice(0, length);
}

export function isStatic({ role }: Block): boolean {
  return role === 'tools' || role === 'system' || role === 'developer';
}

function scopesOf(scope: number, settings: Setting[]): Record<Tier, number> {
  const scopes = { tools: scope, system: scope, messages: scope };
  for (const { name, value, loses } of settings) {
    if (loses === 'perhaps') continue;
    const hash = hashText(name + value);
    scopes.messages = chain(scopes.messages, hash);
    if (loses !== 'messages') scopes.system = chain(scopes.system, hash);
    if (loses === 'tools') scopes.tools = chain(scopes.tools, hash);
  }
  return scopes;
}
