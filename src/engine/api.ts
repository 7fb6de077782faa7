/** The engine's one interface. Everything here survives a structured clone, so it can cross to a worker. */

import type { Conversation, Evidence, Finding, ModelNote, PrefixVariants, Problem, Totals } from '../analysis/results';
import type { LogStatus, SkipReason } from '../log/types';
import type { Usage } from '../providers/call';
import type { PriceOverride } from '../providers/prices';
import type { Blame, Warning } from '../source/types';

export type * from '../analysis/results';
export type { LogStatus, SkipReason } from '../log/types';
export type { Usage } from '../providers/call';
export type { PriceOverride } from '../providers/prices';
export type { Acceptance, Blame, Source, SourceRange, Warning } from '../source/types';

export interface Engine {
  configure(settings: Settings): void;
  /** Reads these files, folders and globs, in place of any earlier ones. `-` is standard input. */
  open(sources: string[], options: { follow: boolean }): Promise<void>;
  /** Stops reading, and keeps what has been read. */
  cancel(): void;
  close(): void;
  /** The logs that belong to the workspace folders, newest first. Their content is not read. */
  findLogs(): Promise<FoundLog[]>;

  /** The part of the overview that takes no time to work out. */
  reading(): Reading;
  overview(): Overview;
  /** The costliest first. `total` counts those past the limit too. */
  conversations(limit: number): { total: number; list: Conversation[] };
  /** The rows that changed after revision `since`, or from index `from` on, at most `limit` of them. */
  rows(request: { since?: number; from?: number; limit: number }): RowPage;
  turn(id: number): TurnDetail | undefined;
  /** Both prompts as text. Without `against`, the turn is compared with its parent. */
  diff(id: number, options?: { against?: number; problem?: string }): PromptDiff | undefined;
  promptMap(id: number): PromptMap | undefined;
  /** Everything in the CLI's JSON but the wording and the sources. */
  report(options: { requests: boolean }): Promise<Report>;

  /** Who wrote this turn's divergence or, given a problem, that problem's break in this turn. */
  blame(id: number, problem?: string): Promise<Blame>;
  /** Who wrote a block of the prompt map. */
  blameBlock(id: number, block: number): Promise<Blame>;
  sections(path: string): Promise<Section[]>;
  warnings(path: string): Promise<Warning[]>;
  /** The unsaved text of a source file; `undefined` once it is saved or closed. */
  setBuffer(path: string, text: string | undefined): void;
  /** These source files were created, changed or deleted. */
  sourcesChanged(paths: string[]): void;
}

export interface EngineEvents {
  /** Something in `overview` or `rows` is new. Fired as a long read goes on, too. */
  onChange(): void;
}

export interface Settings {
  /** Workspace folders, as absolute paths. */
  roots: string[];
  /** By model name. */
  prices: Record<string, PriceOverride>;
}

export interface FoundLog {
  /** A path to pass to `open`. */
  path: string;
  /** More paths that belong to the same session, such as its subagents' folder. */
  related: string[];
  origin: 'workspace' | 'claude-code' | 'codex';
  modified: number;
  size: number;
}

export interface Skipped {
  file: string;
  line: number;
  reason: SkipReason;
}

export type Reading = Pick<Overview, 'logs' | 'analysed' | 'turns' | 'hasPrompts' | 'skipped'>;

export interface Overview {
  revision: number;
  logs: LogStatus[];
  /** While logs that have been read are analysed in time order: the share that is done. */
  analysed?: number;
  turns: number;
  /** How many of them have their prompt in the log. With none, there are no diffs. */
  hasPrompts: boolean;
  totals: Totals;
  /** Ranked by waste. */
  problems: Problem[];
  variants: PrefixVariants[];
  models: ModelNote[];
  /** The first 1,000. */
  skipped: Skipped[];
  skippedCount: number;
  /** The newest turn of a main conversation, and when its cache entry runs out, if that is known. */
  latest?: { id: number; hitRatio: number | null; expiresAt?: number };
}

