// Follows a log in the worker thread that the editor uses, and prints the totals once all of it is analysed.
import { Worker } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import { beside } from './measure.mjs';

const worker = new Worker(beside('../../dist/worker.js'));
const engine = createBirpc(
  { onChange() {} },
  { post: (message) => worker.postMessage(message), on: (listener) => worker.on('message', listener), timeout: -1 },
);
await engine.open([process.argv[2]], { follow: true });
console.log(JSON.stringify((await engine.overview()).totals));
await worker.terminate();
