import { type Rates, wasteOf } from '../../providers/prices';
import type { Rules } from '../../providers/rules';
import type { Problem } from '../results';
import { preventsWrites, type Turn, type Verdict } from '../turn';
import { type Money, usageOrPrediction } from './money';

/**
 * The tokens that removing one obstacle wins, once those before it are gone: the read moves on to the next. The
 * stretches of a request's obstacles do not overlap, so no saving is counted twice.
 */
export function gainOf({ obstacles, read, ideal }: Verdict, index: number): number {
  const stop = (from: number) =>
    Math.max(read, Math.min(ideal, ...obstacles.slice(from).map(({ ceiling }) => ceiling)));
  return stop(index + 1) - (index === 0 ? read : stop(index));
}

export function savingOf(turn: Turn, verdict: Verdict, index: number, rates: Rates): number {
  const usage = turn.pass ?? usageOrPrediction(turn);
  const saved = wasteOf(gainOf(verdict, index), usage, rates);
  const obstacle = verdict.obstacles[index];
  if (!obstacle || !preventsWrites(obstacle)) return saved;
  // Removing it brings the price of writes. The first of a run of such requests pays for its parent's write too.
  const inherited = turn.parent?.verdict?.obstacles.some(preventsWrites) ? 0 : verdict.ideal - verdict.read;
  return saved - (turn.size - verdict.ideal + inherited) * (rates.write - rates.input);
}

/** Multiples of the input price, which are enough to tell whether a lifetime pays. */
function relativeRates({ writeFactor, longWriteFactor }: Rules): Rates {
  return { input: 1, read: 0.1, write: writeFactor, longWrite: longWriteFactor, output: 0 };
}

/** Replays the conversations that had these expiries with the longer lifetime, under which every write costs more. */
export function longerLifetime(
  expired: Turn[],
  turns: readonly Turn[],
  money: Money,
): NonNullable<Problem['longerLifetime']> {
  const lifetimeMs = expired[0]?.facts.route.rules.longLifetimeMs ?? 24 * 3_600_000;
  const bridged = new Set(expired);
  // The lifetime is chosen in an agent's code, so all of that agent's requests pay for it.
  const agents = new Set(expired.map(({ agent }) => agent));
  const priced = expired.every((turn) => money.rates(turn));
  const writesNothing = expired.some((turn) => turn.verdict?.obstacles.some(preventsWrites));
  let saved = 0;
  for (const turn of turns) {
    if (!agents.has(turn.agent)) continue;
    const rates = priced ? money.rates(turn) : relativeRates(turn.facts.route.rules);
    if (!rates) continue;
    const usage = turn.pass ?? usageOrPrediction(turn);
    const at = bridged.has(turn)
      ? (turn.verdict?.obstacles.findIndex(({ cause }) => cause === 'ttl-expired') ?? 0)
      : -1;
    const gain = turn.verdict && at >= 0 ? gainOf(turn.verdict, at) : 0;
    const shortWrites = Math.max(0, usage.cacheWrite - (usage.longWrite ?? 0) - gain);
    const newWrites = writesNothing ? Math.max(0, usage.input - usage.cacheRead - usage.cacheWrite - gain) : 0;
    saved +=
      wasteOf(gain, usage, rates) -
      shortWrites * (rates.longWrite - rates.write) -
      newWrites * (rates.longWrite - rates.input);
  }
  return { lifetimeMs, savedUsd: priced ? saved : null, pays: saved > 0 };
}
