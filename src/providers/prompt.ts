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
  readonly blocks: Block[] = [];
  /** Where the tools and the system prompt end. */
  readonly historyStart: number;
  readonly breakpoints: Breakpoint[] = [];
  readonly settings: Setting[];
  /** The hash of the tools and the system prompt. */
  readonly staticHash: number;
  /** Per position, the weight of what comes before it. */
  readonly weights = [0];
  /** Per position, the hash of what comes before it. The chain starts anew with the history. */
  readonly hashes = [0];
  private readonly scopes: Record<Tier, number>;

  constructor(readonly parts: PromptParts) {
    const { blocks, hashes, weights, breakpoints } = this;
    let historyStart = -1;
    let [hash, weight, hasImage] = [0, 0, false];
    for (const { elements } of parts.lists) {
      for (const element of elements) {
        for (const block of element) {
          if (historyStart < 0 && !isStatic(block)) {
            historyStart = blocks.length;
            hash = 0;
            if (blocks[0]?.kind === 'tool') weight += parts.rules.tokens.toolChoice ?? 0;
          }
          blocks.push(block);
          hashes.push((hash = chain(hash, block.hash)));
          weights.push((weight += block.weight));
          hasImage ||= block.hasImage;
          if (block.marker) {
            breakpoints.push({
              end: blocks.length,
              marker: block.marker === 'long' ? 'long' : (parts.defaultMarker ?? 'short'),
            });
          }
        }
      }
    }
    this.historyStart = historyStart < 0 ? blocks.length : historyStart;
    this.staticHash = hashes[this.historyStart] ?? 0;

    const marked = breakpoints.length > 0;
    this.rules = marked && parts.rules.whenMarked ? { ...parts.rules, ...parts.rules.whenMarked } : parts.rules;
    const end = blocks.findLastIndex((block) => block.kind !== 'thinking') + 1;
    if (parts.lastMarker && end > (breakpoints.at(-1)?.end ?? 0)) breakpoints.push({ end, marker: parts.lastMarker });

    this.settings = parts.settings(hasImage);
    this.scopes = scopesOf(parts.scope, this.settings);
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
