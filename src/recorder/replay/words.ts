/** Compares texts by their words. A word counts for more the fewer recorded calls have it. */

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
export interface WordComparison {
  likenessTo(call: number): Likeness;
  /** Adds to each call's score the weight of the rare words that it shares with the text. */
  addRareMatches(scores: Map<number, number>): void;
}

/** A word that more calls have than this does not help to find one of them. */
const RARE_WORD_CALLS = 50;

/** The rare total starts above zero, so that a share made only of common words stays small and cannot decide. */
const RARE_BASE = 0.3;

interface Word {
  /** How many recorded calls have the word, and the first `RARE_WORD_CALLS` of them. */
  count: number;
  calls: number[];
  /** What the word weighs where only one side has it, as a share of its full weight. */
  strayShare: number;
  /** The last comparison whose text has the word. */
  seenIn: number;
}

/** The weight of some words: with the common ones, and by rarity alone. */
interface Weight {
  all: number;
  rare: number;
}

/** One part of every recorded call, such as its question. */
export class WordIndex {
  private readonly words = new Map<string, Word>();
  private readonly wordsByText = new Map<string, Word[]>();
  private comparisons = 0;

  constructor(private readonly texts: string[]) {
    texts.forEach((text, call) => {
      const words = this.wordsOf(text, true);
      this.wordsByText.set(text, words);
      for (const one of words) if (++one.count <= RARE_WORD_CALLS) one.calls.push(call);
    });
  }

  /** A comparison is valid until the next one is made. */
  compareWith(text: string): WordComparison {
    const ours = this.wordsOf(text, false);
    const mark = ++this.comparisons;
    for (const one of ours) one.seenIn = mark;
    const ourStrays = weigh(ours, () => false).stray;
    const known = new Map<string, Likeness>([[text, { contained: 1, mutual: 1, rank: 1 }]]);
    return {
      likenessTo: (call) => {
        const recorded = this.texts[call] ?? '';
        const likeness = known.get(recorded) ?? compare(ourStrays, this.wordsOf(recorded, false), mark);
        known.set(recorded, likeness);
        return likeness;
      },
      addRareMatches: (scores) => {
        for (const { count, calls } of ours) {
          if (count > RARE_WORD_CALLS) continue;
          for (const call of calls) scores.set(call, (scores.get(call) ?? 0) + 1 / count);
        }
      },
    };
  }

  private wordsOf(text: string, keepNew: boolean): Word[] {
    return (
      this.wordsByText.get(text) ??
      Array.from(new Set(text.toLowerCase().match(word)), (spelling) => {
        let one = this.words.get(spelling);
        if (one) return one;
        one = { count: 0, calls: [], strayShare: /\d/.test(spelling) ? STRAY_ID_WEIGHT : 1, seenIn: 0 };
        if (keepNew) this.words.set(spelling, one);
        return one;
      })
    );
  }
}

/** `sharedAsStray` is what the shared words would weigh if they were not shared. */
function weigh(words: Word[], isShared: (one: Word) => boolean) {
  const [shared, sharedAsStray, stray] = [
    { all: 0, rare: 0 },
    { all: 0, rare: 0 },
    { all: 0, rare: 0 },
  ];
  for (const one of words) {
    const rarity = 1 / (one.count || 1);
    if (isShared(one)) add(shared, rarity, 1);
    add(isShared(one) ? sharedAsStray : stray, rarity, one.strayShare);
  }
  return { shared, sharedAsStray, stray };
}

function add(weight: Weight, rarity: number, share: number): void {
  weight.all += share * Math.max(rarity, LEAST_WEIGHT);
  weight.rare += share * rarity;
}

/** `ours` is the weight of the new text if none of its words were shared. Its words carry `mark`. */
function compare(ours: Weight, theirs: Word[], mark: number): Likeness {
  const { shared, sharedAsStray, stray } = weigh(theirs, ({ seenIn }) => seenIn === mark);
  const ourStray = { all: ours.all - sharedAsStray.all, rare: ours.rare - sharedAsStray.rare };
  const share = ({ all }: Weight) => (shared.all > 0 ? shared.all / (shared.all + all) : 0);
  const rareShare = ({ rare }: Weight) => shared.rare / (shared.rare + rare + RARE_BASE);
  return {
    contained: Math.max(share(ourStray), share(stray)),
    mutual: Math.min(share(ourStray), share(stray)),
    rank: 0.45 * (rareShare(ourStray) + rareShare(stray)),
  };
}
