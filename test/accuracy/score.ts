/** Adds up checks by figure, and holds each figure to its floor. */
import { expect } from 'vitest';
import floors from './floors.json';

export class Score {
  figures = new Map();

  /** `where` and `got` are listed when a figure falls under its floor. */
  add(figure, isRight, where, got) {
    if (!this.figures.has(figure)) this.figures.set(figure, { right: 0, wrong: [] });
    const tally = this.figures.get(figure);
    if (isRight) tally.right++;
    else tally.wrong.push(`${where}: ${JSON.stringify(got)}`);
  }

  /** A floor is the least number of right answers, or "all". Raise it when a change does better. */
  expectFloor(set, figure) {
    const { right, wrong } = this.figures.get(figure);
    const floor = floors[set][figure];
    expect(right, `Wrong answers:\n${wrong.join('\n')}\n`).toBeGreaterThanOrEqual(
      floor === 'all' ? right + wrong.length : floor,
    );
  }
}
