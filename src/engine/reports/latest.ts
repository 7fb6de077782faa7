import { cacheModelOf } from '../../analysis/cache/models';
import { usageOrPrediction } from '../../analysis/ledger/money';
import { wasteOf } from '../../providers/prices';
import type { Summary } from '../summary';
import type { LatestTurn } from './types';

/** The state of the cache after the newest turn of a main conversation. */
export function latestTurn(summary: Summary): LatestTurn | undefined {
  const turn = summary.turns.findLast((one) => !summary.isSide(one)) ?? summary.turns.at(-1);
  if (!turn) return undefined;
  const { usage, time, route } = turn.facts;
  const { rules } = route;
  // Only a cache with breakpoints reports its writes, and promises a lifetime.
  const usesBreakpoints = cacheModelOf(rules).usesBreakpoints;
  const counts = usageOrPrediction(turn);
  const coldTokens = usesBreakpoints
    ? counts.cacheRead + counts.cacheWrite
    : turn.size >= rules.minimum
      ? turn.size
      : 0;
  const cacheWrite = usesBreakpoints ? coldTokens : 0;
  const coldUsage = { ...counts, cacheWrite, longWrite: turn.lifetimeMs === rules.longLifetimeMs ? cacheWrite : 0 };
  const rates = summary.money.rates(turn);
  return {
    id: turn.id,
    hitRatio: turn.pass && usage && !usage.readUnreported ? usage.cacheRead / usage.input : null,
    expiresAt: usage && time !== undefined && cacheWrite > 0 ? time + turn.lifetimeMs : undefined,
    coldTokens,
    coldUsd: rates ? wasteOf(coldTokens, coldUsage, rates) : null,
  };
}
