import { chain, hashText } from '../common/hash';
import type { Block, Lifetime } from './block';
import type { Rules, Tier } from './rules';
import { hasImages, type Setting } from './settings';
import type { StoredHistory } from './stored-history';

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
  /** In the provider's order. The last is the history. */
  lists: BlockList[];
  /** The earlier turns that the provider holds. They come before the last list. */
  stored: StoredHistory;
  /** The breakpoint that the request's options put on its last block. */
  endBreakpoint?: Lifetime;
  /** What breakpoints mean when they name no lifetime. */
  defaultLifetime?: Lifetime;
  settings: Setting[];
  /** Breakpoints and settings are not the wire's. */
  approximate: boolean;
  /** The start of the prompt is stored at the provider, and is not in the log. */
  partial: boolean;
  /** The name of the explicit cache that the prompt starts with. */
  resource?: string;
  /** Tokens that are billed after the prefix and never cached. */
  trailing?: readonly Block[];
}

export interface Breakpoint {
  /** How many blocks the breakpoint covers. */
  end: number;
  lifetime: Lifetime;
}

/** A request as the provider's cache sees it. Positions in it are counts of blocks, from 0 to `length`. */
export class Prompt {
  readonly rules: Rules;
  readonly length: number;
  /** Where the tools and the system prompt end. */
  readonly historyStart: number;
  readonly breakpoints: Breakpoint[] = [];
  readonly settings: Setting[];
  /** The hash of the tools and the system prompt. */
  readonly staticHash: number;
  /** All blocks but those of the stored history, which stand at `historyStart`. */
  readonly ownBlocks: readonly Block[];
  /** After each of `ownBlocks`: the weight of the prompt so far, and its hash, which starts anew with the history. */
  private readonly weights: number[];
  private readonly hashes: number[];
  /** The weight that the stored history starts from. */
  private readonly weightBeforeHistory: number;
  private readonly scopes: Record<Tier, number>;
  private allBlocks: readonly Block[] | undefined;

  constructor(readonly parts: PromptParts) {
    const { lists, stored, rules } = parts;
    const { breakpoints } = this;
    const own: Block[] = [];
    let beforeLastList = 0;
    for (const { elements } of lists) {
      beforeLastList = own.length;
      for (let i = 0; i < elements.length; i++) {
        const blocks = elements[i] as readonly Block[];
        for (let j = 0; j < blocks.length; j++) own.push(blocks[j] as Block);
      }
    }
    const firstDynamic = stored.length > 0 ? beforeLastList : own.findIndex((block) => !isStatic(block));
    const historyStart = firstDynamic < 0 ? own.length : firstDynamic;
    this.ownBlocks = own;
    this.length = own.length + stored.length;
    this.historyStart = historyStart;

    this.hashes = Array<number>(own.length);
    this.weights = Array<number>(own.length);
    const imageInStatic = this.addUp(0, historyStart, 0, 0);
    this.staticHash = this.hashAt(historyStart);
    const toolChoice = own[0]?.kind === 'tool' ? (rules.tokens.toolChoice ?? 0) : 0;
    this.weightBeforeHistory = this.weightAt(historyStart) + toolChoice;
    const storedWeight = this.weightBeforeHistory + stored.weightAt(stored.length);
    const imageInHistory = this.addUp(historyStart, own.length, stored.hashAt(stored.length), storedWeight);
    const hasImage = imageInStatic || stored.hasImage || imageInHistory;

    const explicit = breakpoints.length > 0 ? rules.withBreakpoints : undefined;
    this.rules = explicit ? { ...rules, ...explicit } : rules;
    // A request whose breakpoints turn the automatic cache off is not cached to its end.
    if (parts.endBreakpoint && !explicit) {
      let end = this.length;
      while (end > 0 && this.blockAt(end - 1)?.kind === 'thinking') end--;
      if (end > this.lastBreakpoint) breakpoints.push({ end, lifetime: parts.endBreakpoint });
    }
    const implied = [...(rules.keysOnBetas && hasImage ? [hasImages] : []), ...(explicit ? [explicitCaching] : [])];
    this.settings = implied.length > 0 ? [...parts.settings, ...implied] : parts.settings;
    this.scopes = scopesOf(parts.scope, this.settings);
  }

