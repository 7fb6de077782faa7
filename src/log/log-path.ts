import fs from 'node:fs';
import type { LogContent } from './log-content';
import type { ReadingContext } from './reading-context';
import { identityOf, systemCode } from './disk-file';
import { STANDARD_INPUT } from './sources';
import { FileTail, type OnProgress, StreamTail } from './tail';
import type { LogStatus } from './types';

/** What a path names at one moment: a file, or the system's code for why there is none. */
export type FileOrError = fs.BigIntStats | string;

export function look(path: string): FileOrError {
  try {
    return fs.statSync(path, { bigint: true, throwIfNoEntry: false }) ?? 'ENOENT';
  } catch (error) {
    return systemCode(error);
  }
}

function signatureOf(seen: FileOrError): string {
  return typeof seen === 'string' ? seen : `${seen.ino} ${seen.size} ${seen.mtimeNs} ${seen.ctimeNs}`;
}

/** A path that is read, and the files that come and go under it. */
export class LogPath {
  readonly status: LogStatus;
  /** Set for standard input and pipes, which are read once. */
  stream: StreamTail | undefined;
  private tail: FileTail | undefined;
  /** Files that had this name. Their writer may not have noticed yet. */
  private moved: FileTail[] = [];
  private former: LogContent | undefined;
  private signature = '';

  constructor(
    readonly path: string,
    seen: FileOrError,
    private readonly context: ReadingContext,
    private mayBeCopy: boolean,
  ) {
    this.status = {
      path,
      state: 'reading',
      bytesRead: 0,
      bytesTotal: typeof seen === 'string' ? 0 : Number(seen.size),
    };
    const isPipe = typeof seen !== 'string' && (seen.isFIFO() || seen.isSocket() || seen.isCharacterDevice());
    if (isPipe || path === STANDARD_INPUT) this.stream = new StreamTail(path, context, { mayBeCopy: false });
  }

  /** Whether no records have come from this path, or they are now under another one. */
  get isVacant(): boolean {
    if (this.stream || (this.tail && this.status.state !== 'unreadable')) return false;
    return (this.content ?? this.former)?.path !== this.path;
  }

  get content(): LogContent | undefined {
    return (this.stream ?? this.tail)?.content;
  }

  get hasMovedFiles(): boolean {
    return this.moved.length > 0;
  }

  needsReading(seen: FileOrError): boolean {
    if (this.stream) return false;
    const retry = this.status.state === 'unreadable' || this.tail?.unfinished === true;
    return retry || this.hasMovedFiles || signatureOf(seen) !== this.signature;
  }

  async read(): Promise<void> {
    try {
      const error = this.stream ? await this.readStream(this.stream) : await this.readFile();
      if (error) this.fail(error);
      else if (!this.context.stopped) this.report({ state: 'ready', bytesRead: this.status.bytesTotal });
    } catch (error) {
      this.fail(systemCode(error));
    }
  }

  private async readStream(stream: StreamTail): Promise<undefined> {
    await stream.read(this.path === STANDARD_INPUT ? process.stdin : fs.createReadStream(this.path), this.onProgress);
  }

  /** Returns the system's code, if there is no file. */
  private async readFile(): Promise<string | undefined> {
    const { path, context } = this;
    const seen = look(path);
    const identity = typeof seen === 'string' ? undefined : identityOf(path, seen);
    this.signature = signatureOf(seen);
    const gone = this.tail?.file.identity === identity ? undefined : this.tail;
    if (gone) {
      this.moved.push(gone);
      this.tail = undefined;
    }
    for (const tail of this.moved)
      if (!(await tail.readMoved())) this.moved = this.moved.filter((other) => other !== tail);
    this.former = gone?.content ?? this.former;

    const { former, mayBeCopy } = this;
    this.mayBeCopy = true;
    if (identity === undefined) return this.signature;
    this.tail ??= new FileTail(path, identity, context, { former, mayBeCopy });
    await this.tail.read(this.onProgress);
    this.report({ bytesTotal: this.tail.file.size });
    return undefined;
  }

  private readonly onProgress: OnProgress = (bytesRead, bytesTotal) => {
    if (this.context.stopped) return;
    const done = bytesRead >= bytesTotal && (this.context.follow || !this.stream);
    Object.assign(this.status, { state: done ? 'ready' : 'reading', bytesRead, bytesTotal });
    delete this.status.error;
    this.context.progress();
  };

  private fail(error: string): void {
    this.report(error === 'ENOENT' || error === 'ENOTDIR' ? { state: 'missing' } : { state: 'unreadable', error });
  }

  private report(change: Partial<LogStatus>): void {
    const { status } = this;
    const isNew = Object.entries(change).some(([key, value]) => status[key as keyof LogStatus] !== value);
    Object.assign(status, change);
    if (status.state !== 'unreadable') delete status.error;
    if (isNew) this.context.progress();
  }
}
