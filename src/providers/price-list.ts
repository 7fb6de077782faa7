/** Finds a model's published prices: in the price library, or in our own table where the library is behind. */

import {
  type ConditionalPrice,
  calcPrice,
  type ModelInfo,
  type ModelPrice,
  type PriceOptions,
  type TieredPrices,
} from '@pydantic/genai-prices';
import { cacheName, isOpenModel, makersName, plainName, tableName } from './model-name';
import type { Route } from './route';

/** One model's prices at one endpoint. */
export interface PriceListing {
  /** Prices by date and time of day. The last one that applies wins. */
  periods: ConditionalPrice[];
  /** The prices of other service tiers. */
  variants: NonNullable<ModelInfo['price_variants']>;
  /** What to multiply the prices by, where the list leaves out the endpoint's regional premium. */
  premium: number;
  /** From this time on, the prices by time of day do not apply at weekends. */
  quietWeekendsFrom: number;
}

/** USD per million tokens. Above `longPrompt` tokens, the input prices double and the output price rises by half. */
function listed(input: number, read: number, write: number, output: number, longPrompt?: number): ModelPrice {
  const price = (base: number, factor: number) =>
    longPrompt ? { base, tiers: [{ start: longPrompt, price: base * factor }] } : base;
  return {
    input_mtok: price(input, 2),
    cache_read_mtok: price(read, 2),
    cache_write_mtok: price(write, 2),
    output_mtok: price(output, 1.5),
  };
}

/** Models that are newer than the price library. The figures are from the catalogue of `@earendil-works/pi-ai` 1.11. */
const newerModels = new Map([
  ['claude-opus-5-6', listed(4, 0.2, 5, 20)],
  ['claude-sonnet-5-6', listed(2, 0.1, 2.5, 10)],
  ['claude-fable-5-2', listed(8, 0.2, 10, 40)],
  ['gpt-6-1-terra', listed(1, 0.05, 1.25, 5, 272_000)],
  ['gpt-6-2-sol', listed(2, 0.1, 2.5, 10, 272_000)],
  ['gpt-6-2-astra', listed(8, 0.4, 10, 40, 272_000)],
  ['gpt-6-3-astra', listed(8, 0.4, 10, 40, 272_000)],
  ['gemini-4-carbon', listed(4, 0.2, 4, 20)],
  ['gemini-4-neon', listed(3, 0.15, 3, 15)],
  ['gemini-4-hydrogen', listed(1.5, 0.075, 1.5, 7.5)],
  ['kimi-k3-1-pro', listed(2, 0.2, 2, 10)],
  ['kimi-k3-1-pro-highspeed', listed(4, 0.2, 4, 20)],
]);

export const REGIONAL_PREMIUM = 1.1;
/** Claude from 4.5 on, and GPT from 5.4 on. */
const dearerInRegions = /(opus|sonnet|haiku|fable|mythos)-(4-[5-9]\b|[5-9])|gpt-(5-[4-9]\b|[6-9])/;
const DEEPSEEK_QUIET_WEEKENDS = Date.UTC(2026, 7, 23);

export function findListing(route: Route): PriceListing | undefined {
  if (route.rules.selfHosted) return undefined;
  return listingOf(route.model, route) ?? listingOf(route.asked, route);
}

/** Tries the endpoint's own price list, and then the list of the model's maker. */
function listingOf(model: string, { endpoint, vendor }: Route): PriceListing | undefined {
  const [name, bareName] = [plainName(model), makersName(model)];
  const onBedrock = endpoint.operator === 'aws' || /^(arn:aws:bedrock|([a-z]+\.)+[a-z])/.test(name);
  const seller: PriceOptions =
    onBedrock || endpoint.operator
      ? { providerId: onBedrock ? 'aws' : endpoint.operator }
      : { providerApiUrl: `https://${endpoint.host}/` };
  const newer = vendor && newerModels.get(tableName(cacheName(model)));
  const sellers = newer ? undefined : fromLibrary([name, bareName], seller);
  // An open model's maker does not set the price that others charge for it.
  const hasMakersPrice = vendor !== undefined || (!isOpenModel(model) && !endpoint.operator);
  const makers =
    !newer && hasMakersPrice ? fromLibrary([name, bareName, bareName.replaceAll('.', '-')], {}) : undefined;
  // Resellers pass on a vendor's discount for reads, though the library often leaves it out of their lists.
  const own = makers && sellers && lacksOnlyReadPrice(sellers.model, makers.model) ? undefined : sellers;
  const found = own ?? makers;
  const prices = newer || found?.model.prices;
  if (!prices) return undefined;

  // The library's Bedrock prices have the premium in them.
  const inRegion = onBedrock ? !own && !/(^|\/)global\./.test(name) : endpoint.isRegional;
  return {
    periods: Array.isArray(prices) ? prices : [{ prices }],
    variants: found?.model.price_variants ?? [],
    premium: inRegion && dearerInRegions.test(tableName(model)) ? REGIONAL_PREMIUM : 1,
    quietWeekendsFrom: found?.provider.id === 'deepseek' ? DEEPSEEK_QUIET_WEEKENDS : Infinity,
  };
}

