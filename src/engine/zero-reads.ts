import type { Turn } from '../analysis/turn';
import { append } from '../common/maps';

const nobody: readonly Turn[] = [];

/**
 * Some servers leave out a read of zero, and others never report reads. Once a model's endpoint has reported one, its
 * missing counts are zeros, the earlier ones too.
 */
export class ZeroReads {
  /** By scope: a turn that reported a read, and those that left theirs out. */
  private readonly witnesses = new Map<number, Turn>();
  private readonly silent = new Map<number, Turn[]>();

  /** Takes a turn's usage into account. Returns the turns whose reads are now known to be zero. */
  settle(turn: Turn): readonly Turn[] {
    const { usage, route } = turn.facts;
    if (usage?.readUnreported) {
      append(this.silent, route.scope, turn);
      if (this.witnesses.has(route.scope)) setUnreported(turn, undefined);
    }
    if (!usage?.cacheRead || this.witnesses.has(route.scope)) return nobody;
    this.witnesses.set(route.scope, turn);
    return this.mark(route.scope, undefined);
  }

  /** A withdrawn turn shows nothing. Returns those whose reads are unknown again. */
  review(turns: readonly Turn[]): readonly Turn[] {
    return [...this.witnesses].flatMap(([scope, { withdrawn }]) => {
      if (!withdrawn) return nobody;
      const other = turns.find(
        (turn) => !turn.withdrawn && turn.facts.route.scope === scope && turn.facts.usage?.cacheRead,
      );
      if (other) this.witnesses.set(scope, other);
      else this.witnesses.delete(scope);
      return other ? nobody : this.mark(scope, true);
    });
  }

  private mark(scope: number, readUnreported: true | undefined): readonly Turn[] {
    const turns = this.silent.get(scope) ?? nobody;
    for (const turn of turns) setUnreported(turn, readUnreported);
    return turns;
  }
}

function setUnreported(turn: Turn, readUnreported: true | undefined): void {
  const { facts } = turn;
  if (facts.usage?.cacheRead === 0) turn.facts = { ...facts, usage: { ...facts.usage, readUnreported } };
}
