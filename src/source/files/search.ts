import { LRUCache } from 'lru-cache';
import type { IndexedFile, FileSnapshot } from './snapshot';
import { HANDICAP, isDecoy } from './roles';
import { featuresOf, hasFeature, maskOf, pair, single, wordsOf } from './words';

/** How far from the divergence, in words, a run of a file's text may start to compete with others as near. */
const RINGS = [2, 8, 24, 64, 160];
export const [NEAR, FAR] = [24, 160];
const PER_RING = 2;
/** A ring gives up to this many files if they tie with its best file, as copies of one prompt do. */
const PER_RING_TIED = 6;

/** The files that have each feature, by index. */
function postingsOf(): LRUCache<number, number[]> {
  return new LRUCache({ maxSize: 4_000_000, sizeCalculation: (files) => files.length + 16 });
}

function filesWithEach(snapshot: FileSnapshot, features: number[]): number[][] {
  const known = snapshot.derived(postingsOf);
  const lists = new Map(features.map((feature) => [feature, known.get(feature)]));
  const missing = Int32Array.from([...lists].flatMap(([feature, list]) => (list ? [] : feature)));
  const masks = missing.map(maskOf);
  const found = Array.from(missing, (): number[] => []);
  // File by file, so that each signature is fetched from memory once.
  for (let file = 0; missing.length > 0 && file < snapshot.entries.length; file++) {
    const { signature } = snapshot.entries[file]!;
    const last = signature.length - 1;
    for (let i = 0; i < missing.length; i++) {
      if ((signature[(missing[i]! >>> 15) & last]! & masks[i]!) === masks[i]) found[i]!.push(file);
    }
  }
  missing.forEach((feature, i) => {
    known.set(feature, found[i]!);
    lists.set(feature, found[i]);
  });
  return features.map((feature) => lists.get(feature)!);
}

/** The files that seem to hold a phrase. */
export function filesWith(snapshot: FileSnapshot, phrase: string, maxWords = 8): IndexedFile[] {
  const [first, ...others] = featuresOf(phrase, maxWords);
  if (first === undefined) return [];
  return filesWithEach(snapshot, [first])[0]!
    .map((file) => snapshot.entries[file]!)
    .filter(({ signature }) => others.every((feature) => hasFeature(signature, feature)));
}

/** For each file, how much of these phrases it seems to hold. Rare phrases count for more, up to 1 each. */
export function scoreFiles(snapshot: FileSnapshot, phrases: string[]): Map<IndexedFile, number> {
  const scores = new Map<IndexedFile, number>();
  for (const phrase of phrases) {
    const files = filesWith(snapshot, phrase);
    const rarity = Math.log(1 + snapshot.entries.length / files.length) / Math.log(1 + snapshot.entries.length);
    for (const entry of files) scores.set(entry, (scores.get(entry) ?? 0) + rarity);
  }
  return scores;
}

/** The features of a text in order of distance from its start or, going backwards, from its end. */
function outward(text: string, backwards: boolean, reach: number): { pairs: number[]; singles: number[] } {
  const words = wordsOf(backwards ? text.slice(-1500) : text.slice(0, 1500));
  if (backwards) words.reverse();
  const near = Array.from(words.subarray(0, reach));
  return {
    pairs: near.slice(1).map((word, i) => (backwards ? pair(word, near[i]!) : pair(near[i]!, word))),
    singles: near.slice(0, 5).map(single),
  };
}

/**
 * The files most likely to have written the words within `reach` of a point, best first. Each distance from it has its
 * own contest, so that a few words next to it are not drowned by a page of static text further off.
 */
export function filesAround(snapshot: FileSnapshot, leading: string, trailing: string[], reach: number): IndexedFile[] {
  const { entries } = snapshot;
  const sides = [outward(leading, true, reach), ...trailing.map((text) => outward(text, false, reach))];
  filesWithEach(
    snapshot,
    sides.flatMap(({ pairs, singles }) => [...pairs, ...singles]),
  );
  // A large file has common words by chance.
  const chance = Float32Array.from(entries, ({ size }) => Math.max(0, Math.log2(size / 8000)));
  const weigh = (list: number[]) => Math.log2(8 + entries.length / list.length) - 2;
  const total = new Float32Array(entries.length);
  const contests: { ring: number; scores: Float32Array }[] = [];

  for (const { pairs, singles } of sides) {
    const rings = RINGS.slice(0, RINGS.findIndex((limit) => reach <= limit) + 1).map(
      () => new Float32Array(entries.length),
    );
    const run = new Float32Array(entries.length);
    const runRing = new Uint8Array(entries.length);
    const last = new Int16Array(entries.length).fill(-2);
    filesWithEach(snapshot, pairs).forEach((list, distance) => {
      const weight = weigh(list);
      const ring = RINGS.findIndex((limit) => distance <= limit);
      for (const file of list) {
        const continues = last[file] === distance - 1;
        const bits = Math.max(continues ? 1 : 0.1, weight - chance[file]!);
        if (!continues) runRing[file] = ring;
        last[file] = distance;
        run[file] = (continues ? run[file]! : 0) + bits;
        if (continues) total[file]! += bits;
        const scores = rings[runRing[file]!]!;
        if (continues || ring < 2) scores[file] = Math.max(scores[file]!, Math.min(run[file]!, 80));
      }
    });
    filesWithEach(snapshot, singles).forEach((list, distance) => {
      const weight = weigh(list);
      for (const file of list) rings[0]![file]! += Math.max(0.1, weight - chance[file]!) / (2 + distance);
    });
    contests.push(...rings.map((scores, ring) => ({ ring, scores })));
  }

  const chosen = new Map<IndexedFile, number>();
  for (const { ring, scores } of contests) {
    const scoreOf = (file: number) => scores[file]! + Math.log2(1 + total[file]!) - HANDICAP[entries[file]!.role] / 10;
    let top = 0;
    for (let file = 0; file < scores.length; file++) if (scores[file]! > top) top = scores[file]!;
    const ranked: { file: number; score: number }[] = [];
    for (let file = 0; file < scores.length; file++) {
      if (scores[file]! > top / 3) ranked.push({ file, score: scoreOf(file) });
    }
    ranked.sort((a, b) => b.score - a.score);
    // Tests and docs quote whole prompts, values and all, so they must not crowd out the code.
    const code = ranked.filter(({ file }) => !isDecoy(entries[file]!.role)).slice(0, PER_RING_TIED);
    const winners = [
      ...ranked.slice(0, 1),
      ...code.filter(({ score }, i) => i < PER_RING || score > code[0]!.score - 1.5),
    ];
    for (const { file, score } of winners) {
      chosen.set(entries[file]!, Math.max(chosen.get(entries[file]!) ?? 0, score / (1 + ring)));
    }
  }
  return [...chosen].sort((a, b) => b[1] - a[1]).map(([entry]) => entry);
}
