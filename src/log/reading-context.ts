import { Pace } from '../common/pace';
import type { LogContent } from './log-content';
import { Copies } from './copies';
import { DerivedParts } from './derived';
import { Descriptors } from './disk-file';
import { Parser } from './json/parser';
import { ScratchFile } from './spool';
import type { LogListener } from './types';
import { Windows } from './windows';

/** What the logs that were opened together share. */
export class ReadingContext {
  stopped = false;
  readonly pace = new Pace();
  readonly parser = new Parser();
  readonly derived = new DerivedParts();
  readonly windows = new Windows();
  readonly copies = new Copies();
  readonly descriptors = new Descriptors();
  /** Holds every archive unpacked, so that thousands of them need one descriptor. */
  readonly scratch = new ScratchFile();
  /** The contents by the hash of their first record. A file that appears later may be one of them, renamed or copied. */
  readonly contents = new Map<number, LogContent>();
  private unsettled = true;

  constructor(
    readonly listener: LogListener,
    readonly follow: boolean,
  ) {}

  close(): void {
    this.descriptors.close();
    this.scratch.close();
  }

  progress(): void {
    this.unsettled = true;
    if (!this.stopped) this.listener.progress();
  }

  /** Says that everything known is read, unless that was the last thing said. */
  settle(): void {
    if (!this.unsettled || this.stopped) return;
    this.unsettled = false;
    this.listener.settled();
  }
}
