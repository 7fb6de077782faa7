import { chain, hashText } from '../common/hash';
import { type Block, isReply } from '../providers/block';
import type { Prompt } from '../providers/prompt';
import { readsLikeSummary } from './history-change';
import { plainText } from './difference';
import { Kind, type Memory } from './memory';
import { isOtherAgent, keptUntil, resemblance } from './overlap';
import { isRewrite } from './text';
import type { Texts, Turn } from './turn';

/** A request's parent, and how the two are related. */
export interface Link {
  parent: Turn;
  /** The request carries the parent's conversation on. Otherwise it starts a new one of the same agent. */
  continues: boolean;
  /** The request begins with all that the parent sent. */
  intact: boolean;
}

/** How many turns of one kind are weighed as a parent. */
const CANDIDATES = 4;
/** A smaller block is not worth finding a likeness for. */
const FINGERPRINT_WEIGHT = 200;
/** How much of a long text is searched for a telling line. */
const SEARCHED = 16_384;

/** Finds each request's parent from what it holds. Healthy traffic needs only hashes; the rest re-reads prompts. */
export class Lineage {
  constructor(
    private readonly memory: Memory,
    private readonly turns: readonly Turn[],
    private readonly texts: Texts,
  ) {}

  find(turn: Turn, prompt: Prompt): Link | undefined {
    const replied = prompt.blocks.findLastIndex(isReply) + 1;
    const parent =
      this.texts.stored(turn) ??
      (replied ? this.continued(turn, prompt, replied) : undefined) ??
      this.rewritten(turn, prompt, replied);
    if (parent && parent.index >= 0 && parent.index < turn.index)
      return { parent, continues: true, intact: this.isIntact(parent, prompt) };
    const sibling = this.resembled(prompt);
    return sibling && { parent: sibling, continues: false, intact: this.isIntact(sibling, prompt) };
  }

  remember(turn: Turn, prompt: Prompt): void {
    const { memory } = this;
    const { blocks, historyStart, length } = prompt;
    if (length > historyStart) turn.twin = this.turns[memory.set(Kind.history, prompt.hashes[length] ?? 0, turn.index)];
    // The newest blocks are the ones that survive an edit or a truncation.
    for (let i = Math.max(historyStart, length - 3); i < length; i++)
      memory.set(Kind.lastBlock, blocks[i]?.hash ?? 0, turn.index);
    if (historyStart > 0) memory.set(Kind.staticPart, prompt.staticHash, turn.index);
    for (const hash of this.openings(prompt)) memory.set(Kind.opening, hash, turn.index);
    if (turn.continues && turn.parent?.staticHash === turn.staticHash) return;
    for (const hash of fingerprints(prompt)) memory.set(Kind.fingerprint, hash, turn.index);
  }

  /** The newest turn of a conversation, by our number or by the log's id. */
  tipOf(conversation: number | string | undefined): Turn | undefined {
    if (conversation === undefined) return undefined;
    return typeof conversation === 'string'
      ? this.turnAt(Kind.conversationId, hashText(conversation))
      : this.turnAt(Kind.conversationTip, conversation);
  }

  advance(turn: Turn): void {
    this.memory.set(Kind.conversationTip, turn.conversation, turn.index);
    const id = turn.facts.conversation;
    if (id !== undefined) this.memory.set(Kind.conversationId, hashText(id), turn.index);
  }

  private turnAt(kind: number, hash: number): Turn | undefined {
    const index = this.memory.get(kind, hash);
    return index < 0 ? undefined : this.turns[index];
  }

  private twinsAt(prompt: Prompt, position: number): Turn[] {
    const twins: Turn[] = [];
    for (
      let twin = this.turnAt(Kind.history, prompt.hashes[position] ?? 0);
      twin && twins.length < 4 * CANDIDATES;
      twin = twin.twin
    )
      twins.push(twin);
    return twins;
  }

  private isIntact(parent: Turn, prompt: Prompt): boolean {
    const end = prompt.historyStart + parent.historyBlocks;
    return (
      parent.staticHash === prompt.staticHash &&
      end <= prompt.length &&
      (parent.historyBlocks === 0 || this.twinsAt(prompt, end).includes(parent))
    );
  }

  private isTip(turn: Turn): boolean {
    return this.tipOf(turn.conversation) === turn;
  }

