import { type Block, nameOf, tokensIn } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Tier } from '../../providers/rules';
import { PLACE_GAP } from '../thresholds';
import { type Difference, differenceOf, plainText } from './difference';
import { characterStart, commonPrefix, commonSuffix, isRewrite } from './text';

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

type BlockRange = [start: number, end: number];

export function rangeOf(prompt: Prompt, tier: Tier): BlockRange {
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
  // The static tiers are never stored at the provider, and listing a stored history is slow.
  return (tier === 'messages' ? prompt.blocks : prompt.ownBlocks).slice(...rangeOf(prompt, tier));
}

/** Whether both prompts are one text, and the later only adds to the earlier. */
export function extendsText(earlier: Prompt, later: Prompt): boolean {
  if (earlier.length !== 1 || later.length !== 1) return false;
  const [was, is] = [earlier.blockAt(0)?.content, later.blockAt(0)?.content];
  return typeof was === 'string' && typeof is === 'string' && is.startsWith(was);
}

/** The first change of each tier, in the provider's order. Adding to the history is no change. */
export function changesBetween(earlier: Prompt, later: Prompt): Change[] {
  const staticTiers: Tier[] = later.rules.systemFirst ? ['system', 'tools'] : ['tools', 'system'];
  const tiers = earlier.staticHash === later.staticHash ? [] : staticTiers;
  const historyEnd = later.historyStart + earlier.length - earlier.historyStart;
  if (historyEnd > later.length || later.hashAt(historyEnd) !== earlier.hashAt(earlier.length)) tiers.push('messages');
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
    const earlierBlock = earlierPosition < earlierEnd ? earlier.blockAt(earlierPosition) : undefined;
    const block = position < end ? later.blockAt(position) : undefined;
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
  return Math.min(prompt.weightAt(position) + tokensIn(after.slice(0, index)), prompt.weightAt(position + 1));
}

/** How many lines after a change are tried, to find where two texts agree again. */
const LINES_TRIED = 64;

/** Where two texts agree again after a change, for long enough that a further change would be in another place. */
function agreeAgain({ before, after, index = 0 }: Difference): { was: number; is: number } | undefined {
  let is = after.indexOf('\n', index);
  for (let tried = 0; is >= 0 && is + PLACE_GAP <= after.length && tried < LINES_TRIED; tried++) {
    const was = before.indexOf(after.slice(is, is + PLACE_GAP), index);
    if (was >= 0) return { was, is };
    is = after.indexOf('\n', is + 1);
  }
  return undefined;
}

/** Where the changed stretch ends in the later text. */
export function endOfChange(difference: Difference): number {
  const { before, after, index = 0 } = difference;
  return Math.min(after.length - commonSuffix(before, after, index), agreeAgain(difference)?.is ?? Infinity);
}

/** A clock or an id ends with its line. */
function agreeAtLineEnd({ before, after, index }: Difference): { was: number; is: number } | undefined {
  const [was, is] = [before.indexOf('\n', index), after.indexOf('\n', index)];
  return was < 0 || is < 0 ? undefined : { was, is };
}

/** The change that would come first in the same static tier, if this one were put right. */
export function changeBehind(change: Change, earlier: Prompt, later: Prompt, isValue: boolean): Change | undefined {
  const { tier, block, earlierBlock, position, difference } = change;
  if (!block || !earlierBlock || tier === 'messages') return undefined;
  const done = position - rangeOf(later, tier)[0] + 1;
  if (tier === 'tools') {
    const renamed = (a: Block, b: Block) => nameOf(a) !== nameOf(b);
    return renamed(earlierBlock, block) ? undefined : firstChange(tier, earlier, later, done, renamed);
  }

  const { before, after, index } = difference;
  const resumes = index === undefined ? undefined : isValue ? agreeAtLineEnd(difference) : agreeAgain(difference);
  if (!resumes || before.slice(resumes.was) === after.slice(resumes.is)) {
    // After a block that was inserted or removed, nothing lines up any more.
    const linesUp = blocksOf(earlier, tier).length === blocksOf(later, tier).length;
    return linesUp ? firstChange(tier, earlier, later, done) : undefined;
  }
  const repaired = after.slice(0, resumes.is) + before.slice(resumes.was);
  const next = characterStart(after, commonPrefix(repaired, after));
  const shift = (difference.shift ?? 0) + resumes.was - resumes.is;
  const behind = { ...difference, before: repaired, index: next, shift };
  return { ...change, difference: behind, weight: weightAt(later, position, behind) };
}
