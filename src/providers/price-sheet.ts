/** Works out the rates of one model at one endpoint, from the user's price or the published one. */

import type { ModelPrice } from '@pydantic/genai-prices';
import type { Billing } from './billing';
import { cacheName, makersName, plainName } from './model-name';
import {
  atSize,
  fastModeFactor,
  findListing,
  type PriceListing,
  periodFinder,
  REGIONAL_PREMIUM,
  tierPrice,
} from './price-list';
import type { Route } from './route';

/** A user's own price for a model, in USD per million tokens. */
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

/** The rates for prompts of more than `above` tokens. A rate that is not known stands at the input's. */
export interface RateCard {
  above: number;
  rates: Rates;
  knowsRead: boolean;
  knowsWrite: boolean;
  knowsLongWrite: boolean;
  /** The user gave it, so it wins over what a log says was billed. */
  isUsers: boolean;
}

/** All the rates of one product and one way of billing: by period, and then from the largest prompts down. */
export interface PriceSheet {
  cards: RateCard[][];
  /** None if there is only one period. */
  periodAt?: (time: number) => number;
}

const USUAL_READ_FACTOR = 0.1;

type Overrides = ReadonlyMap<string, PriceOverride>;

export function makeSheet(
  route: Route,
  { batch, serviceTier, fast, regional }: Billing,
  overrides: Overrides,
): PriceSheet {
  const listing = findListing(route);
  const tier = batch ? 'batch' : serviceTier;
  const forTier = tier === undefined ? undefined : overrideFor(route, overrides, tier);
  const override = forTier ?? overrideFor(route, overrides);
  const byTier = tier === undefined || forTier ? { factor: 1 } : tierPrice(tier, route, listing);
  const premium = regional ? REGIONAL_PREMIUM : override ? 1 : (listing?.premium ?? 1);
  const factor = premium * (fast ? fastModeFactor(route) : 1);
  if (byTier && override)
    return { cards: [rateCards(usersPrice(override, route, listing), route, factor * byTier.factor, true)] };
  if (!byTier || !listing) return { cards: [] };
  const cards = listing.periods.map(({ prices }, index) =>
    byTier.prices && index === listing.periods.length - 1
      ? rateCards(byTier.prices, route, factor, false)
      : rateCards(prices, route, factor * byTier.factor, false),
  );
  return { cards, periodAt: cards.length > 1 ? periodFinder(listing) : undefined };
}

/** The name under which a user gives the price of a service tier. */
export const tierName = (model: string, tier: string) => `${model} (${tier})`;

/** Logs spell one model in several ways, and the user's price holds for all of them. The closest spelling wins. */
function overrideFor({ asked, model }: Route, overrides: Overrides, tier?: string): PriceOverride | undefined {
  const spellings = [plainName, cacheName, makersName, (name: string) => cacheName(makersName(name))];
  const names = [asked, model, ...spellings.flatMap((spell) => [spell(model), spell(asked)])];
  return names.map((name) => overrides.get(tier ? tierName(name, tier) : name)).find(Boolean);
}

/** Without a read price of its own, a read gets the published discount, or else the usual tenth. */
function usersPrice(price: PriceOverride, { rules }: Route, listing: PriceListing | undefined): ModelPrice {
  const published = listing?.periods.at(-1)?.prices;
  const [read, input] = [atSize(published?.cache_read_mtok, 0), atSize(published?.input_mtok, 0)];
  const readFactor = read !== undefined && input ? read / input : (rules.readFactor ?? USUAL_READ_FACTOR);
  return {
    input_mtok: price.input,
    output_mtok: price.output,
    cache_read_mtok: price.cacheRead ?? price.input * readFactor,
    cache_write_mtok: price.cacheWrite,
    cache_write_1h_mtok: price.cacheWriteLong,
  };
}

function rateCards(price: ModelPrice, { rules, vendor }: Route, factor: number, isUsers: boolean): RateCard[] {
  if (price.input_mtok === undefined) return [];
  // The multiples in the rules are facts only if we know who runs the model.
  const knowsFactors = vendor !== undefined || rules.selfHosted === true;
  const readFactor = rules.writes === 'never' ? 1 : knowsFactors ? rules.readFactor : undefined;
  // Qwen reports writes only for requests with breakpoints.
  const writeFactor = rules.withBreakpoints?.writeFactor ?? rules.writeFactor;

  const cardAbove = (above: number): RateCard => {
    const perToken = (field: string) => {
      const perMillion = atSize(price[`${field}_mtok`], above + 1);
      return perMillion && (perMillion * factor) / 1e6;
    };
    const input = perToken('input') ?? 0;
    const [read, write, longWrite] = ['cache_read', 'cache_write', 'cache_write_1h'].map(perToken);
    return {
      above,
      rates: {
        input,
        read: read ?? input * (readFactor ?? 1),
        write: write ?? input * writeFactor,
        longWrite: longWrite ?? input * rules.longWriteFactor,
        output: perToken('output') ?? 0,
      },
      knowsRead: read !== undefined || readFactor !== undefined || input === 0,
      knowsWrite: write !== undefined || knowsFactors,
      knowsLongWrite: longWrite !== undefined || knowsFactors,
      isUsers,
    };
  };
  const sizes = Object.values(price).flatMap((rate) => (typeof rate === 'object' ? rate.tiers : []));
  return [...new Set([-1, ...sizes.map(({ start }) => start)])].sort((a, b) => b - a).map(cardAbove);
}
