import type { Ledger } from '../../analysis/ledger/ledger';
import { add, type Money, usageOrPrediction } from '../../analysis/ledger/money';
import type { Turn } from '../../analysis/turn';
import type { ListedProblem, ReportTotals } from './types';

const DAY_MS = 24 * 3_600_000;

/** The billed totals and, where some requests were not billed, the totals with predictions for those. */
export function reportTotals(turns: readonly Turn[], ledger: Ledger, money: Money): ReportTotals {
  const totals = ledger.totals(turns);
  if (totals.requestsWithoutUsage + totals.mockedRequests === 0) return totals;
  const predicted: NonNullable<ReportTotals['predicted']> = {
    input: 0,
    cacheRead: 0,
    cacheWrite: 0,
    hitRatio: null,
    costUsd: null,
    wastedUsd: null,
  };
  let knownInput = 0;
  for (const turn of turns) {
    const usage = usageOrPrediction(turn);
    predicted.input += usage.input;
    predicted.cacheRead += usage.cacheRead;
    predicted.cacheWrite += usage.cacheWrite;
    if (!usage.readUnreported) knownInput += usage.input;
    predicted.costUsd = add(predicted.costUsd, money.bill(turn, usage)?.total ?? null);
    predicted.wastedUsd = add(predicted.wastedUsd, ledger.waste(turn));
  }
  if (predicted.input === totals.input && totals.mockedRequests === 0) return totals;
  return { ...totals, predicted: { ...predicted, hitRatio: knownInput ? predicted.cacheRead / knownInput : null } };
}

/** What the input of these turns cost, or is predicted to cost. */
export function inputCost(turns: readonly Turn[], money: Money): number | null {
  let sum: number | null = null;
  for (const turn of turns) {
    const bill = money.bill(turn, usageOrPrediction(turn));
    sum = add(sum, bill ? bill.total - bill.output : null);
  }
  return sum;
}

/** Returns a function that puts a problem's waste in proportion to these turns, which are in time order. */
export function proportions(
  turns: readonly Turn[],
  totals: ReportTotals,
): (wastedUsd: number | null) => Pick<ListedProblem, 'shareOfSpend' | 'usdPer1000Requests' | 'usdPerMonth'> {
  const { costUsd } = totals.predicted ?? totals;
  const hasTime = (turn: Turn) => turn.facts.time !== undefined;
  const [first, last] = [turns.find(hasTime), turns.findLast(hasTime)];
  const days = ((last?.facts.time ?? 0) - (first?.facts.time ?? 0)) / DAY_MS;
  // Recordings that were made on different days say nothing of how often the program runs.
  const isContinuous = days >= 1 && first?.facts.run?.id === last?.facts.run?.id;
  return (wastedUsd) => {
    if (wastedUsd === null) return { shareOfSpend: null, usdPer1000Requests: null };
    return {
      shareOfSpend: costUsd ? wastedUsd / costUsd : null,
      usdPer1000Requests: (1000 * wastedUsd) / turns.length,
      ...(isContinuous && { usdPerMonth: (30 * wastedUsd) / days }),
    };
  };
}
