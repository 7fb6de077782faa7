import type { Prompt } from '../../providers/prompt';
import { wholeWeight } from './size';

/** Turns a prompt's rough weights into tokens, by interpolating between the positions that usage has fixed. */
export class Scale {
  readonly totalWeight: number;
  private readonly weights: number[];
  private readonly counts: number[];
  private readonly exact: number[] = [];

  constructor(
    private readonly prompt: Prompt,
    readonly total: number,
  ) {
    // The provider adds a few tokens after the last block, so the end is never a breakpoint's position.
    this.totalWeight = wholeWeight(prompt) + 0.5;
    this.weights = [0, this.totalWeight];
    this.counts = [0, total];
  }

  /** Fixes a position, unless that contradicts those fixed before it. */
  fix(position: number, tokens: number, exact = true): void {
    const weight = this.prompt.weightAt(position);
    const next = this.weights.findIndex((fixed) => fixed >= weight);
    if (next < 1 || this.weights[next] === weight) return;
    if (tokens <= (this.counts[next - 1] ?? 0) || tokens > (this.counts[next] ?? 0)) return;
    this.weights.splice(next, 0, weight);
    this.counts.splice(next, 0, tokens);
    if (exact) this.exact.push(position);
  }

  isExact(position: number): boolean {
    return this.exact.includes(position);
  }

  at(position: number): number {
    return this.atWeight(this.prompt.weightAt(position));
  }

  atWeight(weight: number): number {
    const { weights, counts } = this;
    let next = 1;
    while (next < weights.length - 1 && (weights[next] ?? 0) < weight) next++;
    const [from, to] = [weights[next - 1] ?? 0, weights[next] ?? 1];
    const start = counts[next - 1] ?? 0;
    return Math.round(start + Math.min(1, (weight - from) / (to - from)) * ((counts[next] ?? 0) - start));
  }
}
