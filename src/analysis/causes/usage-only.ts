import { inSteps } from '../cache/cache';
import { fallsShort, LEAST_FAULT, type Obstacle, type Turn, type Verdict } from '../turn';
import { reportedCause } from './reported';
import { routeChange } from './scope';
import { expiry } from './timing';

/** What a turn left for the next one to read. */
export function leftInCache(turn: Turn): number {
  const { rules } = turn.facts.route;
  const usage = turn.pass;
  if (!usage || rules.writes === 'never') return 0;
  return rules.writes === 'anywhere' || (usage.cacheWrite === 0 && rules.writes !== 'markers')
    ? inSteps(usage.input, rules)
    : usage.cacheRead + usage.cacheWrite;
}

/** Judges a turn by its counts, its time and whatever the log or the provider says. */
export function judgeByUsage(turn: Turn, parent: Turn, hasCached: boolean): Verdict | undefined {
  const usage = turn.pass;
  const { rules } = turn.facts.route;
  if (!usage || !parent.pass || usage.readUnreported) return undefined;
  const read = usage.cacheRead;
  const neverHits = !hasCached && read + usage.cacheWrite === 0 && rules.writes === 'markers';
  const left = neverHits ? parent.size : leftInCache(parent);
  if (left < rules.minimum || !fallsShort(read, left)) return undefined;

  const note = (cause: Obstacle['cause'], evidence: Obstacle['evidence'] = {}): Obstacle => ({
    cause,
    severity: 'note',
    ceiling: read,
    evidence,
  });
  const switched = routeChange(parent.facts.route, turn.facts.route);
  const reported = reportedCause(turn, read);
  const lapse = expiry(turn.since(parent.facts.time), parent.lifetimeMs, rules, read);
  const shrank = turn.size < 0.6 * parent.size && !switched ? note('compaction') : undefined;
  const stated = reported?.cause === 'model-changed' || !reported ? (switched ?? reported) : reported;
  const obstacle =
    stated ??
    shrank ??
    (neverHits ? undefined : lapse) ??
    note('unknown', { variant: neverHits ? 'never-hits' : rules.writes === 'anywhere' ? 'best-effort' : undefined });

  const ideal = obstacle.cause === 'compaction' ? turn.size : Math.min(left, turn.size);
  if (ideal <= read || (obstacle.cause !== 'compaction' && !fallsShort(read, ideal))) return undefined;
  // A parent that was guessed from sizes is too little to accuse anyone on, unless it had been hitting on this model.
  const guessed = turn.facts.conversation === undefined && !reported;
  const doubtful = guessed && parent.pass.cacheRead === 0;
  if (doubtful || (guessed && switched) || ideal < LEAST_FAULT) obstacle.severity = 'note';
  if (doubtful) obstacle.evidence.doubtful = true;
  const providerReason = turn.facts.rare?.missReason;
  if (providerReason) obstacle.evidence.providerReason = providerReason;
  return {
    ideal,
    read,
    predicted: false,
    obstacles: lapse && obstacle === stated && obstacle.severity === 'fault' ? [obstacle, lapse] : [obstacle],
  };
}
