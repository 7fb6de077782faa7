/** How a problem went on over time, and whether a later run shows that it is gone. */

import { traits } from '../../common/causes';
import { isRerun } from '../causes/runs';
import type { Problem } from '../results';
import { RECURRENCES } from '../thresholds';
import type { Turn } from '../turn';
import { usageOrPrediction } from './money';
import type { Occurrence } from './occurrence';

/** Another run is comparable if it is expected to show this share of what it takes to see the problem. */
const COMPARABLE = 0.5;

/** A problem that takes this share of its chances is no stray, however few they were. */
const REGULAR = 0.5;

/** Whether a changed value came back. The return is often no finding, as the old entry may still be alive. */
export function flaps(occurrences: Occurrence[], related: readonly Turn[]): boolean {
  const inText = occurrences[0]?.obstacle.path !== undefined;
  const state = ({ shape, facts: { route } }: Turn) =>
    inText ? shape.staticHash : `${shape.scope} ${route.model} ${route.upstream}`;
  const isStruck = new Set(occurrences.map(({ turn }) => turn));
  const left = new Set<string>();
  for (const turn of related) {
    const { parent, continues, conversation, agent } = turn;
    if (!parent || state(parent) === state(turn)) continue;
    const line = continues ? conversation : `agent ${agent}`;
    if (left.has(`${line} ${state(turn)}`)) return true;
    if (isStruck.has(turn)) left.add(`${line} ${state(parent)}`);
  }
  return false;
}

/** How many requests of its conversation came before a turn, counted up to a limit. */
function depthOf(turn: Turn, limit: number): number {
  let depth = 0;
  for (let step = turn; depth < limit && step.continues && step.parent; step = step.parent) depth++;
  return depth;
}

/** Tells whether a turn is like those that had the problem, and so had a chance to show it. */
function chanceTest(occurrences: Occurrence[]): (turn: Turn) => boolean {
  const { cause, evidence } = (occurrences[0] as Occurrence).obstacle;
  const needsLength = traits[cause].needsHistory || evidence.variant === 'stalled';
  const kinds = new Set(occurrences.map(({ turn }) => turn.continues));
  const acrossRuns = occurrences.every(({ turn }) => turn.parent && !turn.isInRunOf(turn.parent));
  let [leastSize, leastDepth, leastGapMs] = [Infinity, needsLength ? Infinity : 0, Infinity];
  for (const { turn, obstacle } of occurrences) {
    leastSize = Math.min(leastSize, turn.size);
    leastDepth = depthOf(turn, leastDepth);
    leastGapMs = Math.min(leastGapMs, obstacle.evidence.lifetimeMs ?? -Infinity);
  }
  return (turn) => {
    const { parent } = turn;
    if (!parent || !kinds.has(turn.continues) || turn.size < COMPARABLE * leastSize) return false;
    // A note of another cause, such as a pause that emptied the cache, would hide the problem.
    const first = turn.verdict?.obstacles[0];
    if (first?.noteReason && first.cause !== cause) return false;
    if (acrossRuns ? !isRerun(turn, parent) : !turn.isInRunOf(parent)) return false;
    return (turn.since(parent) ?? 0) > leastGapMs && depthOf(turn, leastDepth) === leastDepth;
  };
}

/** Whether other turns would have shown the problem. `related` are the turns among which it occurred. */
export function wouldShow(occurrences: Occurrence[], related: readonly Turn[], others: readonly Turn[]): boolean {
  // A run that ends before the point at which the problem began may simply not have got there.
  if (others.length <= related.indexOf((occurrences[0] as Occurrence).turn)) return false;
  const hasChance = chanceTest(occurrences);
  const rate = occurrences.length / Math.max(occurrences.length, related.filter(hasChance).length);
  // A stray break also stays away by luck, so only changed code can take the credit.
  const isStray = occurrences.length < RECURRENCES && rate < REGULAR;
  const [was, is] = [occurrences.at(-1)?.turn, others[0]].map((turn) => turn?.facts.run?.sourceVersion);
  if (isStray && (was === undefined || is === undefined || was === is)) return false;
  let wanted = (COMPARABLE * Math.min(RECURRENCES, occurrences.length)) / rate;
  return others.some((turn) => hasChance(turn) && --wanted <= 0);
}

/** How many requests have come since a recurring problem's last, if it has never stayed away for half as long. */
export function stoppedFor(occurrences: Occurrence[], related: readonly Turn[]): Problem['stoppedFor'] {
  if (occurrences.length < RECURRENCES) return undefined;
  const hasChance = chanceTest(occurrences);
  const isStruck = new Set(occurrences.map(({ turn }) => turn));
  let [quiet, longestLull, since] = [0, 0, 0];
  for (const turn of related) {
    since++;
    if (isStruck.has(turn)) [quiet, longestLull, since] = [0, Math.max(longestLull, quiet), 0];
    else if (turn.index > (occurrences[0]?.turn.index ?? 0) && hasChance(turn)) quiet++;
  }
  return quiet >= RECURRENCES && quiet > 2 * longestLull ? since : undefined;
}

export function hitRatio(turns: readonly Turn[]): number {
  let [input, read] = [0, 0];
  for (const usage of turns.map(usageOrPrediction)) [input, read] = [input + usage.input, read + usage.cacheRead];
  return input ? read / input : 0;
}
