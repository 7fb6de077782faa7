import type { End, EvidenceMessage, HeaderList, Instruction } from '../protocol';
import { bytesOf } from './bytes';
import type { Channel } from './channel';

/** Says what the program did before a call. */
export interface ExecutionWatcher {
  /** Takes the stack now, and returns a function that reads it. */
  takeStack(): () => EvidenceMessage['stack'];
  /** Empty if lines are not watched. */
  takeLines(): Pick<EvidenceMessage, 'scripts' | 'lines'>;
}

type Work = (channel: Channel) => void;

/** After this pause in a request, the program is most likely waiting for the model, and the hook's work is free. */
const QUIET_MS = 10;
// These are taken now, because a program's tests may replace them later.
const { setTimeout, clearTimeout } = globalThis;

/** A call that the recorder wants a copy of, or wants to answer. */
export class WatchedCall {
  /** The loopback port that answers this call in a replay. */
  readonly divert?: number;
  private ended = false;
  private isUrgent: boolean;
  private readonly postponed: Work[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly id: number,
    private readonly instruction: Instruction,
    private readonly watcher: ExecutionWatcher | undefined,
    private readonly safely: (work: Work) => void,
  ) {
    this.divert = instruction.divert;
    this.isUrgent = Boolean(instruction.urgent);
  }

  explain(): void {
    const { id, watcher } = this;
    if (!this.instruction.explain || !watcher) return;
    this.safely(() => {
      const readStack = watcher.takeStack();
      this.soon((channel) => channel.tell({ type: 'evidence', id, stack: readStack(), ...watcher.takeLines() }));
    });
  }

  copy(type: 'request' | 'response', chunk: unknown, encoding?: unknown): void {
    if (this.ended || this.divert) return;
    // The program may use its buffer again once it is written.
    const kept = this.isUrgent || !ArrayBuffer.isView(chunk) ? chunk : Buffer.from(bytesOf(chunk) ?? []);
    this.soon((channel) => {
      const bytes = bytesOf(kept, encoding);
      if (bytes?.length) channel.tell({ type, id: this.id }, bytes);
    });
  }

  head(status: number, headers: HeaderList): void {
    this.now((channel) => channel.tell({ type: 'head', id: this.id, status, headers }));
  }

  end(how: Omit<End, 'type' | 'id'> = {}): void {
    if (!this.ended) this.now((channel) => channel.tell({ type: 'end', id: this.id, ...how }));
    this.ended = true;
  }

  fail(error: unknown): void {
    const { code, message, syscall } = (error ?? {}) as NodeJS.ErrnoException;
    const unsent = syscall === 'connect' || syscall === 'getaddrinfo' || /ECONNREFUSED|CERT|_CONNECT_/.test(`${code}`);
    this.end({ aborted: true, error: message || code, unsent });
  }

  private soon(work: Work): void {
    this.postponed.push(work);
    if (this.isUrgent) this.catchUp();
    else this.timer = this.timer?.refresh() ?? setTimeout(() => this.catchUp(), QUIET_MS).unref();
  }

  /** Once a reply begins, nothing waits: the program may exit, and the lines that handle the reply are not this call's. */
  private now(work: Work): void {
    this.isUrgent = true;
    this.soon(work);
  }

  private catchUp(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const work of this.postponed.splice(0)) this.safely(work);
  }
}