  /** The turn whose history this one holds, whole or edited. */
  private continued(turn: Turn, prompt: Prompt, replied: number): Turn | undefined {
    let position = prompt.length;
    let ancestor: Turn | undefined;
    for (; position > prompt.historyStart && !ancestor; position--)
      ancestor = this.bestTwin(turn, prompt, position, replied);
    if (ancestor) position++;
    const addsOneReply = prompt.blocks
      .slice(position, replied)
      .every((block) => isReply(block) || block.kind === 'result' || block.kind === 'other');
    if (ancestor && addsOneReply && this.isTip(ancestor)) return ancestor;

    const candidates = new Set<Turn>();
    const consider = (candidate: Turn | undefined) => {
      if (candidate && candidate !== ancestor && mayBeOne(candidate, turn)) candidates.add(candidate);
    };
    consider(this.tipOf(ancestor?.conversation));
    for (let i = replied - 1; i >= position && candidates.size < CANDIDATES; i--)
      consider(this.turnAt(Kind.lastBlock, prompt.blocks[i]?.hash ?? 0));
    let best = ancestor;
    let furthest = position;
    for (const candidate of candidates) {
      const kept = this.keptOf(candidate, prompt);
      if (kept <= furthest) continue;
      [best, furthest] = [candidate, kept];
      // Only the newest reply is left, so no other prompt is worth reading again.
      if (prompt.blocks.slice(kept, replied).every(isReply)) break;
    }
    return best;
  }

  /** Of the turns whose whole history ends here, the likeliest parent. Side calls often repeat a user's message. */
  private bestTwin(turn: Turn, prompt: Prompt, position: number, replied: number): Turn | undefined {
    let best: Turn | undefined;
    let most = 0;
    const twins = this.twinsAt(prompt, position);
    for (const twin of twins) {
      // Without a reply after it, the same history is a retry, which only a running conversation can have.
      if (!mayBeOne(twin, turn) || (position >= replied && !twin.continues)) continue;
      const same = twin.staticHash === prompt.staticHash;
      const alike = same || (twins.length > 1 && this.resembles(twin, prompt));
      const score =
        1 + (alike ? 8 : 0) + (this.isTip(twin) ? 4 : 0) + (same ? 2 : 0) + (twin.scope === prompt.scope ? 1 : 0);
      if (score > most) [best, most] = [twin, score];
    }
    return best;
  }

  private resembles(candidate: Turn, prompt: Prompt): boolean {
    const earlier = this.texts.prompt(candidate);
    return earlier !== undefined && !isOtherAgent(earlier, prompt);
  }

  /** How far into the prompt a candidate's own part of the history reaches; 0 if the likeness may be chance. */
  private keptOf(candidate: Turn, prompt: Prompt): number {
    const earlier = this.texts.prompt(candidate);
    if (!earlier) return 0;
    const { position, earlierPosition } = keptUntil(earlier, prompt);
    const last = earlier.blocks[earlierPosition - 1];
    if (!last || earlierPosition === earlier.historyStart) return 0;
    if (candidate.continues) {
      const inherited = earlier.historyStart + (candidate.parent?.historyBlocks ?? 0);
      const ownReply = earlier.blocks.findLastIndex(isReply) + 1;
      if (earlierPosition < Math.min(inherited + 1, ownReply)) return 0;
    } else if (!isReply(prompt.blocks[position] ?? last) || earlierPosition < earlier.length - 1) return 0;
    // One short block, such as "continue", is in many conversations.
    const kept = earlier.blocks
      .slice(Math.max(earlier.historyStart, earlierPosition - 4), earlierPosition)
      .filter(({ hash }) => prompt.blocks.findLast((block) => block.hash === hash));
    const telling = candidate.continues
      ? kept.some((block) => isReply(block) && block.weight > 8) ||
        kept.length >= 3 ||
        kept.some(({ kind }) => kind === 'result')
      : last.weight > 8 && this.resembles(candidate, prompt);
    return telling ? position : 0;
  }

  /** The turn that this one follows although it keeps none of its messages: an edited first turn, or a compaction. */
  private rewritten(turn: Turn, prompt: Prompt, replied: number): Turn | undefined {
    const opening = prompt.blocks.slice(prompt.historyStart, prompt.historyStart + 3);
    const named = this.tipOf(turn.facts.conversation);
    if (named && turn.facts.rare?.compacted) return named;

    const recent = this.turns.slice(Math.max(0, turn.index - CANDIDATES), turn.index).reverse();
    const candidates = [named, this.turnAt(Kind.staticPart, prompt.staticHash), ...recent];
    if (!replied && !candidates.some((candidate) => candidate?.continues)) return undefined;
    for (const candidate of new Set(candidates)) {
      if (!candidate?.hasPrompt || !mayBeOne(candidate, turn)) continue;
      const shrank = candidate.continues && candidate.historyBlocks > prompt.length - prompt.historyStart;
      if ((!replied && !shrank) || !this.isTip(candidate)) continue;
      if (candidate.staticHash !== prompt.staticHash && !this.resembles(candidate, prompt)) continue;
      if (shrank && opening.some(readsLikeSummary)) return candidate;
      if (this.carriesReplyOf(candidate, prompt) || (replied && this.editsOpeningOf(candidate, prompt)))
        return candidate;
    }
    return undefined;
  }

