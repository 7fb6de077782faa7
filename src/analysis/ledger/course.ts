import type { Problem } from '../results';
import type { Turn } from '../turn';
import { usageOrPrediction } from './money';

/** A problem has stopped once at least this many requests that could have shown it did not. */
const QUIET = 3;

const latchable = /^(model|params|headers|upstream|tools|system)-changed$/;

/**
 * How a problem went on over time. `struck` are the turns that have it, in time order, and `related` all turns of
 * their agents.
 */
export function courseOf(
  problem: Problem,
  struck: Turn[],
  related: Turn[],
): Pick<Problem, 'flaps' | 'stoppedFor' | 'fixed'> {
  related.sort((a, b) => a.index - b.index);
  return {
    ...(latchable.test(problem.cause) && flaps(problem, struck, related) && { flaps: true }),
    ...stop(problem, struck, related),
  };
}

/** Whether a changed value came back. The return is often no finding, as the old entry may still be alive. */
function flaps({ path }: Problem, struck: Turn[], related: Turn[]): boolean {
  const state = (turn: Turn) =>
    path === undefined ? `${turn.scope} ${turn.facts.route.model} ${turn.facts.route.upstream}` : turn.staticHash;
  const isStruck = new Set(struck);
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

function stop({ cause, evidence }: Problem, struck: Turn[], related: Turn[]): Pick<Problem, 'stoppedFor' | 'fixed'> {
  const inConversations = struck.some(({ continues }) => continues);
  const couldShow = (turn: Turn) =>
    turn.continues === inConversations &&
    (cause !== 'ttl-expired' || (turn.since(turn.parent?.facts.time) ?? 0) > (evidence.lifetimeMs ?? 0));
  const isStruck = new Set(struck);
  let [quiet, longestLull] = [0, 0];
  let begun = false;
  for (const turn of related) {
    if (isStruck.has(turn)) [quiet, longestLull, begun] = [0, Math.max(longestLull, quiet), true];
    else if (begun && couldShow(turn)) quiet++;
  }
  // A problem that comes and goes has to stay away for longer than it ever did.
  if (quiet < QUIET || quiet <= longestLull) return {};
  const [first, last] = [struck[0]?.index ?? 0, struck.at(-1)?.index ?? 0];
  const since = related.filter(({ index }) => index > last);
  const during = related.filter(({ index }) => index >= first && index <= last);
  const fixed = { hitRatioBefore: hitRatio(during), hitRatioAfter: hitRatio(since) };
  // If the ratio has not risen, another problem has taken over, and the figures say nothing of this one.
  return { stoppedFor: since.length, fixed: fixed.hitRatioAfter > fixed.hitRatioBefore ? fixed : undefined };
}

function hitRatio(turns: Turn[]): number {
  let [input, read] = [0, 0];
  for (const usage of turns.map(usageOrPrediction)) [input, read] = [input + usage.input, read + usage.cacheRead];
  return input ? read / input : 0;
}
