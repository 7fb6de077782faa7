import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { loadHash } from '../common/hash';
import { Prices } from '../providers/prices';
import { factsOf } from '../providers/facts';
import { Routes } from '../providers/route';
import type { Engine, EngineEvents, Reading, Settings } from './api';
import { inspectionOf } from './inspect';
import { LogTraffic } from './log-traffic';
import { Reporter } from './report';
import type { ComparedRun } from './reports/compare';
import { latestTurn } from './reports/latest';
import { emptyProject, PROJECT_FILE, readProject, writeAccepted } from './reports/project-file';
import { rowColumns } from './reports/rows';
import { SourceAccess } from './reports/source-access';
import { hitTrend } from './reports/trend';
import { Session } from './session';

const SKIPPED_SHOWN = 1000;

export async function createEngine(events: EngineEvents): Promise<Engine> {
  await loadHash();
  const onChange = () => events.onChange();
  let settings: Settings = { roots: [], prices: {} };
  let project = emptyProject();
  let projectRead = Promise.resolve();
  let prices = settings.prices;
  const newSession = (revision: number) => new Session(prices, revision, onChange, project.endpoints);
  let session = newSession(0);
  /** The latest call of `open`. An earlier one that still waits for the project files gives way to it. */
  let opened: { sources: string[]; follow: boolean } | undefined;
  let baseline: ComparedRun | undefined;
  const traffic = new LogTraffic(() => session);
  const source = new SourceAccess(traffic, onChange);
  const reporter = () =>
    new Reporter(session, {
      acceptedReasons: project.accepted,
      baseline,
      source: source.hasRoots ? source : undefined,
    });
  const projectFolders = () => settings.projectFolders ?? settings.roots;

  async function open(sources: string[], { follow }: { follow: boolean }): Promise<void> {
    const request = { sources, follow };
    opened = request;
    await projectRead;
    if (opened !== request) return;
    session.close();
    session = newSession(session.revision);
    source.forgetBlames();
    await session.open(sources, { follow });
  }

  function applyPrices(): void {
    const next = { ...project.prices, ...settings.prices };
    if (isDeepStrictEqual(next, prices)) return;
    prices = next;
    session.reprice(prices);
    onChange();
  }

  /** Reads the project files again, after any reading that is under way. */
  function reloadProject(): Promise<void> {
    const openBefore = opened;
    projectRead = projectRead.then(async () => {
      const { endpoints } = project;
      project = await readProject(projectFolders());
      applyPrices();
      onChange();
      // An endpoint's rules are applied as each call is read. A later `open` gets the new rules by itself.
      if (opened && opened === openBefore && !isDeepStrictEqual(endpoints, project.endpoints))
        void open(opened.sources, opened);
    });
    return projectRead;
  }

  const reading = (): Reading => ({
    logs: session.statuses(),
    analysed: session.analysed,
    turns: session.store.timeline.turns.length,
    hasPrompts: session.store.prompts.hasPrompts,
    skipped: session.skipped.slice(0, SKIPPED_SHOWN),
    projectErrors: project.errors,
  });

  return {
    configure(next) {
      const moved = !isDeepStrictEqual({ ...next, prices: null }, { ...settings, prices: null });
      settings = next;
      applyPrices();
      if (!moved) return;
      source.setRoots(next.roots, next.trusted === true);
      void reloadProject();
    },
    open,
    cancel: () => session.cancel(),
    close() {
      opened = undefined;
      session.close();
    },

    reading,
    overview(filter) {
      const { summary, skipped } = session;
      const [part, ofRuns] = [summary.filtered(filter), summary.filtered({ runs: filter?.runs })];
      return {
        ...reading(),
        revision: session.revision,
        turns: part.turns.length,
        allTurns: summary.turns.length,
        totals: part.totals(),
        problems: reporter().listed(filter),
        variants: part.variants(),
        models: summary.models(),
        runs: summary.runs(),
        choices: {
          models: ofRuns.models().map(({ name }) => name),
          causes: [...new Set(ofRuns.problems().map(({ cause }) => cause))],
        },
        skippedCount: skipped.length,
        failedCalls: session.store.index.failures.length,
        internalErrors: session.internalErrors,
        unlogged: session.unlogged(),
        latest: latestTurn(summary),
      };
    },
    conversations(limit, filter, from = 0) {
      const { summary } = session;
      const kept = summary.conversationWithKey(filter?.conversation);
      return summary.filtered({ ...filter, conversation: undefined }).conversations.list({ from, limit }, kept);
    },
    runs: () => session.summary.runs(),
    matching: (filter) => Uint32Array.from(session.summary.filtered(filter).turns, ({ index }) => index),
    rows({ since, from: asked, limit }) {
      session.reviseRows();
      const { timeline } = session.store;
      const total = timeline.turns.length;
      const from = Math.min(
        total,
        asked ?? (since === undefined ? 0 : total),
        since === undefined ? total : timeline.changedSince(since),
      );
      return { revision: session.revision, from, total, columns: rowColumns(session.summary, from, limit) };
    },
    ...inspectionOf(() => session),
    trend: (cells, filter) => hitTrend(session.summary.filtered(filter), cells),
    report: (request) => reporter().report(request),
    requests: (page, filter) => reporter().requests(filter, page),
    findings: (page, filter) => reporter().findings(filter, page),
    blamedProblems: (filter, options) => reporter().blamed(filter, options),
    compare: (before, after) => reporter().compare(before, after),
    async openBaseline(file) {
      await projectRead;
      baseline = await (await import('./reports/baseline')).readBaseline(file, newSession(0), project.accepted);
      return baseline.run;
    },
    async accept(problem, reason) {
      const [folder] = projectFolders();
      if (folder === undefined) throw new Error('No workspace folder is open.');
      const file = await writeAccepted(folder, problem, reason);
      await reloadProject();
      return file;
    },

    priceOf(call) {
      const facts = factsOf(call, undefined, new Routes(project.endpoints))?.facts;
      return (facts && new Prices(prices).bill(facts, call.usage)?.total) ?? null;
    },

    blame: (id, problem) => source.blame(id, problem),
    blameBlock: async (id, block) => (await import('./blame')).blameBlock(await source.workspace(), traffic, id, block),
    sections: (file, filter, sent) => source.sections(file, reporter().listed(filter), sent),
    sentSource: (file) => source.sentSource(file),
    sourceFiles: async (folder) => (await source.workspace()).filesIn(folder),
    warnings: async (file) => (await source.workspace()).warnings(file),
    setBuffer: (file, text) => source.setBuffer(file, text),
    sourcesChanged(files) {
      source.changed(files);
      if (files?.some((file) => path.basename(file) === PROJECT_FILE)) void reloadProject();
    },
  };
}
