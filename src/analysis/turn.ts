import type { Block } from '../providers/block';
import type { Usage } from '../providers/call';
import type { Prompt } from '../providers/prompt';
import type { Facts } from '../providers/facts';
import type { FactsList } from './facts-list';
import type { Verdict } from './verdict';

/** What is kept of a prompt. A weight is a rough count of tokens, made from the text's length. */
export interface Shape {
  weight: number;
  historyBlocks: number;
  /** How many blocks of the history the last breakpoint covers. */
  breakpointDepth: number;
  /** The hash of the tools and the system prompt. */
  staticHash: number;
  /** The hash of the model, the endpoint and every setting in the cache key. */
  scope: number;
  /** Where the tools and the system prompt end, in tokens and in weight. */
  staticSize: number;
  staticWeight: number;
  /** It carries its parent's history to another agent, in a conversation of its own. */
  borrows: boolean;
  /** Its usage is far too small for its prompt, as a mock's is, so the analysis predicts the usage. */
  mocked: boolean;
  /** The usage showed that the turn was healthy, so this shape was taken from its parent, and no prompt was read. */
  inherited: boolean;
  /** For a turn without usage: the billed turn whose tokens per weight gave its size. */
  sizedLike: Turn | undefined;
}

/** The shape of every turn that has no prompt. */
const NO_PROMPT: Shape = Object.freeze({
  weight: 0,
  historyBlocks: 0,
  breakpointDepth: 0,
  staticHash: 0,
  scope: 0,
  staticSize: 0,
  staticWeight: 0,
  borrows: false,
  mocked: false,
  inherited: false,
  sizedLike: undefined,
});

/** A request, without its text. A log may hold a million, so each field costs megabytes. */
export class Turn {
  /** Its place in time order. */
  index = -1;
  /** A later line showed that it does not count: its response was an error, or it only wraps other calls. */
  withdrawn = false;
  hasPrompt = false;
  parent: Turn | undefined = undefined;
  conversation = -1;
  agent = -1;
  /** The prompt's tokens: reported, or else roughly estimated. */
  size = 0;
  shape = NO_PROMPT;
  lifetimeMs = 0;
  expectedRead: number | undefined = undefined;
  /** It changes something that its parent had sent. */
  diverges = false;
  verdict: Verdict | undefined = undefined;

  constructor(
    /** Its place in the order of arrival. */
    readonly id: number,
    private readonly factsList: FactsList,
  ) {}

  get facts(): Readonly<Facts> {
    return this.factsList.get(this.id);
  }

  set facts(facts: Facts) {
    this.factsList.set(this.id, facts, this.order);
  }

  /** Its time or, if it has none, that of the line before it. */
  get order(): number {
    return this.factsList.orderOf(this.id);
  }

  /** It carries its parent's conversation on. Otherwise it starts a conversation that resembles the parent's. */
  get continues(): boolean {
    return this.parent?.conversation === this.conversation;
  }

  /** Forgets an earlier analysis. */
  reset(): void {
    this.verdict = this.expectedRead = undefined;
    this.shape = NO_PROMPT;
    this.diverges = false;
  }

  get staticHash(): number {
    return this.shape.staticHash;
  }

  /** The usage of one pass over the prompt. Server tools make the top level a sum of several passes. */
  get pass(): Usage | undefined {
    const usage = this.facts.rare?.firstPass ?? this.facts.usage;
    return usage?.input && !this.shape.mocked ? usage : undefined;
  }

  /** The tokens that a later request could read. A hosted tool's results are billed as input, but never sent back. */
  get repeatable(): number {
    return (this.facts.rare?.hostedTools && this.pass?.cacheRead) || this.size;
  }

  /** The time since an earlier turn, if both times are known. */
  since({ facts: { time } }: Turn): number | undefined {
    return time === undefined || this.facts.time === undefined ? undefined : this.facts.time - time;
  }

  /** Whether the recorder put both turns in one run. Logs that it did not write count as one. */
  isInRunOf(other: Turn): boolean {
    return this.facts.run?.id === other.facts.run?.id;
  }
}

/** Gives the analysis the text that turns do not keep. */
export interface Texts {
  prompt(turn: Turn): Prompt | undefined;
  reply(turn: Turn): Block[];
  /** The turn whose stored response this one adds to. */
  stored(turn: Turn): Turn | undefined;
  /** Whether the prompt costs nothing more to get, because the turn's own line holds all of it. */
  isAtHand(turn: Turn): boolean;
  /** Whether the log says that the prompt only adds messages to the previous one of its conversation. */
  onlyAdds(turn: Turn): boolean;
  /** This turn's prompt is unlikely to be asked for again. */
  release(turn: Turn): void;
}
