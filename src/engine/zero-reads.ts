import type { Turn } from '../analysis/turn';
import { append } from '../common/maps';

const nobody: Turn[] = [];

/**
 * Some servers leave out a read of zero, and others never report reads. Once a model's endpoint has reported one, its
 * missing counts are zeros, the earlier ones too.
 */
export class ZeroReads {
  private readonly reporting = new Set<number>();
  private readonly undecided = new Map<number, Turn[]>();

  /** Takes a turn's usage into account. Returns the turns whose reads are now known to be zero. */
  settle(turn: Turn): Turn[] {
    const { usage, route } = turn.facts;
    if (usage?.readUnreported) {
      if (this.reporting.has(route.scope)) usage.readUnreported = undefined;
      else append(this.undecided, route.scope, turn);
    }
    if (!usage?.cacheRead || this.reporting.has(route.scope)) return nobody;
    this.reporting.add(route.scope);
    const settled = this.undecided.get(route.scope) ?? nobody;
    this.undecided.delete(route.scope);
    for (const { facts } of settled) if (facts.usage) facts.usage.readUnreported = undefined;
    return settled;
  }
}
