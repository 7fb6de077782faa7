import { type Block, isReply, isUserText, nameOf, weightOf } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Tier } from '../../providers/rules';
import { LEAST_FAULT } from '../thresholds';
import { blocksOf } from './changes';
import { plainText } from './difference';
import { shareWithin, similarity } from './text';

/** How many changed blocks of a tier are compared by their text. */
const COMPARED_BLOCKS = 8;

/** How many blocks at the end of a history are searched for tool results that became text. */
const RETOLD_BLOCKS = 40;

export interface Share {
  /** The weight of the later prompt's tier that the earlier one also had, in any order. */
  weight: number;
  /** That, over the weight of the larger of the two tiers. */
  ratio: number;
}

export function shareOf(tier: Tier, earlier: Prompt, later: Prompt): Share {
  const [before, after] = [blocksOf(earlier, tier), blocksOf(later, tier)];
  const [gone, added] = [lackingIn(after, before), lackingIn(before, after)];
  let weight = weightOf(after) - weightOf(added);
  if (tier === 'tools') {
    const names = new Set(gone.map(nameOf));
    weight += weightOf(added.filter((block) => names.has(nameOf(block))));
  } else if (gone.length === added.length) {
    // Each block was most likely edited in its place. Comparing the ends of each pair then mostly settles it.
    for (const [i, block] of added.slice(0, COMPARED_BLOCKS).entries())
      weight += weightShared([gone[i] as Block], [block]);
  } else if (gone.length && added.length) {
    weight += weightShared(gone.slice(0, COMPARED_BLOCKS), added.slice(0, COMPARED_BLOCKS));
  }
  const larger = Math.max(weightOf(before), weightOf(after));
  return { weight, ratio: larger ? weight / larger : 1 };
}

/** The blocks that a list lacks. Most stand at the same place in both, and need no look-up. */
function lackingIn(list: Block[], blocks: Block[]): Block[] {
  const moved = blocks.filter(({ hash }, i) => hash !== list[i]?.hash);
  if (moved.length <= COMPARED_BLOCKS) return moved.filter(({ hash }) => !list.some((other) => other.hash === hash));
  const hashes = new Set(list.map(({ hash }) => hash));
  return moved.filter(({ hash }) => !hashes.has(hash));
}

/** The weight of the later blocks' text that the earlier blocks have too. */
function weightShared(earlier: Block[], later: Block[]): number {
  const [was, is] = [earlier.map(plainText).join('\n'), later.map(plainText).join('\n')];
  const shared = (similarity(was, is) * Math.max(was.length, is.length)) / Math.max(1, is.length);
  return Math.min(1, shared) * weightOf(later);
}

/** Two prompts have the same text in a tier, more or less, when they share this much of it. */
const MOST = 0.6;
/** Subagents often share a base prompt with their caller, but under this share of its tools. */
const SAME_TOOLS = 0.5;
/** With other tools, only a system prompt that is this much alike makes one agent. */
const SAME_SYSTEM = 0.98;
/** A system prompt that is less alike than this may be another agent's. */
const OTHER_SYSTEM = 0.3;
/** Text has moved when this much of what left one place stands in another. Retrieved passages overlap less. */
const MOVED = 0.9;

/** Retrieved passages overlap by chance, so two conversations' messages count as shared only if most of them are. */
export function repeatedWeight(earlier: Prompt, later: Prompt): number {
  // The first request of a conversation is mostly far too short to hold most of another's.
  if (weightOf(blocksOf(later, 'messages')) < MOST * weightOf(blocksOf(earlier, 'messages'))) return 0;
  const { weight, ratio } = shareOf('messages', earlier, later);
  return ratio >= MOST ? weight : 0;
}

/** The weight of the text after the later prompt's cached prefix that the earlier prompt had there too. */
export function repeatedTrailingWeight({ parts: earlier }: Prompt, { parts: later }: Prompt): number {
  const [[was], [is]] = [earlier.trailing ?? [], later.trailing ?? []];
  if (!was || !is) return 0;
  const share = was.hash === is.hash ? 1 : similarity(plainText(was), plainText(is));
  return share >= MOST ? share * is.weight : 0;
}

