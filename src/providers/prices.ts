import { isSameUsage, type Usage } from './counts';
import type { Facts } from './facts';
import { makeSheet, type PriceOverride, type PriceSheet, type RateCard, type Rates, tierName } from './price-sheet';
import type { Route } from './route';

export type { PriceOverride, Rates } from './price-sheet';

/** What a call cost, in USD. */
export interface Bill {
  read: number;
  write: number;
  uncached: number;
  /** With the passes that are billed outside the top-level usage. */
  output: number;
  total: number;
  /** None where the log gives the total and nothing gives the rates. Then all of the total stands in `uncached`. */
  withoutCache: number | undefined;
}

/** A price that a call needs and that nobody has given. */
export interface MissingPrice {
  /** The name under which the user can give it. */
  name: string;
  field: 'input' | 'cacheRead' | 'cacheWrite' | 'cacheWriteLong';
}

const FREE: Rates = { input: 0, read: 0, write: 0, longWrite: 0, output: 0 };

export class Prices {
  private readonly sheets = new Map<string, PriceSheet>();
  private readonly overrides: Map<string, PriceOverride>;
  /** A call without a time is priced as of now, and at one moment for the whole log. */
  private readonly now = Date.now();

  constructor(overrides: Record<string, PriceOverride> = {}) {
    this.overrides = new Map(Object.entries(overrides));
  }

  /**
   * The rates at which to price a change to this call, if all that it needs are known. Where the log says what the
   * call cost, they are scaled to give that sum.
   */
  rates(facts: Facts, input: number): Rates | undefined {
    const { usage, rare } = facts;
    const card = this.card(facts.route, facts, input);
    if (!card?.knowsRead || (usage && missingField(card, usage))) return undefined;
    if (rare?.free) return FREE;
    if (!usage || rare?.billedUsd === undefined || card.isUsers) return card.rates;
    // A hosted tool's fee is in the sum, and does not change with the tokens.
    const listedUsd = rare.hostedTools ? 0 : this.listedBill(facts, usage)?.total;
    return listedUsd ? scaled(card.rates, rare.billedUsd / listedUsd) : card.rates;
  }

  /** What the call cost, or would cost with another usage. None where a price is missing. */
  bill(facts: Facts, usage: Usage): Bill | undefined {
    const listed = this.listedBill(facts, usage);
    const billedUsd = facts.rare?.billedUsd;
    if (billedUsd === undefined || !facts.usage || (listed && this.card(facts.route, facts, 0)?.isUsers)) return listed;
    const isAsBilled = isSameUsage(usage, facts.usage);
    const asBilled = isAsBilled ? listed : this.listedBill(facts, facts.usage);
    if (listed && asBilled?.total) return scaled(listed, billedUsd / asBilled.total);
    if (!isAsBilled) return undefined;
    return { read: 0, write: 0, uncached: billedUsd, output: 0, total: billedUsd, withoutCache: undefined };
  }

  /** The price that keeps this call's cost or waste unknown. None for a self-hosted model, which needs no price. */
  missing(facts: Facts): MissingPrice | undefined {
    const { route, usage, rare } = facts;
    const card = this.card(route, facts, usage?.input ?? 0);
    if (!card) {
      const tier = rare?.billing?.serviceTier;
      return route.rules.selfHosted
        ? undefined
        : { name: tier ? tierName(route.model, tier) : route.model, field: 'input' };
    }
    const field = card.knowsRead ? usage && missingField(card, usage) : 'cacheRead';
    return field && { name: route.model, field };
  }

  private listedBill(facts: Facts, usage: Usage): Bill | undefined {
    const { route, rare } = facts;
    const card = this.card(route, facts, rare?.firstPass?.input ?? usage.input);
    if (!card || missingField(card, usage)) return undefined;
    const rates = rare?.free ? FREE : card.rates;
    const { read, write, uncached, output } = costOf(usage, rates);
    const total = read + write + uncached + output;
    // Without a cache, the call that makes one would not have been sent.
    const withoutCache = rare?.createsCache ? 0 : usage.input * rates.input + output;
    const bill = { read, write, uncached, output, total, withoutCache };
    for (const pass of rare?.extraPasses ?? []) {
      const passCard = this.card(pass.route, facts, pass.usage.input);
      if (!passCard || missingField(passCard, pass.usage)) return undefined;
      const cost = costOf(pass.usage, passCard.rates);
      const passTotal = cost.read + cost.write + cost.uncached + cost.output;
      bill.output += passTotal;
      bill.total += passTotal;
      bill.withoutCache += pass.usage.input * passCard.rates.input + cost.output;
    }
    return bill;
  }

  private card(route: Route, { time, rare }: Facts, input: number): RateCard | undefined {
    const billing = rare?.billing;
    const key = billing
      ? `${route.product} ${billing.batch} ${billing.serviceTier} ${billing.fast} ${billing.regional}`
      : route.product;
    let sheet = this.sheets.get(key);
    if (!sheet) this.sheets.set(key, (sheet = makeSheet(route, billing ?? {}, this.overrides)));
    const cards = sheet.cards[sheet.periodAt?.(time ?? this.now) ?? 0];
    for (const card of cards ?? []) if (input > card.above) return card;
    return undefined;
  }
}

function missingField(
  card: RateCard,
  { cacheRead, cacheWrite, longWrite = 0 }: Usage,
): MissingPrice['field'] | undefined {
  if (cacheRead > 0 && !card.knowsRead) return 'cacheRead';
  if (cacheWrite > longWrite && !card.knowsWrite) return 'cacheWrite';
  return longWrite > 0 && !card.knowsLongWrite ? 'cacheWriteLong' : undefined;
}

function scaled<Amounts extends Rates | Bill>(amounts: Amounts, factor: number): Amounts {
  const result: Record<string, number | undefined> = { ...amounts };
  for (const name in result) result[name] &&= result[name] * factor;
  return result as unknown as Amounts;
}

/** What each part of a request cost. */
export function costOf(usage: Usage, rates: Rates): { read: number; write: number; uncached: number; output: number } {
  const long = usage.longWrite ?? 0;
  // A gateway may count the same tokens as both read and written.
  const written = Math.min(usage.cacheWrite, usage.input - usage.cacheRead);
  return {
    read: usage.cacheRead * rates.read,
    write: Math.max(0, written - long) * rates.write + long * rates.longWrite,
    uncached: (usage.input - usage.cacheRead - written) * rates.input,
    output: usage.output * rates.output,
  };
}

/** What reading `lost` more tokens would have saved. They follow the read, so they were written if anything was. */
export function wasteOf(lost: number, usage: Usage, rates: Rates): number {
  const long = Math.min(lost, usage.longWrite ?? 0);
  const written = Math.min(lost, usage.cacheWrite);
  const paid = long * rates.longWrite + (written - long) * rates.write + (lost - written) * rates.input;
  return Math.max(0, paid - lost * rates.read);
}
