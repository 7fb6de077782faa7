import { type Cause, traits } from '../common/causes';
import type { Bytes, Tokens, Utf16Units } from '../common/units';
import type { Evidence, NoteReason } from './results';

/** Where a change lies in text that should be static, in terms that hold from one run to the next. */
export interface TextPlace {
  /** Which block of the prompt holds it, and the changed stretch of that block's text. */
  block: number;
  start: Utf16Units;
  end: Utf16Units;
  /** A hash of the words that introduce the change. */
  label: number;
  /** A hash of a few unchanged words, which tells one agent's prompt from another's. */
  signature: number;
}

/** What a request left out of its history. */
export interface Trim {
  /** The tokens that a fix would have to send again. */
  tokens: Tokens;
  /** What could be read with the trim as it is, and a breakpoint right before it. */
  unchanged: Tokens;
}

/** One thing that stands between a request and the read that it could have had. */
export interface Obstacle {
  cause: Cause;
  /** The most that could be read if this were the only obstacle. */
  ceiling: Tokens;
  evidence: Evidence;
  path?: string;
  byte?: Bytes;
  place?: TextPlace;
  /** For a change in the tools or the history, which has no place: whose they are. */
  agentMark?: number;
  /** Set where this request alone shows that the obstacle is no fault. Otherwise the ledger decides. */
  noteReason?: NoteReason;
  /** A small loss is no fault unless it recurs. A slight one is not even reported unless it recurs. */
  minor?: 'small' | 'slight';
  trim?: Trim;
}

/** Why a request read less than it could have. */
export interface Verdict {
  /** What a well-built request would have read, and what this one did. */
  ideal: Tokens;
  read: Tokens;
  /** `read` is the simulator's, as the log has no figure. */
  predicted: boolean;
  /** The first is the finding. The rest would break the cache once it is fixed. */
  obstacles: [Obstacle, ...Obstacle[]];
}

/** Whether the obstacle also keeps the request from writing to the cache. */
export function preventsWrites({ cause, evidence }: Obstacle): boolean {
  return traits[cause].preventsWrites === true || evidence.variant === 'stalled';
}
