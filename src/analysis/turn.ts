import type { Cause, Severity } from '../common/causes';
import type { Block } from '../providers/block';
import type { Usage } from '../providers/call';
import type { Prompt } from '../providers/prompt';
import type { Facts } from '../providers/request';
import type { Evidence } from './results';

/** One thing that stands between a request and the read that it could have had. */
export interface Obstacle {
  cause: Cause;
  severity: Severity;
  /** The most that could be read if this were the only obstacle. */
  ceiling: number;
  path?: string;
  byte?: number;
  evidence: Evidence;
}

/** Why a request read less than it could have. */
export interface Verdict {
  /** What a well-built request would have read, and what this one did. */
  ideal: number;
  read: number;
  /** `read` is the simulator's, as the log has no figure. */
  predicted: boolean;

  /** The first is the finding. The rest would break the cache once it is fixed. */
  obstacles: [Obstacle, ...Obstacle[]];
}

/** A request, without its text. The analysis fills in everything after `facts`. */
export class Turn {
  /** Its place in time order. */
  index = -1;
  /** A later line showed that it does not count: its response was an error, or it only wraps other calls. */
  withdrawn = false;
  parent: Turn | undefined = undefined;
  /** It carries its parent's conversation on, rather than starting one that resembles it. */
  continues = false;
  /** It carries its parent's history to another agent, in a conversation of its own. */
  borrows = false;
  /** An earlier turn with the same history, which can no longer be looked up directly. */
  twin: Turn | undefined = undefined;
  conversation = -1;
  agent = -1;
  /** The prompt's tokens: reported, or else roughly estimated. */
  size = 0;
  /** Of the prompt: its rough weight, how many of its blocks are history, and its hashes. All 0 without one. */
  weight = 0;
  historyBlocks = 0;
  staticHash = 0;
  scope = 0;
  /** Where the tools and the system prompt end, in tokens and in weight. */
  staticSize = 0;
  staticWeight = 0;
  lifetimeMs = 0;
  expectedRead: number | undefined = undefined;
  /** It changes something that its parent had sent. */
  diverges = false;
  /** Its usage is far too small for its prompt, as a mock's is, so the analysis predicts it instead. */
  mocked = false;
  verdict: Verdict | undefined = undefined;

  constructor(
    /** Its place in the order of arrival. */
    readonly id: number,
    public facts: Facts,
    /** Its time or, if it has none, that of the line before it. */
    public order: number,
    public hasPrompt: boolean,
  ) {}

  /** Forgets an earlier analysis. */
  reset(): void {
    this.twin = this.verdict = this.expectedRead = undefined;
    this.weight = this.historyBlocks = this.staticHash = this.scope = this.staticSize = this.staticWeight = 0;
    this.diverges = this.borrows = this.mocked = false;
  }

  /** The usage of one pass over the prompt. Server tools make the top level a sum of several. */
  get pass(): Usage | undefined {
    const usage = this.facts.rare?.firstPass ?? this.facts.usage;
    return usage?.input && !this.mocked ? usage : undefined;
  }

  /** The tokens that a later request could read. A hosted tool's results are billed as input, but never sent back. */
  get repeatable(): number {
    return (this.facts.rare?.hostedTools && this.pass?.cacheRead) || this.size;
  }

  /** The time since an earlier moment, if both are known. */
  since(time: number | undefined): number | undefined {
    return time === undefined || this.facts.time === undefined ? undefined : this.facts.time - time;
  }
}

/** Gives the analysis the text that turns do not keep. */
export interface Texts {
  prompt(turn: Turn): Prompt | undefined;
  reply(turn: Turn): Block[];
  /** The turn whose stored response this one adds to. */
  stored(turn: Turn): Turn | undefined;
  /** This turn's prompt is unlikely to be asked for again. */
  release(turn: Turn): void;
}

/** Whether the obstacle also keeps the request from writing to the cache. */
export function preventsWrites({ cause, evidence }: Obstacle): boolean {
  return (
    cause === 'no-breakpoint' ||
    cause === 'cache-ignored' ||
    cause === 'below-minimum' ||
    evidence.variant === 'stalled'
  );
}

/** A loss of fewer tokens is never worth a fault. */
export const LEAST_FAULT = 256;

/** Whether a read is far enough below what it could have been for a finding. */
export function fallsShort(read: number, ideal: number): boolean {
  const lost = ideal - read;
  return lost > 0.05 * ideal && (lost >= 2000 || lost >= ideal / 2);
}
