import { Money } from '../analysis/ledger/money';
import { readCalls } from '../formats/read';
import { Logs } from '../log/logs';
import { Prices } from '../providers/prices';
import type { LogStatus, Settings, Skipped } from './api';
import { Backlog } from './backlog';
import { Estimates } from './estimates';
import { Inspector } from './inspector';
import { Store } from './store';
import { Summary } from './summary';

/** One set of open logs, and all that has been worked out from them. */
export class Session {
  readonly store = new Store();
  readonly estimates = new Estimates(this.store);
  readonly skipped: Skipped[] = [];
  money: Money;
  private readonly logs: Logs;
  readonly backlog: Backlog;
  private readonly paths = new Set<string>();
  private current: { revision: number; summary: Summary } | undefined;
  private sides = '';

  /** Revisions go on from an earlier session's, so that none is ever used twice. */
  constructor(
    prices: Settings['prices'],
    earlierRevision: number,
    private readonly onChange: () => void,
  ) {
    const { store, skipped } = this;
    this.money = new Money(new Prices(prices));
    store.timeline.revision = earlierRevision;
    store.timeline.touch(0);
    this.backlog = new Backlog(store, onChange);
    this.logs = new Logs({
      open: (file) => {
        this.paths.add(file.path);
        let unknown: Skipped | undefined;
        return readCalls(
          file,
          {
            call(call, origin) {
              // A file that held only stray lines so far has turned out to be a log.
              if (unknown) skipped.splice(skipped.indexOf(unknown), 1);
              unknown = undefined;
              store.add(call, origin);
            },
            withdraw: (key) => store.withdraw(key),
            skip(line, reason) {
              skipped.push({ file: file.path, line, reason });
              if (reason === 'unknown-format') unknown = skipped.at(-1);
            },
          },
          this,
        );
      },
      progress: () => this.backlog.keepUp(),
      settled: () => this.backlog.finish(),
    });
  }

  /** Resolves when what the logs hold now has been read and analysed. */
  async open(sources: string[], options: { follow: boolean }): Promise<void> {
    await this.logs.open(sources, options);
    await this.backlog.finishing;
  }

  /** Stops reading, and analyses what has been read. If only that was left to do, it stops too. */
  cancel(): void {
    if (this.backlog.finishing) this.backlog.halt();
    this.logs.cancel();
    this.onChange();
  }

  close(): void {
    this.backlog.halt();
    this.logs.close();
  }

  statuses(): LogStatus[] {
    return this.backlog.showIn(this.logs.statuses());
  }

  get revision(): number {
    return this.store.timeline.revision;
  }

  get inspector(): Inspector {
    return new Inspector(this.store, this.money);
  }

  get summary(): Summary {
    if (this.current?.revision !== this.revision)
      this.current = { revision: this.revision, summary: new Summary(this.store, this.money) };
    return this.current.summary;
  }

  /** That an agent is a side one shows only when its caller goes on, and it changes rows that were already sent. */
  reviseSides(): void {
    const { summary, store } = this;
    const side = summary.sideAgents();
    const sides = [...side].join();
    if (sides === this.sides) return;
    const before = new Set(this.sides.split(',').filter(Boolean).map(Number));
    this.sides = sides;
    store.timeline.touch(
      Math.max(
        0,
        store.timeline.turns.findIndex(({ agent }) => before.has(agent) !== side.has(agent)),
      ),
    );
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
