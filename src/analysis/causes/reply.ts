/** Some caches keep a reply as it is generated, and lose it if it comes back in other words. */

import { type Block, isReply, tokensIn } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import { bringsUserTurn } from '../cache/thinking';
import { differenceOf } from '../compare/difference';
import { byteOffset } from '../compare/text';
import { describeChange } from '../compare/text-change';
import type { Obstacle } from '../verdict';
import { type ChangedReply, type Check, doubt } from './miss';

/** The blocks that the model wrote, from a position on. */
export function replyAt(prompt: Prompt, start: number): Block[] {
  const reply: Block[] = [];
  for (let block; (block = prompt.blockAt(start + reply.length)) && isReply(block); ) reply.push(block);
  return reply;
}

export function changeInReply(received: Block[], prompt: Prompt, start: number): ChangedReply | undefined {
  const copy = replyAt(prompt, start);
  const end = start + copy.length;
  const thinks = (reply: Block[]) => reply.some(({ kind }) => kind === 'thinking');
  if (thinks(received) && !thinks(copy)) {
    // At a new user turn, a vendor drops earlier thinking itself. On the user's own server, the chat template decides.
    const isDoubtful = bringsUserTurn(prompt, start);
    const evidence = { variant: 'thinking', tier: 'messages' } as const;
    if (!isDoubtful || prompt.rules.selfHosted)
      return { end, weight: prompt.weightAt(start), path: prompt.locate(start).element, evidence, isDoubtful };
  }
  const unmatched = [...received];
  for (const [offset, block] of copy.entries()) {
    const at = unmatched.findIndex(({ kind }) => kind === block.kind);
    const [original] = at < 0 ? [] : unmatched.splice(at, 1);
    const difference = original && differenceOf(original, block);
    if (difference?.index === undefined) continue;
    const { before, after, index, pointer } = difference;
    return {
      end,
      weight: prompt.weightAt(start + offset) + tokensIn(after.slice(0, index)),
      path: prompt.locate(start + offset).content + pointer,
      byte: byteOffset(before, after, index),
      evidence: { ...describeChange(before, after, index).evidence, variant: 'reply', tier: 'messages' },
    };
  }
  return undefined;
}

export const replyChanged: Check = ({ changedReply, scale, read, ideal }) => {
  if (!changedReply) return [];
  const { weight, path, byte, evidence, isDoubtful } = changedReply;
  const ceiling = Math.min(ideal, Math.max(read, scale.atWeight(weight)));
  const obstacle: Obstacle = { cause: 'history-edited', ceiling, path, byte, evidence };
  return [isDoubtful ? doubt(obstacle, 'template') : obstacle];
};
