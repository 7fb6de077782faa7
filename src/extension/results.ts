import { paced } from '../common/paced';
import type { Comparison, Filter, ListedProblem, Overview, Run } from '../engine/api';
import type { ProblemPlace } from '../webview/protocol';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import type { OpenLogs } from './open-logs';
import type { SourceSync } from './source-sync';
import { ALL_RUNS, type Scope, type ViewState } from './view-state';

/** The first few problems are blamed by themselves, so that they need not wait for the rest. */
const BLAME_LIMITS = [3, 50];

/** The engine's latest answers about the requests in scope. Every view takes its figures from here. */
export class Results extends Disposables {
  private readonly changed = this.emitter();
  readonly onDidChange = this.changed.event;

  /** Absent until the engine has answered for the present logs. */
  overview?: Overview;
  /** The filter that `overview` is for. */
  filter: Filter = {};
  /** The one run that is shown, unless several are. */
  run?: Run;
  /** The problems of the shown runs that the rest of the filter hides. */
  hidden: ListedProblem[] = [];
  /** By problem id. They are found in the background, as is the comparison with the run before. */
  places: Record<string, ProblemPlace> = {};
  comparison?: Comparison;
  /** Why the engine is not running. */
  failure?: string;

  /** Counts requests for an overview, so that only the answer to the latest is shown. */
  private asked = 0;

  constructor(
    private readonly engine: EngineClient,
    private readonly logs: OpenLogs,
    private readonly view: ViewState,
    sources: SourceSync,
  ) {
    super();
    const refreshNow = () => void this.refresh().catch(engine.report);
    this.own(engine.onDidChange(this.refreshSoon));
    this.own(logs.onDidConfigure(refreshNow));
    this.own(view.onDidChangeScope(refreshNow));
    this.own(sources.onDidChange(this.blame));
    this.own(
      logs.onDidOpen((read) => {
        this.overview = this.run = this.comparison = undefined;
        this.filter = {};
        this.hidden = [];
        this.places = {};
        this.changed.fire();
        void read.then(refreshNow);
      }),
    );
    this.own(
      engine.onDidFail((failure) => {
        this.failure = failure;
        this.changed.fire();
      }),
    );
  }

  get isReading(): boolean {
    return this.overview?.logs.some((log) => log.state === 'reading') ?? true;
  }

  /** An overview goes through the whole log, so a growing log gets at most a fifth of the engine's time for it. */
  private readonly refreshSoon = paced(
    () => this.refresh().catch(this.engine.report),
    (tookMs) => Math.max(100, Math.min(4 * tookMs, 2000)),
  );

  private async refresh(): Promise<void> {
    const { api } = this.engine;
    const { scope } = this.view;
    const asked = ++this.asked;
    const { generation } = this.logs;
    let filter = filterFor(scope, this.overview?.runs ?? []);
    let overview = await api.overview(filter);
    // The overview lists the runs, so only now is it known whether there is a newer one.
    if (!isSame(filter, filterFor(scope, overview.runs))) {
      filter = filterFor(scope, overview.runs);
      overview = await api.overview(filter);
    }
    const wider = isSame(filter, { runs: filter.runs }) ? undefined : await api.overview({ runs: filter.runs });
    if (asked !== this.asked || generation !== this.logs.generation) return;

    if (this.overview && !isSame(filter, this.filter)) this.view.deselectOutside(filter).catch(this.engine.report);
    const shown = new Set(overview.problems.map(({ id }) => id));
    const run = shownRun(scope, overview.runs);
    if (run?.id !== this.run?.id) this.comparison = undefined;
    this.overview = overview;
    this.filter = filter;
    this.run = run;
    this.hidden = wider?.problems.filter(({ id }) => !shown.has(id)) ?? [];
    this.failure = undefined;
    this.changed.fire();
    this.blame();
  }

  private readonly blame = paced(
    () => this.blameAndCompare().catch(this.engine.report),
    (tookMs) => Math.max(300, Math.min(4 * tookMs, 3000)),
  );

  private async blameAndCompare(): Promise<void> {
    const { overview, run, filter } = this;
    if (!overview || this.isReading) return;
    const { api } = this.engine;
    const { generation } = this.logs;
    const isCurrent = () => generation === this.logs.generation && run?.id === this.run?.id;
    for (const limit of BLAME_LIMITS) {
      const blamed = await api.blamedProblems(filter, { limit });
      if (!isCurrent()) return;
      const found = blamed.map(({ id, source, fix, changedFiles }) => [id, { source, fix, changedFiles }] as const);
      const isAll = blamed.length < limit || limit === BLAME_LIMITS.at(-1);
      this.places = { ...(isAll ? undefined : this.places), ...Object.fromEntries(found) };
      this.changed.fire();
      if (isAll) break;
    }
    if (run?.previous === undefined) return;
    const comparison = await api.compare({ runs: [run.previous] }, { runs: [run.id] });
    if (!isCurrent()) return;
    this.comparison = comparison;
    this.changed.fire();
  }
}

/** The run to show, which by default is the newest recording. A transcript or a production log is shown whole. */
function shownRun({ run }: Scope, runs: Run[]): Run | undefined {
  if (runs.length === 1) return runs[0];
  if (run === ALL_RUNS) return undefined;
  const newest = runs.at(-1);
  return runs.find(({ id }) => id === run) ?? (newest?.recorded ? newest : undefined);
}

function filterFor(scope: Scope, runs: Run[]): Filter {
  const { conversation, model, cause } = scope;
  const run = runs.length > 1 ? shownRun(scope, runs) : undefined;
  return { runs: run && [run.id], conversation, model, cause };
}

function isSame(a: Filter, b: Filter): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
