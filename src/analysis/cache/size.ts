import { weightOf } from '../../providers/block';
import type { Usage } from '../../providers/call';
import type { Prompt } from '../../providers/prompt';
import type { Turn } from '../turn';
import type { Entry } from './entry';

/** Weights count four bytes to a token, which is a little more than o200k gives. */
const TOKENS_PER_WEIGHT = 0.9;

/** A mock reports no more tokens than this, and the prompt is at least this many times as large. */
const [MOCK_TOKENS, MOCK_FACTOR] = [1000, 8];

/** The weight of all that is billed as input, with the text that follows the cached prefix. */
export function wholeWeight(prompt: Prompt): number {
  return prompt.weightAt(prompt.length) + weightOf(prompt.parts.trailing ?? []);
}

/** A quick count of tokens: what is known of the prefix, and the rest by its weight, at a similar prompt's rate. */
export function estimateSize(prompt: Prompt, hit: Entry | undefined, similar: Turn | undefined): number {
  const rest = wholeWeight(prompt) - prompt.weightAt(hit?.end ?? 0);
  const weight = similar?.shape.weight;
  const rate = weight ? similar.size / weight : TOKENS_PER_WEIGHT * prompt.rules.tokens.ratio;
  return Math.round((hit?.tokens ?? 0) + rest * rate);
}

/** Tests answer with a few fixed tokens, whatever they were sent. Media and server-side compaction also look small. */
export function isMocked(usage: Usage | undefined, prompt: Prompt): boolean {
  if (!usage || usage.cacheRead + usage.cacheWrite > 0 || usage.input > MOCK_TOKENS) return false;
  return (
    prompt.weightAt(prompt.length) > Math.max(MOCK_FACTOR * usage.input, prompt.rules.minimum) &&
    prompt.blocks.every(({ kind }) => kind !== 'other' && kind !== 'media')
  );
}
