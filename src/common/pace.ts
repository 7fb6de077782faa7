const SLICE_MS = 10;

/** Cuts long work into slices of time, so that the thread still answers calls and follows logs meanwhile. */
export class Pace {
  private sliceEnds = 0;

  get isSliceOver(): boolean {
    return performance.now() >= this.sliceEnds;
  }

  /** Lets other work in, if the present slice is used up. */
  async yieldIfDue(): Promise<void> {
    if (!this.isSliceOver) return;
    await new Promise(setImmediate);
    this.sliceEnds = performance.now() + SLICE_MS;
  }
}
