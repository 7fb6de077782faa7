import { hashText } from '../../common/hash';
import type { Prompt } from '../../providers/prompt';
import { blocksOf } from '../compare/changes';

/** A sentence with a digit may hold a value, and a short one may be in any prompt. */
const SENTENCE = /[^\n.。]{20,}/g;
const MOST_REMEMBERED = 1000;
const byBlock = new Map<number, number>();

/**
 * Tells agents apart from one run to the next: the least hash of the system prompt's sentences. An edit changes the
 * mark only if it strikes that one sentence, or adds one with a lesser hash.
 */
export function agentMark(prompt: Prompt): number {
  if (byBlock.size > MOST_REMEMBERED) byBlock.clear();
  let mark = Infinity;
  for (const { hash, content } of blocksOf(prompt, 'system')) {
    const least = byBlock.get(hash) ?? (typeof content === 'string' ? leastHash(content) : Infinity);
    byBlock.set(hash, least);
    mark = Math.min(mark, least);
  }
  return mark;
}

function leastHash(text: string): number {
  let least = Infinity;
  for (const [sentence] of text.matchAll(SENTENCE))
    if (!/\d/.test(sentence)) least = Math.min(least, hashText(sentence.trim()));
  return least;
}
