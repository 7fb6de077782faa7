/** What the engine says of a part of the logs, of runs and of two runs side by side. */

import type { Conversation, Finding, ModelNote, PrefixVariants, Problem, Totals } from '../../analysis/results';
import type { Cause } from '../../common/causes';
import type { RunInfo } from '../../common/recorded';
import type { LogStatus, SkipReason } from '../../log/types';
import type { Usage } from '../../providers/call';
import type { Blame, Source } from '../../source/types';
import type { InternalError } from '../scheduler';
import type { UnloggedUsage } from '../unlogged';

/** Picks requests. A request must fit every field that is given. The values stay valid when the logs are reopened. */
export interface Filter {
  /** Ids of runs. */
  runs?: string[];
  /** A model's name. */
  model?: string;
  /** A `ListedConversation.key`. */
  conversation?: string;
  /** Keeps the requests that have this cause, and lists only the problems with it. */
  cause?: Cause;
  /** In ms since 1970. `since` is inclusive and `until` is not. A request with no time fits neither. */
  since?: number;
  until?: number;
}

/** One execution of one version of a program. */
export interface Run extends RunInfo {
  /** False where the log names no run, so that this stands for a version of the prompt or for a whole log. */
  recorded: boolean;
  /** When it began, in ms since 1970. For a replay, this is when the replay ran. */
  time?: number;
  /** The id of the run to compare it with: the one that it replays, or else the last one of the same command. */
  previous?: string;
  requests: number;
  /** The calls that a replay answered with a stand-in, because no recorded call matched. */
  standIns: number;
  /** The absolute paths of its logs. */
  logs: string[];
}

export interface ListedConversation extends Conversation {
  /** Unlike `id`, this stays the same when the logs grow or are reopened. */
  key: string;
  totals: ReportTotals;
}

export interface ReportTotals extends Totals {
  /** Given when some requests have no billed usage: the totals with the simulator's prediction for those. */
  predicted?: Pick<Totals, 'input' | 'cacheRead' | 'cacheWrite' | 'hitRatio' | 'costUsd' | 'wastedUsd'>;
}

/** Why a team lives with a problem, and where that is written down. */
export interface Accepted {
  reason: string;
  by: 'comment' | 'project-file';
}

export interface ListedProblem extends Problem {
  /** An accepted problem keeps its cost, and fails no gate. A comment shows here once the problem has been blamed. */
  accepted?: Accepted;
  /** Its waste as a share of the cost of all requests in the filter. */
  shareOfSpend: number | null;
  /** Its waste for each 1,000 requests in the filter. */
  usdPer1000Requests: number | null;
  /** Its waste in 30 days at the same rate. Given when the requests span a day or more. */
  usdPerMonth?: number;
}

/** Where a record stands. Line 0 stands for the whole file. */
export interface LogLine {
  file: string;
  line: number;
}

export interface BlamedProblem extends ListedProblem, Pick<Blame, 'fix' | 'changedFiles'> {
  /** Null without a workspace, or where no line is to blame. */
  source: Source | null;
  /** Other places that fit as well as `source`. */
  alternatives: Source[];
  /** Where its example stands in the log. */
  seenAt: LogLine;
}

export interface BlamedFinding extends Finding, LogLine {
  turn: number;
  source: Source | null;
}

/** What a comparison needs of one request, billed or else predicted. A saved report keeps these. */
export interface Step extends Pick<Totals, 'input' | 'cacheWrite' | 'costUsd' | 'wastedUsd'> {
  conversation: number;
  cacheRead: number | null;
  /** Its size is predicted at the rate of tokens that a billed request had. */
  scaled?: boolean;
  /** The id of its finding's problem, and that finding's loss. */
  problem?: string;
  lostTokens?: number;
}

export type LikeTotals = NonNullable<ReportTotals['predicted']> &
  Pick<ReportTotals, 'requests' | 'requestsWithoutUsage' | 'lostTokens' | 'predicted'>;

