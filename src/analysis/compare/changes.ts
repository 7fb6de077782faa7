import { type Block, nameOf } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Tier } from '../../providers/rules';
import { type Difference, differenceOf, plainText } from './difference';
import { characterStart, commonPrefix, isRewrite } from './text';

/** A place where two prompts differ. */
export interface Change {
  tier: Tier;
  /** Where it is in the later prompt and in the earlier one. */
  position: number;
  earlierPosition: number;
  /** The blocks there. One is missing where its tier has ended. */
  block: Block | undefined;
  earlierBlock: Block | undefined;
  difference: Difference;
  /** The weight of the later prompt before it. */
  weight: number;
}

type Range = [start: number, end: number];

function rangeOf(prompt: Prompt, tier: Tier): Range {
  if (tier === 'messages') return [prompt.historyStart, prompt.length];
  let start = 0;
  while (start < prompt.historyStart && prompt.tierOf(start) !== tier) start++;
  const comesFirst = (tier === 'system') === (prompt.rules.systemFirst === true);
  if (start === prompt.historyStart && comesFirst) return [0, 0];
  let end = start;
  while (end < prompt.historyStart && prompt.tierOf(end) === tier) end++;
  return [start, end];
}

export function blocksOf(prompt: Prompt, tier: Tier): Block[] {
  return prompt.blocks.slice(...rangeOf(prompt, tier));
}

/** The first change of each tier, in the provider's order. Adding to the history is no change. */
export function changesBetween(earlier: Prompt, later: Prompt): Change[] {
  const staticTiers: Tier[] = later.rules.systemFirst ? ['system', 'tools'] : ['tools', 'system'];
  const tiers: Tier[] = earlier.staticHash === later.staticHash ? ['messages'] : [...staticTiers, 'messages'];
  return tiers.flatMap((tier) => firstChange(tier, earlier, later, 0) ?? []);
}

function firstChange(
  tier: Tier,
  earlier: Prompt,
  later: Prompt,
  skip: number,
  differs = (_a: Block, _b: Block) => true,
): Change | undefined {
  const [earlierStart, earlierEnd] = rangeOf(earlier, tier);
  const [start, end] = rangeOf(later, tier);
  for (let position = start + skip, earlierPosition = earlierStart + skip; ; position++, earlierPosition++) {
    const earlierBlock = earlierPosition < earlierEnd ? earlier.blocks[earlierPosition] : undefined;
    const block = position < end ? later.blocks[position] : undefined;
    if (tier === 'messages' ? !block || !earlierBlock : !block && !earlierBlock) return undefined;
    let difference: Difference | undefined;
    if (block && earlierBlock)
      difference = differs(earlierBlock, block) ? differenceOf(earlierBlock, block) : undefined;
    else
      difference = {
        pointer: 'block',
        field: 0,
        before: earlierBlock ? plainText(earlierBlock) : '',
        after: block ? plainText(block) : '',
      };
    if (!difference || (difference.reordered && later.parts.approximate)) continue;
    return {
      tier,
      position,
      earlierPosition,
      block,
      earlierBlock,
      difference,
      weight: weightAt(later, position, difference),
    };
  }
}

/** Whether the later block is the earlier one, edited, rather than another in its place. */
export function rewrites({ block, earlierBlock }: Change): boolean {
  if (!block || block.role !== earlierBlock?.role || block.kind !== earlierBlock.kind) return false;
  return block.kind === 'result' || isRewrite(plainText(earlierBlock), plainText(block));
}

function weightAt(prompt: Prompt, position: number, { after, index = 0 }: Difference): number {
  return Math.min(
    prompt.weightAt(position) + Buffer.byteLength(after.slice(0, index)) / 4,
    prompt.weightAt(position + 1),
  );
}

/** The change that would come first in the same static tier, if this changed value or edited tool were put right. */
export function changeBehind(change: Change, earlier: Prompt, later: Prompt): Change | undefined {
  const { tier, block, earlierBlock, position, difference } = change;
  if (!block || !earlierBlock || tier === 'messages') return undefined;
  const done = position - rangeOf(later, tier)[0] + 1;
  if (tier === 'tools') {
    const renamed = (a: Block, b: Block) => nameOf(a) !== nameOf(b);
    return renamed(earlierBlock, block) ? undefined : firstChange(tier, earlier, later, done, renamed);
  }

  const { before, after, index } = difference;
  const [was, is] = [before.indexOf('\n', index), after.indexOf('\n', index)];
  if (index === undefined || was < 0 || is < 0 || before.slice(was) === after.slice(is))
    return firstChange(tier, earlier, later, done);
  const repaired = after.slice(0, is) + before.slice(was);
  const next = characterStart(after, commonPrefix(repaired, after));
  const behind = { ...difference, before: repaired, index: next, shift: (difference.shift ?? 0) + was - is };
  return { ...change, difference: behind, weight: weightAt(later, position, behind) };
}
