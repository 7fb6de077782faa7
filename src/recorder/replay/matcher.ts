import type { CallOutline } from './outline';
import { type WordComparison, type Likeness, WordIndex } from './words';

/** How many calls are compared in full: those that share the most rare words, and as many that are next in order. */
const SHORTLIST = 12;
/** Shares of their words that two texts have in common. */
const [RELATED, NEARLY_SAME] = [0.5, 0.85];
/** A reply is given a second time only to a call whose score is this much higher than that of the first. */
const MUCH_BETTER = 0.75;
/** A later call must beat an earlier one by this much, so that noise such as a clock does not outweigh the order. */
const NOISE = 0.02;

type ByPart<T> = Record<'question' | 'lastTurn' | 'agent' | 'opening', T>;

function byPart<T>(make: (part: keyof ByPart<T>) => T): ByPart<T> {
  return { question: make('question'), lastTurn: make('lastTurn'), agent: make('agent'), opening: make('opening') };
}

/** Finds the recorded call that a new call repeats, whatever order the calls come in. */
export class Matcher {
  private readonly indexes: ByPart<WordIndex>;
  /** The score with which each used call was matched. */
  private readonly used = new Map<number, number>();
  private firstUnused = 0;
  private lastMatch = -1;

  constructor(private readonly recorded: readonly CallOutline[]) {
    this.indexes = byPart((part) => new WordIndex(recorded.map((call) => call[part])));
  }

  /** Returns the recorded call's index. Of equally good calls it is the earliest, so a retry follows its error. */
  take(call: CallOutline): number | undefined {
    const comparisons = byPart((part) => this.indexes[part].compareWith(call[part]));
    let best: { index: number; score: number } | undefined;
    for (const index of this.shortlist(Object.values(comparisons))) {
      const other = this.recorded[index];
      const score =
        other &&
        scoreOf(
          call,
          other,
          byPart((part) => comparisons[part].likenessTo(index)),
        );
      if (score === undefined || score < (this.used.get(index) ?? -Infinity) + MUCH_BETTER) continue;
      if (!best || score > best.score + NOISE) best = { index, score };
    }
    if (best) this.used.set(best.index, best.score);
    this.lastMatch = best?.index ?? this.lastMatch;
    return best?.index;
  }

  private shortlist(comparisons: WordComparison[]): number[] {
    const scores = new Map<number, number>();
    for (const comparison of comparisons) comparison.addRareMatches(scores);
    const ranked = [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([index]) => index);
    const unused = ranked.filter((index) => !this.used.has(index));
    while (this.used.has(this.firstUnused)) this.firstUnused++;
    const inOrder = [...this.unusedFrom(this.firstUnused), ...this.unusedFrom(this.lastMatch + 1)];
    return [...new Set([...ranked.slice(0, 2), ...unused.slice(0, SHORTLIST), ...inOrder])].sort((a, b) => a - b);
  }

  private unusedFrom(start: number): number[] {
    const found: number[] = [];
    for (let index = start; index < this.recorded.length && found.length < SHORTLIST; index++) {
      if (!this.used.has(index)) found.push(index);
    }
    return found;
  }
}

/** Returns nothing if the two cannot be the same call. */
function scoreOf(call: CallOutline, other: CallOutline, likeness: ByPart<Likeness>): number | undefined {
  const { question, lastTurn, agent, opening } = likeness;
  const followSameTurn = call.lastTurn !== '' && lastTurn.contained >= NEARLY_SAME;
  // Tools really run, so their results may be new.
  const followTools = call.isToolResult && other.isToolResult;
  // A request for a summary quotes earlier questions too, but another agent makes it.
  const isSameWork = followSameTurn || Math.max(agent.contained, opening.mutual) >= RELATED;
  const asksSame = question.mutual >= NEARLY_SAME || (question.contained >= RELATED && isSameWork);
  if (call.purpose !== other.purpose || !(asksSame || (followTools && followSameTurn))) return undefined;

  const [first, second] = followTools ? [lastTurn, question] : [question, lastTurn];
  return 2 * first.rank + second.rank + (agent.rank + opening.rank) / 2 + (call.model === other.model ? 0.1 : 0);
}
