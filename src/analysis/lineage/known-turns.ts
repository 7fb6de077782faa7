import type { Prompt } from '../../providers/prompt';
import { isOtherAgent } from '../compare/overlap';
import { Kind, type Memory } from '../memory';
import type { Texts, Turn } from '../turn';

/** How many turns of one kind are weighed as a parent. */
export const CANDIDATES = 4;

/** The turns analysed so far, by what a later request may have in common with them. */
export class KnownTurns {
  private readonly numbers = new Map<string, number>();

  constructor(
    private readonly memory: Memory,
    readonly turns: readonly Turn[],
    readonly texts: Texts,
  ) {}

  get(kind: number, hash: number): Turn | undefined {
    return this.at(this.memory.get(kind, hash));
  }

  /** Returns the turn that it replaces. */
  set(kind: number, hash: number, turn: Turn): Turn | undefined {
    return this.at(this.memory.set(kind, hash, turn.index));
  }

  private at(index: number): Turn | undefined {
    return index < 0 ? undefined : this.turns[index];
  }

  /** The newest turn of a conversation, by our number or by the log's id. */
  tipOf(conversation: number | string | undefined): Turn | undefined {
    if (conversation === undefined) return undefined;
    return typeof conversation === 'string'
      ? this.get(Kind.conversationId, this.numberOf(conversation))
      : this.get(Kind.conversationTip, conversation);
  }

  /** A key for a conversation id of the log's. */
  private numberOf(id: string): number {
    let number = this.numbers.get(id);
    if (number === undefined) this.numbers.set(id, (number = this.numbers.size));
    return number;
  }

  isTip(turn: Turn): boolean {
    return this.tipOf(turn.conversation) === turn;
  }

  /** Makes a turn the newest of its conversation. */
  advance(turn: Turn): void {
    this.set(Kind.conversationTip, turn.conversation, turn);
    const id = turn.facts.conversation;
    if (id !== undefined) this.set(Kind.conversationId, this.numberOf(id), turn);
  }

  /** The newest turns whose whole history is this prompt's up to a position. */
  twinsAt(prompt: Prompt, position: number): Turn[] {
    const twins: Turn[] = [];
    let twin = this.get(Kind.history, prompt.hashAt(position));
    for (; twin && twins.length < 4 * CANDIDATES; twin = twin.twin) twins.push(twin);
    return twins;
  }

  isSameAgent(candidate: Turn, prompt: Prompt): boolean {
    if (candidate.staticHash === prompt.staticHash) return true;
    const earlier = this.texts.prompt(candidate);
    return earlier !== undefined && !isOtherAgent(earlier, prompt);
  }
}

/** Two requests to which the log gives different conversation ids are never one conversation. */
export function mayBeOne({ facts: a }: Turn, { facts: b }: Turn): boolean {
  return a.conversation === b.conversation || a.conversation === undefined || b.conversation === undefined;
}
