import { loadHash } from '../common/hash';
import type { Workspace } from '../source/workspace';
import type { Engine, EngineEvents, Reading, Settings } from './api';

import { LogTraffic } from './log-traffic';
import { reportOf } from './report';
import { Session } from './session';

const SKIPPED_SHOWN = 1000;

export async function createEngine(events: EngineEvents): Promise<Engine> {
  await loadHash();
  let settings: Settings = { roots: [], prices: {} };
  const start = (revision: number) => new Session(settings.prices, revision, () => events.onChange());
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
  /** A turn that has been read but not yet analysed has nothing to show. */
  const turnOf = (id: number | undefined) => {
    const turn = id === undefined ? undefined : session.store.index.turns[id];
    return turn && turn.index >= 0 ? turn : undefined;
  };

  const reading = (): Reading => ({
    logs: session.statuses(),
    analysed: session.analysed,
    turns: session.store.timeline.turns.length,
    hasPrompts: session.store.prompts.hasPrompts,
    skipped: session.skipped.slice(0, SKIPPED_SHOWN),
  });

  return {
    configure(next) {
      const changed = (name: keyof Settings) => JSON.stringify(next[name]) !== JSON.stringify(settings[name]);
      const repriced = changed('prices');
      if (changed('roots')) current = undefined;
      settings = next;
      if (!repriced) return;
      session.reprice(next.prices);
      events.onChange();
    },
    open(sources, options) {
      session.close();
      session = start(session.revision);
      return session.open(sources, options);
    },
    cancel: () => session.cancel(),
    close: () => session.close(),
    findLogs: async () => (await import('./find-logs')).findLogs(settings.roots),

    reading,
    overview() {
      const { summary, skipped } = session;
      return {
        ...reading(),
        revision: session.revision,

        totals: summary.totals(),
        problems: summary.problems(),
        variants: summary.variants(),
        models: summary.models(),

        skippedCount: skipped.length,
        latest: summary.latest(),
      };
    },
    conversations: (limit) => session.summary.conversations(limit),
    rows({ since, from: asked, limit }) {
      session.reviseSides();
      const { timeline } = session.store;
      const total = timeline.turns.length;
      const from = Math.min(
        total,
        asked ?? (since === undefined ? 0 : total),
        since === undefined ? total : timeline.changedSince(since),
      );
      return { revision: session.revision, from, total, columns: session.summary.rows(from, limit) };
    },
    turn(id) {
      const turn = turnOf(id);
      return turn && session.inspector.detail(turn);
    },
    diff(id, options) {
      const turn = turnOf(id);
      return turn && session.inspector.diff(turn, turnOf(options?.against), options?.problem);
    },
    promptMap(id) {
      const turn = turnOf(id);
      return turn && session.inspector.map(turn);
    },
    report: ({ requests }) => reportOf(session, requests),

    blame: async (id, problem) => (await import('./blame')).blameTurn(await workspace(), traffic, id, problem),
    blameBlock: async (id, block) => (await import('./blame')).blameBlock(await workspace(), traffic, id, block),
    sections: async (path) => (await import('./lenses')).sectionsOf(await workspace(), traffic, path),
    warnings: async (path) => (await workspace()).warnings(path),
    setBuffer(path, text) {
      if (text === undefined) buffers.delete(path);
      else buffers.set(path, text);
      current?.setBuffer(path, text);
    },
    sourcesChanged: (paths) => current?.changed(paths),
  };
}
