import type { Cause } from '../../common/causes';
import { bringsUserTurn } from '../cache/thinking';
import type { Evidence } from '../results';
import { COMPACTED_SHARE, NEVER_HITS } from '../thresholds';
import type { Turn } from '../turn';
import type { Obstacle } from '../verdict';
import { neverHits } from './measure';
import { doubt, type Miss, type PromptMiss } from './miss';

function note({ read }: Miss, cause: Cause, variant?: Evidence['variant']): Obstacle {
  return { cause, noteReason: 'unexplained', ceiling: read, evidence: variant ? { variant } : {} };
}

/** Only the vendor's own counts of zero prove that nothing was read. A gateway or a local server may write zeros. */
function doubtZeros(obstacle: Obstacle, { turn, endpoint, read }: Miss): Obstacle {
  return read > 0 || endpoint.hasCached || turn.facts.route.firstParty ? obstacle : doubt(obstacle, 'counts');
}

/** Whether the counts look like a history that was replaced by a summary. */
export function hasShrunk({ turn, parent }: Miss): boolean {
  return turn.size < COMPACTED_SHARE * parent.size;
}

/** What to say of a miss that the counts and times do not explain. */
export function unexplainedByUsage(miss: Miss): Obstacle {
  const variant = neverHits(miss) ? 'never-hits' : miss.model.promisesLifetime ? undefined : 'best-effort';
  return doubtZeros(note(miss, 'unknown', variant), miss);
}

/** What to say when no rule explains a miss. None of it is the user's fault, as far as the log shows. */
export function unexplainedByPrompts(miss: PromptMiss): Obstacle {
  const { turn, parent, prompt, pair, rules, model, endpoint } = miss;
  const [change] = pair.divergences;
  // Providers do not publish all of their rules, so a change that should have cost little is still the likeliest cause.
  if (change && change.tier !== 'messages') return { ...note(miss, 'unknown'), ...pair.describe(change) };
  if (prompt.parts.approximate || pair.earlier.parts.approximate || prompt.ownBlocks.some(({ cut }) => cut))
    return doubtZeros(note(miss, 'unknown', model.promisesLifetime ? undefined : 'best-effort'), miss);
  if (turn.facts.rare?.billing?.batch) return note(miss, 'server-side', 'batch');
  if (model.needsBreakpoint && turn.since(parent) === undefined) return note(miss, 'unknown');
  if (rules.routesByKey && !prompt.settings.some(({ cause }) => cause === 'cache-key') && !followsHits(parent)) {
    const obstacle = note(miss, 'cache-key', 'missing');
    obstacle.evidence.name = 'prompt_cache_key';
    return doubtZeros(obstacle, miss);
  }
  if (!endpoint.hasCached && endpoint.misses >= NEVER_HITS)
    return doubtZeros(note(miss, 'server-side', 'never-hits'), miss);
  const variant = rules.selfHosted ? (redrawsToolUse(miss) ? 'template' : 'evicted') : undefined;
  return doubtZeros(note(miss, 'server-side', variant), miss);
}

/** One miss after a run of hits happens with a key too. */
function followsHits(parent: Turn): boolean {
  const recent = [parent, parent.parent, parent.parent?.parent];
  return (parent.pass?.cacheRead ?? 0) > 0 && recent.every((turn) => !turn?.verdict);
}

/** Many chat templates write the model's turns in one way until the user speaks again, and in another way afterwards. */
function redrawsToolUse({ turn, parent, prompt, read }: PromptMiss): boolean {
  const newFrom = prompt.historyStart + parent.shape.historyBlocks;
  const followsToolUse = prompt.blockAt(newFrom - 1)?.kind === 'result' && bringsUserTurn(prompt, newFrom);
  return turn.continues && read > 0 && followsToolUse;
}
