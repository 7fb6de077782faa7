import {
  calcPrice,
  type ModelPrice,
  type PriceCalculation,
  type PriceOptions,
  type TieredPrices,
} from '@pydantic/genai-prices';
import type { Usage } from './call';
import { cacheName, type Route } from './route';

/** USD per million tokens. */
export interface PriceOverride {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWriteLong?: number;
}

/** USD per token. */
export interface Rates {
  input: number;
  read: number;
  write: number;
  longWrite: number;
  output: number;
}

/** What a price depends on besides the model. */
export interface Billing {
  batch?: boolean;
  serviceTier?: string;
  fast?: boolean;
  regional?: boolean;
}

function listed(input: number, read: number, write: number, output: number, dearerAbove?: number): ModelPrice {
  const price = (base: number, factor: number) =>
    dearerAbove ? { base, tiers: [{ start: dearerAbove, price: base * factor }] } : base;
  return {
    input_mtok: price(input, 2),
    cache_read_mtok: price(read, 2),
    cache_write_mtok: price(write, 2),
    output_mtok: price(output, 1.5),
  };
}

/** Models newer than the price library. */
const newer: [RegExp, ModelPrice][] = [
  [/claude-opus-5[-.]6$/, listed(4, 0.2, 5, 20)],
  [/claude-sonnet-5[-.]6$/, listed(2, 0.1, 2.5, 10)],
  [/claude-fable-5[-.]2$/, listed(8, 0.2, 10, 40)],
  [/gpt-6\.1-terra$/, listed(1, 0.05, 1.25, 5, 272_000)],
  [/gpt-6\.2-sol$/, listed(2, 0.1, 2.5, 10, 272_000)],
  [/gpt-6\.[23]-astra$/, listed(8, 0.4, 10, 40, 272_000)],
];

const tierFactors = new Map<unknown, number>([
  ['flex', 0.5],
  ['priority', 2],
  ['fast', 2],
]);

const HOUR = 3_600_000;

/** When a model's prices change: on the hour if it has off-peak prices, or else at these hours, latest first. */
type Changes = 'hourly' | number[];

/** A price list for one route, period and way of billing, with its rates per size of prompt. */
interface Sheet {
  tiers: { above: number; rates: Rates }[];
  changes: Changes;
}

export class Prices {
  private readonly sheets = new Map<Route, Map<number | string, Sheet>>();

  private last: { route: Route; billing: Billing | undefined; sheet: Sheet } | undefined;

  constructor(private readonly overrides: Record<string, PriceOverride> = {}) {}

  /** `undefined` for a model with no known price. */
  rates(route: Route, input: number, time: number | undefined, billing: Billing | undefined): Rates | undefined {
    const { last } = this;
    let sheet = last?.route === route && last.billing === billing ? last.sheet : this.sheetAt(route, 0, billing);
    if (sheet !== last?.sheet) this.last = { route, billing, sheet };
    const { changes } = sheet;
    if (changes.length > 0) {
      const hour = Math.floor((time ?? Date.now()) / HOUR);
      sheet = this.sheetAt(route, changes === 'hourly' ? hour : (changes.find((start) => start <= hour) ?? 0), billing);
    }
    for (const tier of sheet.tiers) if (input > tier.above) return tier.rates;
    return undefined;
  }

  private sheetAt(route: Route, hour: number, billing: Billing | undefined): Sheet {
    let sheets = this.sheets.get(route);
    if (!sheets) this.sheets.set(route, (sheets = new Map()));
    const key = billing ? `${hour} ${billing.batch} ${billing.serviceTier} ${billing.fast} ${billing.regional}` : hour;
    let sheet = sheets.get(key);
    if (!sheet) sheets.set(key, (sheet = this.sheet(route, new Date(hour * HOUR), billing ?? {})));
    return sheet;
  }