  /** Works out the hashes, weights and breakpoints of some of `ownBlocks`. Returns whether any has an image. */
  private addUp(from: number, to: number, startHash: number, startWeight: number): boolean {
    const { ownBlocks, hashes, weights, parts } = this;
    let [hash, weight, hasImage] = [startHash, startWeight, false];
    for (let i = from; i < to; i++) {
      const block = ownBlocks[i] as Block;
      hashes[i] = hash = chain(hash, block.hash);
      weights[i] = weight += block.weight;
      hasImage ||= block.hasImage;
      if (!block.breakpoint) continue;
      const end = i + 1 + (i < this.historyStart ? 0 : parts.stored.length);
      this.breakpoints.push({
        end,
        lifetime: block.breakpoint === 'long' ? 'long' : (parts.defaultLifetime ?? 'short'),
      });
    }
    return hasImage;
  }

  /** All blocks. With a stored history this copies the whole chain, so work on every turn must use `blockAt`. */
  get blocks(): readonly Block[] {
    const { ownBlocks, historyStart, parts } = this;
    if (parts.stored.length === 0) return ownBlocks;
    this.allBlocks ??= ownBlocks.slice(0, historyStart).concat(parts.stored.list(), ownBlocks.slice(historyStart));
    return this.allBlocks;
  }

  blockAt(index: number): Block | undefined {
    const { stored } = this.parts;
    const inHistory = index - this.historyStart;
    if (inHistory < 0) return this.ownBlocks[index];
    return inHistory < stored.length ? stored.blockAt(inHistory) : this.ownBlocks[index - stored.length];
  }

  /** The hash of the static blocks before a position or, past those, of the history before it. */
  hashAt(position: number): number {
    const { stored } = this.parts;
    const inHistory = position - this.historyStart;
    if (inHistory <= 0) return position > 0 ? (this.hashes[position - 1] as number) : 0;
    return inHistory <= stored.length ? stored.hashAt(inHistory) : (this.hashes[position - stored.length - 1] ?? 0);
  }

  /** The weight of the blocks before a position. */
  weightAt(position: number): number {
    const { stored } = this.parts;
    const inHistory = position - this.historyStart;
    if (inHistory <= 0) return position > 0 ? (this.weights[position - 1] as number) : 0;
    if (inHistory <= stored.length) return this.weightBeforeHistory + stored.weightAt(inHistory);
    return this.weights[position - stored.length - 1] ?? 0;
  }

  /** The weight of the text that this object holds, which leaves out the stored history. */
  get ownWeight(): number {
    const { stored } = this.parts;
    return this.weightAt(this.length) - stored.weightAt(stored.length);
  }

  /** Where the last breakpoint is; 0 without one. */
  get lastBreakpoint(): number {
    return this.breakpoints.at(-1)?.end ?? 0;
  }

  /** The model, the endpoint and every setting. */
  get scope(): number {
    return this.scopes.messages;
  }

  tierOf(index: number): Tier {
    if (index >= this.historyStart) return 'messages';
    return this.ownBlocks[index]?.kind === 'tool' ? 'tools' : 'system';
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
    const hash = this.hashAt(position);
    return position > this.historyStart ? chain(this.staticHash, hash) : hash;
  }

  /** The cache key of the prefix that ends at a position. */
  keyAt(position: number): number {
    return chain(this.scopes[this.tierOf(position - 1)], this.contentAt(position));
  }

  /** The JSON Pointers of a block's list, of its element there and of its content. A stored block has only the list. */
  locate(index: number): { list: string; element: string; content: string } {
    const { lists, stored } = this.parts;
    const isStored = index >= this.historyStart && index < this.historyStart + stored.length;
    let rest = index < this.historyStart ? index : index - stored.length;
    for (const { pointer, elements, indexed } of isStored ? [] : lists) {
      for (let i = 0; i < elements.length; i++) {
        const block = elements[i]?.[rest];
        const element = indexed ? `${pointer}/${i}` : pointer;
        if (block) return { list: pointer, element, content: element + block.pointer };
        rest -= elements[i]?.length ?? 0;
      }
    }
    const list = lists.at(-1)?.pointer ?? '';
    return { list, element: list, content: list };
  }

  /** The JSON Pointer of every block's content. */
  pointers(): string[] {
    const { lists, stored } = this.parts;
    const own = lists.flatMap(({ pointer, elements, indexed }) =>
      elements.flatMap((blocks, i) => blocks.map((block) => (indexed ? `${pointer}/${i}` : pointer) + block.pointer)),
    );
    const inherited = Array<string>(stored.length).fill(lists.at(-1)?.pointer ?? '');
    return own.slice(0, this.historyStart).concat(inherited, own.slice(this.historyStart));
  }
}

/** Qwen keeps the entries of requests with breakpoints apart from those of its automatic cache. */
const explicitCaching: Setting = { name: 'cache_control', value: 'set', loses: 'tools', cause: 'params-changed' };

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
