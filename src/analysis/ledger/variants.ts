import { traits } from '../../common/causes';
import { append } from '../../common/maps';
import { wasteOf } from '../../providers/prices';
import { isAlive } from '../cache/cache';
import { Pair } from '../compare/pair';
import type { PrefixVariants } from '../results';
import { LEAST_FAULT } from '../thresholds';
import type { Texts, Turn } from '../turn';
import type { Ledger } from './ledger';
import { add, usageOrPrediction } from './money';

/** Each needs two prompts re-read, so only the costliest are told. */
const MOST = 10;

/** The agents whose conversations do not all start with the same tools and system prompt. */
export function variantsOf(turns: readonly Turn[], texts: Texts, ledger: Ledger): PrefixVariants[] {
  const openers = new Map<number, Turn[]>();
  for (const turn of turns) {
    const { parent, agent } = turn;
    if (turn.continues || turn.shape.borrows || parent?.agent !== agent || !turn.staticHash) continue;
    if (ledger.runOf(parent) === ledger.runOf(turn)) append(openers, agent, turn);
  }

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
      const { rules } = turn.facts.route;
      const { staticSize } = turn.shape;
      const helps = isAlive({ user: turn.parent ?? turn, lifetimeMs: turn.lifetimeMs }, turn, rules);
      const tokens = helps && staticSize >= rules.minimum ? Math.max(0, staticSize - usage.cacheRead) : 0;
      const rates = ledger.money.rates(turn);
      savedTokens += tokens;
      if (tokens >= LEAST_FAULT && !ledger.obstacle(turn)) counted = false;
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
      if (traits[cause].volatile) return [];
      return [{ ...counts, example: example.id, path, byte, evidence }];
    });
}
