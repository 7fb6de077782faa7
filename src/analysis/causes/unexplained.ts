import type { Evidence } from '../results';
import type { Obstacle, Turn } from '../turn';
import { type Miss } from './miss';

/** After this many misses in a row with no hit ever, the endpoint is the suspect. */
const NEVER_HITS = 3;

/** What to say when no rule explains a miss. None of it is the user's fault, as far as the log shows. */
export function unexplained({ turn, parent, prompt, pair, read, route }: Miss): Obstacle {
  const note = (cause: Obstacle['cause'], evidence: Evidence = {}): Obstacle => ({
    cause,
    severity: 'note',
    ceiling: read,
    evidence,
  });
  const { rules, parts, settings, blocks } = prompt;
  const [change] = pair.divergences;
  // Providers do not publish all of their rules, so a change that should have cost little is still the likeliest cause.
  if (change && change.tier !== 'messages') return { ...pair.describe(change), severity: 'note', ceiling: read };
  if (parts.approximate || pair.earlier.parts.approximate || blocks.some(({ cut }) => cut))
    return note('unknown', rules.writes === 'anywhere' ? { variant: 'best-effort' } : {});
  if (turn.facts.rare?.billing?.batch) return note('server-side', { variant: 'batch' });
  if (rules.writes === 'markers' && turn.since(parent.facts.time) === undefined) return note('unknown');
  if (rules.routesByKey && !settings.some(({ cause }) => cause === 'cache-key') && !isLoneMiss(parent)) {
    return note('cache-key', { variant: 'missing', name: 'prompt_cache_key' });
  }
  return note('server-side', !route.hasCached && route.misses >= NEVER_HITS ? { variant: 'never-hits' } : {});
}

/** One miss after a run of hits happens with a key too. */
function isLoneMiss(parent: Turn): boolean {
  const recent = [parent, parent.parent, parent.parent?.parent];
  return (parent.pass?.cacheRead ?? 0) > 0 && recent.every((turn) => !turn?.verdict);
}
