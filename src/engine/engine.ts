import path from 'node:path';
import { loadHash } from '../common/hash';
import type { Workspace } from '../source/workspace';
import type { Engine, EngineEvents, Problem, Reading, Settings } from './api';
import { inspectionOf } from './inspect';
import { LogTraffic } from './log-traffic';
import { Reporter } from './report';
import type { ComparedRun } from './reports/compare';
import { latestTurn } from './reports/latest';
import { ProblemBlames } from './reports/problem-blames';
import { emptyProject, PROJECT_FILE, readProject, writeAccepted } from './reports/project-file';
import { rowColumns } from './reports/rows';
import { hitTrend } from './reports/trend';
import { Session } from './session';

const SKIPPED_SHOWN = 1000;

export async function createEngine(events: EngineEvents): Promise<Engine> {
  await loadHash();
  let settings: Settings = { roots: [], prices: {} };
  let project = emptyProject();
  let projectRead = Promise.resolve();
  /** The latest call of `open`. An earlier one that still waits for the project files gives way to it. */
  let opening: object | undefined;
  let prices = settings.prices;
  const start = (revision: number) => new Session(prices, revision, () => events.onChange());
  let session = start(0);
  const traffic = new LogTraffic(() => session);
  const buffers = new Map<string, string>();
  let current: Workspace | undefined;
  /** The source layer loads on first use, as a plain report never needs it. */
  const workspace = async () => {
    const { Workspace } = await import('../source/workspace');
    if (!current) {
      current = new Workspace(settings.roots, (path) => traffic.isLog(path));
      for (const [path, text] of buffers) current.setBuffer(path, text);
    }
    return current;
  };
  const blameProblem = async ({ example, id }: Problem) => {
    const [files, found] = [await workspace(), await blame(example, id)];
    return { blame: found, texts: new Map(found.sources.map(({ path }) => [path, files.text(path) ?? ''])) };
  };
  const newBlames = () => new ProblemBlames(blameProblem, () => events.onChange());
  let blames = newBlames();
  let baseline: ComparedRun | undefined;
  const blame: Engine['blame'] = async (id, problem) =>
    (await import('./blame')).blameTurn(await workspace(), traffic, id, problem);
  const reporter = () =>
    new Reporter(session, {
      acceptedReasons: project.accepted,
      baseline,
      ...(settings.roots.length > 0 && { blames, blameFinding: blame }),
    });
  const projectFolders = () => settings.projectFolders ?? settings.roots;
  const applyPrices = () => {
    const next = { ...project.prices, ...settings.prices };
    if (JSON.stringify(next) === JSON.stringify(prices)) return;
    prices = next;
    session.reprice(prices);
    events.onChange();
  };
  /** Reads the project files again, after any reading that is under way. */
  const reloadProject = () =>
    (projectRead = projectRead.then(async () => {
      project = await readProject(projectFolders());
      applyPrices();
      events.onChange();
    }));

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
      const moved = JSON.stringify({ ...next, prices: null }) !== JSON.stringify({ ...settings, prices: null });
      settings = next;
      applyPrices();
      if (!moved) return;
      current = undefined;
      blames.sourceSaved();
      void reloadProject();
    },
    async open(sources, options) {
      const request = (opening = {});
      await projectRead;
      if (opening !== request) return;
      session.close();
      session = start(session.revision);
      blames = newBlames();
      await session.open(sources, options);
    },
    cancel: () => session.cancel(),
    close() {
      opening = undefined;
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
        internalErrors: session.internalErrors,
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
      session.reviseSides();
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
    async openBaseline(source) {
      await projectRead;
      baseline = await (await import('./reports/baseline')).readBaseline(source, start(0), project.accepted);
      return baseline.run;
    },
    async accept(problem, reason) {
      const [folder] = projectFolders();
      if (folder === undefined) throw new Error('No workspace folder is open.');
      const file = await writeAccepted(folder, problem, reason);
      await reloadProject();
      return file;
    },

    blame,
    blameBlock: async (id, block) => (await import('./blame')).blameBlock(await workspace(), traffic, id, block),
    sections: async (path) => (await import('./lenses')).sectionsOf(await workspace(), traffic, path),
    warnings: async (path) => (await workspace()).warnings(path),
    setBuffer(path, text) {
      if (text === undefined) buffers.delete(path);
      else buffers.set(path, text);
      current?.setBuffer(path, text);
      blames.sourceEdited();
    },
    sourcesChanged(paths) {
      if (paths) current?.changed(paths);
      else current = undefined;
      blames.sourceSaved();
      if (paths?.some((file) => path.basename(file) === PROJECT_FILE)) void reloadProject();
    },
  };
}
