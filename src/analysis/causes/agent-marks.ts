import { hashText } from '../../common/hash';
import type { Prompt } from '../../providers/prompt';
import { blocksOf } from '../compare/changes';
import type { Obstacle } from '../verdict';

/** A sentence with a digit may hold a value, and a short one may be in any prompt. */
const SENTENCE = /[^\n.。]{20,}/g;
const MOST_REMEMBERED = 1000;

/**
 * Tells agents apart from one run to the next, by the least hash of the system prompt's sentences. An edit changes that
 * mark only if it strikes that one sentence, or adds one with a lesser hash.
 */
export class AgentMarks {
  private readonly byBlock = new Map<number, number>();

  /** Gives its mark to each obstacle in the prompt's tools or history. */
  addTo(obstacles: Obstacle[], prompt: Prompt): void {
    for (const obstacle of obstacles) {
      const { cause, place, evidence } = obstacle;
      if (!place && cause !== 'compaction' && (evidence.tier === 'tools' || evidence.tier === 'messages'))
        obstacle.agentMark = this.markOf(prompt);
    }
  }

  private markOf(prompt: Prompt): number {
    if (this.byBlock.size > MOST_REMEMBERED) this.byBlock.clear();
    let mark = Infinity;
    for (const { hash, content } of blocksOf(prompt, 'system')) {
      const least = this.byBlock.get(hash) ?? (typeof content === 'string' ? leastHash(content) : Infinity);
      this.byBlock.set(hash, least);
      mark = Math.min(mark, least);
    }
    return mark;
  }
}

function leastHash(text: string): number {
  let least = Infinity;
  for (const [sentence] of text.matchAll(SENTENCE))
    if (!/\d/.test(sentence)) least = Math.min(least, hashText(sentence.trim()));
  return least;
}