  private sheet(route: Route, date: Date, billing: Billing): Sheet {
    const names = [route.model, route.asked].map((name) => name.replace(/^models\/|\[1m\]$/gi, ''));
    const listing =
      listingOf(names[0] ?? '', route.host, date, billing) ?? listingOf(names[1] ?? '', route.host, date, billing);
    const own = [route.asked, ...names].find((name) => Object.hasOwn(this.overrides, name));
    const override = own === undefined ? undefined : this.overrides[own];
    const price = override ? fromOverride(override, listing?.price) : listing?.price;
    const changes = listing?.changes ?? [];
    if (price?.input_mtok === undefined) return { tiers: [], changes };

    const tier = override ? 1 : (listing?.factor ?? 1);
    const factor = tier * (billing.batch ? 0.5 : 1) * (billing.fast ? 2 : 1) * (billing.regional ? 1.1 : 1);
    const starts = Object.values(price).flatMap((rate) =>
      typeof rate === 'object' ? rate.tiers.map((tier) => tier.start) : [],
    );
    const tiers = [...new Set([-1, ...starts])]
      .sort((a, b) => b - a)
      .map((above) => {
        const rate = (name: string) => {
          const perMillion = atSize(price[name], above + 1);
          return perMillion === undefined ? undefined : (perMillion * factor) / 1e6;
        };
        const input = rate('input_mtok') ?? 0;
        const rates = {
          input,
          read: rate('cache_read_mtok') ?? input,
          write: rate('cache_write_mtok') ?? input * route.rules.writeFactor,
          longWrite: rate('cache_write_1h_mtok') ?? input * route.rules.longWriteFactor,
          output: rate('output_mtok') ?? 0,
        };
        return { above, rates };
      });
    return { tiers, changes };
  }
}

function atSize(price: number | TieredPrices | undefined, size: number): number | undefined {
  return typeof price === 'object' ? (price.tiers.findLast((tier) => size > tier.start)?.price ?? price.base) : price;
}

/** The published price, and what to multiply it by where it leaves the service tier out. */
function listingOf(
  model: string,
  host: string,
  date: Date,
  billing: Billing,
): { price: ModelPrice; factor: number; changes: Changes } | undefined {
  const price = newer.find(([name]) => name.test(cacheName(model)))?.[1];
  if (price)
    return { price, factor: (model.includes('gpt') && tierFactors.get(billing.serviceTier)) || 1, changes: [] };
  const found = fromLibrary(model, host, date, billing);
  return found && { price: found.model_price, factor: 1, changes: changesOf(found.model) };
}

function changesOf({ prices, price_variants: variants = [] }: PriceCalculation['model']): Changes {
  const starts: number[] = [];
  for (const { constraint } of [...(Array.isArray(prices) ? prices : []), ...variants]) {
    if (constraint?.type === 'start_date') starts.push(Math.ceil(Date.parse(constraint.start_date) / HOUR));
    else if (constraint) return 'hourly';
  }
  return starts.sort((a, b) => b - a);
}

/** Without a read price of its own, a read gets the published discount, or else the usual tenth. */
function fromOverride(price: PriceOverride, published: ModelPrice | undefined): ModelPrice {
  const [read, input] = [atSize(published?.cache_read_mtok, 0), atSize(published?.input_mtok, 0)];
  return {
    input_mtok: price.input,
    output_mtok: price.output,
    cache_read_mtok: price.cacheRead ?? price.input * (read !== undefined && input ? read / input : 0.1),
    cache_write_mtok: price.cacheWrite,
    cache_write_1h_mtok: price.cacheWriteLong,
  };
}

/** Tries the endpoint's own price list, then the maker's for the model's bare name. */
function fromLibrary(model: string, host: string, timestamp: Date, billing: Billing): PriceCalculation | undefined {
  const bare = model.replace(/^.*\//, '').replace(/^([a-z]+\.)+(?=[a-z])|-v\d+:\d+$|@.*$/g, '');
  const providerId = /bedrock/.test(host) || /^([a-z]+\.)+[a-z].*:\d+$/.test(model) ? 'aws' : undefined;
  const attempts: [string, PriceOptions][] = [
    [model, providerId ? { providerId } : { providerApiUrl: `https://${host}/` }],
    [model, {}],
    [bare, {}],
    [bare.replaceAll('.', '-'), {}],
  ];
  const priceContext = billing.serviceTier ? { service_tier: billing.serviceTier } : undefined;
  for (const [name, options] of attempts) {
    const found = name && calcPrice({ input_tokens: 0 }, name, { ...options, timestamp, priceContext });
    if (found) return found;
  }
  return undefined;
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
