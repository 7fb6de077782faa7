import type { LoggedCall, Origin } from '../formats/types';
import type { EndpointSettings } from '../providers/endpoints';
import { Store } from './store';

/** The analysis lets other work in after this long. */
const SLICE_MS = 100;
const MAX_ERRORS = 100;
/**
 * More requests than this could exhaust a heap of 2 GB, which is Node's limit on most laptops. A request whose record
 * holds its prompt leaves more behind, and counts three times.
 */
const MAX_REQUESTS = 1_500_000;
const WEIGHT_WITH_PROMPT = 3;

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
  readonly store: Store;
  /** The first 100. */
  readonly errors: InternalError[] = [];
  /** Set while slices are left. */
  finishing: Promise<void> | undefined;
  isHalted = false;
  private requests = 0;
  /** New calls, and the keys of calls that were withdrawn, in the order of the logs. */
  private queue: ({ call: LoggedCall; origin: Origin } | string)[] = [];

  constructor(
    endpoints: EndpointSettings,
    private readonly onChange: () => void,
  ) {
    this.store = new Store(endpoints, (error, turn) => this.fail(error, this.store.index.originOf(turn)));
  }

  add(call: LoggedCall, origin: Origin): void {
    this.queue.push({ call, origin });
  }

  withdraw(key: string): void {
    this.queue.push(key);
  }

  fail(error: unknown, { file, line }: Pick<Origin, 'file' | 'line'>): void {
    if (this.errors.length < MAX_ERRORS) this.errors.push({ file: file.path, line, message: String(error) });
  }

  /**
   * Analyses the queued calls while their text is at hand, unless that would mean starting over. Returns the first call
   * that was over the limit on requests, if one was.
   */
  keepUp(): Origin | undefined {
    const { timeline, prompts } = this.store;
    const refused = this.indexQueue();
    const canCatchUp = !timeline.isFarBehind;
    // New calls are all analysed before more are read, or their text would pile up.
    if (canCatchUp) timeline.catchUp(false, this.finishing || this.isHalted ? SLICE_MS : Infinity);
    prompts.dropFresh((turn) => canCatchUp && turn.index < 0 && !turn.withdrawn);
    return refused;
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

  private indexQueue(): Origin | undefined {
    const { index } = this.store;
    const { queue } = this;
    this.queue = [];
    for (const item of queue) {
      if (typeof item === 'string') index.withdraw(item);
      else if (this.requests >= MAX_REQUESTS) return item.origin;
      else {
        try {
          const before = index.turns.length;
          index.add(item.call, item.origin);
          this.requests += (index.turns.length - before) * (item.call.request ? WEIGHT_WITH_PROMPT : 1);
        } catch (error) {
          this.fail(error, item.origin);
        }
      }
    }
    return undefined;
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
