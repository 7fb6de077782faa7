import type { Rules } from '../../providers/rules';
import { type Entry, isPending, wasOvertaken } from '../cache/entry';
import { COLD_START_MS, fallsShort, SURE_OVERLAP_MS } from '../thresholds';
import type { Obstacle } from '../verdict';
import { assume, type Check, type Checks, doubt, type Miss } from './miss';

/** Whether the provider's own rules say that an entry was gone. Otherwise its expiry is a guess. */
export function isSurelyExpired({ evidence: { gapMs = 0, lifetimeMs = 0 } }: Obstacle, rules: Rules): boolean {
  return gapMs > Math.max(lifetimeMs, rules.assumptions.includes('family') ? COLD_START_MS : rules.maxLifetimeMs);
}

/** An expiry is the user's to fix only where a longer lifetime could have bridged the pause. */
function expiry(miss: Miss, { user, lifetimeMs }: Pick<Entry, 'user' | 'lifetimeMs'>): Obstacle[] {
  const { turn, rules, model, read } = miss;
  const gapMs = turn.since(user);
  if (gapMs === undefined || gapMs <= lifetimeMs || !turn.isInRunOf(user)) return [];
  const canBeBridged = gapMs <= (rules.longLifetimeMs ?? 0);
  const obstacle: Obstacle = {
    cause: 'ttl-expired',
    noteReason: canBeBridged ? undefined : 'unavoidable',
    ceiling: read,
    evidence: { gapMs, lifetimeMs, variant: model.promisesLifetime ? undefined : 'best-effort' },
  };
  const guess = rules.assumptions.find((rule) => rule === 'lifetime' || rule === 'family');
  if (!guess || isSurelyExpired(obstacle, rules)) return [obstacle];
  return [canBeBridged ? doubt(obstacle, guess) : assume(obstacle, guess)];
}

export const parentExpired: Check<Miss> = (miss) =>
  expiry(miss, { user: miss.lastSender, lifetimeMs: miss.parent.lifetimeMs });

const entryExpired: Check = (miss) => {
  const entry = miss.longest();
  // If the prefix has changed too, there is no entry on it, and the parent's own would have been the one to read.
  return entry && !fallsShort(entry.tokens, miss.undisturbed) ? expiry(miss, entry) : parentExpired(miss);
};

const startedCold: Check = ({ turn, parent, model, pair, longest, read, ideal }) => {
  // If the prefix has changed too, the parent would have been the writer.
  const entry = longest() ?? (pair.divergences.length > 0 ? { writer: parent, tokens: ideal } : undefined);
  if (!entry || !fallsShort(read, entry.tokens)) return [];
  const gapMs = turn.since(entry.writer) ?? 0;
  const obstacle: Obstacle = { cause: 'concurrent-cold', ceiling: read, evidence: { gapMs } };
  // One of the two requests had to write the entry, and the other did read it.
  if (!isPending(entry, turn, model.slowFirstByteMs))
    return wasOvertaken(entry, turn) ? [{ ...obstacle, noteReason: 'unavoidable' }] : [];
  const overlaps = entry.writer.facts.durationMs !== undefined || gapMs < SURE_OVERLAP_MS;
  return [overlaps ? obstacle : doubt(obstacle, 'overlap')];
};

export const timeChecks: Checks = { visible: [], inferred: [entryExpired, startedCold] };
