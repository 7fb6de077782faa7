/** Watches Node streams from outside. It adds no listener, so the flow of data and of errors stays as it was. */

import type { Duplex, Readable } from 'node:stream';
import type { Hook } from './hook';
import type { WatchedCall } from './watched-call';

export function copyWrites(hook: Hook, call: WatchedCall, stream: object): void {
  for (const method of ['write', 'end'])
    hook.before(stream, method, (chunk, encoding) => call.copy('request', chunk, encoding));
}

/** Copies bytes as they arrive, whether or not the program reads them. */
export function copyArrivals(hook: Hook, call: WatchedCall, stream: Readable, onEnd: () => void): void {
  hook.before(stream, 'push', (chunk) => (chunk === null ? onEnd() : call.copy('response', chunk)));
}

/** `early` holds the bytes that came in the same packet as the handshake. */
export function copyWebSocket(hook: Hook, call: WatchedCall, socket: Duplex, early: Buffer | null): void {
  call.copy('response', early);
  // A message is written in several pieces, and one explanation serves them all.
  let explained = false;
  hook.before(socket, 'write', () => {
    if (explained) return;
    explained = true;
    process.nextTick(() => {
      explained = false;
    });
    call.explain();
  });
  copyWrites(hook, call, socket);
  copyArrivals(hook, call, socket, () => call.end());
  hook.before(socket, 'destroy', () => call.end());
}
