import type { Usage } from '../../providers/call';
import { type Bill, type Prices, type Rates, wasteOf } from '../../providers/prices';
import type { Totals } from '../results';
import { preventsWrites, type Turn, type Verdict } from '../turn';

/** A turn's usage or, where the log has none, the simulator's prediction of it. */
export function usageOrPrediction(turn: Turn): Usage {
  const { usage, route } = turn.facts;
  if (usage && turn.pass) return usage;
  const cacheRead = Math.min(turn.size, turn.expectedRead ?? 0);
  const uncacheable = turn.verdict?.obstacles.some(preventsWrites);
  const writes = route.rules.writeFactor > 1 && !uncacheable && turn.size >= route.rules.minimum;
  return { input: turn.size, cacheRead, cacheWrite: writes ? turn.size - cacheRead : 0, output: 0 };
}

/** No request could have done better after a summary, under the minimum, or past the longest lifetime. */
function isUnavoidable({ obstacles: [{ cause, severity }] }: Verdict): boolean {
  return severity === 'note' && (cause === 'compaction' || cause === 'below-minimum' || cause === 'ttl-expired');
}

const isDoubtful = ({ verdict }: Turn) => verdict?.obstacles[0].evidence.doubtful === true;

interface Sums extends Totals {
  inDoubt: boolean;
  /** The input of the requests whose reads are known. */
  knownInput: number;
  predicted: Pick<Totals, 'lostTokens' | 'wastedUsd'>;
}

/** Puts prices on turns. */
export class Money {
  constructor(private readonly prices: Prices) {}

  rates(turn: Turn): Rates | undefined {
    return this.prices.rates(turn.facts, turn.size);
  }

  /** `undefined` where the model has no known price. */
  bill(turn: Turn, usage: Usage): Bill | undefined {
    return this.prices.bill(turn.facts, usage);
  }

  /** What the turn's finding cost: 0 without one, and null where the price or the loss itself is unknown. */
  waste(turn: Turn): number | null {
    const { verdict } = turn;
    const rates = this.rates(turn);
    if (!rates || isDoubtful(turn)) return null;
    return verdict && !isUnavoidable(verdict)
      ? wasteOf(verdict.ideal - verdict.read, turn.pass ?? usageOrPrediction(turn), rates)
      : 0;
  }

  /** Adds a turn to running totals. */
  private count(turn: Turn, totals: Sums): void {
    const { usage } = turn.facts;
    const { verdict } = turn;
    if (isDoubtful(turn)) totals.inDoubt = true;
    else if (verdict && !isUnavoidable(verdict)) {
      const loss = verdict.predicted ? totals.predicted : totals;
      loss.lostTokens += verdict.ideal - verdict.read;
      loss.wastedUsd = add(loss.wastedUsd, this.waste(turn));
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
    const known = !usage.readUnreported && !turn.mocked;
    if (known) totals.knownInput += usage.input;
    if (turn.mocked) totals.mockedRequests++;
    const bill = this.bill(turn, usage);
    if (!bill) {
      totals.unpricedRequests++;
      return;
    }
    totals.costUsd = add(totals.costUsd, bill.total);
    totals.uncachedCostUsd = add(totals.uncachedCostUsd, bill.withoutCache ?? null);
    if (known) totals.wastedUsd ??= 0;
  }

  totals(turns: readonly Turn[]): Totals {
    const sums: Sums = {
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
      lostMs: null,
      unpricedRequests: 0,
      requestsWithoutUsage: 0,
      mockedRequests: 0,
      inDoubt: false,
      knownInput: 0,
      predicted: { lostTokens: 0, wastedUsd: null },
    };
    for (const turn of turns) this.count(turn, sums);
    return finished(sums);
  }
}

function finished({ knownInput, predicted, inDoubt, ...totals }: Sums): Totals {
  if (inDoubt && totals.wastedUsd === 0) totals.wastedUsd = null;
  // Waste is a part of the bill, so predicted waste stands in for it only where nothing was billed.
  return {
    ...totals,
    ...(totals.requests === 0 && predicted),
    hitRatio: knownInput ? totals.cacheRead / knownInput : null,
  };
}

/** A sum of the known amounts; null if none is known. */
export function add(sum: number | null, amount: number | null): number | null {
  return amount === null ? sum : (sum ?? 0) + amount;
}
