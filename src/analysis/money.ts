import type { Usage } from '../providers/call';
import { costOf, type Prices, type Rates, wasteOf } from '../providers/prices';
import type { Totals } from './results';
import type { Turn, Verdict } from './turn';

export interface Bill {
  read: number;
  write: number;
  uncached: number;
  /** With the passes that are billed outside the top-level usage. */
  output: number;
  total: number;
  withoutCache: number;
}

/** A turn's usage or, where the log has none, the simulator's prediction of it. */
export function usageOrPrediction(turn: Turn): Usage {
  const { usage, route } = turn.facts;
  if (usage?.input) return usage;
  const cacheRead = Math.min(turn.size, turn.expectedRead ?? 0);
  const uncacheable = turn.verdict?.obstacles.some(
    ({ cause, evidence }) => cause === 'no-breakpoint' || cause === 'below-minimum' || evidence.variant === 'stalled',
  );
  const writes = route.rules.writeFactor > 1 && !uncacheable && turn.size >= route.rules.minimum;
  return { input: turn.size, cacheRead, cacheWrite: writes ? turn.size - cacheRead : 0, output: 0 };
}

/** A summary had to be written once, a short prompt could not have been read, and an unreported read may have been. */
function isLoss({ obstacles: [{ cause, severity, evidence }] }: Verdict): boolean {
  return !(
    cause === 'compaction' ||
    (cause === 'below-minimum' && severity === 'note') ||
    evidence.variant === 'unreported'
  );
}

/** Puts prices on turns. */
export class Money {
  constructor(private readonly prices: Prices) {}

  rates(turn: Turn): Rates | undefined {
    const { route, time, rare } = turn.facts;
    return this.prices.rates(route, turn.size, time, rare?.billing);
  }

  /** `undefined` where the model has no known price. */
  bill(turn: Turn, usage: Usage): Bill | undefined {
    const rates = this.rates(turn);
    if (!rates) return undefined;
    const { read, write, uncached, output } = costOf(usage, rates);
    const bill = {
      read,
      write,
      uncached,
      output,
      total: read + write + uncached + output,
      withoutCache: usage.input * rates.input + output,
    };
    const { rare, time } = turn.facts;
    for (const pass of rare?.extraPasses ?? []) {
      const passRates = this.prices.rates(pass.route, pass.usage.input, time, rare?.billing);
      if (!passRates) return undefined;
      const cost = costOf(pass.usage, passRates);
      const total = cost.read + cost.write + cost.uncached + cost.output;
      bill.output += total;
      bill.total += total;
      bill.withoutCache += pass.usage.input * passRates.input + cost.output;
    }
    return bill;
  }

  /** What the turn's finding cost: 0 without one, and null where the price or the loss itself is unknown. */
  waste(turn: Turn): number | null {
    const { verdict } = turn;
    const rates = this.rates(turn);
    if (!rates || verdict?.obstacles[0].evidence.variant === 'unreported') return null;
    return verdict && isLoss(verdict)
      ? wasteOf(verdict.ideal - verdict.read, turn.pass ?? usageOrPrediction(turn), rates)
      : 0;
  }

  /** Adds a turn to running totals. */
  count(turn: Turn, totals: Totals & { reportedInput: number }): void {
    const { usage } = turn.facts;
    const { verdict } = turn;
    if (verdict && isLoss(verdict)) {
      totals.lostTokens += verdict.ideal - verdict.read;
      totals.wastedUsd = add(totals.wastedUsd, this.waste(turn));
    }
    if (!usage || usage.input + usage.output === 0) {
      totals.requestsWithoutUsage++;
      return;
    }
    totals.requests++;
    totals.input += usage.input;
    totals.cacheRead += usage.cacheRead;
    totals.cacheWrite += usage.cacheWrite;
    totals.output += usage.output;
    if (!usage.readUnreported || (verdict && !verdict.predicted)) totals.reportedInput += usage.input;
    const bill = this.bill(turn, usage);
    if (!bill) {
      totals.unpricedRequests++;
      return;
    }
    totals.costUsd = add(totals.costUsd, bill.total);
    totals.uncachedCostUsd = add(totals.uncachedCostUsd, bill.withoutCache);
    if (!usage.readUnreported) totals.wastedUsd ??= 0;
  }

  totals(turns: Iterable<Turn>): Totals {
    const sums = {
      requests: 0,
      input: 0,
      cacheRead: 0,
      cacheWrite: 0,
      output: 0,
      hitRatio: null,
      costUsd: null,
      uncachedCostUsd: null,
      wastedUsd: null,
      lostTokens: 0,
      unpricedRequests: 0,
      requestsWithoutUsage: 0,
      reportedInput: 0,
    };
    for (const turn of turns) this.count(turn, sums);
    const { reportedInput, ...totals } = sums;
    return { ...totals, hitRatio: reportedInput ? totals.cacheRead / reportedInput : null };
  }
}

/** A sum of the known amounts; null if none is known. */
export function add(sum: number | null, amount: number | null): number | null {
  return amount === null ? sum : (sum ?? 0) + amount;
}
