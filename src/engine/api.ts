/** The engine's one interface. Everything here survives a structured clone, so it can cross to a worker. */

import type { ModelNote, PrefixVariants, Problem } from '../analysis/results';
import type { Cause } from '../common/causes';
import type { LogStatus } from '../log/types';
import type { Usage } from '../providers/call';
import type { PriceOverride } from '../providers/prices';
import type { Blame, Warning } from '../source/types';
import type { Inspection } from './inspection';
import type { ProjectFileError } from './reports/project-file';
import type { RowPage } from './reports/rows';
import type {
  BlamedFinding,
  BlamedProblem,
  Comparison,
  Filter,
  LatestTurn,
  ListedConversation,
  ListedProblem,
  Page,
  Report,
  ReportedRequest,
  ReportRequest,
  ReportTotals,
  Run,
  Skipped,
  TrendCell,
} from './reports/types';
import type { InternalError } from './scheduler';
import type { UnloggedUsage } from './unlogged';

export type * from '../analysis/results';
export type { LogStatus, SkipReason } from '../log/types';
export type { Usage } from '../providers/call';
export type { PriceOverride } from '../providers/prices';
export type * from '../source/types';
export type * from './inspection';
export type { RowColumn, RowPage } from './reports/rows';
export type * from './reports/types';

export interface Engine extends Inspection {
  /** Also starts to read the project files of the workspace folders. `open` waits for them. */
  configure(settings: Settings): void;
  /** Reads these files, folders and globs, in place of any earlier ones. `-` is standard input. */
  open(sources: string[], options: { follow: boolean }): Promise<void>;
  /** Stops reading, and keeps what has been read. */
  cancel(): void;
  close(): void;

  /** The part of the overview that takes no time to work out. */
  reading(): Reading;
  overview(filter?: Filter): Overview;
  /**
   * The costliest first. `total` counts those past the limit too. A conversation that the filter names does not narrow
   * the list, and is always in it.
   */
  conversations(limit: number, filter?: Filter, from?: number): { total: number; list: ListedConversation[] };
  /** Oldest first. */
  runs(): Run[];
  /** The indexes of the rows that fit the filter, in order. */
  matching(filter: Filter): Uint32Array;
  /** The rows that changed after revision `since`, or from index `from` on, at most `limit` of them. */
  rows(request: { since?: number; from?: number; limit: number }): RowPage;
  /** The hit ratio over time, in at most this many cells. */
  trend(cells: number, filter?: Filter): TrendCell[];
  report(request: ReportRequest): Promise<Report>;
  /** A page of the filter's requests in log order, and the findings among the requests of such a page. */
  requests(page: Page, filter?: Filter): Promise<ReportedRequest[]>;
  findings(page: Page, filter?: Filter): Promise<BlamedFinding[]>;
  /** The problems of `overview`, with their sources: the costliest `limit` of them, or only the one with this `id`. */
  blamedProblems(filter?: Filter, options?: { limit?: number; id?: string }): Promise<BlamedProblem[]>;
  /** Compares two parts of the open logs, such as `{ runs: [id] }`. */
  compare(before: Filter | 'baseline', after: Filter): Promise<Comparison>;
  /**
   * Reads a saved JSON report, or else logs, apart from the open logs, to compare them with. Resolves to its run if it
   * has just one. Rejects with a whole sentence that names what is wrong.
   */
  openBaseline(source: string): Promise<Run | undefined>;
  /**
   * Accepts a problem in the project file of the first workspace folder. With no reason, it takes the problem out of
   * that file. Resolves to the file's path.
   */
  accept(problem: string, reason: string | undefined): Promise<string>;
  /** What a call with this usage would cost, in USD. Null if the model has no known price. */
  priceOf(call: { url: string; model: string; usage: Usage }): number | null;

  /** Who wrote this turn's divergence or, given a problem, that problem's break in this turn. */
  blame(id: number, problem?: string): Promise<Blame>;
  /** Who wrote a block of the prompt map. */
  blameBlock(id: number, block: number): Promise<Blame>;
  /** Only the problems in the filter mark a section as breaking the cache. `sent` may be from an earlier session. */
  sections(path: string, filter?: Filter, sent?: SentSource): Promise<Section[]>;
  /** What the last sections of a file were measured against. Kept, it lets a saved edit outlive a restart. */
  sentSource(path: string): SentSource | undefined;
  warnings(path: string): Promise<Warning[]>;
  /** The source files in a folder of the workspace. */
  sourceFiles(folder: string): Promise<string[]>;
  /** The unsaved text of a source file; `undefined` once it is saved or closed. */
  setBuffer(path: string, text: string | undefined): void;
  /** These source files or project files were created, changed or deleted. With no paths, any source file may have been. */
  sourcesChanged(paths?: string[]): void;
}

export interface EngineEvents {
  /** Something in `overview` or `rows` is new. Fired as a long read goes on, too. */
  onChange(): void;
}

export interface Settings {
  /** Workspace folders, as absolute paths. */
  roots: string[];
  /** Where to look for project files, if not in `roots`. */
  projectFolders?: string[];
  /** Whether programs such as git may be run in those folders. */
  trusted?: boolean;
  /** By model name. They win over the prices in a project file. */
  prices: Record<string, PriceOverride>;
}

export interface FoundLog {
  /** A path to pass to `open`. */
  path: string;
  title?: string;
  origin: 'workspace' | 'claude-code' | 'codex';
  modified: number;
  size: number;
}

export type Reading = Pick<Overview, 'logs' | 'analysed' | 'turns' | 'hasPrompts' | 'skipped' | 'projectErrors'>;

export interface Overview {
  revision: number;
  logs: LogStatus[];
  /** While logs that have been read are analysed in time order: the share that is done. */
  analysed?: number;
  /** How many turns fit the filter, and how many there are. */
  turns: number;
  allTurns: number;
  /** Whether any turn has its prompt in the log. With none, there are no diffs. */
  hasPrompts: boolean;
  totals: ReportTotals;
  /** Ranked by waste. */
  problems: ListedProblem[];
  variants: PrefixVariants[];
  /** All models and all runs, whatever the filter. Runs are oldest first. */
  models: ModelNote[];
  runs: Run[];
  /** What the filter's runs hold, whatever its other fields say. */
  choices: { models: string[]; causes: Cause[] };
  projectErrors: ProjectFileError[];
  /** The first 1,000. */
  skipped: Skipped[];
  skippedCount: number;
  /** Model calls that got an error or no answer. They are not turns. */
  failedCalls: number;
  /** Errors of ours. Each one may have left a request out. */
  internalErrors: InternalError[];
  /** Input that a log counts, and has no requests for. */
  unlogged: UnloggedUsage[];
  /** The newest turn of a main conversation, whatever the filter. */
  latest?: LatestTurn;
}

/** The text that a source file had when some requests were made. */
export interface SentSource {
  text: string;
  /** Identifies those requests. */
  requests: string;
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
