import type { Cause } from '../../common/causes';
import { type Block, isReply, weightOf } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Evidence } from '../results';
import { blocksOf, type Change } from './changes';
import { plainText } from './difference';
import { excerpt, similarity } from './text';

const summaryWords =
  /summary|summari[sz]ed|compact(ed|ion)|recap\b|condensed|so far\b|being continued|摘要|总结|概要|纪要|要約/i;

/** A window may keep this many opening blocks, such as the task, and drop what follows them. */
const PINNED = 4;

export function readsLikeSummary(block: Block): boolean {
  return (block.kind === 'text' || block.kind === 'other') && summaryWords.test(plainText(block).slice(0, 400));
}

/** Tells compaction, truncation and editing apart, by what left the history and what took its place. */
export function historyCause(
  change: Change,
  earlier: Prompt,
  later: Prompt,
  evidence: Evidence,
  kind: Cause | undefined,
): Cause {
  const { block, earlierBlock, position, earlierPosition } = change;
  if (!block || !earlierBlock) return 'history-edited';
  const [before, after] = [earlier.blocks.slice(earlierPosition), later.blocks.slice(position)];
  const { gone, inserted } = replacement(before, after);
  const isNew = inserted.length > 0;
  const isEdit =
    isNew && (gone.length === inserted.length || similarity(plainText(earlierBlock), plainText(block)) > 0.5);
  const lostExchange = gone.some(isReply) && !gone.every(isReply);
  const lostOldest =
    earlierPosition === earlier.historyStart &&
    earlier.locate(earlierPosition + gone.length).element !== earlier.locate(earlierPosition).element;

  if (lostExchange && !isEdit && weightOf(after) < 0.8 * weightOf(before)) {
    const newSystem = earlier.staticHash === later.staticHash ? [] : blocksOf(later, 'system');
    const summarisedInSystem =
      weightOf(newSystem) > weightOf(blocksOf(earlier, 'system')) &&
      summaryWords.test(newSystem.map(plainText).join().slice(-8000));
    if (inserted.slice(0, 3).some(readsLikeSummary) || weightOf(inserted) > 60 || summarisedInSystem)
      return 'compaction';
  }
  if (
    (lostExchange && !isEdit && inserted.length < gone.length && earlierPosition - earlier.historyStart <= PINNED) ||
    (!isNew && lostOldest)
  ) {
    Object.assign(evidence, quoteWhole(change), { count: gone.length });
    return 'history-truncated';
  }
  if (kind && (isNew || kind === 'whitespace')) return kind;
  if (earlierBlock.kind === 'thinking' && block.kind !== 'thinking') evidence.variant = 'thinking';
  else if (isReply(earlierBlock)) evidence.variant = 'reply';
  if (!isNew) Object.assign(evidence, quoteWhole(change), { after: '' });
  return 'history-edited';
}

/** Blocks that moved are quoted from their start, as what their texts have in common is chance. */
function quoteWhole({ earlierBlock, block }: Change): Evidence {
  const [before, after] = [earlierBlock, block].map((one) => one && excerpt(plainText(one)));
  return { before, after, lead: undefined, trail: undefined };
}

/** The blocks of each side up to where the two histories meet again. */
function replacement(before: Block[], after: Block[]): { gone: Block[]; inserted: Block[] } {
  const earliest = new Map<number, number>();
  for (let i = before.length - 1; i >= 0; i--) earliest.set(before[i]?.hash ?? 0, i);
  // What follows the newest reply is new, even if the same words were sent before.
  const newest = after.findLastIndex(isReply);
  const rejoins = after.findIndex(({ hash }, i) => i <= newest && earliest.has(hash));
  if (rejoins < 0) return { gone: before, inserted: after.slice(0, newest < 0 ? undefined : newest) };
  return { gone: before.slice(0, earliest.get(after[rejoins]?.hash ?? 0)), inserted: after.slice(0, rejoins) };
}
