import { isAlive } from '../cache/cache';
import { distance, reach } from '../cache/look-back';
import { fallsShort, type Obstacle } from '../turn';
import type { Check } from './miss';

/** Markers that are missing, too early or without effect. */
export const breakpointsFail: Check = ({ turn, parent, prompt, pair, scale, ideal, matters, route }): Obstacle[] => {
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

  if (!pair.markerAdvanced && matters(marked)) {
    return [
      {
        cause: 'breakpoint-misplaced',
        severity: 'fault',
        ceiling: marked,
        evidence: { variant: 'stalled', count: ideal - marked },
      },
    ];
  }
  return [];
};

/** An entry that is there, but further behind the next breakpoint than the provider looks. */
export const outOfReach: Check = ({ turn, prompt, longest, read }) => {
  const { rules, breakpoints } = prompt;
  const entry = rules.writes === 'anywhere' || prompt.parts.approximate ? undefined : longest;
  const next = entry && breakpoints.find(({ end }) => end >= entry.end);
  if (!entry || !next) return [];
  const documented = reach(prompt, next.end) > entry.end;
  // Not every platform counts a run of tool calls as one position, so a live entry that was missed counts each.
  const count = documented ? distance(prompt, entry.end, next.end) : next.end - entry.end;
  const observed = turn.pass && count >= rules.lookback && rules.writes === 'markers' && isAlive(entry, turn, rules);
  if (!documented && !observed) return [];
  return [{ cause: 'lookback-exceeded', severity: 'fault', ceiling: read, evidence: { count, limit: rules.lookback } }];
};
