import { type Block, isReply } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import { plainText } from '../compare/difference';
import { openingOf, readsLikeSummary } from '../compare/history-change';
import { isRewrite } from '../compare/text';
import { LEAST_LOSS, STOCK_PHRASE } from '../thresholds';
import type { Turn } from '../turn';
import { CANDIDATES, type KnownTurns, mayBeOne } from './known-turns';

/** A summary is among this many opening blocks, and has more than this weight. */
const [SUMMARY_BLOCKS, SHORTEST_SUMMARY] = [3, 20];
/** A reply is recognised in a later prompt by this many of its first characters. */
const QUOTED = 200;

const ofConversation =
  /^\W*(summary|recap)\b|so far|conversation|session|history|earlier|previous|prior|context|对话|历史|之前|此前|会話/i;

/** The turn that this one follows although the turn's newest message is gone: edited, or compacted. */
export function rewritten(known: KnownTurns, turn: Turn, prompt: Prompt, replied: number): Turn | undefined {
  const opening = prompt.blocks.slice(prompt.historyStart, prompt.historyStart + SUMMARY_BLOCKS);
  const named = known.namedBefore(turn);
  if (named && turn.facts.rare?.compacted) return named;

  const recent = known.turns.slice(Math.max(0, turn.index - CANDIDATES), turn.index).reverse();
  const candidates = [
    named,
    beforeNewestReply(known, turn, prompt, replied),
    known.byStaticPart.get(turn, prompt.staticHash),
    ...recent,
  ];
  if (!replied && !candidates.some((candidate) => candidate?.continues)) return undefined;
  const isSummary = opening.some(summarisesConversation);
  // Most first requests hold only a short question, which is not worth reading earlier replies again for.
  const historyWeight = prompt.weightAt(prompt.length) - prompt.weightAt(prompt.historyStart);
  if (!replied && !isSummary && historyWeight < LEAST_LOSS) return undefined;
  for (const candidate of new Set(candidates)) {
    if (!candidate?.hasPrompt || !mayBeOne(candidate, turn)) continue;
    const shrank = candidate.continues && candidate.shape.historyBlocks > prompt.length - prompt.historyStart;
    if ((!replied && !shrank) || !known.isTip(candidate)) continue;
    const follows =
      (shrank && isSummary) ||
      carriesReplyOf(known, candidate, prompt) ||
      (replied && editsEndOf(known, candidate, prompt, replied));
    if (follows && known.isSameAgent(candidate, prompt)) return candidate;
  }
  return undefined;
}

function carriesReplyOf(known: KnownTurns, candidate: Turn, prompt: Prompt): boolean {
  const reply = known.texts.reply(candidate).findLast(({ kind }) => kind !== 'thinking');
  if (!reply || reply.weight < STOCK_PHRASE) return false;
  const start = plainText(reply).trim().slice(0, QUOTED);
  const history = prompt.blocks.slice(prompt.historyStart);
  const carrier = history.findLast(
    (block) => block.hash === reply.hash || (block.kind === 'text' && plainText(block).includes(start)),
  );
  // Few-shot examples hold replies too, but then the earlier request had them already.
  return carrier !== undefined && !known.texts.prompt(candidate)?.blocks.some(({ hash }) => hash === carrier.hash);
}

/** Whether the prompt has what followed the candidate's newest reply in another form, and then a further reply. */
function editsEndOf(known: KnownTurns, candidate: Turn, prompt: Prompt, replied: number): boolean {
  const earlier = known.texts.prompt(candidate);
  const reply = earlier?.blocks.findLast(isReply);
  if (!earlier || (reply?.kind === 'text' && reply.weight <= STOCK_PHRASE)) return false;
  const startIn = ({ blocks, historyStart }: Prompt) =>
    reply ? blocks.findLastIndex(({ hash }) => hash === reply.hash) + 1 : historyStart;
  const start = startIn(prompt);
  if ((reply && start === 0) || start >= replied) return false;
  const end = prompt.blocks.findIndex((block, i) => i >= start && isReply(block));
  const [was, is] = [earlier.blocks.slice(startIn(earlier)), prompt.blocks.slice(start, end)];
  // A tool call has one result, so another result for that call has replaced the first.
  if (reply?.kind === 'call' && was.every(({ kind }) => kind === 'result')) return is[0]?.kind === 'result';
  return isRewrite(was.map(plainText).join('\n'), is.map(plainText).join('\n'));
}

/** The turn that ended with the prompt's last reply but one, and with what followed that reply. */
function beforeNewestReply(known: KnownTurns, turn: Turn, { blocks }: Prompt, replied: number): Turn | undefined {
  const asked = blocks.findLastIndex((block, i) => i < replied && !isReply(block));
  const reply = blocks.findLast((block, i) => i < asked && isReply(block));
  return reply && known.byLastBlock.get(turn, reply.hash);
}

/** A user may open a new conversation by asking for the summary of something else. */
function summarisesConversation(block: Block): boolean {
  return block.weight > SHORTEST_SUMMARY && readsLikeSummary(block) && ofConversation.test(openingOf(block));
}