/** The weight of text that the earlier prompt had around its last message, and the later one has around its own. */
export function movedWeight(earlier: Prompt, later: Prompt, changedFrom: number, keptTo: number): number {
  const texts = (blocks: Block[]) => blocks.filter((block) => block.kind === 'text' && !isReply(block));
  const last = texts(earlier.blocks.slice(Math.max(changedFrom, earlier.blocks.findLastIndex(isReply) + 1)));
  const [fresh, kept] = [texts(later.blocks.slice(keptTo)), later.blocks.slice(0, keptTo)];
  let weight = 0;
  for (const block of last) {
    if (block.weight < LEAST_FAULT || kept.some(({ hash }) => hash === block.hash)) continue;
    const shares = fresh.map(
      (other) => similarity(plainText(block), plainText(other)) * Math.max(block.weight, other.weight),
    );
    const shared = Math.min(block.weight, Math.max(0, ...shares));
    // What stayed behind is mostly the user's own words.
    const stayed = kept.findLast((other) => other.role === block.role && other.kind === 'text');
    const left = block.weight - (stayed && plainText(block).includes(plainText(stayed)) ? stayed.weight : 0);
    if (shared >= LEAST_FAULT && shared >= MOVED * left) weight += shared;
  }
  return weight;
}

/**
 * The weight of the earlier prompt's newest tool results that the later one sends as plain text, from `keptTo` on.
 * `replyOf` gives the model's answer to the earlier prompt. A result that the model itself quoted has not moved.
 */
export function retoldWeight(earlier: Prompt, later: Prompt, keptTo: number, replyOf: () => Block[]): number {
  const exchange = earlier.blocks.slice(earlier.blocks.findLastIndex(isUserText) + 1).slice(-RETOLD_BLOCKS);
  const results = exchange.filter(
    ({ kind, weight, hash }) =>
      kind === 'result' && weight >= LEAST_FAULT && !later.blocks.some((block) => block.hash === hash),
  );
  if (results.length === 0) return 0;
  const fresh = later.blocks.slice(keptTo, keptTo + RETOLD_BLOCKS);
  const isIn = (blocks: Block[], result: Block) => {
    const [text, wanted] = [
      blocks
        .filter(({ kind }) => kind === 'text')
        .map(plainText)
        .join('\n'),
      plainText(result),
    ];
    return text.length >= MOVED * wanted.length && shareWithin(wanted, text) >= MOVED;
  };
  return weightOf(results.filter((result) => isIn(fresh, result) && !isIn(replyOf(), result)));
}

/** How much two prompts are the work of one agent, and the weight that they share. Unrelated ones share 0. */
export function resemblance(earlier: Prompt, later: Prompt): number {
  const repeated = repeatedWeight(earlier, later);
  const staticWeight = later.weightAt(later.historyStart);
  if (earlier.staticHash === later.staticHash) return staticWeight + repeated + repeatedTrailingWeight(earlier, later);
  const [tools, system] = [shareOf('tools', earlier, later), shareOf('system', earlier, later)];
  const larger = Math.max(staticWeight, earlier.weightAt(earlier.historyStart));
  const alike =
    system.ratio >= (tools.ratio >= SAME_TOOLS ? MOST : SAME_SYSTEM) &&
    tools.weight + system.weight + repeated >= larger / 2;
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
  if (earlier.staticHash === later.staticHash || shareOf('system', earlier, later).ratio >= OTHER_SYSTEM) return false;
  const hasTools = [earlier, later].some((prompt) => blocksOf(prompt, 'tools').length > 0);
  if (hasTools) return shareOf('tools', earlier, later).ratio < SAME_TOOLS;
  const [was, is] = [earlier.weightAt(earlier.historyStart), later.weightAt(later.historyStart)];
  return earlier.parts.scope !== later.parts.scope || Math.min(was, is) < Math.max(was, is) / 2;
}
