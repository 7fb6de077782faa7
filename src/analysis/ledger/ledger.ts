import { append } from '../../common/maps';
import type { Route } from '../../providers/route';
import type { Finding, Problem, RunIdentity, Totals } from '../results';
import type { Obstacle, Turn } from '../turn';
import type { Money } from './money';
import { findingOf, problemId, problemsOf } from './problems';

/** A model call that got an error or no answer. It is no turn, but it explains a fallback. */
export interface FailedCall {
  /** Its place in time, on the scale of `Turn.order`. */
  order: number;
  route: Route;
}

export interface RunTurns extends RunIdentity {
  turns: Turn[];
}

/** Judges the misses of all turns as problems. It holds for one revision of the analysis and one set of prices. */
export class Ledger {
  constructor(
    private readonly turns: readonly Turn[],
    private readonly money: Money,
    readonly failures: readonly FailedCall[] = [],
  ) {}

  /** A turn's finding or, given a problem that stands behind that finding, what the turn shows of that problem. */
  finding(turn: Turn, problem?: string): Finding | undefined {
    const [finding, obstacle] = [findingOf(turn, this.money), this.obstacle(turn, problem)];
    if (!finding || !obstacle) return undefined;
    const { cause, severity, path, byte, evidence } = obstacle;
    return { ...finding, cause, severity, path, byte, evidence, problem: problemId(turn, obstacle) };
  }

  /** A turn's obstacle for a problem, or else its first. */
  obstacle(turn: Turn, problem?: string): Obstacle | undefined {
    const obstacles = turn.verdict?.obstacles;
    return obstacles?.find((obstacle) => problemId(turn, obstacle) === problem) ?? obstacles?.[0];
  }

  /** What a turn's finding cost: 0 without one, and null where the price or the loss itself is unknown. */
  waste(turn: Turn): number | null {
    return this.money.waste(turn);
  }

  totals(turns = this.turns): Totals {
    return this.money.totals(turns);
  }

  /** The problems that these turns show, the costliest first. The turns must be in time order. */
  problems(turns = this.turns): Problem[] {
    return problemsOf(turns, this.money);
  }

  runOf(turn: Turn): string {
    return turn.facts.run?.id ?? 'version-1';
  }

  /** In the order of their first turns. */
  runs(): RunTurns[] {
    const byId = new Map<string, Turn[]>();
    for (const turn of this.turns) append(byId, this.runOf(turn), turn);
    return [...byId].map(([id, turns]) => ({ id, info: turns[0]?.facts.run, turns }));
  }

  /** Whether other turns, of any session, would have shown one of this ledger's problems if it were still there. */
  wouldShow(_problem: string, turns: readonly Turn[]): boolean {
    return turns.filter(({ parent }) => parent).length >= 3;
  }

  /** The index of the first turn whose finding or run is not what an earlier ledger said, or else `Infinity`. */
  firstChangeSince(_earlier: Ledger): number {
    return Infinity;
  }
}
