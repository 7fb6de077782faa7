import { Analyser, type Checkpoint } from './analyser';
import type { Cache } from './cache/cache';
import type { Texts, Turn } from './turn';

/** How many turns back a late line can be slotted in without starting over. */
const CHECKPOINTS = 256;
const MAX_LATENESS = 32;

const byTime = (a: Turn, b: Turn) => a.order - b.order || a.id - b.id;

/**
 * The turns in time order, analysed. Whatever order lines arrive in, and however they are chunked, the result is that
 * of one pass over the sorted turns.
 */
export class Timeline {
  readonly turns: Turn[] = [];
  revision = 0;
  private analyser: Analyser;
  private readonly checkpoints: Checkpoint[] = [];
  private waiting: Turn[] = [];
  private isSorted = true;
  /** How many turns back the lines of this reading have come late. */
  private lateness = 0;
  /** The first index whose analysis is out of date. */
  private staleFrom = Infinity;
  /** The first index that each revision changed. A revision is dropped once a later one has changed an earlier index. */
  private readonly changes: { revision: number; from: number }[] = [];

  /** `onError` hears of a turn that could not be analysed, and was left out. */
  constructor(
    private readonly texts: Texts,
    private readonly onError: (error: unknown, turn: Turn) => void,
  ) {
    this.analyser = new Analyser(this.turns, texts);
  }

  get cache(): Cache {
    return this.analyser.cache;
  }

  add(turn: Turn): void {
    this.waiting.push(turn);
    this.markStale(turn);
  }

  /** A turn's facts or its time have changed. */
  update(turn: Turn): void {
    this.markStale(turn);
    if (turn.index >= 0) this.staleFrom = Math.min(this.staleFrom, turn.index);
  }

  remove(turn: Turn): void {
    this.update(turn);
    turn.withdrawn = true;
    // This may be a model's only turn, and without that model the others have new numbers in every row.
    this.touch(0);
  }

  /** Whether catching up means starting over, which is best left until all that is known has been read. */
  get isFarBehind(): boolean {
    if (this.staleFrom >= this.turns.length) return false;
    const checkpoint = this.checkpoints[this.staleFrom % CHECKPOINTS];
    return this.turns.length - this.staleFrom > CHECKPOINTS || !checkpoint || !this.analyser.canRestore(checkpoint);
  }

  /** The share of the turns that have been analysed. */
  get progress(): number {
    const done = Math.min(this.turns.length, this.staleFrom);
    return this.staleFrom === Infinity ? 1 : done / (this.turns.length + this.waiting.length + 1);
  }

  /**
   * Analyses turns for up to `ms`. Unless all that is known has been read, the newest wait for the late lines that are
   * likely to come.
   */
  catchUp(settled: boolean, ms: number): void {
    const { turns, checkpoints } = this;
    if (this.staleFrom === Infinity) return;
    const deadline = performance.now() + ms;
    let from = Math.min(this.staleFrom, turns.length);
    this.lateness = settled ? 0 : Math.min(MAX_LATENESS, this.lateness + turns.length - from);
    const checkpoint = checkpoints[from % CHECKPOINTS];
    if (this.isFarBehind) [from, this.analyser] = [0, new Analyser(turns, this.texts)];
    else if (checkpoint && from < turns.length) this.analyser.restore(checkpoint);

    const undone = turns.splice(from);
    for (const turn of undone) turn.index = -1;
    const pending = undone.concat(this.waiting);
    if (!this.isSorted) pending.sort(byTime);
    this.isSorted = true;
    const end = Math.max(undone.length, pending.length - this.lateness);
    let next = 0;
    while (next < end && (next % 32 < 31 || performance.now() < deadline)) this.append(pending[next++] as Turn);
    this.waiting = pending.slice(next);
    this.staleFrom = this.waiting.length > 0 ? turns.length : Infinity;
    this.touch(from);
  }

  private append(turn: Turn): void {
    const { turns, analyser } = this;
    if (turn.withdrawn) return;
    const checkpoint = analyser.checkpoint();
    this.checkpoints[turns.length % CHECKPOINTS] = checkpoint;
    turn.index = turns.length;
    try {
      analyser.analyse(turn);
      turns.push(turn);
    } catch (error) {
      analyser.restore(checkpoint);
      turn.index = -1;
      turn.withdrawn = true;
      this.onError(error, turn);
    }
  }

  /** Starts a new revision in which the turns from this index on have changed. */
  touch(from: number): void {
    while ((this.changes.at(-1)?.from ?? -1) >= from) this.changes.pop();
    this.changes.push({ revision: ++this.revision, from });
  }

  /** The first index that has changed since a revision. */
  changedSince(revision: number): number {
    const unchanged = this.changes.findLastIndex((change) => change.revision <= revision);
    return this.changes[unchanged + 1]?.from ?? this.turns.length;
  }

  private markStale(turn: Turn): void {
    this.isSorted = false;
    // Once the analysis has to start over, the place of a further late turn does not matter.
    if (this.turns.length - this.staleFrom <= CHECKPOINTS)
      this.staleFrom = Math.min(this.staleFrom, this.placeOf(turn));
  }

  private placeOf(turn: Turn): number {
    const { turns } = this;
    let [low, high] = [0, turns.length];
    if (high === 0 || byTime(turns[high - 1] as Turn, turn) < 0) return high;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (byTime(turns[middle] as Turn, turn) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
