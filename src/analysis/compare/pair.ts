import { traits } from '../../common/causes';
import type { Block } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Texts, Turn } from '../turn';
import { STOCK_PHRASE } from '../thresholds';
import { type Change, changeBehind, changesBetween, rewrites } from './changes';
import { type Described, describe } from './describe';
import { keptUntil, movedWeight, repeatedWeight, retoldWeight, shareOf } from './overlap';

/** How a request is related to its parent. */
export interface Relation {
  /** The request carries the parent's conversation on. Otherwise it starts a new one of the same agent. */
  continues: boolean;
  /** The request begins with all that the parent sent. */
  intact: boolean;
}

/** How many changes are looked for in one tier. */
const MOST_IN_TIER = 4;

/** A prompt beside its parent's. Each comparison is made once, and only if asked for. */
export class Pair {
  private changed: Change[] | undefined;
  private readonly rewritten = new Map<Change, boolean>();
  private kept: number | undefined;
  private all: Change[] | undefined;
  private readonly described = new Map<Change, Described>();

  constructor(
    readonly earlier: Prompt,
    readonly later: Prompt,
    readonly link: Relation,
  ) {}

  /** A turn beside its parent or another turn, if the log has both prompts. */
  static of(turn: Turn, texts: Texts, other = turn.parent): Pair | undefined {
    const [earlier, later] = [other && texts.prompt(other), texts.prompt(turn)];
    const continues = other?.conversation === turn.conversation || (other === turn.parent && turn.shape.borrows);
    return earlier && later && new Pair(earlier, later, { continues, intact: false });
  }

  get changes(): Change[] {
    return (this.changed ??= this.link.intact ? [] : changesBetween(this.earlier, this.later));
  }

  /** The changes that could be faults. That a new conversation opens with another message is none. */
  get divergences(): Change[] {
    return this.link.continues ? this.changes : this.changes.filter(({ tier }) => tier !== 'messages');
  }

  /** The first change in the history. */
  get historyChange(): Change | undefined {
    return this.changes.find(({ tier }) => tier === 'messages');
  }

  /** `changes`, each followed by those that it hides in its tier. */
  get allChanges(): Change[] {
    if (this.all) return this.all;
    const all: Change[] = [];
    for (const first of this.changes) {
      let change: Change | undefined = first;
      for (let count = 0; change && count < MOST_IN_TIER; count++) {
        all.push(change);
        const isValue = traits[this.describe(change).cause].volatile === true;
        change = changeBehind(change, this.earlier, this.later, isValue);
      }
    }
    return (this.all = all);
  }

  describe(change: Change): Described {
    let described = this.described.get(change);
    if (!described) {
      described = describe(change, this.earlier, this.later);
      if (!this.link.continues) {
        const { needsHistory } = traits[described.cause];
        if (needsHistory && this.hasMoved(change)) described.evidence.variant ??= 'reordered';
        // There is no history to edit yet, so this is changing text ahead of static text.
        else if (needsHistory) [described.cause, described.evidence.variant] = ['system-changed', undefined];
        if (described.cause === 'system-changed') described.evidence.variant ??= 'per-conversation';
      }
      this.described.set(change, described);
    }
    return described;
  }

  /** Whether the earlier request's message is still sent, in another place. */
  private hasMoved({ earlierBlock, position }: Change): boolean {
    if (!earlierBlock || earlierBlock.weight <= STOCK_PHRASE) return false;
    return this.later.blocks.some(({ hash }, i) => i > position && hash === earlierBlock.hash);
  }

  /** Whether the block at a change is the earlier block, edited, rather than another in its place. */
  rewrites(change: Change): boolean {
    let isRewrite = this.rewritten.get(change);
    if (isRewrite === undefined) this.rewritten.set(change, (isRewrite = rewrites(change)));
    return isRewrite;
  }

  /** Whether whole exchanges left the history at a change. */
  dropsExchanges(change: Change): boolean {
    const { cause } = this.describe(change);
    return cause === 'compaction' || cause === 'history-truncated';
  }

  /** Where the part of the later prompt that the earlier one had ends, in blocks. */
  get keptUntil(): number {
    const { earlier, later, historyChange: edit } = this;
    return (this.kept ??= edit
      ? this.keptPast(edit)
      : Math.min(later.length, later.historyStart + earlier.length - earlier.historyStart));
  }

  private keptPast(edit: Change): number {
    const { position } = keptUntil(this.earlier, this.later);
    return position > edit.position ? position : edit.position + Number(this.rewrites(edit));
  }

  /** The weight of the prefix that both prompts have. */
  get sharedWeight(): number {
    return this.changes[0]?.weight ?? this.later.weightAt(this.keptUntil);
  }

  /** The weight of text that has moved on from the parent's last message to this request's. */
  get movedWeight(): number {
    const edit = this.link.continues ? this.historyChange : undefined;
    return edit ? movedWeight(this.earlier, this.later, edit.earlierPosition, this.keptUntil) : 0;
  }

  /** The weight of the parent's tool results that come again as plain text. `replyOf` gives the parent's answer. */
  retoldWeight(replyOf: () => Block[]): number {
    const edit = this.link.continues ? this.historyChange : undefined;
    return edit ? retoldWeight(this.earlier, this.later, this.keptUntil, replyOf) : 0;
  }

  /** The weight of the later prompt that the earlier one had too, and that a well-built request would have read. */
  reusableWeight(): number {
    const { earlier, later, historyChange: edit } = this;
    if (this.link.continues) return Math.max(edit?.weight ?? 0, later.weightAt(this.keptUntil));

    const staticWeight = later.weightAt(later.historyStart);
    const kept =
      earlier.staticHash === later.staticHash
        ? staticWeight
        : shareOf('tools', earlier, later).weight + shareOf('system', earlier, later).weight;
    if (!edit) return kept + later.weightAt(this.keptUntil) - staticWeight;
    return kept + Math.max(edit.weight - staticWeight, repeatedWeight(earlier, later));
  }
}
