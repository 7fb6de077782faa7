import type { LogStatus } from './api';
import type { Store } from './store';

const SLICE_MS = 100;

/**
 * Keeps the analysis up with the reading. Logs whose lines are far from time order can be analysed only once they have
 * been read, which is then done in slices, so that calls are answered meanwhile.
 */
export class Backlog {
  /** Set while slices are left. */
  finishing: Promise<void> | undefined;
  private isHalted = false;

  constructor(
    private readonly store: Store,
    private readonly onChange: () => void,
  ) {}

  /** More has been read. */
  keepUp(): void {
    this.slice(false);
  }

  /** All that is known has been read. */
  finish(): void {
    if (!this.finishing && !this.isHalted && !this.slice(true)) this.finishing = this.rest();
  }

  halt(): void {
    this.isHalted = true;
  }

  /** The share of the turns that are done, while slices are left. */
  get progress(): number | undefined {
    const { progress } = this.store.timeline;
    return progress < 1 && (this.finishing || this.isHalted) ? progress : undefined;
  }

  /** Until their turns are analysed, logs count as being read. */
  showIn(statuses: LogStatus[]): LogStatus[] {
    if (this.progress === undefined) return statuses;
    const state = this.isHalted ? 'cancelled' : 'reading';
    return statuses.map((log) => (log.bytesRead > 0 ? { ...log, state } : log));
  }

  /** True once none are left. */
  private slice(settled: boolean): boolean {
    this.store.analyse(settled, SLICE_MS);
    this.onChange();
    return this.store.timeline.progress === 1;
  }

  private async rest(): Promise<void> {
    do await new Promise(setImmediate);
    while (!this.isHalted && !this.slice(true));
    this.finishing = undefined;
  }
}
