/** What one finding lost, in tokens, money and time. */

import { wasteOf } from '../../providers/prices';
import type { Money } from './money';
import type { Occurrence } from './occurrence';
import { judgedUsage } from './what-if';

/** A loss is no waste if it is by design, if no request could have avoided it, or if it comes from a trim that pays. */
export function isWaste({ ruling, obstacle }: Occurrence): boolean {
  const reason = ruling?.noteReason;
  if (reason === 'fix-costs-more') return obstacle.cause === 'ttl-expired';
  return reason === undefined || reason === 'small' || reason === 'unexplained';
}

/** Where the responses leave out their reads, nothing shows that any token was lost. */
export function lostTokens({ verdict, obstacle }: Occurrence): number {
  return obstacle.evidence.variant === 'unreported' ? 0 : verdict.ideal - verdict.read;
}

/** Null where the price or the loss itself is unknown. */
export function wastedUsd(finding: Occurrence, money: Money): number | null {
  const { turn, obstacle } = finding;
  const rates = money.rates(turn);
  if (!rates || obstacle.evidence.doubtful) return null;
  if (!isWaste(finding)) return 0;
  const usage = judgedUsage(turn);
  // Text that is never cached is not written either.
  const paid = obstacle.cause === 'never-cached' ? { ...usage, cacheWrite: 0, longWrite: 0 } : usage;
  return wasteOf(lostTokens(finding), paid, rates);
}

/** The lost tokens' share of the time that the server spent on the prompt. Null where it reports none. */
export function lostMs(finding: Occurrence): number | null {
  const { turn, verdict, obstacle } = finding;
  const prefillMs = turn.facts.rare?.prefillMs;
  if (prefillMs === undefined || obstacle.evidence.doubtful) return null;
  return prefillMs * Math.min(1, lostTokens(finding) / Math.max(1, turn.size - verdict.read));
}
