import { LogSet } from './log-set';
import type { LogListener, LogStatus } from './types';

/** Turns files, folders, globs and standard input into records, and follows them as they change. */
export class Logs {
  private set: LogSet | undefined;

  constructor(private readonly listener: LogListener) {}

  /** Reads these sources in place of any earlier ones. Resolves when what they hold now has been read. */
  open(sources: string[], options: { follow: boolean }): Promise<void> {
    this.close();
    this.set = new LogSet(sources, this.listener, options.follow);
    return this.set.start();
  }

  /** Stops reading and following. Records can still be read again. */
  cancel(): void {
    this.set?.cancel();
  }

  close(): void {
    this.set?.close();
    this.set = undefined;
  }

  statuses(): LogStatus[] {
    return this.set?.statuses() ?? [];
  }
}
