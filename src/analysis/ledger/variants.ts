import { append } from '../../common/maps';
import { wasteOf } from '../../providers/prices';
import { Pair } from '../compare/pair';
import type { PrefixVariants } from '../results';
import { LEAST_FAULT, type Texts, type Turn } from '../turn';
import { add, type Money, usageOrPrediction } from './money';

/** Each needs two prompts re-read, so only the costliest are told. */
const MOST = 10;

/** The agents whose conversations do not all start with the same tools and system prompt. */
export function variantsOf(turns: readonly Turn[], texts: Texts, money: Money): PrefixVariants[] {
  const openers = new Map<number, Turn[]>();
  for (const turn of turns)
    if (!turn.continues && !turn.borrows && turn.parent?.agent === turn.agent && turn.staticHash)
      append(openers, turn.agent, turn);

  const found = [...openers].flatMap(([agent, later]) => {
    const splits = later.filter((turn) => turn.diverges);
    const example = splits.at(-1);
    if (!example) return [];
    let savedTokens = 0;
    let counted = true;
    let savedUsd: number | null = null;
    for (const turn of splits) {
      const usage = usageOrPrediction(turn);
      // A shared prefix helps only while an earlier conversation's entry is alive.
      const alive =
        (turn.since(turn.parent?.facts.time) ?? 0) <= turn.lifetimeMs &&
        turn.staticSize >= turn.facts.route.rules.minimum;
      const tokens = alive ? Math.max(0, turn.staticSize - usage.cacheRead) : 0;
      const rates = money.rates(turn);
      savedTokens += tokens;
      if (tokens >= LEAST_FAULT && !turn.verdict) counted = false;
      savedUsd = add(savedUsd, rates ? wasteOf(tokens, usage, rates) : null);
    }
    const variants = new Set([later[0]?.parent, ...later].map((turn) => turn?.staticHash)).size;
    return [{ agent, variants, conversations: later.length + 1, savedTokens, savedUsd, counted, example }];
  });

  return found
    .filter(({ savedTokens }) => savedTokens >= LEAST_FAULT)
    .sort((a, b) => b.savedTokens - a.savedTokens)
    .slice(0, MOST)
    .flatMap(({ example, ...counts }) => {
      const pair = Pair.of(example, texts);
      const change = pair?.divergences[0];
      if (!change) return [];
      const { cause, path, byte, evidence } = pair.describe(change);
      // A value that differs on every request is a problem already, not a set of variants.
      if (cause.startsWith('volatile')) return [];
      return [{ ...counts, example: example.id, path, byte, evidence }];
    });
}
