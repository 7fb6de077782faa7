/** What the page and the extension say to each other. The page sends ids, never paths or commands. */

import type {
  BlamedProblem,
  Comparison,
  Engine,
  Filter,
  ListedProblem,
  Overview,
  PromptMap,
  RowPage,
  Run,
  Source,
  TurnDetail,
  Viewpoint,
} from '../engine/api';

export interface Host extends PageActions {
  /** The strings of the display language, and the present state. */
  start(): { bundle: Record<string, string>; snapshot: Snapshot; selection?: Target };
  rows(request: Parameters<Engine['rows']>[0]): Promise<RowPage & { generation: number }>;
  /** The indexes of the rows that fit a filter. */
  matching(filter: Filter): Promise<Uint32Array>;
  turn(target: Target): Promise<TurnDetail | undefined>;
  promptMap(target: Target): Promise<PromptMap | undefined>;
  source(target: Target): Promise<Source | undefined>;
  select(target: Target | undefined): void;
}

/** What a click or a key on the page can do in the editor. */
export interface PageActions {
  /** Opens a break's diff and source. With `anyDiff`, a request that only appends opens its diff too. */
  reveal(target: Target, anyDiff?: boolean): Promise<void>;
  step(direction: 1 | -1): Promise<void>;
  /** Works out a turn's diff ahead of a likely click. */
  prepareDiff(turn: number): void;
  showDiff(target: Target): Promise<void>;
  showSource(target: Target, part?: SourcePart): Promise<void>;
  showBlock(turn: number, block: number): Promise<void>;
  showLogLine(turn: number): Promise<void>;
  /** By its index in `Overview.skipped`. */
  showSkipped(index: number): Promise<void>;
  clearFilter(field: FilterField): Promise<void>;
  /** Widens the scope until it holds this turn. */
  includeTurn(turn: number): Promise<void>;
  run(action: Action): Promise<void>;
  runOnProblem(action: ProblemAction, problem: string): Promise<void>;
}

export interface PageEvents {
  onSnapshot(snapshot: Snapshot): void;
  onRows(): void;
  /** With `restored`, the selection is the one from before a reload. */
  onSelect(selection: Target | undefined, restored: boolean): void;
}

export type Action =
  | 'openLog'
  | 'openSample'
  | 'resetSample'
  | 'closeLog'
  | 'record'
  | 'replay'
  | 'chooseRun'
  | 'showNewestRun'
  | 'filter'
  | 'clearFilters'
  | 'cancel'
  | 'readAgain'
  | 'dropDeleted'
  | 'editLogs'
  | 'editProjectFile'
  | 'setPrices';

export type ProblemAction = 'replay' | 'copyFixRequest' | 'copyFix' | 'accept' | 'unaccept';

export type FilterField = 'conversation' | 'model' | 'cause';

/** A request, seen beside its parent or beside an earlier request, or where one problem breaks it. */
export interface Target extends Viewpoint {
  turn: number;
}

/**
 * Names a place by its part in the blame, so that a link still holds after the file was edited or renamed. A number is
 * a step on the way from the blamed line to the model call.
 */
export type SourcePart = 'best' | 'candidates' | 'computed' | number;

export type ProblemPlace = Pick<BlamedProblem, 'source' | 'fix' | 'changedFiles'>;

/** An entry of `cacheblame.logs` that is not read. */
export interface IgnoredLog {
  name: string;
  reason: 'outside' | 'no-folder' | 'unknown-variable';
}

export interface Snapshot {
  /** Names the open logs, so that a saved zoom is restored only for the same ones. */
  key: string;
  generation: number;
  /** The results for the requests that fit `filter`. */
  overview?: Overview;
  filter: Filter;
  /** The one run that is shown, unless several are. */
  run?: Run;
  comparison?: Comparison;
  /** The problems of the shown runs that the filter hides. */
  hidden: ListedProblem[];
  /** By problem id. */
  places: Record<string, ProblemPlace>;
  /** Words for what the page knows only by id. */
  names: { logs: string; run: string; conversation?: string };
  /** Why the engine is not running. */
  failure?: string;
  ignored: IgnoredLog[];
  /** The mistakes in `cacheblame.prices`. */
  priceErrors: string[];
  /** The entries of the user's settings, or of their pick, that match no log. */
  unmatched: string[];
  showing: 'workspace' | 'picked' | 'sample';
  isRecording: boolean;
  /** Only a trusted workspace may run programs. */
  trusted: boolean;
}
