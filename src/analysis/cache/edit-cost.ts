import type { Prompt } from '../../providers/prompt';
import type { Turn } from '../turn';
import { type Cache, inSteps } from './cache';
import type { Scale } from './scale';

/** The token positions of a turn that has been analysed, with all that has been learnt since. */
export function scaleOf(turn: Turn, prompt: Prompt, cache: Cache): Scale {
  const { parent } = turn;
  return cache.scale(turn, prompt, parent && cache.hit(turn, prompt, prompt.historyStart + parent.historyBlocks));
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
  const { rules } = prompt;
  if (rules.writes === 'anywhere') return inSteps(scale.atWeight(weight), rules);
  const entry = cache.hit(turn, prompt, block);
  return entry ? scale.at(entry.end) : 0;
}

/** What a repeat of this turn would read with no edit. */
export function cacheable(turn: Turn, prompt: Prompt, cache: Cache, scale: Scale): number {
  if (prompt.rules.writes === 'never') return 0;
  return surviving(turn, prompt, cache, scale, prompt.length, prompt.weightAt(prompt.length) + 0.5);
}
