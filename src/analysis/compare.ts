import type { Cause } from '../common/causes';
import { type Block, isReply, nameOf } from '../providers/block';
import type { Prompt } from '../providers/prompt';
import type { Tier } from '../providers/rules';
import { type Difference, differenceOf, plainText } from './difference';
import type { Evidence } from './results';
import { byteOffset, excerpt, similarity } from './text';
import { describeChange } from './text-change';

/** The first difference in one tier of two prompts. */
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

/** A tier's blocks, as a range of positions. */
function rangeOf(prompt: Prompt, tier: Tier): [number, number] {
  if (tier === 'messages') return [prompt.historyStart, prompt.length];
  let start = 0;
  while (start < prompt.historyStart && prompt.tierOf(start) !== tier) start++;
  if (start === prompt.historyStart && (tier === 'system') === (prompt.rules.systemFirst === true)) return [0, 0];
  let end = start;
  while (end < prompt.historyStart && prompt.tierOf(end) === tier) end++;
  return [start, end];
}

export function blocksOf(prompt: Prompt, tier: Tier): Block[] {
  return prompt.blocks.slice(...rangeOf(prompt, tier));
}

/** The first change of each tier, in the provider's order. Adding to the history is no change. */
export function changesBetween(earlier: Prompt, later: Prompt): Change[] {
  const tiers: Tier[] = later.rules.systemFirst ? ['system', 'tools', 'messages'] : ['tools', 'system', 'messages'];
  return tiers.flatMap((tier) =>
    tier !== 'messages' && earlier.staticHash === later.staticHash ? [] : (changeIn(tier, earlier, later) ?? []),
  );
}

function changeIn(tier: Tier, earlier: Prompt, later: Prompt): Change | undefined {
  const [earlierStart, earlierEnd] = rangeOf(earlier, tier);
  const [start, end] = rangeOf(later, tier);
  for (let position = start, earlierPosition = earlierStart; ; position++, earlierPosition++) {
    const earlierBlock = earlierPosition < earlierEnd ? earlier.blocks[earlierPosition] : undefined;
    const block = position < end ? later.blocks[position] : undefined;
    if (tier === 'messages' ? !block || !earlierBlock : !block && !earlierBlock) return undefined;
    const difference =
      block && earlierBlock
        ? differenceOf(earlierBlock, block)
        : {
            pointer: 'block',
            field: 0,
            before: earlierBlock ? plainText(earlierBlock) : '',
            after: block ? plainText(block) : '',
          };
    if (!difference || (difference.reordered && later.parts.approximate)) continue;
    const inside =
      block && difference.index && block.role === earlierBlock?.role
        ? Buffer.byteLength(difference.after.slice(0, difference.index)) / 4
        : 0;
    const weight = later.weightAt(position) + Math.min(inside, block?.weight ?? 0);
    return { tier, position, earlierPosition, block, earlierBlock, difference, weight };
  }
}

/** A change as users see it: where it is, and what kind. */
export interface Described {
  cause: Cause;
  path: string;
  byte?: number;
  evidence: Evidence;
}

export function describe(change: Change, earlier: Prompt, later: Prompt): Described {
  const { before, after, index, pointer, reordered } = change.difference;
  const text = index === undefined || pointer === 'role' ? undefined : describeChange(before, after, index);
  const quoted =
    pointer === 'role'
      ? [change.earlierBlock, change.block].map((block) => (block ? plainText(block) : ''))
      : [before, after];
  const evidence: Evidence = {
    ...(text?.evidence ?? { before: excerpt(quoted[0] ?? ''), after: excerpt(quoted[1] ?? '') }),
    tier: change.tier,
  };
  const kind = reordered ? 'key-order' : text?.cause;
  let cause: Cause;
  if (change.tier === 'tools') cause = toolsCause(change, earlier, later, evidence, kind);
  else if (change.tier === 'system') cause = kind ?? 'system-changed';
  else cause = historyCause(change, earlier, later, evidence, kind);
  return {
    cause,
    path: pathOf(change, earlier, later),
    byte: index === undefined ? undefined : byteOffset(before, after, index),
    evidence,
  };
}

