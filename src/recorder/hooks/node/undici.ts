/**
 * `fetch`, `WebSocket` and undici. Every copy of undici, Node's own or one in a bundle, announces its requests on one
 * diagnostics channel. So it does not matter when an SDK took its `fetch`, or which dispatcher it uses.
 */

import diagnostics from 'node:diagnostics_channel';
import type { Duplex } from 'node:stream';
import { bytesOf } from './bytes';
import { type Hook, headerList, isOneJson, isWorthAsking, replaceMethod, urlOf } from './hook';
import type { WatchedCall } from './watched-call';
import { copyWebSocket } from './streams';
import { takeOverRequests } from './undici-replay';
import { requestHeaders, STEPS, type UndiciRequest } from './undici-request';

/** Marks a socket that undici made, so that the HTTP/2 hook does not copy its calls a second time. */
export const UNDICI_SOCKET = Symbol('undici socket');

export function watchUndici(hook: Hook): void {
  const takeOver = hook.replaying ? takeOverRequests(hook) : undefined;
  /** undici gets the body of a `fetch` as a stream, but it announces the request before `fetch` returns. */
  let fetchBody: unknown;
  if (hook.replaying)
    replaceMethod(globalThis, 'fetch', (proceed, args) => {
      const send = (given: unknown[], body: unknown) => {
        fetchBody = body;
        try {
          return proceed(given);
        } finally {
          fetchBody = undefined;
        }
      };
      const [input, init] = args as [Request | undefined, RequestInit | undefined];
      const streamed = hook.safely(() => streamedJson(input, init));
      if (!streamed) return send(args, init?.body);
      return (async () => {
        const body = Buffer.from(await streamed.arrayBuffer());
        return await send(init?.body ? [input, { ...init, body }] : args, body);
      })();
    });

  diagnostics.subscribe('undici:request:create', (message) =>
    hook.safely(() => {
      const { request } = message as { request: UndiciRequest };
      const { method, path, upgrade } = request;
      if (!isWorthAsking(method, path, upgrade)) return;
      const url = urlOf(new URL(request.origin).origin, path);
      const call = hook.open({ method, url, headers: requestHeaders(request) }, bytesOf(request.body) ?? fetchBody);
      if (!call) return;
      watchSteps(hook, call, request);
      if (call.divert) takeOver?.(request, call.divert);
    }),
  );
  diagnostics.subscribe('undici:client:connected', (message) =>
    hook.safely(() => Object.defineProperty((message as { socket: Duplex }).socket, UNDICI_SOCKET, { value: true })),
  );
}

/** Only the body can show a model call on an unusual path, so a replay reads a JSON body whole before it is sent. */
function streamedJson(input: Request | undefined, init: RequestInit | undefined): Request | Response | undefined {
  const body = init?.body ?? input?.body;
  if (!body || typeof body !== 'object' || !(Symbol.asyncIterator in body || body instanceof Blob)) return undefined;
  try {
    if (!isOneJson(new Headers(init?.headers ?? input?.headers).get('content-type'))) return undefined;
    return init?.body ? new Response(init.body) : input?.clone();
  } catch {
    // `fetch` itself tells the program of a bad header or a used body.
    return undefined;
  }
}

function watchSteps(hook: Hook, call: WatchedCall, request: UndiciRequest): void {
  const on = <Args extends unknown[]>(names: readonly string[], observe: (...args: Args) => void) => {
    for (const name of names) hook.before(request, name, observe);
  };
  on(STEPS.sent, (chunk) => call.copy('request', chunk));
  on(STEPS.head, (status: number, headers: object) => call.head(status, headerList(headers)));
  on(STEPS.data, (chunk) => call.copy('response', chunk));
  on(STEPS.end, () => call.end());
  on(STEPS.error, (error) => call.fail(error));
  on(STEPS.upgrade, (_status, headers: object, socket: Duplex) => {
    call.head(101, headerList(headers));
    const early: Buffer | null = socket.readableLength > 0 ? socket.read() : null;
    if (early) socket.unshift(early);
    copyWebSocket(hook, call, socket, early);
  });
}
