import type { Prompt } from '../../providers/prompt';
import type { Turn } from '../turn';
import type { Cache } from './cache';
import { cacheModelOf } from './models';
import type { Scale } from './scale';

/** The token positions of a turn that has been analysed, with all that has been learnt since. */
export function scaleOf(turn: Turn, prompt: Prompt, cache: Cache): Scale {
  const { parent } = turn;
  return cache.scale(turn, prompt, parent && cache.hit(turn, prompt, prompt.historyStart + parent.shape.historyBlocks));
}

/** What a repeat of this turn would still read after an edit in this block, this far into the prompt's weight. */
export function surviving(
  turn: Turn,
  prompt: Prompt,
  cache: Cache,
  scale: Scale,
  block: number,
  weight: number,
): number {
  const own = cacheModelOf(prompt.rules).readBefore(prompt, scale, block, weight);
  // An earlier request's breakpoint may lie nearer to the edit than any of this request's.
  return Math.max(
    own,
    cacheModelOf(prompt.rules).readable(scale.at(cache.hit(turn, prompt, block)?.end ?? 0), prompt.rules),
  );
}

/** What a repeat of this turn would read with no edit. */
export function cacheable(turn: Turn, prompt: Prompt, cache: Cache, scale: Scale): number {
  return surviving(turn, prompt, cache, scale, prompt.length, scale.totalWeight);
}
