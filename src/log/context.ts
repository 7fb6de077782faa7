import type { Content } from './content';
import { Descriptors } from './disk-file';
import { Parser } from './parser';
import { Rereads } from './rereads';
import { Scratch } from './spool';
import type { LogListener } from './types';
import { Windows } from './windows';

/** How long reading may keep the thread from answering calls, in ms. */
const TURN = 10;

/** What the logs that were opened together share. */
export class Context {
  stopped = false;
  readonly parser = new Parser();
  readonly windows = new Windows();
  readonly rereads = new Rereads();
  readonly descriptors = new Descriptors();
  /** Holds every archive unpacked, so that thousands of them need one descriptor. */
  readonly scratch = new Scratch();
  /** By the hash of their first record, which tells a copy of a log from a new log. */
  readonly contents = new Map<number, Content>();
  private turnEnds = 0;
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

  get isTurnOver(): boolean {
    return performance.now() >= this.turnEnds;
  }

  /** Lets other work in, if it is its turn. */
  async breathe(): Promise<void> {
    if (!this.isTurnOver) return;
    await new Promise(setImmediate);
    this.turnEnds = performance.now() + TURN;
  }
}
