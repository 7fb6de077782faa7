/** What the analysis concludes, as codes and values. Front ends word them. */

import type { Cause, Severity } from '../common/causes';
import type { RunInfo } from '../common/recorded';
import type { Bytes, Tokens } from '../common/units';
import type { Server } from '../providers/endpoints';
import type { MissingPrice } from '../providers/prices';
import type { Assumption } from '../providers/rules';

/** Something that a verdict takes to be true, although neither the log nor the provider says so. */
export type Guess =
  | Assumption
  /** That the changed setting, account or port is a part of the cache key. */
  | 'key'
  /** That the parent, which was chosen by its size, is the true one. */
  | 'parent'
  /** That two requests overlapped, where the log has no durations. */
  | 'overlap'
  /** That a self-hosted model's chat template would keep the reasoning of earlier turns, if that were sent. */
  | 'template'
  /** That the cache counts are true, where a gateway may have zeroed them or left them out. */
  | 'counts';

/** The facts behind a finding. Which are present depends on the cause. */
export interface Evidence {
  /** The changed text or value as it was and as it is, cut to a quotable length. */
  before?: string;
  after?: string;
  /** The unchanged text on each side of it. */
  lead?: string;
  trail?: string;
  /** The tool, setting or header concerned. */
  name?: string;
  tier?: 'tools' | 'system' | 'messages';
  /** A finer kind than the cause. */
  variant?:
    | 'added'
    | 'removed'
    | 'reordered'
    | 'reply'
    | 'thinking'
    | 'stalled'
    | 'missing'
    | 'unreported'
    | 'never-hits'
    | 'best-effort'
    | 'batch'
    | 'usage-only'
    | 'per-conversation'
    | 'between-runs'
    | 'inserted'
    | 'moved'
    | 'retold'
    | 'rolling'
    | 'server-dropped'
    | 'endpoint'
    | 'turned-off'
    | 'template'
    | 'evicted';
  /** A count of messages, blocks or tokens, and the provider's limit on it. */
  count?: number;
  limit?: number;
  gapMs?: number;
  lifetimeMs?: number;
  /** The guesses that the finding rests on. */
  assumed?: Guess[];
  /** The loss itself rests on one of those guesses, so it has no price. */
  doubtful?: boolean;
  /** The self-hosted server that answered; `other` where the log does not show which it is. */
  server?: Server | 'other';
  /** The provider's own reason for the miss. */
  providerReason?: string;
}

/** A miss that the program accepts on purpose. */
export type Design = 'handoff' | 'fallback' | 'summary' | 'bulk-trim' | 'tenants' | 'key-per-conversation' | 'deploy';

/** Why a miss is a note and not a fault. */
export type NoteReason =
  | Design
  /** The fix would add more to the bill than it saves. */
  | 'fix-costs-more'
  /** The losses are too small a part of the bill. */
  | 'small'
  /** The log does not prove the loss. */
  | 'doubtful'
  /** It follows from when a replay's calls were recorded, which no edit can change. */
  | 'recorded-times'
  /** No request could have done better. */
  | 'unavoidable'
  /** Nothing in the requests explains the miss. */
  | 'unexplained';

/** A request that read less than it could have. */
export interface Finding {
  cause: Cause;
  /** That of its problem. */
  severity: Severity;
  noteReason?: NoteReason;
  path?: string;
  byte?: Bytes;
  lostTokens: Tokens;
  /** Null when the model has no known price. */
  wastedUsd: number | null;
  /** The log has no usage for this request, so the miss is the simulator's prediction. */
  predicted: boolean;
  evidence: Evidence;
  /** The id of its problem. */
  problem: string;
}

/** How a fix deals with text that the program now takes out of its history. */
export type TrimFix = 'keep' | 'trim-in-bulk' | 'breakpoint';

