import type { Turn } from '../../analysis/turn';
import { traits } from '../../common/causes';
import { shownTotals } from '../../common/reported';
import type { Summary } from '../summary';
import { commonRequests, totalsOfSteps } from './like-for-like';
import { inputCost, reportTotals } from './spend';
import type { BlamedProblem, Comparison, LikeTotals, ReportTotals, Run, Step, UnconfirmedProblem } from './types';

/** One side of a comparison. A saved report has no `summary`, and may have `steps` instead. */
export interface ComparedRun {
  run?: Run;
  totals: ReportTotals;
  problems: BlamedProblem[];
  summary?: Summary;
  steps?: Step[];
}

/** The part of a run that is compared: all of it, or the requests that the other run has too. */
interface Part {
  totals: LikeTotals;
  inputCostUsd(): number | null;
  /** By problem. */
  losses: Map<string, number>;
}

/** A problem is worse when its share of the reusable tokens grows by this factor and by this much. Less is noise. */
const WORSE = { factor: 1.2, margin: 0.02 };

/** A saved report cannot say which requests would show a problem, so the later run must be this long in proportion. */
const LEAST_LENGTH = 0.8;

export function compareRuns(
  before: ComparedRun,
  after: Required<Pick<ComparedRun, 'summary'>> & ComparedRun,
): Comparison {
  const cut = commonParts(before, after.summary);
  const [first, second] = cut ?? [wholeOf(before), wholeOf(after)];
  const comparison: Comparison = {
    beforeRun: before.run,
    afterRun: after.run,
    before: before.totals,
    after: after.totals,
    likeForLike: cut && { requests: lengthOf(first.totals), before: first.totals, after: second.totals },
    inputCostUsd: inputCosts(before, after, [first, second]),
    fixed: [],
    remaining: [],
    introduced: [],
    unconfirmed: [],
  };
  const earlier = new Map(before.problems.map((problem) => [problem.id, problem]));
  const kept = new Set(after.problems.map(({ id }) => id));
  const [shareBefore, shareAfter] = [lossShares(first), lossShares(second)];
  for (const problem of after.problems) {
    const was =
      earlier.get(problem.id) ?? [...earlier.values()].find((one) => !kept.has(one.id) && isRenamed(one, problem));
    if (!was) {
      comparison.introduced.push(problem);
      continue;
    }
    earlier.delete(was.id);
    // A problem that was hidden cost nothing. That it shows now is the result of a fix.
    const grew = !was.behind && shareAfter(problem) > WORSE.factor * shareBefore(was) + WORSE.margin;
    comparison.remaining.push({ ...problem, worse: grew || (was.severity === 'note' && problem.severity === 'fault') });
  }
  for (const problem of earlier.values()) {
    // A note needed no fix, so its absence is no news.
    if (problem.severity === 'note') continue;
    const doubt = doubtAbout(problem, before, after.summary, after.run);
    if (doubt) comparison.unconfirmed.push({ ...problem, doubt });
    else comparison.fixed.push(problem);
  }
  return comparison;
}

const lengthOf = (totals: LikeTotals) => totals.requests + totals.requestsWithoutUsage;

/** The key of a fault in the tools or the history names its agent, and an edit of the system prompt can change that. */
function isRenamed(was: BlamedProblem, is: BlamedProblem): boolean {
  const isOfAgent = was.evidence.tier === 'tools' || traits[was.cause].needsHistory === true;
  const areFaults = was.severity === 'fault' && is.severity === 'fault';
  return isOfAgent && areFaults && was.cause === is.cause && was.evidence.tier === is.evidence.tier;
}

/** A problem's part of all that could have been read. */
function lossShares({ totals, losses }: Part): (problem: BlamedProblem) => number {
  const reusable = [...losses.values()].reduce((sum, lost) => sum + lost, shownTotals(totals).cacheRead);
  return ({ id }) => (losses.get(id) ?? 0) / Math.max(1, reusable);
}

function doubtAbout(
  problem: BlamedProblem,
  before: ComparedRun,
  after: Summary,
  afterRun: Run | undefined,
): UnconfirmedProblem['doubt'] | undefined {
  if (problem.cause === 'concurrent-cold' && afterRun?.replayOf) return 'recorded-times';
  const exercised = before.summary
    ? before.summary.ledger.wouldShow(problem.id, after.turns)
    : problem.cause !== 'ttl-expired' && after.turns.length >= LEAST_LENGTH * lengthOf(before.totals);
  if (!exercised) return 'not-exercised';
  const version = before.run?.sourceVersion;
  return version !== undefined && version === afterRun?.sourceVersion ? 'same-source' : undefined;
}

function inputCosts(
  before: ComparedRun,
  after: ComparedRun,
  [first, second]: [Part, Part],
): Comparison['inputCostUsd'] {
  if (!before.totals.predicted && !after.totals.predicted) return undefined;
  // Predicted sizes are scaled to the billed requests that were read with them. Apart from those, they can be a third
  // off, which would pass for a gain.
  const isOneScale = before.summary?.ledger === after.summary?.ledger || (isRough(before) && isRough(after));
  return isOneScale ? { before: first.inputCostUsd(), after: second.inputCostUsd() } : { before: null, after: null };
}

function isRough({ totals, summary, steps = [] }: ComparedRun): boolean {
  const isScaled = summary ? summary.turns.some(({ shape }) => shape.sizedLike) : steps.some(({ scaled }) => scaled);
  return totals.requests === 0 && !isScaled;
}

function wholeOf({ totals, problems, summary }: ComparedRun): Part {
  return {
    totals,
    inputCostUsd: () => (summary ? inputCost(summary.turns, summary.money) : shownTotals(totals).costUsd),
    losses: new Map(problems.map(({ id, lostTokens }) => [id, lostTokens])),
  };
}

/** Gives nothing if the runs have one length, or the earlier one has kept no requests. */
function commonParts({ summary, steps, totals }: ComparedRun, after: Summary): [Part, Part] | undefined {
  if (lengthOf(totals) === after.turns.length) return undefined;
  if (summary) {
    const [first, second] = commonRequests(summary.turns, after.turns);
    return [partOf(first, summary), partOf(second, after)];
  }
  if (!steps) return undefined;
  const [first, second] = commonRequests(steps, after.turns);
  const saved = totalsOfSteps(first, totals);
  const inputCostUsd = () => shownTotals(saved).costUsd;
  return [{ totals: saved, inputCostUsd, losses: lossesIn(first) }, partOf(second, after)];
}

function partOf(turns: Turn[], summary: Summary): Part {
  return {
    totals: reportTotals(turns, summary.ledger, summary.money),
    inputCostUsd: () => inputCost(turns, summary.money),
    losses: lossesIn(turns.flatMap((turn) => summary.ledger.finding(turn) ?? [])),
  };
}

function lossesIn(findings: Pick<Step, 'problem' | 'lostTokens'>[]): Map<string, number> {
  const losses = new Map<string, number>();
  for (const { problem, lostTokens = 0 } of findings)
    if (problem !== undefined) losses.set(problem, (losses.get(problem) ?? 0) + lostTokens);
  return losses;
}
