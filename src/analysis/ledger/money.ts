import type { Usage } from '../../providers/call';
import type { Bill, Prices, Rates } from '../../providers/prices';
import { cacheModelOf } from '../cache/models';
import type { ModelNote, Totals } from '../results';
import type { Turn } from '../turn';
import { preventsWrites } from '../verdict';

/** A turn's usage or, where the log has none, the simulator's prediction of it. */
export function usageOrPrediction(turn: Turn): Usage {
  const { usage, route } = turn.facts;
  if (usage && turn.pass) return usage;
  const cacheRead = Math.min(turn.size, turn.expectedRead ?? 0);
  const cannotWrite = turn.verdict?.obstacles.some(preventsWrites);
  const cacheWrite = cannotWrite ? 0 : cacheModelOf(route.rules).written(turn.size, cacheRead, route.rules);
  return { input: turn.size, cacheRead, cacheWrite, output: 0 };
}

/** The part of the totals that does not depend on findings. */
export type Spending = Omit<Totals, 'wastedUsd' | 'lostTokens' | 'lostMs'>;

/** Puts prices on turns. */
export class Money {
  constructor(private readonly prices: Prices) {}

  /** The price of a token. It may depend on the size of the prompt. */
  rates(turn: Turn, size = turn.size): Rates | undefined {
    return this.prices.rates(turn.facts, size);
  }

  /** `undefined` where the model has no known price. */
  bill(turn: Turn, usage: Usage): Bill | undefined {
    return this.prices.bill(turn.facts, usage);
  }

  /** What is assumed or missing for a turn's model. */
  noteOn(turn: Turn): ModelNote {
    const { model, rules } = turn.facts.route;
    const [priced, assumed] = [this.rates(turn) !== undefined, rules.assumptions.includes('family')];
    return { name: model, priced, assumed, selfHosted: rules.selfHosted, missing: this.prices.missing(turn.facts) };
  }

  spending(turns: readonly Turn[]): Spending {
    const sums: Spending = {
      requests: 0,
      input: 0,
      cacheRead: 0,
      cacheWrite: 0,
      output: 0,
      hitRatio: null,
      costUsd: null,
      uncachedCostUsd: null,
      unpricedRequests: 0,
      requestsWithoutUsage: 0,
      mockedRequests: 0,
    };
    let inputWithKnownReads = 0;
    for (const turn of turns) {
      const { usage } = turn.facts;
      if (!usage || usage.input + usage.output === 0) {
        sums.requestsWithoutUsage++;
        continue;
      }
      sums.requests++;
      sums.input += usage.input;
      sums.cacheRead += usage.cacheRead;
      sums.cacheWrite += usage.cacheWrite;
      sums.output += usage.output;
      if (turn.shape.mocked) sums.mockedRequests++;
      else if (!usage.readUnreported) inputWithKnownReads += usage.input;
      const bill = this.bill(turn, usage);
      if (!bill) sums.unpricedRequests++;
      sums.costUsd = add(sums.costUsd, bill?.total ?? null);
      sums.uncachedCostUsd = add(sums.uncachedCostUsd, bill?.withoutCache ?? null);
    }
    sums.hitRatio = inputWithKnownReads ? sums.cacheRead / inputWithKnownReads : null;
    return sums;
  }
}

/** A sum of the known amounts; null if none is known. */
export function add(sum: number | null, amount: number | null): number | null {
  return amount === null ? sum : (sum ?? 0) + amount;
}
