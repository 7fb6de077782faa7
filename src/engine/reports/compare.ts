import type { Turn } from '../../analysis/turn';
import { append } from '../../common/maps';
import type { Summary } from '../summary';
import { reportTotals } from './spend';
import type { BlamedProblem, Comparison, Run } from './types';

/** One side of a comparison. */
export interface ComparedRun {
  run?: Run;
  summary: Summary;
  problems: BlamedProblem[];
}

/** A problem is worse when it loses this many times the tokens for each request. Less than that is noise. */
const WORSE = 1.2;

export function compareRuns(before: ComparedRun, after: ComparedRun): Comparison {
  const comparison: Comparison = {
    beforeRun: before.run,
    afterRun: after.run,
    before: before.summary.totals(),
    after: after.summary.totals(),
    likeForLike: likeForLike(before, after),
    fixed: [],
    remaining: [],
    introduced: [],
    unconfirmed: [],
  };
  const earlier = new Map(before.problems.map((problem) => [problem.id, problem]));
  for (const problem of after.problems) {
    const was = earlier.get(problem.id);
    earlier.delete(problem.id);
    if (!was) comparison.introduced.push(problem);
    else {
      const worse =
        problem.lostTokens / after.summary.turns.length > (WORSE * was.lostTokens) / before.summary.turns.length;
      comparison.remaining.push({ ...problem, worse });
    }
  }
  const version = before.run?.sourceVersion;
  for (const problem of earlier.values()) {
    if (problem.severity === 'note') continue;
    if (version !== undefined && version === after.run?.sourceVersion)
      comparison.unconfirmed.push({ ...problem, doubt: 'same-source' });
    else if (!before.summary.ledger.wouldShow(problem.id, after.summary.turns))
      comparison.unconfirmed.push({ ...problem, doubt: 'not-exercised' });
    else comparison.fixed.push(problem);
  }
  return comparison;
}

/** A longer run has a better hit ratio by itself, so each conversation is cut to the length of its counterpart. */
function likeForLike(before: ComparedRun, after: ComparedRun): Comparison['likeForLike'] {
  if (before.summary.turns.length === after.summary.turns.length) return undefined;
  const [earlier, later] = [conversationsIn(before.summary.turns), conversationsIn(after.summary.turns)];
  const cut = (own: Turn[][], other: Turn[][]) => own.flatMap((turns, at) => turns.slice(0, other[at]?.length ?? 0));
  const [first, second] = [cut(earlier, later), cut(later, earlier)];
  return {
    requests: first.length,
    before: reportTotals(first, before.summary.ledger, before.summary.money),
    after: reportTotals(second, after.summary.ledger, after.summary.money),
  };
}

function conversationsIn(turns: readonly Turn[]): Turn[][] {
  const conversations = new Map<number, Turn[]>();
  for (const turn of turns) append(conversations, turn.conversation, turn);
  return [...conversations.values()];
}
