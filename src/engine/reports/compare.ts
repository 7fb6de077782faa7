import type { Turn } from '../../analysis/turn';
import { append } from '../../common/maps';
import { shownTotals } from '../../common/reported';
import type { Summary } from '../summary';
import { inputCost, reportTotals } from './spend';
import type { BlamedProblem, Comparison, ReportTotals, Run, UnconfirmedProblem } from './types';

/** One side of a comparison. A saved report has no `summary`, as it keeps no requests. */
export interface ComparedRun {
  run?: Run;
  totals: ReportTotals;
  problems: BlamedProblem[];
  summary?: Summary;
}

/** A problem is worse when its share of the reusable tokens grows by this factor and by this much. Less is noise. */
const WORSE = { factor: 1.2, margin: 0.02 };

/** A saved report cannot say which requests would show a problem, so the later run must be this long in proportion. */
const LEAST_LENGTH = 0.8;

export function compareRuns(
  before: ComparedRun,
  after: Required<Pick<ComparedRun, 'summary'>> & ComparedRun,
): Comparison {
  const comparison: Comparison = {
    beforeRun: before.run,
    afterRun: after.run,
    before: before.totals,
    after: after.totals,
    ...fairFigures(before, after.summary),
    fixed: [],
    remaining: [],
    introduced: [],
    unconfirmed: [],
  };
  const earlier = new Map(before.problems.map((problem) => [problem.id, problem]));
  const [shareBefore, shareAfter] = [lossShares(before), lossShares(after)];
  for (const problem of after.problems) {
    const was = earlier.get(problem.id);
    earlier.delete(problem.id);
    if (!was) {
      comparison.introduced.push(problem);
      continue;
    }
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

/** A problem's part of all that could have been read. Unlike its loss, this hardly depends on the length of the run. */
function lossShares({ totals, problems }: ComparedRun): (problem: BlamedProblem) => number {
  const reusable = problems.reduce((sum, { lostTokens }) => sum + lostTokens, shownTotals(totals).cacheRead);
  return ({ lostTokens }) => lostTokens / Math.max(1, reusable);
}

function doubtAbout(
  problem: BlamedProblem,
  before: ComparedRun,
  after: Summary,
  afterRun: Run | undefined,
): UnconfirmedProblem['doubt'] | undefined {
  const exercised = before.summary
    ? before.summary.ledger.wouldShow(problem.id, after.turns)
    : problem.cause !== 'ttl-expired' &&
      after.turns.length >= LEAST_LENGTH * (before.totals.requests + before.totals.requestsWithoutUsage);
  if (!exercised) return 'not-exercised';
  const version = before.run?.sourceVersion;
  return version !== undefined && version === afterRun?.sourceVersion ? 'same-source' : undefined;
}

function fairFigures(before: ComparedRun, after: Summary): Pick<Comparison, 'likeForLike' | 'inputCostUsd'> {
  const { summary } = before;
  const [first, second] = summary && summary.turns.length !== after.turns.length ? commonTurns(summary, after) : [];
  const likeForLike = summary &&
    first &&
    second && {
      requests: first.length,
      before: reportTotals(first, summary.ledger, summary.money),
      after: reportTotals(second, after.ledger, after.money),
    };
  if (!before.totals.predicted && !after.totals().predicted) return { likeForLike };
  // Predicted sizes are scaled to the billed requests that were read with them. Apart from those, they can be a third
  // off, which would pass for a gain.
  const isOneScale = summary?.ledger === after.ledger || before.totals.requests + after.totals().requests === 0;
  if (!isOneScale) return { likeForLike, inputCostUsd: { before: null, after: null } };
  const earlier = summary ? inputCost(first ?? summary.turns, summary.money) : shownTotals(before.totals).costUsd;
  return { likeForLike, inputCostUsd: { before: earlier, after: inputCost(second ?? after.turns, after.money) } };
}

/** A longer run has a better hit ratio by itself, so each conversation is cut to the length of its counterpart. */
function commonTurns(before: Summary, after: Summary): [Turn[], Turn[]] {
  const [earlier, later] = [conversationsIn(before), conversationsIn(after)];
  if (earlier.length === later.length || lengthsMatch(earlier, later))
    return [cutTo(earlier, later), cutTo(later, earlier)];
  // A fix can split or join what the analysis takes for conversations. Then only the order of the requests is common.
  return [before.turns.slice(0, after.turns.length), after.turns.slice(0, before.turns.length)];
}

function conversationsIn({ turns }: Summary): Turn[][] {
  const conversations = new Map<number, Turn[]>();
  for (const turn of turns) append(conversations, turn.conversation, turn);
  return [...conversations.values()];
}

/** Whether most conversations of the shorter run are as long as their counterparts. */
function lengthsMatch(earlier: Turn[][], later: Turn[][]): boolean {
  const equal = earlier.filter((turns, at) => turns.length === later[at]?.length).length;
  return 2 * equal > Math.min(earlier.length, later.length);
}

function cutTo(own: Turn[][], other: Turn[][]): Turn[] {
  return own.flatMap((turns, at) => turns.slice(0, other[at]?.length ?? 0));
}
