/** The entry of the thread in which the editor runs the engine. */

import { parentPort } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { paced } from '../common/paced';
import { abridge } from './abridge';
import type { Engine, EngineEvents, Settings } from './api';
import { createEngine } from './engine';
import { findLogs } from './find-logs';
import { readLogLine } from './log-line';
import { sessionTitle } from './log-titles';

export interface WorkerApi extends Engine {
  /** The valid entries of the editor's setting for prices, and a sentence about each mistake. */
  checkPrices(setting: unknown): Promise<{ prices: Settings['prices']; errors: string[] }>;
  readLogLine: typeof readLogLine;
  sessionTitle: typeof sessionTitle;
  findLogs: typeof findLogs;
  abridgedDiff(note: string, ...args: Parameters<Engine['diff']>): ReturnType<typeof abridge> | undefined;
}

async function serve(): Promise<void> {
  const onChange = paced(
    () => editor.onChange(),
    () => 20,
  );
  const engine = await createEngine({ onChange });
  const api: WorkerApi = {
    ...engine,
    checkPrices: async (setting) => (await import('../providers/user-settings')).readPrices(setting),
    readLogLine,
    sessionTitle,
    findLogs,
    abridgedDiff(note, ...args) {
      const diff = engine.diff(...args);
      return diff && abridge(diff, note);
    },
  };
  const editor = createBirpc<EngineEvents, WorkerApi>(api, {
    post: (message) => parentPort?.postMessage(message),
    on: (listener) => parentPort?.on('message', listener),
    eventNames: ['onChange'],
  });
}

void serve();
