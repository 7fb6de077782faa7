import { leftInCache } from '../cache/cache';
import { cacheModelOf } from '../cache/models';
import { LEAST_LOSS } from '../thresholds';
import type { Turn } from '../turn';
import type { KnownTurns } from './known-turns';

/**
 * The parent that the log names for a turn, if the usage leaves nothing for the prompts to explain: the turn read all
 * that the parent sent, or the log shows why it did not.
 */
export function parentByUsage(known: KnownTurns, turn: Turn): Turn | undefined {
  const { texts } = known;
  const parent = texts.stored(turn) ?? known.namedBefore(turn);
  const usage = turn.pass;
  if (!usage || usage.readUnreported || !parent?.pass || parent.shape.weight === 0) return undefined;
  if (known.at(parent.index) !== parent || !parent.isInRunOf(turn)) return undefined;
  const { route, rare } = turn.facts;
  if (rare?.compacted) return parent;
  if (parent.facts.route !== route) return undefined;

  const read = usage.cacheRead;
  const least = cacheModelOf(route.rules).readable(parent.size, route.rules) - LEAST_LOSS;
  const most = parent.size + (parent.facts.usage?.output ?? 0) + LEAST_LOSS;
  if (read > 0 && read > least && read < most) return parent;
  if (!texts.onlyAdds(turn)) return undefined;
  const keepsUp = usage.cacheWrite > 0 && read > 0 && read >= leftInCache(parent);
  const hasExpired = leftInCache(parent) > 0 && (turn.since(parent) ?? 0) > parent.lifetimeMs;
  return keepsUp || hasExpired ? parent : undefined;
}