/** The requests replayed with one more problem fixed. The saving is net of what the fix adds. */
export interface WhatIf {
  /** For a problem that trims the history: the fix that saves the most. */
  fix?: TrimFix;
  hitRatioBefore: number;
  hitRatioAfter: number;
  savedUsd: number | null;
}

/** The findings that share a cause and a place. */
export interface Problem {
  /** Made from its cause and its place, so the same in every run. It holds no log text: `volatile-time-3fa9c1`. */
  id: string;
  cause: Cause;
  severity: Severity;
  noteReason?: NoteReason;
  /** The ids of the runs that show it, oldest first. */
  runs: string[];
  /** The field at fault, as a JSON Pointer into the example's request. */
  path?: string;
  byte?: Bytes;
  evidence: Evidence;
  requests: number;
  lostTokens: Tokens;
  wastedUsd: number | null;
  /** The time that a self-hosted server spent on computing the lost tokens again, where the server reports it. */
  lostMs?: number;
  predicted: boolean;
  /** The latest turn that shows it. */
  example: number;
  whatIf?: WhatIf;
  /** For a trim that pays: what keeping the text would have added to the bill, as a share of its input part. */
  keepingAdds?: number;
  /** It costs nothing yet, because this other problem breaks the cache earlier in the same requests. */
  behind?: string;
  /** How many requests in a row have been free of it, where chance is unlikely to explain that. It proves no fix. */
  stoppedFor?: number;
  /**
   * The hit ratio of the affected agents up to its last finding, and since. It is given only when a later run of other
   * code could have shown the problem, and did not.
   */
  fixed?: { hitRatioBefore: number; hitRatioAfter: number };
  /** The value went back to an earlier one (A, B, A), so it should be chosen once. */
  flaps?: boolean;
  /** For expiries: the longer lifetime on offer, and what it would have saved after its more expensive writes. */
  longerLifetime?: { lifetimeMs: number; savedUsd: number | null; pays: boolean };
}

export interface Totals {
  /** Requests with any non-zero count. */
  requests: number;
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  /** Null when no request reports its cache reads. */
  hitRatio: number | null;
  /** Sums over the priced requests; null when none is priced. */
  costUsd: number | null;
  uncachedCostUsd: number | null;
  wastedUsd: number | null;
  lostTokens: Tokens;
  /** The time that self-hosted servers spent on the lost tokens; null where none reports its time. */
  lostMs: number | null;
  unpricedRequests: number;
  /** Requests logged without usage. They are analysed by prediction and left out of the sums above. */
  requestsWithoutUsage: number;
  /** Those of `requests` whose usage is far too small for their prompt. They too are analysed by prediction. */
  mockedRequests: number;
}

/** One execution of one version of a program. */
export interface RunIdentity {
  /** A recording's own id. In other logs, `version-1`, and the next number from each deploy on. */
  id: string;
  /** What the recorder knows of it. Absent where the run was inferred. */
  info?: RunInfo;
}

export interface Conversation {
  id: number;
  /** Conversations that share their tools and system prompt, or nearly, have one agent. */
  agent: number;
  /** The start of the first user message, or else the log's id for the conversation. May be empty. */
  title: string;
  model: string;
  /** A subagent or a side call. */
  side: boolean;
  turns: number;
  totals: Totals;
}

/** One agent whose conversations start with different static prefixes. */
export interface PrefixVariants {
  agent: number;
  variants: number;
  conversations: number;
  /** Where they split, and a turn that shows it. */
  path: string;
  byte?: Bytes;
  example: number;
  evidence: Evidence;
  /** What sharing one prefix would have saved. */
  savedTokens: number;
  /** Findings cover all of it, so it is no further saving. */
  counted: boolean;
  savedUsd: number | null;
}

export interface ModelNote {
  name: string;
  priced: boolean;
  /** The model is not in the rules, so its family's rules are assumed. */
  assumed: boolean;
  selfHosted?: boolean;
  /** The price that the user could give. */
  missing?: MissingPrice;
}
