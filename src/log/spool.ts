import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { readFully, staleFile } from './disk-file';
import type { ByteSource } from './types';

export const GZIP_FIRST_BYTE = 0x1f;

/** A temporary file that only its owner can read. It loses its name at once, so no crash leaves prompts behind. */
export class ScratchFile {
  size = 0;
  private fd: number | undefined;

  append(bytes: Buffer): void {
    this.fd ??= openNameless();
    for (let done = 0; done < bytes.length; ) {
      const count = fs.writeSync(this.fd, bytes, done, bytes.length - done, this.size);
      done += count;
      this.size += count;
    }
  }

  read(buffer: Buffer, offset: number): Buffer {
    if (buffer.length === 0) return buffer;
    if (this.fd === undefined) throw staleFile();
    return readFully(this.fd, buffer, offset);
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }
}

function openNameless(): number {
  const name = path.join(os.tmpdir(), `cacheblame-${crypto.randomUUID()}`);
  const fd = fs.openSync(name, 'wx+', 0o600);
  fs.unlinkSync(name);
  return fd;
}

/** A stream, unpacked if it is gzip, and kept so that its records can be read again. Fills one scratch file's end. */
export class Spool implements ByteSource {
  size = 0;
  ended = false;
  /** It ended in a damaged archive. What came before the damage is here. */
  damaged = false;
  /** It ended because it could not be read or kept. */
  error: Error | undefined;
  private readonly base: number;
  private wake = () => {};

  constructor(
    private readonly input: Readable,
    private readonly scratch: ScratchFile,
  ) {
    this.base = scratch.size;
    const endEmpty = () => this.end();
    input.on('error', (error) => this.end(error)).once('end', endEmpty);
    input.once('data', (first: Buffer) => {
      input.off('end', endEmpty).pause().unshift(first);
      if (first[0] === GZIP_FIRST_BYTE) void this.unpack();
      else this.keep(input);
    });
  }

  read(buffer: Buffer, offset: number): Buffer {
    return this.scratch.read(buffer.subarray(0, Math.max(0, this.size - offset)), this.base + offset);
  }

  wasRewritten(): boolean {
    return false;
  }

  /** Waits until it has this size, or has ended. */
  async reach(size: number): Promise<void> {
    while (this.size < size && !this.ended) await new Promise<void>((resolve) => (this.wake = resolve));
  }

  end(error?: Error): void {
    if (this.ended) return;
    this.ended = true;
    this.error = error;
    this.input.destroy();
    this.wake();
  }

  private async unpack(): Promise<void> {
    const { createGunzip } = await import('node:zlib');
    const gunzip = createGunzip({ chunkSize: 64 << 10 }).on('error', () => {
      this.damaged = true;
      this.end();
    });
    this.keep(this.input.pipe(gunzip));
  }

  private keep(stream: Readable): void {
    stream.on('end', () => this.end());
    stream.on('data', (chunk: Buffer) => {
      try {
        if (this.ended) return void stream.destroy();
        this.scratch.append(chunk);
        this.size += chunk.length;
        this.wake();
      } catch (error) {
        this.end(error as Error);
      }
    });
    stream.resume();
  }
}
