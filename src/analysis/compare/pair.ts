import type { Prompt } from '../../providers/prompt';
import type { Link } from '../lineage/lineage';
import type { Texts, Turn } from '../turn';
import { type Change, changeBehind, changesBetween, rewrites } from './changes';
import { type Described, describe } from './describe';
import { keptUntil, repeatedWeight, shareOf } from './overlap';

/** A prompt beside its parent's. Each comparison is made once, and only if asked for. */
export class Pair {
  private changed: Change[] | undefined;
  private all: Change[] | undefined;
  private readonly described = new Map<Change, Described>();

  constructor(
    readonly earlier: Prompt,
    readonly later: Prompt,
    readonly link: Pick<Link, 'continues' | 'intact'>,
  ) {}

  /** A turn beside its parent or another turn, if the log has both prompts. */
  static of(turn: Turn, texts: Texts, other = turn.parent): Pair | undefined {
    const [earlier, later] = [other && texts.prompt(other), texts.prompt(turn)];
    const continues = other?.conversation === turn.conversation || (other === turn.parent && turn.borrows);
    return earlier && later && new Pair(earlier, later, { continues, intact: false });
  }

  get changes(): Change[] {
    return (this.changed ??= this.link.intact ? [] : changesBetween(this.earlier, this.later));
  }

  /** The changes that could be faults. That a new conversation opens with another message is none. */
  get divergences(): Change[] {
    return this.link.continues ? this.changes : this.changes.filter(({ tier }) => tier !== 'messages');
  }

  /** `changes`, each followed by one that it hides in its tier, where that has another cause or place. */
  get allChanges(): Change[] {
    return (this.all ??= this.changes.flatMap((change) => {
      const { cause, path } = this.describe(change);
      // After text that was inserted or removed, nothing lines up any more.
      const behind = cause === 'system-changed' ? undefined : changeBehind(change, this.earlier, this.later);
      const next = behind && this.describe(behind);
      return behind && (next?.cause !== cause || next.path !== path) ? [change, behind] : [change];
    }));
  }

  /** Whether the last breakpoint is further into the history than it was. */
  get markerAdvanced(): boolean {
    const depth = (prompt: Prompt) => Math.max(0, prompt.markedEnd - prompt.historyStart);
    return depth(this.later) > depth(this.earlier);
  }

  describe(change: Change): Described {
    let described = this.described.get(change);
    if (!described) {
      described = describe(change, this.earlier, this.later);
      if (!this.link.continues) {
        // There is no history to edit yet, so this is changing text ahead of static text.
        if (/^history|^compaction/.test(described.cause)) described.cause = 'system-changed';
        if (described.cause === 'system-changed') described.evidence.variant ??= 'per-conversation';
      }
      this.described.set(change, described);
    }
    return described;
  }

  /** The weight of the prefix that both prompts have. */
  get sharedWeight(): number {
    return this.changes[0]?.weight ?? this.historySharedWeight;
  }

  /** The weight of the later prompt that a well-built request would have read. */
  reusableWeight(): number {
    const { earlier, later } = this;
    const edit = this.changes.find(({ tier }) => tier === 'messages');
    const shared = edit?.weight ?? this.historySharedWeight;
    if (this.link.continues) {
      const kept = edit ? Math.max(keptUntil(earlier, later).position, rewrites(edit) ? edit.position + 1 : 0) : 0;
      return Math.max(shared, later.weightAt(kept));
    }

    const staticWeight = later.weightAt(later.historyStart);
    const kept =
      earlier.staticHash === later.staticHash
        ? staticWeight
        : shareOf('tools', earlier, later).weight + shareOf('system', earlier, later).weight;
    return kept + Math.max(shared - staticWeight, edit ? repeatedWeight(earlier, later) : 0);
  }

  private get historySharedWeight(): number {
    const { earlier, later } = this;
    return later.weightAt(Math.min(later.length, later.historyStart + earlier.length - earlier.historyStart));
  }
}
