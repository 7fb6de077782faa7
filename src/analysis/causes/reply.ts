import { isReply } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Scale } from '../cache/scale';
import { differenceOf } from '../compare/difference';
import { byteOffset } from '../compare/text';
import { describeChange } from '../compare/text-change';
import { fallsShort, LEAST_FAULT, type Texts, type Turn, type Verdict } from '../turn';

/** Some caches keep the reply as it is generated, and lose it if it comes back in other words. */
export function replayedDifferently(
  turn: Turn,
  parent: Turn,
  prompt: Prompt,
  scale: Scale,
  read: number,
  texts: Texts,
): Verdict | undefined {
  const output = parent.facts.usage?.output ?? 0;
  if (!prompt.rules.cachesReply || !fallsShort(read, Math.min(parent.size + output, turn.size))) return undefined;
  const start = prompt.historyStart + parent.historyBlocks;
  const position = prompt.blocks.findIndex((block, index) => index >= start && isReply(block) && block.kind === 'text');
  const [received, replayed] = [texts.reply(parent).find(({ kind }) => kind === 'text'), prompt.blocks[position]];
  const { before, after, index } = (received && replayed && differenceOf(received, replayed)) ?? {};
  if (before === undefined || after === undefined || index === undefined) return undefined;

  const ideal = scale.at(position + 1);
  if (ideal < Math.max(LEAST_FAULT, prompt.rules.minimum)) return undefined;
  if (!fallsShort(scale.atWeight(prompt.weightAt(position) + index / 4), ideal) || !fallsShort(read, ideal))
    return undefined;
  const evidence = { ...describeChange(before, after, index).evidence, variant: 'reply', tier: 'messages' } as const;
  const place = { path: prompt.locate(position).content, byte: byteOffset(before, after, index) };
  return {
    ideal,
    read,
    predicted: false,
    obstacles: [{ cause: 'history-edited', severity: 'fault', ceiling: read, evidence, ...place }],
  };
}
