import { isAlive } from '../cache/cache';
import { fallsShort } from '../thresholds';
import type { Obstacle } from '../verdict';
import { type Check, type Checks, doubt, type PromptMiss } from './miss';

/** A breakpoint's position is an estimate. Where usage shows no cache, it may be this much over the true one. */
const POSITION_MARGIN = 1.15;

/** A log that was rebuilt from a summary of the request does not show the breakpoints that were sent. */
function showsBreakpoints({ model, prompt }: PromptMiss): boolean {
  return model.usesBreakpoints && !prompt.parts.approximate;
}

/** Breakpoints that are missing, too early or without effect. */
const breakpointsFail: Check = (miss): Obstacle[] => {
  if (!showsBreakpoints(miss)) return [];
  const { turn, parent, prompt, rules, scale } = miss;
  const repeated = miss.ideal - miss.neverCached - miss.moved;
  const usage = turn.pass;
  const cachedNothing = !usage || usage.cacheRead + usage.cacheWrite === 0;
  const last = prompt.lastBreakpoint;
  if (last === 0) return cachedNothing ? [{ cause: 'no-breakpoint', ceiling: 0, evidence: {} }] : [];

  const marked = scale.at(last);
  if (cachedNothing && marked < rules.minimum * (usage && last < prompt.length ? POSITION_MARGIN : 1)) {
    // Once the text that is never cached has moved into the prefix, the prefix is long enough.
    if (miss.neverCached > 0) return [];
    const evidence = { count: Math.min(marked, rules.minimum - 1), limit: rules.minimum };
    const noteReason = fallsShort(marked, repeated) ? undefined : 'unavoidable';
    return [{ cause: 'below-minimum', noteReason, ceiling: 0, evidence }];
  }
  if (usage && cachedNothing && !usage.readUnreported && isIgnored(miss)) {
    const obstacle: Obstacle = { cause: 'cache-ignored', ceiling: 0, evidence: {} };
    return [turn.facts.route.firstParty ? obstacle : doubt(obstacle, 'counts')];
  }

  const ceiling = marked + miss.ideal - repeated;
  if (turn.shape.breakpointDepth > parent.shape.breakpointDepth || marked >= repeated || !miss.matters(ceiling))
    return [];
  return [{ cause: 'breakpoint-misplaced', ceiling, evidence: { variant: 'stalled', count: repeated - marked } }];
};

function isIgnored({ parent, model, endpoint }: PromptMiss): boolean {
  return model.needsBreakpoint && (!endpoint.hasCached || (parent.pass?.cacheRead === 0 && !parent.pass.cacheWrite));
}

/** An entry that is there, but further behind the next breakpoint than the provider looks. */
const outOfReach: Check = (miss) => {
  const { turn, prompt, pair, rules, model, read } = miss;
  const entry = showsBreakpoints(miss) ? miss.longest() : undefined;
  const next = entry && prompt.breakpoints.find(({ end }) => end >= entry.end);
  if (!entry || !next || entry.tokens <= read) return [];
  // Before a change, any entry is an old one. Once the change is fixed, the parent's is the one to reach.
  const count = next.end - (pair.divergences.length > 0 ? Math.max(entry.end, pair.keptUntil) : entry.end);
  if (count < next.end - entry.end && count < rules.lookback) return [];
  const isFound =
    model.find(prompt, (position) => (position === entry.end ? entry : undefined), entry.end) !== undefined;
  // Not every platform counts a run of tool calls as one position, so a live entry that was missed counts each block.
  const wasMissed = turn.pass && model.needsBreakpoint && count >= rules.lookback && isAlive(entry, turn, rules);
  if (isFound && !wasMissed) return [];
  return [{ cause: 'lookback-exceeded', ceiling: read, evidence: { count, limit: rules.lookback } }];
};

/** Static text in a field that the provider does not cache. */
const neverCached: Check = ({ ideal, neverCached: count }) => {
  const evidence = { name: 'instructions', tier: 'system', count } as const;
  return count > 0 ? [{ cause: 'never-cached', ceiling: ideal - count, path: '/instructions', evidence }] : [];
};

export const layoutChecks: Checks = { visible: [breakpointsFail, neverCached], inferred: [outOfReach] };
