import { isReply, nameOf, weightOf } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Tier } from '../../providers/rules';
import { blocksOf } from './changes';
import { plainText } from './difference';
import { similarity } from './text';

export interface Share {
  /** The weight of the later prompt's tier that the earlier one also had, in any order. */
  weight: number;
  /** That, over the weight of the larger of the two tiers. */
  ratio: number;
}

export function shareOf(tier: Tier, earlier: Prompt, later: Prompt): Share {
  const [before, after] = [blocksOf(earlier, tier), blocksOf(later, tier)];
  const [had, has] = [before, after].map((blocks) => new Set(blocks.map(({ hash }) => hash))) as [
    Set<number>,
    Set<number>,
  ];
  const gone = before.filter(({ hash }) => !has.has(hash));
  const added = after.filter(({ hash }) => !had.has(hash));
  let weight = weightOf(after) - weightOf(added);
  if (tier === 'tools') {
    const names = new Set(gone.map(nameOf));
    weight += weightOf(added.filter((block) => names.has(nameOf(block))));
  } else if (gone.length && added.length) {
    const [was, is] = [gone, added].map((blocks) => blocks.slice(0, 8).map(plainText).join('\n')) as [string, string];
    const shared = (similarity(was, is) * Math.max(was.length, is.length)) / Math.max(1, is.length);
    weight += Math.min(1, shared) * weightOf(added.slice(0, 8));
  }
  const larger = Math.max(weightOf(before), weightOf(after));
  return { weight, ratio: larger ? weight / larger : 1 };
}

const MOST = 0.6;

/** Retrieved passages overlap by chance, so two conversations' messages count as shared only if most of them are. */
export function repeatedWeight(earlier: Prompt, later: Prompt): number {
  // The first request of a conversation is mostly far too short to hold most of another's.
  if (weightOf(blocksOf(later, 'messages')) < MOST * weightOf(blocksOf(earlier, 'messages'))) return 0;
  const { weight, ratio } = shareOf('messages', earlier, later);
  return ratio >= MOST ? weight : 0;
}

/** How much two prompts are the work of one agent, and the weight that they share. Unrelated ones share 0. */
export function resemblance(earlier: Prompt, later: Prompt): number {
  const repeated = repeatedWeight(earlier, later);
  const staticWeight = later.weightAt(later.historyStart);
  if (earlier.staticHash === later.staticHash) return staticWeight + repeated;
  const [tools, system] = [shareOf('tools', earlier, later), shareOf('system', earlier, later)];
  const larger = Math.max(staticWeight, earlier.weightAt(earlier.historyStart));
  // Subagents often share a base prompt with their caller, but few of its tools.
  const alike =
    system.ratio >= (tools.ratio >= 0.5 ? 0.6 : 0.98) && tools.weight + system.weight + repeated >= 0.5 * larger;
  return alike ? tools.weight + system.weight + repeated : 0;
}

/** Where, in the later prompt, the last block that it kept of the earlier one's history ends. */
export function keptUntil(earlier: Prompt, later: Prompt): { position: number; earlierPosition: number } {
  // What follows the newest reply is new, even if the same words were sent before.
  const newest = later.blocks.findLastIndex(isReply);
  // Usually it has kept the very last, which is quicker to look for than to index the history.
  const last = earlier.length > earlier.historyStart ? earlier.blocks.at(-1)?.hash : undefined;
  const keptLast = later.blocks.findLastIndex(({ hash }, i) => hash === last && i < newest);
  if (keptLast >= later.historyStart) return { position: keptLast + 1, earlierPosition: earlier.length };
  const positions = new Map<number, number>();
  for (let i = later.historyStart; i < newest; i++) positions.set(later.blocks[i]?.hash ?? 0, i);
  for (let i = earlier.length - 1; i >= earlier.historyStart; i--) {
    const kept = positions.get(earlier.blocks[i]?.hash ?? 0);
    if (kept !== undefined) return { position: kept + 1, earlierPosition: i + 1 };
  }
  return { position: later.historyStart, earlierPosition: earlier.historyStart };
}

/** Whether a prompt that holds another's history belongs to a different agent, such as a summariser. */
export function isOtherAgent(earlier: Prompt, later: Prompt): boolean {
  if (earlier.staticHash === later.staticHash || shareOf('system', earlier, later).ratio >= 0.3) return false;
  const hasTools = [earlier, later].some((prompt) => blocksOf(prompt, 'tools').length > 0);
  if (hasTools) return shareOf('tools', earlier, later).ratio < 0.5;
  const [was, is] = [earlier.weightAt(earlier.historyStart), later.weightAt(later.historyStart)];
  return earlier.parts.scope !== later.parts.scope || Math.min(was, is) < 0.5 * Math.max(was, is);
}
