import { Readable } from 'node:stream';
import type { LogContent } from './log-content';
import type { ReadingContext } from './reading-context';
import { DiskFile, staleFile, systemCode } from './disk-file';
import { type Precedent, FileReading } from './file-reading';
import type { WindowEnding } from './json/splitter';
import { GZIP_FIRST_BYTE, ScratchFile, Spool } from './spool';
import type { ByteSource } from './types';

/** An archive that ends early, but was written to this recently, in ms, is taken to be unfinished and not damaged. */
const STILL_WRITTEN = 2000;
const BATCH = 4 << 20;

export type OnProgress = (bytesRead: number, bytesTotal: number) => void;

/** Reads one file or stream as it grows, and again from its start when it changes in any other way. */
abstract class Tail {
  protected reading: FileReading | undefined;

  constructor(
    readonly path: string,
    protected readonly context: ReadingContext,
    private precedent: Precedent,
  ) {}

  get content(): LogContent | undefined {
    return this.reading?.content ?? this.precedent.former;
  }

  protected restart(source: ByteSource): FileReading {
    if (this.reading)
      this.precedent = this.reading.forked ? { mayBeCopy: false } : { former: this.content, mayBeCopy: true };
    this.reading?.end();
    this.reading = new FileReading(this.path, source, this.context, this.precedent);
    return this.reading;
  }

  /** Reads a spool until it ends: as bytes arrive if it is `live`, else in batches. */
  protected async drain(spool: Spool, live: boolean, onProgress: () => void, mayGrow = () => false): Promise<void> {
    let reading = this.restart(spool);
    for (let [size, ended] = [0, false]; !ended && !this.context.stopped; ) {
      await spool.reach(size + (live ? 1 : BATCH));
      ({ size, ended } = spool);
      if (spool.error) throw spool.error;
      const unfinished = ended && spool.damaged && mayGrow();
      let ending: WindowEnding = live ? 'paused' : 'more';
      if (ended) ending = unfinished ? 'paused' : 'final';
      if (ending === 'final' && spool.damaged) reading.skip(0, 'bad-archive');
      while (!(await reading.read(ending, onProgress))) reading = this.restart(spool);
      if (live) this.context.settle();
    }
  }
}

export class FileTail extends Tail {
  readonly file: DiskFile;
  /** The file is an archive that may be unfinished, so it is read again even if it does not change. */
  unfinished = false;

  constructor(path: string, identity: string, context: ReadingContext, precedent: Precedent) {
    super(path, context, precedent);
    this.file = new DiskFile(path, identity, context.descriptors);
  }

  async read(onProgress: OnProgress): Promise<void> {
    const { file, context } = this;
    const change = file.refresh();
    if (file.read(Buffer.alloc(1), 0)[0] === GZIP_FIRST_BYTE) {
      if (change !== 'nothing' || this.unfinished) await this.unpack(onProgress);
      return;
    }
    this.unfinished = false;
    let reading = change !== 'rewritten' && this.reading?.source === file ? this.reading : this.restart(file);
    while (!(await reading.read(context.follow ? 'paused' : 'final', (position) => onProgress(position, file.size)))) {
      if (!context.follow) throw staleFile();
      file.refresh();
      reading = this.restart(file);
    }
  }

  /** Reads what was added to a file that has lost its name. False once there can be no more. */
  async readMoved(): Promise<boolean> {
    const { file, reading, context } = this;
    if (!reading) return false;
    reading.moved = true;
    reading.content?.updatePath();
    try {
      const report = () => context.progress();
      const grew = reading.source === file && file.refresh() === 'resized';
      if (reading.source === file && (!grew || (await reading.read('paused', report))) && !file.deleted) return true;
    } catch (error) {
      systemCode(error);
    }
    reading.end();
    context.descriptors.release(file);
    return false;
  }

  private async unpack(onProgress: OnProgress): Promise<void> {
    const { file, context } = this;
    let position = 0;
    function* chunks() {
      while (position < file.size) {
        const chunk = file.read(Buffer.allocUnsafe(Math.min(256 << 10, file.size - position)), position);
        if (chunk.length === 0) return;
        position += chunk.length;
        yield chunk;
      }
    }
    const spool = new Spool(Readable.from(chunks(), { objectMode: false }), context.scratch);
    let recent = false;
    const mayGrow = () => (recent = context.follow && Math.abs(Date.now() - file.modified) < STILL_WRITTEN);
    this.unfinished = true;
    try {
      await this.drain(spool, false, () => onProgress(position, file.size), mayGrow);
      this.unfinished = recent;
    } finally {
      spool.end();
    }
  }
}

/** Standard input, or a named pipe. */
export class StreamTail extends Tail {
  private readonly scratch = new ScratchFile();
  private spool: Spool | undefined;

  read(input: Readable, onProgress: OnProgress): Promise<void> {
    const spool = new Spool(input, this.scratch);
    this.spool = spool;
    return this.drain(spool, this.context.follow, () => onProgress(spool.size, spool.size));
  }

  stop(): void {
    this.spool?.end();
  }

  close(): void {
    this.scratch.close();
  }
}
