import { chain } from '../../common/hash';
import type { Prompt } from '../../providers/prompt';
import { isOtherAgent } from '../compare/overlap';
import type { Memory, MemoryTable } from '../memory';
import type { Texts, Turn } from '../turn';

/** How many turns of one kind are weighed as a parent. */
export const CANDIDATES = 4;
/** How many turns with the very same history are weighed. Side calls and retries make many. */
const TWINS = 16;

/** Finds the newest turn that had some hash, within one run. */
class TurnTable {
  constructor(
    private readonly table: MemoryTable,
    private readonly known: KnownTurns,
  ) {}

  /** Looks among the turns of the same run as `asker`. */
  get(asker: Turn, hash: number): Turn | undefined {
    return this.known.at(this.table.get(this.keyOf(asker, hash)));
  }

  /** Returns the turn that it replaces. */
  set(turn: Turn, hash: number): Turn | undefined {
    return this.known.at(this.table.set(this.keyOf(turn, hash), turn.index));
  }

  private keyOf(turn: Turn, hash: number): number {
    return turn.facts.run ? chain(this.known.runKey(turn), hash) : hash;
  }
}

/** The turns analysed so far, by what a later request may have in common with them. */
export class KnownTurns {
  /** By one of the newest blocks of the history. */
  readonly byLastBlock: TurnTable;
  readonly byStaticPart: TurnTable;
  readonly byOpening: TurnTable;
  readonly byFingerprint: TurnTable;
  /** By the name of the explicit cache that the prompt starts with. */
  readonly byResource: TurnTable;
  private readonly byHistory: TurnTable;
  private readonly byConversationId: TurnTable;
  /** By a turn's index: the turn before it that had the same history. */
  private readonly twins: MemoryTable;
  /** By our number for a conversation: its newest turn. */
  private readonly tips: MemoryTable;
  /** By run: the newest turn of any earlier recording, as it was when the run began. */
  private readonly runsBefore: MemoryTable;
  /** At key 0: the newest turn of a recording that reached a provider. */
  private readonly newestRecorded: MemoryTable;
  /** A small number for each id of a run or a conversation. */
  private readonly numbers = new Map<string, number>();

  constructor(
    memory: Memory,
    readonly turns: readonly Turn[],
    readonly texts: Texts,
  ) {
    const turnTable = () => new TurnTable(memory.table(), this);
    this.byLastBlock = turnTable();
    this.byStaticPart = turnTable();
    this.byOpening = turnTable();
    this.byFingerprint = turnTable();
    this.byResource = turnTable();
    this.byHistory = turnTable();
    this.byConversationId = turnTable();
    this.twins = memory.table();
    this.tips = memory.table();
    this.runsBefore = memory.table();
    this.newestRecorded = memory.table();
  }

  at(index: number | undefined): Turn | undefined {
    return index === undefined ? undefined : this.turns[index];
  }

  runKey({ facts: { run } }: Turn): number {
    return run ? this.numberOf(run.id) : 0;
  }

  private numberOf(id: string): number {
    let number = this.numbers.get(id);
    if (number === undefined) this.numbers.set(id, (number = this.numbers.size + 1));
    return number;
  }

  /** The newest turn of a conversation, by our number for it. */
  tipOf(conversation: number): Turn | undefined {
    return this.at(this.tips.get(conversation));
  }

  isTip(turn: Turn): boolean {
    return this.tipOf(turn.conversation) === turn;
  }

  /** The newest turn to which the log gives the same conversation id as to this one. */
  namedBefore(turn: Turn): Turn | undefined {
    const id = turn.facts.conversation;
    return id === undefined ? undefined : this.byConversationId.get(turn, this.numberOf(id));
  }

  /** A turn of the recording before this turn's. A replay has a cache of its own, so it follows no recording. */
  runBefore(turn: Turn): Turn | undefined {
    if (!turn.facts.run || turn.facts.rare?.replayed) return undefined;
    const earlier = this.at(this.runsBefore.get(this.runKey(turn)) ?? this.newestRecorded.get(0));
    return earlier && !earlier.isInRunOf(turn) ? earlier : undefined;
  }

  /** Makes a turn the newest of its conversation and of its run. */
  advance(turn: Turn): void {
    const { conversation, run, rare } = turn.facts;
    this.tips.set(turn.conversation, turn.index);
    if (conversation !== undefined) this.byConversationId.set(turn, this.numberOf(conversation));
    if (!run || rare?.replayed) return;
    const before = this.newestRecorded.set(0, turn.index) ?? turn.index;
    if (this.runsBefore.get(this.runKey(turn)) === undefined) this.runsBefore.set(this.runKey(turn), before);
  }

  rememberHistory(turn: Turn, prompt: Prompt): void {
    const twin = this.byHistory.set(turn, prompt.hashAt(prompt.length));
    if (twin && twin !== turn) this.twins.set(turn.index, twin.index);
  }

  /** The newest turns of the asker's run whose whole history is this prompt's up to a position. */
  twinsAt(asker: Turn, prompt: Prompt, position: number): Turn[] {
    const twins: Turn[] = [];
    let twin = this.byHistory.get(asker, prompt.hashAt(position));
    for (; twin && twins.length < TWINS; twin = this.at(this.twins.get(twin.index))) twins.push(twin);
    return twins;
  }

  isSameAgent(candidate: Turn, prompt: Prompt): boolean {
    if (candidate.staticHash === prompt.staticHash) return true;
    const earlier = this.texts.prompt(candidate);
    return earlier !== undefined && !isOtherAgent(earlier, prompt);
  }
}

/** Whether the log itself says which conversation a turn is in. */
export function isNamed({ facts }: Turn): boolean {
  return facts.conversation !== undefined && !facts.rare?.looseConversation;
}

/** Requests of two runs are never one conversation, nor are those to which the log gives different ids. */
export function mayBeOne(a: Turn, b: Turn): boolean {
  return a.isInRunOf(b) && (a.facts.conversation === b.facts.conversation || !isNamed(a) || !isNamed(b));
}
