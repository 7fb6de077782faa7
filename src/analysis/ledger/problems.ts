import { append } from '../../common/maps';
import type { Finding, Problem } from '../results';
import type { Obstacle, Turn, Verdict } from '../turn';
import { courseOf } from './course';
import { add, type Money, usageOrPrediction } from './money';
import { gainOf, longerLifetime, savingOf } from './what-if';

/** Names the problem that an obstacle belongs to: its cause and its place. */
export function problemId(turn: Turn, { cause, severity, path, evidence }: Obstacle): string {
  const inHistory = evidence.tier === 'messages' && turn.continues;
  const place =
    path === undefined || cause === 'compaction'
      ? ''
      : `${turn.agent}:${inHistory || evidence.tier === 'tools' ? evidence.tier : path}`;
  const name = path === undefined ? (evidence.name ?? '') : '';
  const variant = /stalled|missing|unreported|thinking|reply/.exec(evidence.variant ?? '')?.[0] ?? '';
  return [cause, severity, place, name, variant, evidence.doubtful && 'doubtful'].filter(Boolean).join(' ');
}

export function findingOf(turn: Turn, money: Money): Finding | undefined {
  if (!turn.verdict) return undefined;
  const { ideal, read, predicted, obstacles } = turn.verdict;
  const { cause, severity, path, byte, evidence } = obstacles[0];
  const problem = problemId(turn, obstacles[0]);
  return {
    cause,
    severity,
    path,
    byte,
    lostTokens: ideal - read,
    wastedUsd: money.waste(turn),
    predicted,
    evidence,
    problem,
  };
}

/** A turn in which a problem occurs, as its finding (index 0) or behind it. */
interface Occurrence {
  turn: Turn;
  verdict: Verdict;
  index: number;
}

interface Draft {
  problem: Problem;
  /** The tokens and money that fixing it wins. */
  gain: number;
  savedUsd: number | null;
  /** How many obstacles stand before it. */
  depth: number;
}

/** The problems of a log, by waste. Those that are hidden come right after the one that hides them. */
export function problemsOf(turns: readonly Turn[], money: Money): Problem[] {
  const groups = new Map<string, Occurrence[]>();
  const byAgent = new Map<number, Turn[]>();
  let [input, read] = [0, 0];
  for (const turn of turns) {
    const { verdict } = turn;
    const usage = usageOrPrediction(turn);
    input += usage.input;
    read += verdict?.predicted ? verdict.read : usage.cacheRead;
    if (turn.parent || byAgent.has(turn.agent)) append(byAgent, turn.agent, turn);
    verdict?.obstacles.forEach((obstacle, index) => {
      // What stands behind a note would stay hidden whatever the user fixed.
      if (index > 0 && verdict.obstacles.slice(0, index + 1).some(({ severity }) => severity === 'note')) return;
      const id = problemId(turn, obstacle);
      if (groups.get(id)?.at(-1)?.turn !== turn) append(groups, id, { turn, verdict, index });
    });
  }

  const levels = new Map<string | undefined, Draft[]>();
  for (const [id, occurrences] of groups) {
    const one = draft(id, occurrences, byAgent, turns, money);
    append(levels, one.problem.behind, one);
  }
  const replay = ({ problem, gain, savedUsd }: Draft, readBefore: number) => {
    if (problem.severity === 'fault' && gain > 0 && problem.longerLifetime?.pays !== false && (savedUsd ?? 1) > 0) {
      problem.whatIf = { hitRatioBefore: readBefore / input, hitRatioAfter: (readBefore + gain) / input, savedUsd };
    }
    return problem;
  };
  return (levels.get(undefined) ?? []).sort(byWaste).flatMap((first) => {
    let reached = read + first.gain;
    const hidden = (levels.get(first.problem.id) ?? []).sort((a, b) => a.depth - b.depth);
    const problems = [replay(first, read)];
    for (const next of hidden) {
      problems.push(replay(next, reached));
      reached += next.gain;
    }
    return problems;
  });
}

function byWaste({ problem: a }: Draft, { problem: b }: Draft): number {
  return (b.wastedUsd ?? 0) - (a.wastedUsd ?? 0) || b.lostTokens - a.lostTokens;
}

function draft(
  id: string,
  all: Occurrence[],
  byAgent: Map<number, Turn[]>,
  turns: readonly Turn[],
  money: Money,
): Draft {
  const findings = all.filter(({ index }) => index === 0);
  const shown = findings.length > 0 ? findings : all;
  const { turn: example, verdict, index } = shown.at(-1) as Occurrence;
  const { cause, severity, path, byte, evidence } = verdict.obstacles[index] as Obstacle;

  let [lostTokens, gain] = [0, 0];
  let wastedUsd: number | null = findings.length === 0 && money.rates(example) ? 0 : null;
  let savedUsd: number | null = null;
  for (const { turn, verdict, index } of shown) {
    const rates = money.rates(turn);
    gain += gainOf(verdict, index);
    savedUsd = add(savedUsd, rates ? savingOf(turn, verdict, index, rates) : null);
    if (index > 0) continue;
    lostTokens += verdict.ideal - verdict.read;
    wastedUsd = add(wastedUsd, money.waste(turn));
  }
  const predicted = shown.some((one) => one.verdict.predicted);
  const problem: Problem = {
    id,
    cause,
    severity,
    runs: [...new Set(shown.map(({ turn }) => turn.facts.run?.id ?? 'version-1'))],
    path,
    byte,
    evidence,
    requests: shown.length,
    lostTokens,
    wastedUsd,
    predicted,
    example: example.id,
  };
  if (index > 0) problem.behind = problemId(example, verdict.obstacles[0]);
  if (severity === 'note') return { problem, gain, savedUsd, depth: index };

  const struck = all.map(({ turn }) => turn);
  // `flatMap` takes several times as long over a whole log's turns.
  const related: Turn[] = [];
  for (const agent of new Set(struck.map((turn) => turn.agent)))
    for (const turn of byAgent.get(agent) ?? []) related.push(turn);
  Object.assign(problem, courseOf(problem, struck, related));
  if (cause === 'ttl-expired') {
    problem.longerLifetime = longerLifetime(
      shown.map(({ turn }) => turn),
      turns,
      money,
    );
    savedUsd = problem.longerLifetime.savedUsd;
  }
  return { problem, gain, savedUsd, depth: index };
}
