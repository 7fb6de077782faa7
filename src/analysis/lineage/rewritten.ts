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

/** The turn that this one follows although it keeps none of its messages: an edited first turn, or a compaction. */
export function rewritten(known: KnownTurns, turn: Turn, prompt: Prompt, replied: number): Turn | undefined {
  const opening = prompt.blocks.slice(prompt.historyStart, prompt.historyStart + SUMMARY_BLOCKS);
  const named = known.namedBefore(turn);
  if (named && turn.facts.rare?.compacted) return named;

  const recent = known.turns.slice(Math.max(0, turn.index - CANDIDATES), turn.index).reverse();
  const candidates = [named, known.byStaticPart.get(turn, prompt.staticHash), ...recent];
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
      (replied && editsOpeningOf(known, candidate, prompt));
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

function editsOpeningOf(known: KnownTurns, candidate: Turn, prompt: Prompt): boolean {
  const earlier = known.texts.prompt(candidate);
  if (!earlier || earlier.blocks.some(isReply)) return false;
  const [was, is] = [earlier, prompt].map((one) => {
    const reply = one.blocks.findIndex(isReply);
    return one.blocks
      .slice(one.historyStart, reply < 0 ? undefined : reply)
      .map(plainText)
      .join('\n');
  }) as [string, string];
  return isRewrite(was, is);
}

/** A user may open a new conversation by asking for the summary of something else. */
function summarisesConversation(block: Block): boolean {
  return block.weight > SHORTEST_SUMMARY && readsLikeSummary(block) && ofConversation.test(openingOf(block));
}
