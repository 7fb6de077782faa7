import type { Prompt } from '../../providers/prompt';
import { type Cache, type Entry, inSteps } from '../cache/cache';
import type { Scale } from '../cache/scale';
import type { Pair } from '../compare/pair';
import type { Obstacle, Texts, Turn } from '../turn';

/** A request that read less than it could have, with all that may explain it. */
export interface Miss {
  turn: Turn;
  parent: Turn;
  prompt: Prompt;
  pair: Pair;
  scale: Scale;
  cache: Cache;
  texts: Texts;
  read: number;
  /** What a well-built request would have read. */
  ideal: number;
  /** The longest entry on its prefix, even if that has expired or is out of reach. */
  longest: Entry | undefined;
  /** Whether stopping at this many tokens is by itself enough for a finding. */
  matters: (ceiling: number) => boolean;
  /** What this model and endpoint have shown so far. */
  route: { hasCached: boolean; misses: number };
}

/** Looks for one family of causes. */
export type Check = (miss: Miss) => Obstacle[];

/** What is still read when the prompt changes at a block, this far into its weight. */
export function ceilingAt(
  { prompt, scale }: Pick<Miss, 'prompt' | 'scale'>,
  position: number,
  weight = prompt.weightAt(position),
): number {
  const { rules, breakpoints } = prompt;
  if (rules.writes === 'anywhere') return inSteps(scale.atWeight(weight), rules);
  const tokens = scale.at(breakpoints.findLast(({ end }) => end <= position)?.end ?? 0);
  return tokens < rules.minimum ? 0 : tokens;
}
