import type { Origin } from '../formats/types';
import type { Call } from '../providers/call';
import { Store } from './store';

/** The analysis lets other work in after this long. */
const SLICE_MS = 100;
const MAX_ERRORS = 100;

/** A fault in Cacheblame, not in the log. The request on that line is left out of the results. */
export interface InternalError {
  file: string;
  line: number;
  message: string;
}

/**
 * The one place from which calls are indexed and analysed. Readers only queue them. Logs whose lines are far from time
 * order are analysed once all have been read, in slices, so that the engine answers meanwhile.
 */
export class Scheduler {
  readonly store: Store = new Store((error, turn) => this.fail(error, this.store.index.originOf(turn)));
  /** The first 100. */
  readonly errors: InternalError[] = [];
  /** Set while slices are left. */
  finishing: Promise<void> | undefined;
  isHalted = false;
  /** New calls, and the keys of calls that were withdrawn, in the order of the logs. */
  private queue: ({ call: Call; origin: Origin } | string)[] = [];

  constructor(private readonly onChange: () => void) {}

  add(call: Call, origin: Origin): void {
    this.queue.push({ call, origin });
  }

  withdraw(key: string): void {
    this.queue.push(key);
  }

  fail(error: unknown, { file, line }: Pick<Origin, 'file' | 'line'>): void {
    if (this.errors.length < MAX_ERRORS) this.errors.push({ file: file.path, line, message: String(error) });
  }

  /** Analyses the queued calls while their text is at hand, unless that would mean starting over. */
  keepUp(): void {
    const { timeline, prompts } = this.store;
    this.indexQueue();
    const canCatchUp = !timeline.isFarBehind;
    if (canCatchUp) timeline.catchUp(false, SLICE_MS);
    prompts.dropFresh((turn) => canCatchUp && turn.index < 0 && !turn.withdrawn);
  }

  /** All that is known has been read. */
  finish(): void {
    if (!this.finishing && !this.isHalted && !this.slice()) this.finishing = this.remainingSlices();
  }

  halt(): void {
    this.isHalted = true;
  }

  /** The share of the turns that are done, while slices are left. */
  get progress(): number | undefined {
    const { progress } = this.store.timeline;
    return progress < 1 && (this.finishing || this.isHalted) ? progress : undefined;
  }

  private indexQueue(): void {
    const { index } = this.store;
    const { queue } = this;
    this.queue = [];
    for (const item of queue) {
      if (typeof item === 'string') index.withdraw(item);
      else {
        try {
          index.add(item.call, item.origin);
        } catch (error) {
          this.fail(error, item.origin);
        }
      }
    }
  }

  /** Returns true once all turns are analysed. */
  private slice(): boolean {
    const { index, timeline, prompts } = this.store;
    this.indexQueue();
    index.settle();
    timeline.catchUp(true, SLICE_MS);
    prompts.dropFresh((turn) => turn.index < 0 && !turn.withdrawn);
    this.onChange();
    return timeline.progress === 1;
  }

  private async remainingSlices(): Promise<void> {
    do await new Promise(setImmediate);
    while (!this.isHalted && !this.slice());
    this.finishing = undefined;
  }
}
