/**
 * A request may name a stored response in place of its history. Then each turn's prompt is the one before and a little
 * more, so the turns of a chain share one list of blocks. The list keeps no text: a chain may hold millions of tokens.
 */

import { chain } from '../common/hash';
import type { Block, BlockKind } from './block';
import { OMITTED } from './call';

/** Gives the blocks that one turn added to its chain, by reading that turn's records again. */
export type LoadBlocks = () => readonly Block[] | undefined;

/** Blocks that are only ever added to. A chain that forks starts a new segment, and leaves the old one as it is. */
class HistorySegment {
  readonly blocks: Block[] = [];
  /** After each block: the hash and the weight of the whole history so far. */
  readonly hashes: number[] = [];
  readonly weights: number[] = [];
  /** Blocks are mostly looked at in order, so the turn that was read last is kept. */
  private loaded: { load: LoadBlocks; blocks: readonly Block[] | undefined } | undefined;

  /** `start` is how many blocks of `earlier` come before this segment. */
  constructor(
    readonly earlier: HistorySegment | undefined,
    readonly start: number,
  ) {}

  contentOf(load: LoadBlocks, index: number): unknown {
    if (this.loaded?.load !== load) this.loaded = { load, blocks: load() };
    // The log may have been cut or deleted since.
    return this.loaded.blocks?.[index]?.content ?? OMITTED;
  }
}

class StoredBlock implements Block {
  readonly kind: BlockKind;
  readonly role: string;
  readonly hash: number;
  readonly weight: number;
  readonly hasImage: boolean;
  readonly cut: boolean;

  constructor(
    block: Block,
    private readonly segment: HistorySegment,
    private readonly load: LoadBlocks,
    private readonly index: number,
  ) {
    this.kind = block.kind;
    this.role = block.role;
    this.hash = block.hash;
    this.weight = block.weight;
    this.hasImage = block.hasImage;
    this.cut = block.cut;
  }

  get content(): unknown {
    return this.segment.contentOf(this.load, this.index);
  }

  /** It has no place in the request that inherits it. */
  get pointer(): string {
    return '';
  }

  get breakpoint(): undefined {
    return undefined;
  }
}

/** The messages that the provider holds under one response's id. Positions are counts of blocks. */
export class StoredHistory {
  static readonly empty = new StoredHistory(undefined, 0, false);

  private constructor(
    private readonly segment: HistorySegment | undefined,
    readonly length: number,
    readonly hasImage: boolean,
  ) {}

  /** This history and one more turn. It takes as long as that turn is large. */
  with(added: readonly Block[], load: LoadBlocks): StoredHistory {
    if (added.length === 0) return this;
    const { segment: own, length } = this;
    const segment = own && own.start + own.blocks.length === length ? own : new HistorySegment(own, length);
    let [hash, weight] = [this.hashAt(length), this.weightAt(length)];
    for (const [index, block] of added.entries()) {
      segment.blocks.push(new StoredBlock(block, segment, load, index));
      segment.hashes.push((hash = chain(hash, block.hash)));
      segment.weights.push((weight += block.weight));
    }
    return new StoredHistory(segment, length + added.length, this.hasImage || added.some((block) => block.hasImage));
  }

  blockAt(index: number): Block | undefined {
    const segment = this.segmentOf(index);
    return segment?.blocks[index - segment.start];
  }

  hashAt(position: number): number {
    const segment = this.segmentOf(position - 1);
    return segment?.hashes[position - 1 - segment.start] ?? 0;
  }

  weightAt(position: number): number {
    const segment = this.segmentOf(position - 1);
    return segment?.weights[position - 1 - segment.start] ?? 0;
  }

  /** A copy of all the blocks. */
  list(): Block[] {
    const blocks = Array<Block>(this.length);
    for (let { segment, length } = this; segment; length = segment.start, segment = segment.earlier)
      for (let i = segment.start; i < length; i++) blocks[i] = segment.blocks[i - segment.start] as Block;
    return blocks;
  }

  private segmentOf(index: number): HistorySegment | undefined {
    let { segment } = this;
    while (segment && index < segment.start) segment = segment.earlier;
    return segment;
  }
}
