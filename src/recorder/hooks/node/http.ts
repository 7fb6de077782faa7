/** `http` and `https`, and so axios, node-fetch, got and ws. Both modules make the same class of request. */

import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import net from 'node:net';
import type { Duplex } from 'node:stream';
import { bytesOf, type Hook, headerList, isWorthAsking, urlOf, type WatchedCall } from './hook';
import { copyArrivals, copyWebSocket } from './streams';

interface Agent {
  addRequest(request: ClientRequest, options: object): void;
}

/** Marks a request of the hook's own. */
export const OWN_REQUEST = Symbol('own request');

const NO_AGENT = 'Cacheblame cannot replay a model call that makes its own connection.';

export function watchHttp(hook: Hook): void {
  const calls = new WeakMap<ClientRequest, WatchedCall | undefined>();
  /** In a replay: the requests that have no connection yet, with their bodies so far. */
  const held = new WeakMap<ClientRequest, Buffer[]>();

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

  for (const method of ['write', 'end'])
    hook.before(http.ClientRequest.prototype, method, function (chunk, encoding) {
      if (this.writableEnded) return;
      const body = held.get(this);
      if (body) body.push(bytesOf(chunk, encoding) ?? Buffer.alloc(0));
      else {
        const call = calls.has(this) ? calls.get(this) : open(this, bytesOf(hook.replaying && chunk, encoding));
        call?.copy('request', chunk, encoding);
        // A request with no agent has made its own connection, so it can only be stopped.
        if (call?.divert && !(this as { agent?: Agent }).agent) this.destroy(new Error(NO_AGENT));
      }
    });

  if (!hook.replaying) return;
  interceptAgents((request, connect) => {
    const chunks: Buffer[] = [];
    held.set(request, chunks);
    // Most clients write the whole body at once, and the recorder needs that to know a model call on an unusual path.
    setImmediate(() => {
      held.delete(request);
      const body = Buffer.concat(chunks);
      const call = hook.safely(() => open(request, body));
      call?.copy('request', body);
      if (call?.divert) request.onSocket(net.connect(call.divert, '127.0.0.1'));
      else connect();
    });
  });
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

/** Steps in where a new request asks its agent for a connection, whichever agent that is. */
function interceptAgents(intercept: (request: ClientRequest, connect: () => void) => void): void {
  Object.defineProperty(http.ClientRequest.prototype, 'agent', {
    configurable: true,
    set(this: ClientRequest, agent: Agent | undefined) {
      const addRequest: Agent['addRequest'] = (request, options) => {
        Object.assign(request, { agent });
        intercept(request, () => {
          try {
            agent?.addRequest(request, options);
          } catch (error) {
            request.emit('error', error);
          }
        });
      };
      const get = (target: Agent, name: PropertyKey) =>
        name === 'addRequest' ? addRequest : Reflect.get(target, name);
      const value = agent && new Proxy(agent, { get });
      Object.defineProperty(this, 'agent', { value, enumerable: true, writable: true, configurable: true });
    },
  });
}