/** The timeline's data: a column per field, a row per turn, in time order. NaN is unknown. */
export interface RowPage {
  revision: number;
  /** The index of the first row here. Rows from this index on replace those that the caller has. */
  from: number;
  total: number;
  columns: Record<RowColumn, Float64Array>;
}

export type RowColumn =
  | 'id'
  | 'time'
  | 'lifetimeMs'
  | 'conversation'
  | 'agent'
  /** 1 for a subagent or a side call. */
  | 'side'
  /** An index into `Overview.models`. */
  | 'model'
  | 'input'
  | 'cacheRead'
  | 'cacheWrite'
  | 'output'
  /** 1 where the counts are predicted, for want of usage. */
  | 'predicted'
  | 'readUsd'
  | 'writeUsd'
  | 'uncachedUsd'
  | 'outputUsd'
  | 'wastedUsd'
  | 'lostTokens'
  /** An index into `causes`, or -1. */
  | 'cause'
  /** 0 for none, 1 for a divergence too small for a finding, 2 for a note, 3 for a fault. */
  | 'mark';

/** The first byte at which a prompt differs from another. */
export interface Divergence {
  path: string;
  /** Absent where the difference is not inside a string. */
  byte?: number;
  evidence: Evidence;
}

export interface TurnDetail {
  id: number;
  /** Its row. */
  index: number;
  file: string;
  line: number;
  time?: number;
  model: string;
  conversation: number;
  parent?: number;
  hasPrompt: boolean;
  usage: Usage | null;
  /** The simulator's prediction, and the estimated size of a prompt that has no usage. */
  expectedRead: number | null;
  estimatedInput?: number;
  costUsd: number | null;
  uncachedCostUsd: number | null;
  finding?: Finding;
  divergence?: Divergence;
  providerReason?: string;
}

export interface DiffSide {
  turn: number;
  index: number;
  text: string;
  /** The first diverging character in `text`, as UTF-16 offsets. Equal where this side has nothing there. */
  start: number;
  end: number;
}

export interface PromptDiff {
  before: DiffSide;
  after: DiffSide;
  /** Absent when the later prompt only adds to the earlier one; the offsets then mark the first addition. */
  divergence?: Divergence;
  finding?: Finding;
  /** The tokens from the last surviving entry to the end of what could have been read. */
  lostTokens: number;
}

export interface PromptMap {
  blocks: MapBlock[];
  /** Token positions. All but the total and the read of a turn with usage are estimates. */
  total: number;
  read: number | null;
  divergence?: number;
  /** The end of the text that every request of this agent has shared. */
  staticEnd?: number;
}

export interface MapBlock {
  path: string;
  tier: 'tools' | 'system' | 'messages';
  role: string;
  /** A tool's name, or the start of the text. */
  label: string;
  start: number;
  tokens: number;
  breakpoint: boolean;
}

/** A range of source whose text reaches a prompt. */
export interface Section {
  startLine: number;
  endLine: number;
  tokens: number;
  /** The tokens that an edit here would turn from a read into a miss. */
  invalidates: number;
  invalidatesUsd: number | null;
  /** Not seen in traffic, so `invalidates` counts only what the source shows. */
  lowerBound: boolean;
  /** The turn that the figures come from. */
  turn?: number;
  /** With unsaved changes in the section: the first edited line, which the figures are then for. */
  editedLine?: number;
  /** Set when the section breaks the cache now. */
  breaks?: Pick<Problem, 'id' | 'cause' | 'example' | 'requests' | 'lostTokens' | 'wastedUsd'>;
}

export interface Report extends Pick<Overview, 'logs' | 'totals' | 'problems' | 'variants' | 'models' | 'skipped'> {
  /** The costliest 20, or with `requests` all of them. */
  conversations: Conversation[];
  conversationCount: number;
  findings: (Finding & { turn: number; file: string; line: number })[];
  requests?: ReportedRequest[];
}

export interface ReportedRequest {
  file: string;
  line: number;
  conversation: number;
  model: string;
  usage: Usage | null;
  expectedRead: number | null;
  estimatedInput?: number;
  costUsd: number | null;
  uncachedCostUsd: number | null;
  wastedUsd: number | null;
}
