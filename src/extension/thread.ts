import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';

export interface Thread<Api extends object> {
  rpc: BirpcReturn<Api, object>;
  /** Ends the thread, without a call to `onDeath`. */
  stop(): void;
}

/** Runs a bundle of ours in a worker thread. If it dies, its pending calls are rejected. */
export function startThread<Api extends object>(
  bundle: string,
  events: object,
  onDeath: (error: Error) => void,
): Thread<Api> {
  const worker = new Worker(path.join(__dirname, bundle));
  const rpc = createBirpc<Api, object>(events, {
    post: (message) => worker.postMessage(message),
    on: (listener) => worker.on('message', listener),
    // Reading a large log is one long call.
    timeout: -1,
  });
  let stopped = false;
  let failure: Error | undefined;
  worker.on('error', (error) => {
    failure = error;
  });
  worker.on('exit', (code) => {
    rpc.$close();
    if (!stopped) onDeath(failure ?? new Error(`exit code ${code}`));
  });
  return {
    rpc,
    stop() {
      stopped = true;
      void worker.terminate();
    },
  };
}