function lacksOnlyReadPrice(...models: [seller: ModelInfo, maker: ModelInfo]): boolean {
  const [seller, maker] = models.map(({ prices }) => (Array.isArray(prices) ? prices.at(-1)?.prices : prices));
  const lacksRead = seller?.cache_read_mtok === undefined && maker?.cache_read_mtok !== undefined;
  return lacksRead && atSize(seller?.input_mtok, 0) === atSize(maker?.input_mtok, 0);
}

function fromLibrary(names: string[], options: PriceOptions) {
  for (const name of new Set(names)) {
    const found = name && calcPrice({ input_tokens: 0 }, name, options);
    if (found) return found;
  }
  return undefined;
}

const DAY_MS = 86_400_000;
/** DeepSeek's weekends are those of Beijing. */
const BEIJING_OFFSET_MS = 8 * 3_600_000;

/** Makes a function that gives the index of the period which applies at a time. */
export function periodFinder({ periods, quietWeekendsFrom }: PriceListing): (time: number) => number {
  const msOfDay = (clock: string) => Date.parse(`1970-01-01T${clock}`);
  let start = -Infinity;
  const spans = periods.map(({ constraint }) => {
    // The hours that follow a dated price belong to that price.
    if (constraint?.type === 'start_date') start = Date.parse(constraint.start_date);
    const byHour = constraint?.type === 'time_of_date';
    return {
      start,
      hours: byHour ? { from: msOfDay(constraint.start_time), to: msOfDay(constraint.end_time) } : undefined,
    };
  });
  return (time) =>
    Math.max(
      0,
      spans.findLastIndex(({ start, hours }) => {
        if (time < start || !hours) return time >= start;
        if (time >= quietWeekendsFrom && new Date(time + BEIJING_OFFSET_MS).getUTCDay() % 6 === 0) return false;
        const now = time % DAY_MS;
        return hours.from < hours.to ? hours.from <= now && now < hours.to : hours.from <= now || now < hours.to;
      }),
    );
}

/** The price of a prompt of this size. */
export function atSize(price: number | TieredPrices | undefined, size: number): number | undefined {
  return typeof price === 'object' ? (price.tiers.findLast((tier) => size > tier.start)?.price ?? price.base) : price;
}

/** Multiples of the standard price, by vendor, for the tiers that the library does not have. */
const tierFactors = new Map<string | undefined, Map<string, number>>([
  ['openai', new Map(Object.entries({ flex: 0.5, priority: 2, fast: 2, ultrafast: 6, '2h': 0.7, '8h': 0.6 }))],
  ['google', new Map([['flex', 0.5]])],
]);

const USUAL_BATCH_FACTOR = 0.5;

/**
 * What a service tier or `batch` costs: as a multiple of the standard price and, where the library has them, as prices
 * of today. None where that is not published.
 */
export function tierPrice(
  tier: string,
  { vendor, endpoint }: Route,
  listing: PriceListing | undefined,
): { factor: number; prices?: ModelPrice } | undefined {
  // These clouds have tiers of the same names at prices of their own.
  if (tier !== 'batch' && (endpoint.operator === 'azure' || endpoint.operator === 'aws')) return undefined;
  // The library dates a tier's price from the day that it learnt of it, so the newest gives the multiple for any day.
  const startOf = ({ constraint }: ConditionalPrice) =>
    constraint?.type === 'start_date' ? constraint.start_date : '';
  const [newest] = (listing?.variants ?? [])
    .filter(({ when }) => (when.service_tier ?? when.processing) === tier)
    .sort((a, b) => (startOf(a) < startOf(b) ? 1 : -1));
  const standard = listing?.periods.at(-1)?.prices;
  // A tier lists only the prices that it changes.
  const prices = { ...standard, ...newest?.prices };
  const [input, standardInput] = [prices, standard].map((one) => atSize(one?.input_mtok, 0));
  if (newest && input !== undefined && standardInput) return { factor: input / standardInput, prices };
  const factor = tier === 'batch' ? USUAL_BATCH_FACTOR : tierFactors.get(vendor)?.get(tier);
  return factor === undefined ? undefined : { factor };
}

/** What Anthropic's fast mode costs, as a multiple of the standard price. */
export function fastModeFactor({ model }: Route): number {
  return /opus-4-[67]/.test(tableName(model)) ? 6 : 2;
}
