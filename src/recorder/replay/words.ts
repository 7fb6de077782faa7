/** Compares texts by their words. A word counts for more the fewer recorded calls have it. */

import { append } from '../../common/maps';

/** A time, an id or a number with its separators is one word. Chinese and Japanese have no spaces, so a sign is one. */
const word = /[\u3040-\u9fff]|[\w\u00c0-\u1fff\uac00-\ud7af]+(?:[:.-]\w+)*/g;

/** A word with a digit that only one side has is probably a new id or time, and says little against a match. */
const STRAY_ID_WEIGHT = 0.2;

/** Whether two texts are related depends on their common words too, so for that no word weighs less than this. */
const LEAST_WEIGHT = 0.3;

/** Each figure is from 0 to 1. */
export interface Likeness {
  /** The greater of the two texts' shares in common. It stays high when a fix adds text to one side. */
  contained: number;
  /** The smaller of those shares. */
  mutual: number;
  /** For choosing among related texts. It rests on rare words, and only equal texts reach 1. */
  rank: number;
}

/** A new call's text, ready to be compared with the recorded ones. */
export interface Comparison {
  likenessTo(call: number): Likeness;
  /** Adds to each call's score the weight of the rare words that it shares with the text. */
  addRareMatches(scores: Map<number, number>): void;
}

/** A word that more calls have than this does not help to find one of them. */
const RARE_WORD_CALLS = 200;

/** One part of every recorded call, such as its question. */
export class WordIndex {
  /** The calls that have each word, in their order. */
  private readonly callsWith = new Map<string, number[]>();
  private readonly wordsByText = new Map<string, Set<string>>();

  constructor(private readonly texts: string[]) {
    texts.forEach((text, call) => {
      const words = this.wordsOf(text);
      this.wordsByText.set(text, words);
      for (const one of words) append(this.callsWith, one, call);
    });
  }

  compareWith(text: string): Comparison {
    const words = this.wordsOf(text);
    const known = new Map<string, Likeness>([[text, { contained: 1, mutual: 1, rank: 1 }]]);
    return {
      likenessTo: (call) => {
        const recorded = this.texts[call] ?? '';
        const likeness = known.get(recorded) ?? this.compare(words, this.wordsOf(recorded));
        known.set(recorded, likeness);
        return likeness;
      },
      addRareMatches: (scores) => {
        for (const one of words) {
          const calls = this.callsWith.get(one) ?? [];
          if (calls.length > RARE_WORD_CALLS) continue;
          for (const call of calls) scores.set(call, (scores.get(call) ?? 0) + 1 / calls.length);
        }
      },
    };
  }

  private wordsOf(text: string): Set<string> {
    return this.wordsByText.get(text) ?? new Set(text.toLowerCase().match(word));
  }

  private compare(ours: Set<string>, theirs: Set<string>): Likeness {
    const [a, b] = [this.shares(ours, theirs), this.shares(theirs, ours)];
    return { contained: Math.max(a.all, b.all), mutual: Math.min(a.all, b.all), rank: 0.45 * (a.rare + b.rare) };
  }

  /** How much of one text the other has. */
  private shares(words: Set<string>, other: Set<string>): { all: number; rare: number } {
    // The rare total starts above zero, so that a share made only of common words stays small and cannot decide.
    let [shared, total, sharedRare, totalRare] = [0, 0, 0, 0.3];
    for (const one of words) {
      const isShared = other.has(one);
      const scale = isShared || !/\d/.test(one) ? 1 : STRAY_ID_WEIGHT;
      const rarity = 1 / (this.callsWith.get(one)?.length ?? 1);
      total += scale * Math.max(rarity, LEAST_WEIGHT);
      totalRare += scale * rarity;
      if (isShared) [shared, sharedRare] = [shared + Math.max(rarity, LEAST_WEIGHT), sharedRare + rarity];
    }
    return total === 0 ? { all: 0, rare: 0 } : { all: shared / total, rare: sharedRare / totalRare };
  }
}
