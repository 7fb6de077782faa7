import { loadHash } from '../common/hash';
import { ReadingContext } from './reading-context';
import { identityOf } from './disk-file';
import { LogPath, look } from './log-path';
import { listLogs, STANDARD_INPUT } from './sources';
import type { LogListener, LogStatus } from './types';
import { Watcher } from './watcher';

/** The poll comes this often, in ms, or as much less often as keeps it to a three-hundredth of a core. */
const POLL = { soonest: 1000, latest: 30_000, restFactor: 300 };
/** While names come and go, listing them takes at most a tenth of the time. */
const RELIST_REST_FACTOR = 10;

/** Turns files, folders, globs and standard input into records, one log at a time, and follows them as they change. */
export class LogSet {
  private readonly context: ReadingContext;
  private readonly paths = new Map<string, LogPath>();
  private readonly queue = new Set<LogPath>();
  private readonly watcher = new Watcher((file, renamed) => this.onChange(file, renamed));
  private listed = new Set<string>();
  private empty: string[] = [];
  private working = false;
  private started = false;
  private listingDue = true;
  private lastListing = { ended: 0, took: 0 };
  private timer: { at: number; handle: NodeJS.Timeout } | undefined;

  constructor(
    private readonly sources: string[],
    listener: LogListener,
    follow: boolean,
  ) {
    this.context = new ReadingContext(listener, follow);
  }

  /** Resolves when what is there now has been read. */
  async start(): Promise<void> {
    await loadHash();
    await this.work();
  }

  statuses(): LogStatus[] {
    const shown = [...this.paths.values()].filter((log) => this.listed.has(log.path) || !log.isVacant);
    const empty = this.empty.map((path): LogStatus => ({ path, state: 'empty', bytesRead: 0, bytesTotal: 0 }));
    return [...shown.map(({ status }) => ({ ...status })), ...empty];
  }

  /** Stops reading and following. Records can still be read again. */
  cancel(): void {
    if (this.context.stopped) return;
    this.stop();
    for (const log of this.paths.values()) if (log.status.state === 'cancelled') log.content?.caughtUp();
    this.context.listener.settled();
  }

  close(): void {
    this.stop();
    this.context.close();
    for (const { stream } of this.paths.values()) stream?.close();
  }

  private stop(): void {
    this.context.stopped = true;
    clearTimeout(this.timer?.handle);
    this.watcher.watch(new Set());
    for (const { stream, status } of this.paths.values()) {
      stream?.stop();
      if (status.state === 'reading') status.state = 'cancelled';
    }
  }

  private async work(): Promise<void> {
    if (this.working) return;
    const { context, queue } = this;
    this.working = true;
    try {
      while (!context.stopped && (this.listingDue || queue.size > 0)) {
        if (this.listingDue) await this.list();
        for (const log of queue) {
          if (context.stopped) break;
          queue.delete(log);
          // A stream that is followed may never end.
          if (log.stream && context.follow) void log.read().then(() => context.settle());
          else await log.read();
          if (this.listingDue) break;
        }
      }
    } finally {
      this.working = false;
    }
    context.settle();
  }

  /** Queues the paths that are new or have changed. */
  private async list(): Promise<void> {
    const { context, paths } = this;
    const began = performance.now();
    this.listingDue = false;
    let listing = await listLogs(this.sources, context.follow);
    // A file could have come between the listing of a folder and the start of its watch.
    while (context.follow && !context.stopped && this.watcher.watch(listing.watched)) {
      listing = await listLogs(this.sources, context.follow);
    }
    if (context.stopped) return;
    // When nothing is waited for, a glob without a match is a missing log.
    if (!context.follow) for (const { path, isGlob } of listing.empty) if (isGlob) listing.files.add(path);
    const empty = context.follow ? listing.empty.map(({ path }) => path) : [];
    if (empty.join() !== this.empty.join()) {
      this.empty = empty;
      context.progress();
    }
    this.listed = listing.files;

    const identities = new Set<string>();
    const known = paths.size;
    // Known paths go first, so that a rotated file is finished before its new name is read.
    for (const path of new Set([...paths.keys(), ...listing.files])) {
      const seen = path === STANDARD_INPUT ? '' : look(path);
      const identity = typeof seen === 'string' ? path : identityOf(path, seen);
      const log = paths.get(path);
      if (log && !listing.files.has(path) && log.isVacant && !log.hasMovedFiles) paths.delete(path);
      else if (log?.needsReading(seen)) this.queue.add(log);
      else if (!log && !identities.has(identity)) this.add(new LogPath(path, seen, context, this.started));
      identities.add(identity);
    }
    this.started = true;
    if (paths.size !== known) context.progress();

    const took = performance.now() - began;
    this.lastListing = { ended: began + took, took };
    if (context.follow) this.listIn(Math.min(POLL.latest, Math.max(POLL.soonest, took * POLL.restFactor)));
  }

  private add(log: LogPath): void {
    this.paths.set(log.path, log);
    this.queue.add(log);
  }

  private onChange(file: string, renamed: boolean): void {
    const log = this.paths.get(file);
    const { ended, took } = this.lastListing;
    if (renamed) this.listIn(ended + took * RELIST_REST_FACTOR - performance.now());
    if (log && !log.stream) this.queue.add(log);
    // A write to an unknown name may be to a file that was rotated.
    else if (!renamed) for (const other of this.paths.values()) if (other.hasMovedFiles) this.queue.add(other);
    if (this.queue.size > 0) void this.work();
  }

  /** Lists the sources again after this many ms, unless that is due sooner. */
  private listIn(delay: number): void {
    const at = performance.now() + delay;
    if (this.context.stopped || (this.timer && this.timer.at <= at)) return;
    clearTimeout(this.timer?.handle);
    const handle = setTimeout(
      () => {
        this.timer = undefined;
        this.listingDue = true;
        void this.work();
      },
      Math.max(0, delay),
    );
    this.timer = { at, handle };
  }
}
