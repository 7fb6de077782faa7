import { distance, reach } from '../cache';
import { fallsShort, type Obstacle } from '../turn';
import type { Check } from './miss';

/** Markers that are missing, too early, too far ahead or without effect. */
export const breakpointsFail: Check = ({
  turn,
  parent,
  prompt,
  pair,
  scale,
  cache,
  ideal,
  matters,
  route,
}): Obstacle[] => {
  const { rules, breakpoints } = prompt;
  if (rules.writes === 'anywhere' || prompt.parts.approximate) return [];
  const usage = turn.pass;
  const cachedNothing = !usage || usage.cacheRead + usage.cacheWrite === 0;
  const last = breakpoints.at(-1)?.end;
  if (last === undefined)
    return cachedNothing ? [{ cause: 'no-breakpoint', severity: 'fault', ceiling: 0, evidence: {} }] : [];

  const marked = scale.at(last);
  // The position is an estimate, but usage has the last word on whether it was too short.
  if (cachedNothing && marked < rules.minimum * (usage && last < prompt.length ? 1.15 : 1)) {
    const evidence = { count: Math.min(marked, rules.minimum - 1), limit: rules.minimum };
    return [{ cause: 'below-minimum', severity: fallsShort(marked, ideal) ? 'fault' : 'note', ceiling: 0, evidence }];
  }
  const earlier = parent.pass;
  if (
    usage &&
    cachedNothing &&
    !usage.readUnreported &&
    (!route.hasCached || (earlier?.cacheRead === 0 && earlier.cacheWrite === 0)) &&
    rules.writes === 'markers'
  ) {
    return [{ cause: 'cache-ignored', severity: 'fault', ceiling: 0, evidence: {} }];
  }

  const lastBefore = (pair.earlier.breakpoints.at(-1)?.end ?? 0) - pair.earlier.historyStart;
  if (last - prompt.historyStart <= Math.max(0, lastBefore) && matters(marked)) {
    return [
      {
        cause: 'breakpoint-misplaced',
        severity: 'fault',
        ceiling: marked,
        evidence: { variant: 'stalled', count: ideal - marked },
      },
    ];
  }

  const entry = cache.longest(prompt);
  const next = entry && breakpoints.find(({ end }) => end >= entry.end);
  if (!entry || !next || reach(prompt, next.end) <= entry.end) return [];
  const evidence = { count: distance(prompt, entry.end, next.end), limit: rules.lookback };
  return [{ cause: 'lookback-exceeded', severity: 'fault', ceiling: cache.hit(turn, prompt)?.tokens ?? 0, evidence }];
};
