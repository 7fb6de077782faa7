import { Readable } from 'node:stream';
import type { Content } from './content';
import type { Context } from './context';
import { DiskFile, staleFile, systemCode } from './disk-file';
import { type Lineage, Pass } from './pass';
import type { Ending } from './splitter';
import { GZIP_FIRST_BYTE, Scratch, Spool } from './spool';
import type { Source } from './types';

/** An archive that ends early, but was written to this recently, in ms, is taken to be unfinished and not damaged. */
const STILL_WRITTEN = 2000;
const BATCH = 4 << 20;

export type OnProgress = (bytesRead: number, bytesTotal: number) => void;

/** Reads one file or stream as it grows, and again from its start when it changes in any other way. */
abstract class Tail {
  protected pass: Pass | undefined;

  constructor(
    readonly path: string,
    protected readonly context: Context,
    private lineage: Lineage,
  ) {}

  get content(): Content | undefined {
    return this.pass?.content ?? this.lineage.former;
  }

  protected restart(source: Source): Pass {
    if (this.pass) this.lineage = this.pass.forked ? { mayBeCopy: false } : { former: this.content, mayBeCopy: true };
    this.pass?.end();
    this.pass = new Pass(this.path, source, this.context, this.lineage);
    return this.pass;
  }

  /** Reads a spool until it ends: as bytes arrive if it is `live`, else in batches. */
  protected async drain(spool: Spool, live: boolean, onProgress: () => void, mayGrow = () => false): Promise<void> {
    let pass = this.restart(spool);
    for (let [size, ended] = [0, false]; !ended && !this.context.stopped; ) {
      await spool.reach(size + (live ? 1 : BATCH));
      ({ size, ended } = spool);
      if (spool.error) throw spool.error;
      const unfinished = ended && spool.damaged && mayGrow();
      let ending: Ending = live ? 'paused' : 'more';
      if (ended) ending = unfinished ? 'paused' : 'final';
      if (ending === 'final' && spool.damaged) pass.skip(0, 'bad-archive');
      while (!(await pass.read(ending, onProgress))) pass = this.restart(spool);
      if (live) this.context.settle();
    }
  }
}

export class FileTail extends Tail {
  readonly file: DiskFile;
  /** It should be read again even if it does not change. */
  unfinished = false;

  constructor(path: string, identity: string, context: Context, lineage: Lineage) {
    super(path, context, lineage);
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
    let pass = change !== 'rewritten' && this.pass?.source === file ? this.pass : this.restart(file);
    while (!(await pass.read(context.follow ? 'paused' : 'final', (position) => onProgress(position, file.size)))) {
      if (!context.follow) throw staleFile();
      file.refresh();
      pass = this.restart(file);
    }
  }

  /** Reads what was added to a file that has lost its name. False once there can be no more. */
  async readMoved(): Promise<boolean> {
    const { file, pass, context } = this;
    if (!pass) return false;
    pass.moved = true;
    pass.content?.updatePath();
    try {
      const report = () => context.progress();
      const grew = pass.source === file && file.refresh() === 'resized';
      if (pass.source === file && (!grew || (await pass.read('paused', report))) && !file.deleted) return true;
    } catch (error) {
      systemCode(error);
    }
    pass.end();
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
  private readonly scratch = new Scratch();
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
