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

  constructor(readonly parts: PromptParts) {
    const blocks = (this.blocks = flatten(parts.lists));
    const { breakpoints } = this;
    const dynamic = blocks.findIndex((block) => !isStatic(block));
    this.historyStart = dynamic < 0 ? blocks.length : dynamic;
    const hashes = (this.hashes = doubles(blocks.length + 1));
    const weights = (this.weights = doubles(blocks.length + 1));
    const toolChoice = blocks[0]?.kind === 'tool' ? (parts.rules.tokens.toolChoice ?? 0) : 0;
    let hasImage = false;
    for (let i = 0; i < blocks.length; i++) {
      const block = blocks[i] as Block;
      hashes[i + 1] = chain(i === dynamic ? 0 : (hashes[i] as number), block.hash);
      weights[i + 1] = (weights[i] as number) + (i === dynamic ? toolChoice : 0) + block.weight;
      hasImage ||= block.hasImage;
      if (block.marker) {
        breakpoints.push({ end: i + 1, marker: block.marker === 'long' ? 'long' : (parts.defaultMarker ?? 'short') });
      }
    }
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

function flatten(lists: BlockList[]): Block[] {
  const blocks: Block[] = [];
  for (const { elements } of lists) {
    for (let i = 0; i < elements.length; i++) {
      const element = elements[i] as readonly Block[];
      for (let j = 0; j < element.length; j++) blocks.push(element[j] as Block);
    }
  }
  return blocks;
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
