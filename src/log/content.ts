import type { Context } from './context';
import type { Pass } from './pass';
import type { LogFile, Place, RecordSink, SkipReason } from './types';

const MAX_REMEMBERED_SKIPS = 100_000;

/** The records that a log has given so far, under whatever names and through however many rewrites. */
export class Ledger {
  /** How many records with each hash were delivered. Empty unless the log is followed. */
  readonly counts = new Map<number, number>();
  /** The readings of the files that still hold some of them. */
  readonly passes = new Set<Pass>();
}

/** A run of records that go to one sink. It outlives its file when that is renamed, copied, or written again. */
export class Content implements LogFile {
  /** Gone once no more can come, and with it all that its reader remembered. */
  sink: RecordSink | undefined;
  private readonly skipped = new Set<number>();

  constructor(
    public path: string,
    readonly ledger: Ledger,
    private readonly context: Context,
  ) {
    this.sink = context.listener.open(this);
  }

  recordAt(place: Place, skim?: (bytes: Buffer) => unknown): unknown {
    for (const pass of this.ledger.passes) {
      const bytes = pass.bytesOf(place);
      // By the same parser, so that it shares its parts with the records around it.
      const value = bytes && (skim?.(bytes) ?? this.context.parser.parse(bytes, 0, bytes.length));
      if (value !== undefined && typeof value !== 'symbol') return value;
    }
    return undefined;
  }

  /** Lists a line once, however often it is read. */
  skip(line: number, reason: SkipReason): void {
    if (this.skipped.has(line)) return;
    if (this.skipped.size < MAX_REMEMBERED_SKIPS) this.skipped.add(line);
    this.sink?.skip(line, reason);
  }

  /** The reader has reached the present end of the file. */
  caughtUp(): void {
    this.sink?.caughtUp?.();
    if (!this.context.follow) this.sink = undefined;
  }

  /** The reading of the file that holds this content under a name that is still its own. */
  holder(): Pass | undefined {
    for (const pass of this.ledger.passes) if (pass.content === this && !pass.moved) return pass;
    return undefined;
  }

  updatePath(): void {
    this.path = this.holder()?.path ?? this.path;
  }
}
