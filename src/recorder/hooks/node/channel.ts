import fs from 'node:fs';
import net from 'node:net';
import { FRAME_HEAD_BYTES, type HookMessage } from '../protocol';

// These are taken now, because a program's tests may replace them later.
const { readSync, writevSync } = fs;
const { parse, stringify } = JSON;

const NO_BYTES = new Uint8Array();
/** After this long without progress, the recorder counts as gone, and the program goes on without it. */
const PATIENCE_MS = 30_000;

/** A synchronous connection to the recorder. It never throws: once it has failed, it stays silent. */
export class Channel {
  private descriptor?: number;
  /** Kept so that the descriptor stays open. */
  private socket?: net.Socket;
  private readonly sleeper = new Int32Array(new SharedArrayBuffer(4));
  private readonly received = Buffer.allocUnsafeSlow(16_384);

  constructor(address: string) {
    try {
      this.descriptor = process.platform === 'win32' ? fs.openSync(address, 'r+') : this.connect(address);
    } catch {
      // The recording has ended, or the program may not open sockets.
    }
  }

  tell(message: HookMessage, bytes: Uint8Array = NO_BYTES): void {
    const json = Buffer.from(stringify(message));
    const head = Buffer.alloc(FRAME_HEAD_BYTES);
    head.writeUInt32LE(json.length, 0);
    head.writeUInt32LE(bytes.length, 4);
    let parts = [head, json, bytes];
    while (parts.length > 0) {
      const written = this.patiently((descriptor) => writevSync(descriptor, parts));
      if (!written) return;
      parts = withoutStart(parts, written);
    }
  }

  /** Returns nothing if the recorder is gone. */
  ask<Answer>(message: HookMessage, bytes?: Uint8Array): Answer | undefined {
    this.tell(message, bytes);
    let line = Buffer.alloc(0);
    while (line[line.length - 1] !== 0x0a) {
      const length = this.patiently((descriptor) => readSync(descriptor, this.received));
      if (!length) return undefined;
      line = Buffer.concat([line, this.received.subarray(0, length)]);
    }
    return parse(line.toString());
  }

  /** Node has no synchronous socket, but it connects a Unix socket at once, and `fs` can then use the descriptor. */
  private connect(address: string): number | undefined {
    this.socket = net.connect(address).pause().unref();
    this.socket.on('error', () => {
      this.descriptor = undefined;
    });
    return (this.socket as { _handle?: { fd: number } })._handle?.fd;
  }

  private patiently(transfer: (descriptor: number) => number): number {
    for (let waited = 0; this.descriptor !== undefined && waited < PATIENCE_MS; ) {
      try {
        return transfer(this.descriptor);
      } catch (error) {
        if (!['EAGAIN', 'EINTR'].includes((error as NodeJS.ErrnoException).code ?? '')) break;
      }
      const pause = Math.min(0.05 + waited / 4, 20);
      Atomics.wait(this.sleeper, 0, 0, pause);
      waited += pause;
    }
    this.descriptor = undefined;
    return 0;
  }
}

function withoutStart(parts: Uint8Array[], length: number): Uint8Array[] {
  let left = length;
  return parts
    .map((part) => {
      const rest = part.subarray(Math.min(left, part.length));
      left -= part.length - rest.length;
      return rest;
    })
    .filter((part) => part.length > 0);
}
