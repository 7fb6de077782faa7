import { isReply } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import { keptUntil, retoldWeight } from '../compare/overlap';
import { STOCK_PHRASE } from '../thresholds';
import type { Turn } from '../turn';
import { CANDIDATES, type KnownTurns, mayBeOne } from './known-turns';

/** This many shared blocks are no chance, however short each is. */
const TELLING_RUN = 3;

/** The turn whose history this one holds, whole or edited. `replied` is where its newest reply ends. */
export function continued(known: KnownTurns, turn: Turn, prompt: Prompt, replied: number): Turn | undefined {
  let position = prompt.length;
  let ancestor: Turn | undefined;
  for (; position > prompt.historyStart && !ancestor; position--)
    ancestor = bestTwin(known, turn, prompt, position, replied);
  if (ancestor) position++;
  const addsOneReply = prompt.blocks
    .slice(position, replied)
    .every((block) => isReply(block) || block.kind === 'result' || block.kind === 'other');
  if (ancestor && addsOneReply && known.isTip(ancestor)) return ancestor;

  const candidates = new Set<Turn>();
  const consider = (candidate: Turn | undefined) => {
    if (candidate && candidate !== ancestor && mayBeOne(candidate, turn)) candidates.add(candidate);
  };
  const tip = ancestor && known.tipOf(ancestor.conversation);
  consider(tip);
  for (let i = replied - 1; i >= position && candidates.size < CANDIDATES; i--)
    consider(known.byLastBlock.get(turn, prompt.blocks[i]?.hash ?? 0));
  let best = ancestor;
  let furthest = position;
  for (const candidate of candidates) {
    const kept = keptOf(known, candidate, prompt);
    if (kept <= furthest) continue;
    [best, furthest] = [candidate, kept];
    // Only the newest reply is left, so no other prompt is worth reading again.
    if (prompt.blocks.slice(kept, replied).every(isReply)) break;
  }
  return best === ancestor && tip && candidates.has(tip) && isRetold(known, tip, prompt, position) ? tip : best;
}

/** A history that keeps a turn's tool results only as plain text looks like a branch from before those tool calls. */
function isRetold(known: KnownTurns, tip: Turn, prompt: Prompt, position: number): boolean {
  const earlier = known.texts.prompt(tip);
  return earlier !== undefined && retoldWeight(earlier, prompt, position, () => known.texts.reply(tip)) > 0;
}

/** Of the turns whose whole history ends here, the likeliest parent. Side calls often repeat a user's message. */
function bestTwin(known: KnownTurns, turn: Turn, prompt: Prompt, position: number, replied: number): Turn | undefined {
  let best: Turn | undefined;
  let most = 0;
  const twins = known.twinsAt(turn, prompt, position);
  for (const twin of twins) {
    // Without a reply after it, the same history is a retry, which only a running conversation can have.
    if (!mayBeOne(twin, turn) || (position >= replied && !twin.continues)) continue;
    const same = twin.staticHash === prompt.staticHash;
    const alike = same || (twins.length > 1 && known.isSameAgent(twin, prompt));
    // Each sign outweighs all those after it.
    const signs = [alike, known.isTip(twin), same, twin.shape.scope === prompt.scope];
    const score = signs.reduce((sum, sign) => 2 * sum + Number(sign), 1);
    if (score > most) [best, most] = [twin, score];
  }
  return best;
}

/** How far into the prompt a candidate's own part of the history reaches; 0 if the likeness may be chance. */
function keptOf(known: KnownTurns, candidate: Turn, prompt: Prompt): number {
  const earlier = known.texts.prompt(candidate);
  if (!earlier) return 0;
  const { position, earlierPosition } = keptUntil(earlier, prompt);
  const last = earlier.blocks[earlierPosition - 1];
  if (!last || earlierPosition === earlier.historyStart) return 0;
  if (candidate.continues) {
    const inherited = earlier.historyStart + (candidate.parent?.shape.historyBlocks ?? 0);
    const ownReply = earlier.blocks.findLastIndex(isReply) + 1;
    if (earlierPosition < Math.min(inherited + 1, ownReply)) return 0;
  } else if (!isReply(prompt.blocks[position] ?? last) || earlierPosition < earlier.length - 1) return 0;
  const kept = earlier.blocks
    .slice(Math.max(earlier.historyStart, earlierPosition - TELLING_RUN - 1), earlierPosition)
    .filter(({ hash }) => prompt.blocks.findLast((block) => block.hash === hash));
  const telling = candidate.continues
    ? kept.some((block) => isReply(block) && block.weight > STOCK_PHRASE) ||
      kept.length >= TELLING_RUN ||
      kept.some(({ kind }) => kind === 'result')
    : last.weight > STOCK_PHRASE && known.isSameAgent(candidate, prompt);
  return telling ? position : 0;
}