  private carriesReplyOf(candidate: Turn, prompt: Prompt): boolean {
    const reply = this.texts.reply(candidate).findLast(({ kind }) => kind !== 'thinking');
    if (!reply || reply.weight < 8) return false;
    const start = plainText(reply).trim().slice(0, 200);
    const history = prompt.blocks.slice(prompt.historyStart);
    const carrier = history.findLast(
      (block) => block.hash === reply.hash || (block.kind === 'text' && plainText(block).includes(start)),
    );
    // Few-shot examples hold replies too, but then the earlier request had them already.
    return carrier !== undefined && !this.texts.prompt(candidate)?.blocks.some(({ hash }) => hash === carrier.hash);
  }

  private editsOpeningOf(candidate: Turn, prompt: Prompt): boolean {
    const earlier = this.texts.prompt(candidate);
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

  /** The newest turn that starts as this one does, or nearly. */
  private resembled(prompt: Prompt): Turn | undefined {
    const [sameOpening, sameStatic] = this.openings(prompt).map((hash) => this.turnAt(Kind.opening, hash));
    if (sameOpening) return sameOpening;
    const smallHistory = prompt.weightAt(prompt.length) - prompt.weightAt(prompt.historyStart) < FINGERPRINT_WEIGHT;
    if (sameStatic && smallHistory) return sameStatic;

    const otherScope = prompt.historyStart > 0 ? this.turnAt(Kind.staticPart, prompt.staticHash) : undefined;
    const alike = fingerprints(prompt).map((hash) => this.turnAt(Kind.fingerprint, hash));
    const candidates = [sameStatic ?? otherScope, ...alike].filter((one, i, all) => one && all.indexOf(one) === i);
    if (candidates.length === 1 && (sameStatic ?? otherScope)) return sameStatic ?? otherScope;
    let best: Turn | undefined;
    let most = 0;
    for (const candidate of candidates) {
      const earlier = candidate && this.texts.prompt(candidate);
      const shared = earlier ? resemblance(earlier, prompt) : 0;
      if (shared > most) [best, most] = [candidate, shared];
    }
    return best;
  }

  /** The cache keys of the prompt up to its first message, and up to the end of its static part. */
  private openings(prompt: Prompt): number[] {
    const { historyStart, length } = prompt;
    const first = chain(prompt.scope, prompt.contentAt(Math.min(length, historyStart + 1)));
    return historyStart > 0 ? [first, chain(prompt.scope, prompt.staticHash)] : [first];
  }
}

/** Two requests to which the log gives different conversation ids are never one conversation. */
function mayBeOne({ facts: a }: Turn, { facts: b }: Turn): boolean {
  return a.conversation === b.conversation || a.conversation === undefined || b.conversation === undefined;
}

/** Hashes of parts of the opening, of which one is likely to survive a changed value or a changed order. */
function fingerprints(prompt: Prompt): number[] {
  const hashes: number[] = [];
  let tools = 0;
  let system: Block | undefined;
  let message: Block | undefined;
  for (let i = 0; i < Math.min(prompt.length, prompt.historyStart + 4); i++) {
    const block = prompt.blocks[i];
    if (!block || isReply(block)) break;
    if (block.kind === 'tool') tools += block.hash % 2 ** 32;
    else if (i < prompt.historyStart) system = block.weight > (system?.weight ?? 0) ? block : system;
    else message = block.weight > (message?.weight ?? FINGERPRINT_WEIGHT) ? block : message;
  }
  if (prompt.weightAt(prompt.length) < prompt.rules.minimum / 2) return hashes;
  if (tools) hashes.push(tools);
  for (const block of [system, message]) {
    if (!block) continue;
    const text = block.content;
    if (typeof text !== 'string' || text.length < 400) hashes.push(block.hash);
    else
      hashes.push(hashText(text.slice(0, 160)), hashText(text.slice(-160)), hashText(longestLine(text).slice(0, 160)));
  }
  return hashes;
}

function longestLine(text: string): string {
  let [start, length] = [0, 0];
  for (let from = 0; from < Math.min(text.length, SEARCHED); ) {
    const end = (text.indexOf('\n', from) + 1 || text.length + 1) - 1;
    if (end - from > length) [start, length] = [from, end - from];
    from = end + 1;
  }
  return text.slice(start, start + length);
}
