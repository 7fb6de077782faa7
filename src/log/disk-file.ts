import fs from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { ByteSource } from './types';

/** The same for all names of a file, and through renames. A few file systems number no files. */
export function identityOf(path: string, { dev, ino }: fs.BigIntStats): string {
  return ino === 0n ? path : `${dev}:${ino}`;
}

/** The code of an error that came from the system. Any other error is a fault of ours, and is thrown on. */
export function systemCode(error: unknown): string {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (code && syscall) return code;
  throw error;
}

export function staleFile(): Error {
  return Object.assign(new Error('The file changed while it was read.'), { code: 'ESTALE', syscall: 'read' });
}

export function readFully(fd: number, buffer: Buffer, offset: number): Buffer {
  let length = 0;
  while (length < buffer.length) {
    const count = fs.readSync(fd, buffer, length, buffer.length - length, offset + length);
    if (count === 0) return buffer.subarray(0, length);
    length += count;
  }
  return buffer;
}

/** Keeps the most recently used files open, so that one can still be read after it is renamed or replaced. */
export class Descriptors {
  private readonly open = new LRUCache<DiskFile, number>({ max: 64, dispose: (fd) => fs.closeSync(fd) });
  private isClosed = false;

  use<T>(file: DiskFile, work: (fd: number) => T): T {
    const fd = this.open.get(file) ?? this.reopen(file);
    try {
      return work(fd);
    } finally {
      if (this.isClosed) this.release(file);
    }
  }

  release(file: DiskFile): void {
    this.open.delete(file);
  }

  /** From now on, a file is open only while it is used. */
  close(): void {
    this.isClosed = true;
    this.open.clear();
  }

  private reopen(file: DiskFile): number {
    const fd = fs.openSync(file.path, 'r');
    this.open.set(file, fd);
    if (identityOf(file.path, fs.fstatSync(fd, { bigint: true })) === file.identity) return fd;
    this.release(file);
    throw staleFile();
  }
}

/** One file, whatever becomes of its name. */
export class DiskFile implements ByteSource {
  size = 0;
  modified = Number.NaN;
  deleted = false;

  constructor(
    readonly path: string,
    readonly identity: string,
    private readonly descriptors: Descriptors,
  ) {}

  read(buffer: Buffer, offset: number): Buffer {
    return this.descriptors.use(this, (fd) => readFully(fd, buffer, offset));
  }

  wasRewritten(): boolean {
    const { size, mtimeMs } = this.descriptors.use(this, (fd) => fs.fstatSync(fd));
    return size === this.size && mtimeMs !== this.modified;
  }

  /** Looks at the file again, and says what has happened to it. */
  refresh(): 'nothing' | 'resized' | 'rewritten' {
    const { size, mtimeMs, nlink } = this.descriptors.use(this, (fd) => fs.fstatSync(fd));
    const change = size !== this.size ? 'resized' : mtimeMs === this.modified ? 'nothing' : 'rewritten';
    [this.size, this.modified, this.deleted] = [size, mtimeMs, nlink === 0];
    return change;
  }
}
