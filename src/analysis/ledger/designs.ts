/** Recognises the misses that a program accepts on purpose, where it takes other requests to tell. */

import { traits } from '../../common/causes';
import { lazily } from '../../common/lazily';
import { append } from '../../common/maps';
import type { Route } from '../../providers/route';
import { cacheModelOf } from '../cache/models';
import type { Design } from '../results';
import type { Turn } from '../turn';
import type { Obstacle } from '../verdict';
import type { Runs } from './runs';

/** A model call that got an error or no answer. It is no turn, but it explains a fallback. */
export interface FailedCall {
  /** Its place in time, on the scale of `Turn.order`. */
  order: number;
  route: Route;
}

/** A fallback follows the error within this time. */
const FALLBACK_MS = 120_000;

export class Designs {
  /** By route, in rising order. */
  private readonly failedAt = new Map<number, number[]>();
  /** The conversations that have fallen back, and have not returned yet. */
  private readonly fallenBack = new Set<number>();

  constructor(
    private readonly turns: readonly Turn[],
    private readonly runs: Runs,
    failures: readonly FailedCall[],
  ) {
    for (const { route, order } of failures) append(this.failedAt, route.scope, order);
    for (const orders of this.failedAt.values()) orders.sort((a, b) => a - b);
  }

  /** The design behind a turn's finding, if it has one. Turns must be asked about in time order. */
  of(turn: Turn, { cause }: Obstacle): Design | 'recorded-times' | undefined {
    if (this.runs.crossesDeploy(turn)) return 'deploy';
    if (cause === 'concurrent-cold') {
      // No edit could clear it from a replay, so no gate may hang on it.
      if (turn.facts.rare?.replayed) return 'recorded-times';
      const { slowFirstByteMs } = cacheModelOf(turn.facts.route.rules);
      if ((this.runs.sinceDeploy(turn) ?? Infinity) < slowFirstByteMs) return 'deploy';
    }
    if (traits[cause].strikes === 'before-text' && this.isFallback(turn)) return 'fallback';
    return cause === 'cache-key' && !turn.continues && this.keepsKey(turn) ? 'key-per-conversation' : undefined;
  }

  /** Whether the turn leaves a route that has just failed, or returns to one. */
  private isFallback(turn: Turn): boolean {
    const { parent, conversation } = turn;
    if (!parent) return false;
    const wasAway = this.fallenBack.delete(conversation);
    if (this.failedBetween(parent.facts.route, Math.max(parent.order, turn.order - FALLBACK_MS), turn.order)) {
      this.fallenBack.add(conversation);
      return true;
    }
    // The first request of a conversation may have fallen back too, and that was no miss.
    return (
      wasAway || (!parent.continues && this.failedBetween(turn.facts.route, parent.order - FALLBACK_MS, parent.order))
    );
  }

  private failedBetween(route: Route, from: number, to: number): boolean {
    const orders = this.failedAt.get(route.scope) ?? [];
    let [low, high] = [0, orders.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((orders[middle] ?? 0) < from) low = middle + 1;
      else high = middle;
    }
    return (orders[low] ?? Infinity) <= to;
  }

  /** One key for each conversation is a choice. One for each request is not. */
  private keepsKey({ shape, parent }: Turn): boolean {
    const reused = this.reusedScopes();
    return reused.has(shape.scope) || reused.has(parent?.shape.scope ?? 0);
  }

  private readonly reusedScopes = lazily(() => {
    const [seen, reused] = [new Set<number>(), new Set<number>()];
    for (const { shape } of this.turns) if (shape.scope) (seen.has(shape.scope) ? reused : seen).add(shape.scope);
    return reused;
  });
}
