import { setImmediate } from 'node:timers/promises';

let yielded = 0;

/** Await this in long work. Every few milliseconds it lets the event loop run, so that the log is still tailed. */
export async function pace(): Promise<void> {
  if (performance.now() - yielded < 15) return;
  await setImmediate();
  yielded = performance.now();
}
