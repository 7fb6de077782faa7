/** The entry of a recorder's thread. A recorder has its own thread, so that neither the editor nor a long read delays a call. */

import { parentPort } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import type { CallCounts } from '../recorder/call-log';
import type { ProxyRoute } from '../recorder/proxies';
import { type Recorder, startRecorder } from '../recorder/recorder';
import { awaitShell, type ShellStart } from '../recorder/shell-start';
import type { Environment } from '../recorder/upstreams';

/** What the thread tells the editor. */
export interface RecorderEvents {
  /** Each of these two returns the lines to print in the terminal. */
  started(routes: ProxyRoute[]): string[];
  failed(reason: string): string[];
  changed(counts: CallCounts): void;
}

let recorder: Recorder | undefined;
let shell: ShellStart | undefined;

const api = {
  /** Starts at once, with the environment that a new terminal is expected to have. */
  async start(folder: string, env: Environment): Promise<{ variables: Record<string, string>; notes: string[] }> {
    // A thread has its own copy of the environment, in which the proxy looks for `HTTPS_PROXY`.
    Object.assign(process.env, env);
    const onChange = () => void (recorder && editor.changed(recorder.counts));
    recorder = await startRecorder({ folder, env, onChange });
    return { variables: recorder.env, notes: await editor.started(recorder.routes) };
  },
  /** Returns a line for the terminal's shell to run. The recorder then starts with that shell's own environment. */
  async startFromShell(folder: string): Promise<string> {
    shell = await awaitShell((env) =>
      api
        .start(folder, env)
        .catch(async (error: Error) => ({ variables: {}, notes: await editor.failed(error.message) })),
    );
    return shell.line;
  },
  async close(): Promise<void> {
    shell?.close();
    await recorder?.close();
  },
};

export type RecorderApi = typeof api;

const editor = createBirpc<RecorderEvents>(api, {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => parentPort?.on('message', listener),
  eventNames: ['changed'],
});
