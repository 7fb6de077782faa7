import type { Cause } from '../../common/causes';
import { type Block, isReply, isUserText, weightOf } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Evidence } from '../results';
import { STOCK_PHRASE } from '../thresholds';
import { blocksOf, type Change } from './changes';
import { plainText } from './difference';
import { commonPrefix, excerpt, similarity } from './text';

const summaryWords =
  /summary|summari[sz]ed|compact(ed|ion)|recap\b|condensed|so far\b|being continued|摘要|总结|概要|纪要|要約/i;

/** A window may keep this many opening blocks, such as the task, and drop what follows them. */
const PINNED = 4;
/** A summary says that it is one within this many characters. */
const SUMMARY_OPENING = 400;
/** A summary leaves less than this share of the history that it replaces. */
const SHRUNK = 0.8;
/** What stands in place of dropped exchanges is only a notice if it has no more than this weight. */
const NOTICE = 40;
/** A block that is more alike than this to the one in its place is that block, edited. */
const EDITED = 0.5;

/** The start of a text, where a summary would say what it is. */
export function openingOf(block: Block): string {
  return plainText(block).slice(0, SUMMARY_OPENING);
}

export function readsLikeSummary(block: Block): boolean {
  return (block.kind === 'text' || block.kind === 'other') && summaryWords.test(openingOf(block));
}

/** The new blocks that stand at a change, before the two histories meet again. */
export function insertedBy({ position, earlierPosition }: Change, earlier: Prompt, later: Prompt): Block[] {
  return replacement(earlier.blocks.slice(earlierPosition), later.blocks.slice(position)).inserted;
}

/** Tells compaction, truncation, insertion and editing apart, by what left the history and what took its place. */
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
  if (gone.length === 0) {
    Object.assign(evidence, quoteWhole(change), { before: '', variant: 'inserted', count: inserted.length });
    return 'history-edited';
  }
  if (isReordered(gone, after)) {
    Object.assign(evidence, quoteWhole(change), { variant: 'reordered' });
    return 'history-edited';
  }
  const isEdit =
    isNew && (gone.length === inserted.length || similarity(plainText(earlierBlock), plainText(block)) > EDITED);
  const lostExchange = gone.some(isReply) && !gone.every(isReply);
  const hasFewer = inserted.length < gone.length;
  // A notice such as "12 messages omitted" is edited too, as more exchanges go behind it.
  const isNotice = hasFewer && weightOf(inserted) <= NOTICE && gone.slice(inserted.length).some(isUserText);

  if (lostExchange) {
    const hasShrunk = !isEdit && weightOf(after) < SHRUNK * weightOf(before);
    const replacesExchanges = hasShrunk || (hasFewer && weightOf(inserted) < SHRUNK * weightOf(gone));
    if (replacesExchanges && inserted.some(readsLikeSummary)) return 'compaction';
    if (hasShrunk && isSummarisedInSystem(earlier, later)) return 'compaction';
  }
  const depth = earlierPosition - earlier.historyStart;
  // Tool calls that leave from between a question and its answer are pruned. The exchange itself stays.
  const isPruned = !isNew && gone.every(isToolUse) && isReply(block) && block.kind === 'text';
  const lostOldest =
    depth === 0 && earlier.locate(earlierPosition + gone.length).element !== earlier.locate(earlierPosition).element;
  if ((lostExchange && (!isEdit || isNotice) && hasFewer && !isPruned && depth <= PINNED) || (!isNew && lostOldest)) {
    Object.assign(evidence, quoteWhole(change), { count: gone.length });
    return 'history-truncated';
  }
  if (kind && (isNew || kind === 'whitespace')) return kind;
  if (earlierBlock.kind === 'thinking' && block.kind !== 'thinking' && !lostExchange) evidence.variant = 'thinking';
  else if (!isNew) Object.assign(evidence, { variant: 'removed', count: gone.length });
  else if (isReply(earlierBlock)) evidence.variant = 'reply';
  if (!isNew) Object.assign(evidence, quoteWhole(change), { after: '' });
  return 'history-edited';
}

/** Whether the blocks that left their place all come again later, before the newest reply. A stock phrase may do so by chance. */
function isReordered(gone: Block[], after: Block[]): boolean {
  const newest = after.findLastIndex(isReply);
  const comesAgain = ({ hash }: Block) => after.some((block, i) => block.hash === hash && i <= newest);
  return gone.some(({ weight }) => weight > STOCK_PHRASE) && gone.every(comesAgain);
}

function isToolUse({ kind }: Block): boolean {
  return kind === 'call' || kind === 'result' || kind === 'thinking';
}

/** Whether the system prompt changed in, or right after, words that announce a summary. */
function isSummarisedInSystem(earlier: Prompt, later: Prompt): boolean {
  if (earlier.staticHash === later.staticHash) return false;
  const [was, is] = [earlier, later].map((one) => blocksOf(one, 'system').map(plainText).join('\n')) as [
    string,
    string,
  ];
  const index = commonPrefix(was, is);
  return was !== is && summaryWords.test(is.slice(Math.max(0, index - SUMMARY_OPENING), index + SUMMARY_OPENING));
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
  const rejoins = after.findIndex(({ hash, weight }, i) => {
    const at = i <= newest ? earliest.get(hash) : undefined;
    if (at === undefined) return false;
    // A stock phrase, such as "OK", shows that the histories meet only if they go on alike after it.
    const [was, is] = [before[at + 1], after[i + 1]];
    return weight > STOCK_PHRASE || i === newest || !was || was.hash === is?.hash || !earliest.has(is?.hash ?? 0);
  });
  if (rejoins < 0) return { gone: before, inserted: after.slice(0, newest < 0 ? undefined : newest) };
  return { gone: before.slice(0, earliest.get(after[rejoins]?.hash ?? 0)), inserted: after.slice(0, rejoins) };
}
