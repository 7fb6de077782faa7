import type { Turn } from '../analysis/turn';
import { type Counter, loadCounter, TokenEstimator } from '../providers/tokens';
import type { Store } from './store';

/** A billed count that is further than this factor from our estimate holds something that the text does not show. */
const MOST_CORRECTION = 2;

/** Token estimates, calibrated on the usage of a turn's parent, or else of the newest billed turn on its route. */
export class Estimates {
  /** By turn: its reported tokens over our estimate of them. */
  private readonly corrections = new WeakMap<Turn, number>();

  private readonly estimator = new TokenEstimator();

  constructor(private readonly store: Store) {}

  /** For a turn without usage: its size, and the simulator's read on the same scale. */
  async unanswered(turn: Turn): Promise<{ estimatedInput?: number; expectedRead?: number }> {
    const count = await loadCounter();
    const prompt = this.store.prompts.prompt(turn);
    if (!prompt) return {};
    const estimatedInput = Math.round(this.estimator.estimate(prompt, count) * this.correction(turn, count));
    if (!turn.expectedRead || !turn.parent || turn.parent.pass) return { estimatedInput };
    return { estimatedInput, expectedRead: Math.round((turn.expectedRead * estimatedInput) / turn.size) };
  }

  /** Counts plain text as this turn's model would. */
  async counter(turn: Turn | undefined): Promise<Counter> {
    const count = await loadCounter();
    const ratio = turn ? turn.facts.route.rules.tokens.ratio * this.correction(turn, count) : 1;
    return (text) => Math.round(count(text) * ratio);
  }

  private correction(turn: Turn, count: Counter): number {
    const measured = turn.pass ? turn : turn.shape.sizedLike;
    if (!measured?.pass) return 1;
    let correction = this.corrections.get(measured);
    if (correction === undefined) {
      const prompt = this.store.prompts.prompt(measured);
      // Usage that counts images, stored context or server tools says nothing about the text.
      const ratio = prompt && !prompt.parts.partial ? measured.pass.input / this.estimator.estimate(prompt, count) : 1;
      correction = ratio > 1 / MOST_CORRECTION && ratio < MOST_CORRECTION ? ratio : 1;
      this.corrections.set(measured, correction);
    }
    return correction;
  }
}
