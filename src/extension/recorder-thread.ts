/** The entry of a recorder's thread. It has its own, so that neither the editor nor a long read delays a call. */

import { parentPort } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { startRecorder } from '../recorder/recorder';

let recorder: Awaited<ReturnType<typeof startRecorder>> | undefined;

const api = {
  /** Returns the variables that point SDKs at the recorder. */
  async start(options: Parameters<typeof startRecorder>[0]): Promise<Record<string, string>> {
    recorder = await startRecorder(options);
    return recorder.env;
  },
  /** Returns the calls that could not be logged, if any. */
  async close() {
    await recorder?.close();
    return recorder?.lost();
  },
};

export type RecorderApi = typeof api;

createBirpc(api, {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => parentPort?.on('message', listener),
});
