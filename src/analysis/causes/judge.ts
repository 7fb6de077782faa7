import { readsLikeSummary } from '../compare/history-change';
import { fallsShort, LEAST_FAULT, type Obstacle, preventsWrites, type Verdict } from '../turn';
import { breakpointsFail, outOfReach } from './breakpoints';
import { contentChanged, thinkingDropped } from './content';
import { measure } from './measure';
import type { Check, Miss } from './miss';
import { reportedCause } from './reported';
import { routeChanged, settingsChanged } from './scope';
import { expired, startedCold } from './timing';
import { unexplained } from './unexplained';

/** Between obstacles that lose the same, the earlier check's comes first. */
const checks: Check[] = [
  routeChanged,
  settingsChanged,
  contentChanged,
  breakpointsFail,
  outOfReach,
  thinkingDropped,
  expired,
  startedCold,
];

/** A new conversation this long after the last has simply started cold. */
const NEW_RUN_MS = 24 * 3_600_000;

export type Suspect = Omit<Miss, 'ideal' | 'longest' | 'matters'> & { predicted: boolean };

/** Decides whether a request read less than it could have and, if so, why. Usage is the judge; the diff explains. */
export function judge(suspect: Suspect): Verdict | undefined {
  const { turn, parent, prompt, read, predicted } = suspect;
  const { rules } = prompt;
  const gap = turn.since(parent.facts.time) ?? 0;
  const otherModel = parent.facts.route.scope !== turn.facts.route.scope;
  const startsAnew = !turn.continues && (gap > NEW_RUN_MS || otherModel);
  if (rules.writes === 'never' || startsAnew) return undefined;

  const { reusable, undisturbed } = measure(suspect);
  if (undisturbed < rules.minimum) return tooShort(suspect, reusable);
  if (!fallsShort(read, undisturbed)) return undefined;
  const longest = suspect.cache.longest(turn, prompt);
  const miss: Miss = { ...suspect, ideal: reusable, longest, matters: (ceiling) => fallsShort(ceiling, undisturbed) };
  const [first, ...rest] = obstaclesOf(miss);
  if (!first) return undefined;

  // The call that writes a summary often goes out without the agent's tools and system prompt.
  if (turn.borrows && prompt.blocks.slice(-1).some(readsLikeSummary)) first.cause = 'compaction';
  const ideal = first.cause === 'compaction' ? turn.size : reusable;
  const isSmall = !fallsShort(read, Math.min(undisturbed, turn.size)) || ideal - read < LEAST_FAULT;
  if (ideal <= read || (isSmall && first.path === undefined && ideal < rules.minimum)) return undefined;
  const obstacles: Verdict['obstacles'] = [first, ...rest];
  if (isSmall || turn.borrows) for (const obstacle of obstacles) obstacle.severity = 'note';
  const providerReason = turn.facts.rare?.missReason;
  if (providerReason) first.evidence = { ...first.evidence, providerReason };
  return { ideal, read, predicted, obstacles };
}

/** A prompt that repeats but is under the model's minimum. Very short ones, and unmarked ones, are not worth a note. */
function tooShort({ turn, prompt, read, predicted }: Suspect, reusable: number): Verdict | undefined {
  const { rules, breakpoints } = prompt;
  const asked =
    rules.writes === 'markers'
      ? breakpoints.length > 0 && !prompt.parts.approximate && reusable >= LEAST_FAULT
      : reusable >= 2 * LEAST_FAULT;
  if (!asked || (rules.assumed && rules.writes === 'anywhere') || read > 0 || turn.pass?.cacheWrite) return undefined;
  const evidence = { count: reusable, limit: rules.minimum };
  return {
    ideal: reusable,
    read,
    predicted,
    obstacles: [{ cause: 'below-minimum', severity: 'note', ceiling: 0, evidence }],
  };
}

/** Every obstacle that would by itself have caused the miss, the first to strike first. */
function obstaclesOf(miss: Miss & { predicted?: boolean }): Obstacle[] {
  const { turn, parent, pair, read } = miss;
  const all = checks.flatMap((check) => check(miss));
  const found = all.filter((obstacle) => miss.matters(obstacle.ceiling));

  const compaction = found.find(({ cause }) => cause === 'compaction');
  // A summary may also be put in the system prompt, and the first change is the place to show.
  if (compaction) return [{ ...(found.find(({ path }) => path) ?? compaction), cause: 'compaction', severity: 'note' }];
  // No request could have read anything after so long a pause, so nothing else is to blame.
  const lapse = found.find(({ cause }) => cause === 'ttl-expired');
  if (lapse?.severity === 'note' && (turn.since(parent.facts.time) ?? 0) > 2 * parent.lifetimeMs)
    return found.some(preventsWrites) ? [] : [lapse];
  if (
    lapse &&
    !pair.link.continues &&
    found.some(({ path, cause }) => path !== undefined && cause !== 'breakpoint-misplaced')
  )
    return [lapse];

  const reported = reportedCause(turn, read);
  const ordered = found.sort((a, b) => precedence(a, read) - precedence(b, read) || a.ceiling - b.ceiling);
  if (reported && !ordered.some((obstacle) => obstacle !== lapse)) return [reported, ...ordered];
  if (ordered.length > 0) return ordered;
  // Some models lose more to a setting than their documented tier.
  const setting = all.find(({ cause }) => cause === 'params-changed' || cause === 'headers-changed');
  if (setting) return [{ ...setting, ceiling: read }];
  // A parent that was never answered may never have reached the provider.
  return miss.predicted || !parent.pass ? [] : [unexplained(miss)];
}

function precedence({ cause, ceiling }: Obstacle, read: number): number {
  // With nothing cached at all, no change in the text can be the first obstacle.
  if (cause === 'no-breakpoint' || cause === 'below-minimum') return 0;
  if (cause === 'model-changed' || cause === 'upstream-changed') return 1;
  if (cause === 'ttl-expired' || cause === 'concurrent-cold' || cause === 'cache-ignored') return 4;
  // A setting that the read got past has not done the harm that the rules expect of it.
  const outrun = /^(params|headers)-changed|^cache-key/.test(cause) && read > 1.1 * ceiling;
  return outrun ? 3 : 2;
}
