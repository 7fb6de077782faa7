/** Runs the checks on a miss, and puts what they find in the order in which it strikes. */

import { type Traits, traits } from '../../common/causes';
import { rangeOf } from '../compare/changes';
import { type Obstacle, preventsWrites } from '../verdict';
import { layoutChecks } from './breakpoints';
import { textChecks } from './content';
import { isHandoff, isRollingSummary, isSummary } from './design';
import { neverHits } from './measure';
import type { Miss, PromptMiss } from './miss';
import { reportedCause } from './reported';
import { keyChecks, routeChanged } from './scope';
import { isSurelyExpired, parentExpired, timeChecks } from './timing';
import { hasShrunk, unexplainedByPrompts, unexplainedByUsage } from './unexplained';

/** Between obstacles that lose the same, the earlier family's comes first. */
const families = [keyChecks, textChecks, layoutChecks, timeChecks];
const visibleChecks = families.flatMap(({ visible }) => visible);
const allChecks = [...visibleChecks, ...families.flatMap(({ inferred }) => inferred)];

const order: Traits['strikes'][] = ['before-all', 'before-text', 'in-place', 'last'];

/** A read that is this many times a ceiling has got past that obstacle. */
const OUTRUN = 1.1;

/** The causes of a small loss. Only a visible change can be held responsible for one. */
export function slightObstacles(miss: PromptMiss): Obstacle[] {
  const visible = withoutIgnored(
    miss,
    visibleChecks.flatMap((check) => check(miss)),
  );
  const found = visible.filter(({ ceiling }) => miss.matters(ceiling));
  if (found.length === 0 || found.some(({ cause }) => cause === 'compaction') || isHandoff(miss)) return [];
  return inOrder(withoutEchoes(found), miss.read).filter(({ noteReason }) => !noteReason);
}

/** Every obstacle that would by itself have caused a large loss. `isLarge` tells that of a ceiling. */
export function obstaclesInPrompts(miss: PromptMiss, isLarge: (ceiling: number) => boolean): Obstacle[] {
  const all = withoutIgnored(
    miss,
    allChecks.flatMap((check) => check(miss)),
  );
  const large = all.filter(({ ceiling }) => isLarge(ceiling));
  const slight = all.filter(({ ceiling, noteReason }) => !isLarge(ceiling) && miss.matters(ceiling) && !noteReason);

  if (
    all.some(({ cause }) => cause === 'compaction') ||
    (large.length > 0 && !isRollingSummary(miss) && isSummary(miss))
  ) {
    // A summary may also be put in the system prompt, and the first change is the place to show.
    const first = large.find(({ path }) => path) ?? large[0] ?? all.find(({ cause }) => cause === 'compaction');
    return first ? [{ ...first, cause: 'compaction', noteReason: 'summary', place: undefined, trim: undefined }] : [];
  }
  const [first, ...rest] = explain(miss, withoutEchoes(large), all);
  // A parent that was never answered may never have reached the provider.
  if (!first) return miss.predicted || !miss.parent.pass || large.length > 0 ? [] : [unexplainedByPrompts(miss)];
  if (first.noteReason) return [first];
  if (isHandoff(miss)) return [{ ...first, noteReason: 'handoff' }];
  for (const obstacle of slight) obstacle.minor = 'slight';
  return [first, ...rest, ...inOrder(slight, miss.read)];
}

/** The same for a miss whose prompts the log does not have. */
export function obstaclesInUsage(miss: Miss): Obstacle[] {
  const changed = routeChanged(miss);
  if (changed.length === 0 && hasShrunk(miss) && !reportedCause(miss))
    return [{ cause: 'compaction', noteReason: 'summary', ceiling: miss.read, evidence: {} }];
  const all = neverHits(miss) ? changed : [...changed, ...parentExpired(miss)];
  const found = explain(
    miss,
    all.filter(({ ceiling }) => miss.matters(ceiling)),
    all,
  );
  return found.length > 0 ? found : [unexplainedByUsage(miss)];
}

/** Weighs the obstacles that were found against a pause, the provider's own reason, and changes of unknown effect. */
function explain(miss: Miss, found: Obstacle[], all: Obstacle[]): Obstacle[] {
  const { read, rules, predicted } = miss;
  const reported = reportedCause(miss);
  if (reported?.cause === 'compaction') return [{ ...reported, noteReason: 'summary' }];
  const lapse = found.find(({ cause }) => cause === 'ttl-expired');
  const isSure = lapse !== undefined && isSurelyExpired(lapse, rules);
  // No request could have read anything after so long a pause, so nothing else is to blame.
  if (isSure && lapse.noteReason) return found.some(preventsWrites) ? [] : [lapse];

  const others = found.filter((obstacle) => obstacle !== lapse);
  if (others.length === 0 && reported) others.push(reported);
  if (others.length === 0 && !isSure && !predicted) {
    // Some models lose more to a change than their documentation says, and some settings are not documented at all.
    const suspect = all.find(({ cause }) => traits[cause].about === 'key');
    if (suspect) others.push({ ...suspect, ceiling: read });
  }
  // An expiry that is only a guess never stands beside a visible change.
  return inOrder(lapse && (isSure || others.length === 0) ? [...others, lapse] : others, read);
}

/**
 * Leaves out a change in the system prompt that the billed read went past, although no earlier request had this prefix.
 * The provider must ignore that change, as Anthropic does Claude Code's attribution block behind a gateway.
 */
function withoutIgnored(miss: PromptMiss, found: Obstacle[]): Obstacle[] {
  const { prompt, scale, read, predicted } = miss;
  const isIgnored = ({ place, evidence, ceiling }: Obstacle) => {
    if (!place || evidence.tier !== 'system' || predicted || read <= OUTRUN * ceiling) return false;
    const blockEnd = rangeOf(prompt, 'system')[0] + place.block + 1;
    return read > OUTRUN * scale.at(blockEnd) && (miss.longest()?.end ?? 0) < blockEnd;
  };
  return found.filter((obstacle) => !isIgnored(obstacle));
}

/**
 * Leaves out what only follows from another change of the same request, so that one break is one problem: images that
 * went with their messages, and a system prompt that lists the tools.
 */
function withoutEchoes(found: Obstacle[]): Obstacle[] {
  const editsHistory = found.some(({ cause }) => traits[cause].needsHistory);
  const tools = found.find(
    ({ cause, evidence }) => evidence.tier === 'tools' && (cause === 'tools-reordered' || evidence.count),
  );
  const names = [tools?.evidence.before, tools?.evidence.after].filter((name) => name) as string[];
  return found.filter(({ cause, ceiling, evidence: { name, before = '', after = '' } }) => {
    const listsTools =
      cause === 'system-changed' &&
      names.some((tool) => before.includes(tool) !== after.includes(tool) || after.startsWith(tool));
    if (tools && listsTools) tools.ceiling = Math.min(tools.ceiling, ceiling);
    return !listsTools && !(editsHistory && name === 'images');
  });
}

function inOrder(obstacles: Obstacle[], read: number): Obstacle[] {
  const rank = ({ cause, ceiling }: Obstacle) => {
    const { strikes, about } = traits[cause];
    const isOutrun = about === 'key' && strikes === 'in-place' && read > OUTRUN * ceiling;
    return 2 * order.indexOf(strikes) + Number(isOutrun);
  };
  return obstacles.sort((a, b) => rank(a) - rank(b) || a.ceiling - b.ceiling);
}
