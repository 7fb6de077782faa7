import type * as vscode from 'vscode';
import type { EngineEvents } from '../engine/api';
import type { WorkerApi } from '../engine/worker';
import { Disposables } from './disposables';
import { startThread, type Thread } from './thread';

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;

/** The engine's thread: started on first use, and started again when it dies. */
export class EngineClient extends Disposables {
  private readonly started = this.emitter();
  /** A new engine knows nothing, so listeners tell it again what they had told the last one. */
  readonly onDidStart = this.started.event;
  private readonly changed = this.emitter();
  readonly onDidChange = this.changed.event;
  private readonly failed = this.emitter<string>();
  readonly onDidFail = this.failed.event;

  private thread?: Thread<WorkerApi>;
  private retry?: NodeJS.Timeout;
  private retryMs = FIRST_RETRY_MS;

  constructor(private readonly log: vscode.LogOutputChannel) {
    super();
  }

  /** Between a death and the restart, calls are rejected. */
  get api(): Thread<WorkerApi>['rpc'] {
    return (this.thread ?? this.start()).rpc;
  }

  get isStarted(): boolean {
    return this.thread !== undefined;
  }

  /** For calls that nobody waits on. */
  readonly report = (error: unknown): void => {
    if (!this.thread?.rpc.$closed) this.log.error(error instanceof Error ? error : String(error));
  };

  start(): Thread<WorkerApi> {
    const startedAt = Date.now();
    const events: EngineEvents = { onChange: () => this.changed.fire() };
    this.thread = startThread('worker.js', events, (error) => {
      this.log.error('The engine stopped.', error);
      if (Date.now() - startedAt > LAST_RETRY_MS) this.retryMs = FIRST_RETRY_MS;
      this.retry = setTimeout(() => this.start(), this.retryMs);
      this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
      this.failed.fire(error.message);
    });
    this.started.fire();
    return this.thread;
  }

  override dispose(): void {
    clearTimeout(this.retry);
    this.thread?.stop();
    super.dispose();
  }
}
