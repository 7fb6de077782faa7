import { Money } from '../analysis/ledger/money';
import { readCalls } from '../formats/read';
import { SharedState } from '../formats/shared-state';
import type { CallSink } from '../formats/types';
import { LogSet } from '../log/log-set';
import type { LogFile, LogListener } from '../log/types';
import type { EndpointSettings } from '../providers/endpoints';
import { Prices } from '../providers/prices';
import type { LogStatus, Settings, Skipped } from './api';
import { Estimates } from './estimates';
import { type InternalError, Scheduler } from './scheduler';
import { SkippedLines } from './skipped-lines';
import type { Store } from './store';
import { Summary } from './summary';
import { StatedTotals, type UnloggedUsage } from './unlogged';

/** One set of open logs, and all that has been worked out from them. */
export class Session {
  readonly store: Store;
  readonly estimates: Estimates;
  money: Money;
  private logs: LogSet | undefined;
  /** The log in which the limit on requests was reached. It is listed as skipped, so it does not count as cancelled too. */
  private stoppedIn: string | undefined;
  private readonly statedTotals = new StatedTotals();
  private readonly skippedLines = new SkippedLines();
  private readonly scheduler: Scheduler;
  private readonly paths = new Set<string>();
  private current: { revision: number; summary: Summary } | undefined;
  /** The summary that rows were last made from. */
  private sent: Summary | undefined;

  /** Revisions go on from an earlier session's, so that none is ever used twice. */
  constructor(
    prices: Settings['prices'],
    earlierRevision: number,
    private readonly onChange: () => void,
    endpoints: EndpointSettings = {},
  ) {
    this.scheduler = new Scheduler(endpoints, onChange);
    this.store = this.scheduler.store;
    this.estimates = new Estimates(this.store);
    this.money = new Money(new Prices(prices));
    this.store.timeline.revision = earlierRevision;
    this.store.timeline.touch(0);
  }

  private keepUp(): void {
    const refused = this.scheduler.keepUp();
    if (!refused) return;
    this.skippedLines.add(refused.file, 0, 'too-many-requests');
    this.logs?.cancel();
    this.stoppedIn = refused.file.path;
  }

  private sinkFor(file: LogFile): CallSink {
    const { scheduler, skippedLines } = this;
    this.paths.add(file.path);
    let isUnknown = false;
    return {
      call(call, origin) {
        // A file that held only stray lines so far has turned out to be a log.
        if (isUnknown) skippedLines.remove(file, 'unknown-format');
        isUnknown = false;
        scheduler.add(call, origin);
      },
      total: (total, line) => this.statedTotals.add(total, { file, line }),
      withdraw: (key) => scheduler.withdraw(key),
      skip(line, reason) {
        skippedLines.add(file, line, reason);
        isUnknown ||= reason === 'unknown-format';
      },
      fail: (error, line) => scheduler.fail(error, { file, line }),
    };
  }

  /** Resolves when what the logs hold now has been read and analysed. */
  async open(sources: string[], options: { follow: boolean }): Promise<void> {
    const { scheduler } = this;
    const shared = new SharedState();
    const listener: LogListener = {
      open: (file) => readCalls(file, this.sinkFor(file), shared),
      betweenRecords: () => this.keepUp(),
      progress: this.onChange,
      settled: () => scheduler.finish(),
    };
    this.logs = new LogSet(sources, listener, options.follow);
    await this.logs.start();
    await this.scheduler.finishing;
  }

  /** Stops reading, and analyses what has been read. If only the analysis was left to do, it stops too. */
  cancel(): void {
    if (this.scheduler.finishing) this.scheduler.halt();
    this.logs?.cancel();
    this.onChange();
  }

  close(): void {
    this.scheduler.halt();
    this.logs?.close();
  }

  /** Until their turns are analysed, logs count as being read. */
  statuses(): LogStatus[] {
    const statuses = this.logs?.statuses() ?? [];
    for (const log of statuses) if (log.path === this.stoppedIn) log.state = 'ready';
    if (this.analysed === undefined) return statuses;
    const state = this.scheduler.isHalted ? 'cancelled' : 'reading';
    return statuses.map((log) => (log.bytesRead > 0 ? { ...log, state } : log));
  }

  /** While logs that have been read are analysed in time order: the share that is done. */
  get analysed(): number | undefined {
    return this.scheduler.progress;
  }

  get skipped(): Skipped[] {
    return this.skippedLines.list();
  }

  unlogged(): UnloggedUsage[] {
    return this.statedTotals.unlogged(this.store.timeline.turns);
  }

  get internalErrors(): InternalError[] {
    return this.scheduler.errors;
  }

  get revision(): number {
    return this.store.timeline.revision;
  }

  get summary(): Summary {
    if (this.current?.revision !== this.revision)
      this.current = { revision: this.revision, summary: new Summary(this.store, this.money) };
    return this.current.summary;
  }

  /**
   * A new turn can change rows that were already sent: it may show that an agent is a side one, or that earlier small
   * losses add up to a fault. This starts a revision from the first such row.
   */
  reviseRows(): void {
    const { summary, sent } = this;
    const { timeline } = this.store;
    if (summary === sent) return;
    this.sent = summary;
    const sides = summary.sideAgents();
    if (!sent) return;
    const sentSides = sent.sideAgents();
    const changesSide = timeline.turns.findIndex(({ agent }) => sentSides.has(agent) !== sides.has(agent));
    const from = Math.min(changesSide < 0 ? Infinity : changesSide, summary.ledger.firstChangeSince(sent.ledger));
    if (from === Infinity) return;
    timeline.touch(from);
    this.current = { revision: this.revision, summary };
  }

  reprice(prices: Settings['prices']): void {
    this.money = new Money(new Prices(prices));
    this.store.timeline.touch(0);
  }

  isLog(path: string): boolean {
    return this.paths.has(path);
  }
}
