import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 15;

/** Cuts long work into slices of time, so that the logs are still followed meanwhile. */
export class Pace {
  private sliceEnds = 0;

  /** Lets other work in, if the present slice is used up. */
  async yieldIfDue(): Promise<void> {
    if (performance.now() < this.sliceEnds) return;
    await setImmediate();
    this.sliceEnds = performance.now() + SLICE_MS;
  }
}