function pathOf(change: Change, earlier: Prompt, later: Prompt): string {
  if (!change.block) return earlier.locate(change.earlierPosition).list;
  const { element, content } = later.locate(change.position);
  const { pointer } = change.difference;
  if (change.tier === 'messages' && change.earlierBlock && later.parts.lists.length <= 3) {
    // A message that lost its last block differs there, not in the message after it.
    const shortened = earlier.locate(change.earlierPosition).element === later.locate(change.position - 1).element;
    if (shortened && change.position > later.historyStart && element !== later.locate(change.position - 1).element) {
      const previous = later.locate(change.position - 1);
      return previous.content.replace(/(\/\d+)?(\/text)?$/, '').length > previous.element.length
        ? previous.content.replace(/(\/\d+)?(\/text)?$/, '')
        : previous.element;
    }
  }
  if (pointer === 'role') return change.block.pointer && change.earlierBlock?.pointer ? `${element}/role` : element;
  return pointer === 'block' ? content.replace(/\/text$/, '') : content + pointer;
}

function toolsCause(
  change: Change,
  earlier: Prompt,
  later: Prompt,
  evidence: Evidence,
  kind: Cause | undefined,
): Cause {
  const [was, is] = [change.earlierBlock, change.block].map((block) => block && nameOf(block));
  if (was === is) {
    evidence.name = excerpt(is ?? '');
    return kind ?? 'tools-changed';
  }
  const [before, after] = [earlier, later].map((prompt) => new Set(blocksOf(prompt, 'tools').map(nameOf))) as [
    Set<string>,
    Set<string>,
  ];
  const added = [...after].find((name) => !before.has(name));
  const removed = [...before].find((name) => !after.has(name));
  Object.assign(evidence, { before: excerpt(was ?? ''), after: excerpt(is ?? ''), lead: undefined, trail: undefined });
  if (added === undefined && removed === undefined) return 'tools-reordered';
  const wasRemoved = added === undefined || (removed === was && added !== is);
  evidence.variant = wasRemoved ? 'removed' : 'added';
  evidence.name = excerpt((wasRemoved ? removed : added) ?? '');
  return 'tools-changed';
}

const summaryWords =
  /summar|compact|recap|condensed|(conversation|session) so far|being continued|earlier (conversation|turns)|摘要|总结|概要|纪要|要約/i;

export function readsLikeSummary(block: Block): boolean {
  return block.kind === 'other'
    ? /compaction/.test(plainText(block).slice(0, 40))
    : block.kind === 'text' && summaryWords.test(plainText(block).slice(0, 400));
}

function historyCause(
  change: Change,
  earlier: Prompt,
  later: Prompt,
  evidence: Evidence,
  kind: Cause | undefined,
): Cause {
  const { block, earlierBlock, position, earlierPosition } = change;
  if (!block || !earlierBlock) return 'history-edited';
  const replaced = earlier.blocks.slice(earlierPosition);
  const kept = new Set(later.blocks.slice(position).map(({ hash }) => hash));
  const dropped = replaced.findIndex(({ hash }) => kept.has(hash));
  const gone = dropped < 0 ? replaced : replaced.slice(0, dropped);
  const isNew = !replaced.some(({ hash }) => hash === block.hash);
  const alike = isNew && similarity(plainText(earlierBlock), plainText(block)) > 0.5;

  if (gone.length >= 2 && gone.some(isReply) && gone.some((lost) => !isReply(lost)) && !alike) {
    const inserted = later.blocks.slice(
      position,
      dropped < 0
        ? position + 3
        : later.blocks.findIndex(({ hash }, i) => i >= position && hash === replaced[dropped]?.hash),
    );
    const summarised = inserted.some(readsLikeSummary) || inserted.reduce((sum, { weight }) => sum + weight, 0) > 60;
    const shrank =
      later.weightAt(later.length) - later.weightAt(position) <
      0.8 * (earlier.weightAt(earlier.length) - earlier.weightAt(earlierPosition));
    if (isNew && summarised && shrank) return 'compaction';
    // A window may keep the opening exchange and drop what follows it.
    if (earlierPosition - earlier.historyStart <= 4 && inserted.length < gone.length) {
      Object.assign(evidence, { before: excerpt(plainText(earlierBlock)), count: gone.length });
      return 'history-truncated';
    }
  }
  if (
    !isNew &&
    earlierPosition === earlier.historyStart &&
    earlier.locate(earlierPosition + gone.length).element !== earlier.locate(earlierPosition).element
  ) {
    Object.assign(evidence, { before: excerpt(plainText(earlierBlock)), count: gone.length });
    return 'history-truncated';
  }
  if (kind && (isNew || kind === 'whitespace')) return kind;
  if (earlierBlock.kind === 'thinking' && block.kind !== 'thinking') evidence.variant = 'thinking';
  else if (isReply(earlierBlock)) evidence.variant = 'reply';
  if (!isNew) Object.assign(evidence, { before: excerpt(plainText(earlierBlock)), after: '' });
  return 'history-edited';
}
