/** `http` and `https`, and so axios, node-fetch, got and ws. Both modules make the same class of request. */

import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import net from 'node:net';
import type { Duplex } from 'node:stream';
import { bytesOf } from './bytes';
import { type Hook, headerList, isOneJson, isWorthAsking, replaceMethod, urlOf } from './hook';
import type { WatchedCall } from './watched-call';
import { holdConnections } from './http-replay';
import { copyArrivals, copyWebSocket } from './streams';

/** Marks a request of the hook's own. */
export const OWN_REQUEST = Symbol('own request');

/** A client may write nothing until it has a connection. */
const LONGEST_BODY_WAIT_MS = 2000;

// These are taken now, because a mocking library may replace them later.
const [{ setImmediate, setTimeout, clearTimeout }, { connect: connectTo }] = [globalThis, net];

export function watchHttp(hook: Hook): void {
  const calls = new WeakMap<ClientRequest, WatchedCall | undefined>();
  /** In a replay: the requests that have no connection yet, each with its body so far and its way to connect. */
  const held = new WeakMap<ClientRequest, { chunks: Buffer[]; connect: () => void; timer?: NodeJS.Timeout }>();

  const open = (request: ClientRequest, body?: Buffer) => {
    calls.set(request, undefined);
    const { method, protocol, path } = request;
    if (OWN_REQUEST in request || !isWorthAsking(method, path, request.getHeader('upgrade'))) return undefined;
    const url = urlOf(`${protocol}//${String(request.getHeader('host') ?? request.host)}`, path);
    const call = hook.open({ method, url, headers: headerList(request.getHeaders()) }, body);
    calls.set(request, call);
    if (call) watchEvents(hook, call, request);
    return call;
  };

  const release = (request: ClientRequest) => {
    const waiting = held.get(request);
    if (!waiting) return;
    held.delete(request);
    clearTimeout(waiting.timer);
    const body = Buffer.concat(waiting.chunks);
    const call = hook.safely(() => open(request, body));
    call?.copy('request', body);
    if (call?.divert) request.onSocket(connectTo(call.divert, '127.0.0.1'));
    else process.nextTick(waiting.connect);
  };

  for (const method of ['write', 'end'])
    hook.before(http.ClientRequest.prototype, method, function (chunk, encoding) {
      if (this.writableEnded) return;
      const waiting = held.get(this);
      if (waiting) {
        waiting.chunks.push(bytesOf(chunk, encoding) ?? Buffer.alloc(0));
        if (method === 'end') release(this);
        return;
      }
      const isNew = !calls.has(this);
      const call = isNew ? open(this) : calls.get(this);
      call?.copy('request', chunk, encoding);
      if (isNew && call?.divert)
        this.destroy(new Error('Cacheblame cannot replay a call that has its own connection.'));
    });

  if (!hook.replaying) return;
  holdConnections((request, connect) => {
    held.set(request, { chunks: [], connect });
    // The recorder needs the body to know a model call on an unusual path, and most clients write it at once.
    setImmediate(() => {
      const waiting = held.get(request);
      if (waiting && isOneJson(request.getHeader('content-type')) && !request.getHeader('expect'))
        waiting.timer = setTimeout(release, LONGEST_BODY_WAIT_MS, request);
      else release(request);
    });
  });
  // A pipe would wait for a request that has no connection to drain.
  replaceMethod(http.ClientRequest.prototype, 'write', (proceed, args, request) => proceed(args) || held.has(request));
}

function watchEvents(hook: Hook, call: WatchedCall, request: ClientRequest): void {
  let response: IncomingMessage | undefined;
  hook.before(request, 'emit', (event: string, subject: unknown, socket: Duplex, early: Buffer) => {
    if (event === 'error') call.fail(subject);
    if (event === 'close' && response?.statusCode !== 101) call.end({ aborted: !response?.complete });
    if (event !== 'response' && event !== 'upgrade') return;
    response = subject as IncomingMessage;
    call.head(response.statusCode ?? 0, headerList(response.rawHeaders));
    if (event === 'upgrade') copyWebSocket(hook, call, socket, early);
    else copyArrivals(hook, call, response, () => call.end({ aborted: !response?.complete }));
  });
}
