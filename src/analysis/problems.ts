import { add, type Money, usageOrPrediction } from './money';
import type { Finding, Problem } from './results';
import type { Obstacle, Turn, Verdict } from './turn';
import { gainOf, longerLifetime, savingOf } from './what-if';

/** A problem has stopped once this many requests that could have shown it did not. */
const QUIET = 3;

/** Names the problem that an obstacle belongs to: its cause and its place. */
export function problemId(turn: Turn, { cause, severity, path, evidence }: Obstacle): string {
  const inHistory = evidence.tier === 'messages' && turn.continues;
  const place = path === undefined || cause === 'compaction' ? '' : `${turn.agent}:${inHistory || evidence.tier === 'tools' ? evidence.tier : path}`;
  const name = path === undefined ? (evidence.name ?? '') : '';
  const variant = /stalled|missing|unreported|thinking|reply/.exec(evidence.variant ?? '')?.[0] ?? '';
  return [cause, severity, place, name, variant].filter(Boolean).join(' ');
}

export function findingOf(turn: Turn, money: Money): Finding | undefined {
  if (!turn.verdict) return undefined;
  const { ideal, read, predicted, obstacles } = turn.verdict;
  const { cause, severity, path, byte, evidence } = obstacles[0];
  const problem = problemId(turn, obstacles[0]);
  return { cause, severity, path, byte, lostTokens: ideal - read, wastedUsd: money.waste(turn), predicted, evidence, problem };
}

/** A turn in which a problem occurs, as its finding (index 0) or behind it. */
interface Occurrence {
  turn: Turn;
  verdict: Verdict;
  index: number;
}

/** The problems of a log, by waste. One that is hidden comes right after the one that hides it. */
export function problemsOf(turns: readonly Turn[], money: Money): Problem[] {
  const groups = new Map<string, Occurrence[]>();
  let [input, read] = [0, 0];
  for (const turn of turns) {
    const { verdict } = turn;
    const usage = usageOrPrediction(turn);
    input += usage.input;
    read += usage.cacheRead;
    verdict?.obstacles.forEach((obstacle, index) => {
      if (index > 0 && obstacle.severity === 'note') return;
      const id = problemId(turn, obstacle);
      const group = groups.get(id) ?? [];
      if (group.length === 0) groups.set(id, group);
      if (group.at(-1)?.turn !== turn) group.push({ turn, verdict, index });
    });
  }
  const byAgent = Map.groupBy?.(turns, (turn) => turn.agent) ?? new Map();
  const drafts = [...groups].map(([id, all]) => draft(id, all, byAgent, money));
  const ordered: typeof drafts = [];
  const place = (behind: string | undefined, readBefore: number) => {
    const level = drafts.filter(({ problem }) => problem.behind === behind && !ordered.some((done) => done.problem === problem));
    for (const one of level.sort(byWaste)) {
      ordered.push(one);
      const { problem, gain, savedUsd } = one;
      if (problem.severity === 'fault' && gain > 0 && problem.longerLifetime?.pays !== false && (savedUsd ?? 1) > 0) {
        problem.whatIf = { hitRatioBefore: readBefore / input, hitRatioAfter: (readBefore + gain) / input, savedUsd };
      }
      place(problem.id, readBefore + gain);
    }
  };
  place(undefined, read);
  return ordered.map(({ problem }) => problem);
}
