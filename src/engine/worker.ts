/** The entry of the thread in which the editor runs the engine. */

import { parentPort } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { paced } from '../common/paced';
import type { Engine, EngineEvents } from './api';
import { createEngine } from './engine';
import { readLogLine } from './log-line';

export interface WorkerApi extends Engine {
  readLogLine: typeof readLogLine;
}

async function serve(): Promise<void> {
  const onChange = paced(
    () => editor.onChange(),
    () => 20,
  );
  const engine = await createEngine({ onChange });
  const editor = createBirpc<EngineEvents, WorkerApi>(Object.assign(engine, { readLogLine }), {
    post: (message) => parentPort?.postMessage(message),
    on: (listener) => parentPort?.on('message', listener),
    eventNames: ['onChange'],
    bind: 'functions',
  });
}

void serve();