export interface Comparison {
  beforeRun?: Run;
  afterRun?: Run;
  before: ReportTotals;
  after: ReportTotals;
  /** Given when the runs differ in length: the totals of the requests that both have, which are the fair ones to compare. */
  likeForLike?: { requests: number; before: LikeTotals; after: LikeTotals };
  /**
   * Given when either run is predicted, which leaves its output unknown: the cost of the input alone, of the requests
   * that both runs have. These are then the fair costs to compare. They are null where no fair ones are known.
   */
  inputCostUsd?: { before: number | null; after: number | null };
  /** Gone, although the later run had requests that would have shown them. They are given as they were before. */
  fixed: BlamedProblem[];
  /** In both runs. They are given as they are now. */
  remaining: RemainingProblem[];
  introduced: BlamedProblem[];
  /** Not seen in the later run, with no evidence of a fix. */
  unconfirmed: UnconfirmedProblem[];
}

export interface RemainingProblem extends BlamedProblem {
  /** It loses clearly more tokens for each request than it did. */
  worse: boolean;
}

export interface UnconfirmedProblem extends BlamedProblem {
  /** Too few of the later requests could have shown it, both runs had the same source, or a replay cannot tell. */
  doubt: 'not-exercised' | 'same-source' | 'recorded-times';
}

export interface LatestTurn {
  id: number;
  hitRatio: number | null;
  /** When its cache entry runs out, if that is known. */
  expiresAt?: number;
  /** What the next request would have to send again after the entry has run out, and what that would cost extra. */
  coldTokens: number;
  coldUsd: number | null;
}

export interface Page {
  from: number;
  limit: number;
}

export interface TrendCell {
  hitRatio: number | null;
  fault: boolean;
}

export interface Skipped extends LogLine {
  reason: SkipReason;
}

export interface ReportRequest {
  filter?: Filter;
  /** Lists every request and every conversation too. */
  requests?: boolean;
  /** Leaves out the lists that grow with the log, for a caller that asks for them page by page or not at all. */
  paged?: boolean;
  /** What to compare the filtered requests with. */
  before?: Filter | 'baseline';
  gate?: GateRules;
}

/** Everything in the CLI's JSON but the wording. */
export interface Report {
  logs: LogStatus[];
  runs: Run[];
  hasPrompts: boolean;
  totals: ReportTotals;
  problems: BlamedProblem[];
  variants: PrefixVariants[];
  models: ModelNote[];
  skipped: Skipped[];
  internalErrors: InternalError[];
  unlogged: UnloggedUsage[];
  /** The costliest 20, or with `requests` all of them. */
  conversations: ListedConversation[];
  conversationCount: number;
  findings: BlamedFinding[];
  requests?: ReportedRequest[];
  /** In time order, for a later comparison. Left out for a long log, whose figures hardly depend on its length. */
  steps?: Step[];
  comparison?: Comparison;
  gate?: Gate;
}

export interface ReportedRequest extends LogLine {
  conversation: number;
  model: string;
  usage: Usage | null;
  expectedRead: number | null;
  estimatedInput?: number;
  costUsd: number | null;
  uncachedCostUsd: number | null;
  wastedUsd: number | null;
}

export interface GateRules {
  failOnFault?: boolean;
  /** Fails only on the faults that the report's comparison finds new or worse. */
  onlyNew?: boolean;
  minHitRatio?: number;
  /** The most waste to allow, as a share of the cost. Accepted problems do not count. */
  maxWaste?: number;
  /** Calls that the recorder saw and could not write. */
  unloggedCalls?: number;
}

export interface Gate {
  passed: boolean;
  checks: GateCheck[];
}

export type GateCheck = { passed: boolean } & (
  | {
      kind: 'gap';
      gap: 'unread-logs' | 'unread-lines' | 'unread-calls' | 'unlogged-calls' | 'internal-errors';
      count: number;
    }
  | { kind: 'no-requests' }
  /** The log has neither prompts nor cache counts, so no fault could show in it. */
  | { kind: 'no-evidence' }
  | { kind: 'faults'; faults: number; requests: number; accepted: number }
  | { kind: 'baseline'; introduced: number; worse: number }
  | { kind: 'hit-ratio'; ratio: number | null; minimum: number; predicted: boolean }
  | { kind: 'waste'; share: number | null; maximum: number; priced: boolean; predicted: boolean }
);
