/** Decides whether a build passes. What could not be checked fails, so that a broken recording never passes. */

import { isOpenFault, shownTotals } from '../../common/reported';
import type { Comparison, Gate, GateCheck, GateRules, ListedProblem, Report } from './types';

type Checked = Omit<Report, 'gate' | 'findings'>;

export function checkGate(report: Checked, rules: GateRules): Gate {
  const checks = [...gaps(report, rules)];
  const { totals, hasPrompts, comparison } = report;
  if (totals.requests + totals.requestsWithoutUsage === 0) checks.push({ kind: 'no-requests', passed: false });
  else {
    const looksForFaults = rules.failOnFault || rules.onlyNew;
    if (looksForFaults && !hasPrompts && totals.hitRatio === null) checks.push({ kind: 'no-evidence', passed: false });
    else if (rules.onlyNew && comparison) checks.push(checkChanges(comparison));
    else if (looksForFaults) checks.push(checkFaults(report.problems));
    if (rules.minHitRatio !== undefined) checks.push(checkRatio(report, rules.minHitRatio));
    if (rules.maxWaste !== undefined) checks.push(checkWaste(report, rules.maxWaste));
  }
  return { passed: checks.every((check) => check.passed), checks };
}

/** Any of these may have held the fault. */
function* gaps({ logs, skipped, internalErrors }: Checked, { unloggedCalls = 0 }: GateRules): Iterable<GateCheck> {
  const counts = {
    'unread-logs': logs.filter(({ state }) => state !== 'ready').length,
    'unread-lines': 0,
    'unread-calls': 0,
    'unlogged-calls': unloggedCalls,
    'internal-errors': internalErrors.length,
  };
  for (const { line, reason } of skipped)
    counts[reason === 'unread-call' ? 'unread-calls' : line === 0 ? 'unread-logs' : 'unread-lines']++;
  for (const [gap, count] of Object.entries(counts))
    if (count > 0) yield { kind: 'gap', passed: false, gap: gap as keyof typeof counts, count };
}

/** A fault that is hidden behind another problem costs nothing until that one is fixed. */
function costsNow(problem: ListedProblem): boolean {
  return isOpenFault(problem) && problem.behind === undefined;
}

function checkFaults(problems: ListedProblem[]): GateCheck {
  const faults = problems.filter(costsNow);
  return {
    kind: 'faults',
    passed: faults.length === 0,
    faults: faults.length,
    requests: faults.reduce((sum, { requests }) => sum + requests, 0),
    accepted: problems.filter(({ accepted }) => accepted).length,
  };
}

function checkChanges(comparison: Comparison): GateCheck {
  const introduced = comparison.introduced.filter(costsNow).length;
  const worse = comparison.remaining.filter((problem) => problem.worse && costsNow(problem)).length;
  return { kind: 'baseline', passed: introduced + worse === 0, introduced, worse };
}

function checkRatio({ totals }: Checked, minimum: number): GateCheck {
  const ratio = shownTotals(totals).hitRatio;
  const predicted = totals.predicted !== undefined;
  return { kind: 'hit-ratio', passed: ratio !== null && ratio >= minimum, ratio, minimum, predicted };
}

function checkWaste({ totals, problems, models }: Checked, maximum: number): GateCheck {
  const { costUsd, wastedUsd } = shownTotals(totals);
  const acceptedUsd = problems.reduce((sum, problem) => sum + (problem.accepted ? (problem.wastedUsd ?? 0) : 0), 0);
  const priced = totals.unpricedRequests === 0 && (!totals.predicted || models.every((model) => model.priced));
  // Sums in another order differ in their last bits, which must not fail a budget of zero.
  const share =
    priced && costUsd && wastedUsd !== null
      ? Math.max(0, Number(((wastedUsd - acceptedUsd) / costUsd).toFixed(9)))
      : null;
  const predicted = totals.predicted !== undefined;
  return { kind: 'waste', passed: share !== null && share <= maximum, share, maximum, priced, predicted };
}
