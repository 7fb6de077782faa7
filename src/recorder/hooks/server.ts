/** The socket that hooks connect to. */

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { FrameReader } from './frames';
import { type HookContext, HookedProcess } from './hooked-process';

/** macOS allows a socket's path 104 bytes. */
const LONGEST_FOLDER = 70;
/** A program that goes on in the background cannot keep the recorder open for longer than this. */
const LONGEST_DRAIN_MS = 2000;

export class HookServer {
  readonly address: string;
  private readonly folder?: string;
  private readonly server = net.createServer();
  private readonly conversations = new Map<net.Socket, Promise<void>>();
  private active = false;

  /** Keys cross the socket in clear, so it lies in a folder that only the user can enter. */
  constructor() {
    if (process.platform === 'win32') {
      this.address = `\\\\.\\pipe\\cacheblame-${randomBytes(16).toString('hex')}`;
      return;
    }
    const parent = Buffer.byteLength(os.tmpdir()) <= LONGEST_FOLDER ? path.resolve(os.tmpdir()) : '/tmp';
    this.folder = fs.mkdtempSync(path.join(parent, 'cacheblame-'));
    this.address = path.join(this.folder, 'hooks');
  }

  async listen(context: HookContext): Promise<void> {
    this.server.on('connection', (socket) => {
      this.active = true;
      this.conversations.set(
        socket,
        this.converse(socket, context).finally(() => this.conversations.delete(socket)),
      );
    });
    await once(this.server.listen(this.address), 'listening');
  }

  /** First reads what the hooks have already written, as a program may exit right after its last call. */
  async close(): Promise<void> {
    const deadline = Date.now() + LONGEST_DRAIN_MS;
    do {
      this.active = false;
      // Two turns of the event loop are sure to include one poll of the sockets.
      await setImmediate();
      await setImmediate();
    } while (this.active && Date.now() < deadline);
    this.server.close();
    for (const socket of this.conversations.keys()) socket.destroy();
    await Promise.all(this.conversations.values());
    if (this.folder) fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private async converse(socket: net.Socket, context: HookContext): Promise<void> {
    const [hooked, frames] = [new HookedProcess(context), new FrameReader()];
    socket.on('error', () => {});
    try {
      for await (const chunk of socket) {
        this.active = true;
        for (const [message, bytes] of frames.read(chunk)) {
          const answer = await hooked.receive(message, bytes);
          if (answer) socket.write(`${JSON.stringify(answer)}\n`);
        }
      }
    } catch (error) {
      // A process that is killed resets its socket, which is no failure of ours.
      if (!/^(ECONNRESET|EPIPE|ERR_STREAM_PREMATURE_CLOSE)$/.test((error as NodeJS.ErrnoException).code ?? ''))
        context.observations.failures.add(String(error));
    }
    hooked.close();
  }
}
