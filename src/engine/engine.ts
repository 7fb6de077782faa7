import path from 'node:path';
import { loadHash } from '../common/hash';
import type { Workspace } from '../source/workspace';
import type { Engine, EngineEvents, Problem, Reading, Settings } from './api';
import { inspectionOf } from './inspect';
import { LogTraffic } from './log-traffic';
import { reportOf } from './report';
import { compareRuns } from './reports/compare';
import { listConversations } from './reports/conversations';
import { latestTurn } from './reports/latest';
import { ProblemBlames } from './reports/problem-blames';
import { ProblemLists } from './reports/problem-lists';
import { emptyProject, PROJECT_FILE, readProject, writeAccepted } from './reports/project-file';
import { rowColumns } from './reports/rows';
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
    const files = await workspace();
    const blame = await (await import('./blame')).blameTurn(files, traffic, example, id);
    return { blame, texts: new Map(blame.sources.map(({ path }) => [path, files.text(path) ?? ''])) };
  };
  const newBlames = () => new ProblemBlames(blameProblem, () => events.onChange());
  let blames = newBlames();
  const lists = () => new ProblemLists(session, project.accepted, settings.roots.length > 0 ? blames : undefined);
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
      project = await readProject(settings.roots);
      applyPrices();
      events.onChange();
    }));

  const reading = (): Reading => ({
    logs: session.statuses(),
    analysed: session.analysed,
    turns: session.store.timeline.turns.length,
    hasPrompts: session.store.prompts.hasPrompts,
    skipped: session.skipped.slice(0, SKIPPED_SHOWN),
  });

  return {
    configure(next) {
      const moved = next.roots.join('\0') !== settings.roots.join('\0') || next.trusted !== settings.trusted;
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
    findLogs: async () => (await import('./find-logs')).findLogs(settings.roots),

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
        problems: lists().listed(filter),
        variants: part.variants(),
        models: summary.models(),
        runs: summary.runs(),
        choices: {
          models: ofRuns.models().map(({ name }) => name),
          causes: [...new Set(ofRuns.problems().map(({ cause }) => cause))],
        },
        projectErrors: project.errors,
        skippedCount: skipped.length,
        internalErrors: session.internalErrors,
        latest: latestTurn(summary),
      };
    },
    conversations(limit, filter) {
      const { summary } = session;
      const kept = summary.conversationWithKey(filter?.conversation);
      return listConversations(summary.filtered({ ...filter, conversation: undefined }), limit, kept);
    },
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
    report: ({ requests, filter }) => reportOf(session, filter, lists().listed(filter), requests),
    blamedProblems: (filter, options) => lists().blamed(filter, options),
    compare: async (before, after) => compareRuns(await lists().compared(before), await lists().compared(after)),
    async accept(problem, reason) {
      const [folder] = settings.roots;
      if (folder === undefined) throw new Error('No workspace folder is open.');
      const file = await writeAccepted(folder, problem, reason);
      await reloadProject();
      return file;
    },

    blame: async (id, problem) => (await import('./blame')).blameTurn(await workspace(), traffic, id, problem),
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
      current?.changed(paths);
      blames.sourceSaved();
      if (paths.some((file) => path.basename(file) === PROJECT_FILE)) void reloadProject();
    },
  };
}
