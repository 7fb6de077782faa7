/** In a replay, takes a request away from undici, and gives its handler the recorder's answer. */

import diagnostics from 'node:diagnostics_channel';
import http, { type IncomingMessage } from 'node:http';
import net from 'node:net';
import { pipeline, Readable } from 'node:stream';
import { bytesOf } from './bytes';
import { type Hook, replaceMethod } from './hook';
import { OWN_REQUEST } from './http';
import { requestHeaders, STEPS, type UndiciRequest } from './undici-request';

// These are taken now, because a mocking library may replace them later.
const [{ request: send }, { connect }] = [http, net];

export function takeOverRequests(hook: Hook): (request: UndiciRequest, port: number) => void {
  const refuseConnection = refuseConnections(hook);
  return (request, port) => {
    // The twin keeps the handler. undici keeps the original, and drops it unsent because it is aborted.
    const twin: UndiciRequest = Object.create(
      Object.getPrototypeOf(request),
      Object.getOwnPropertyDescriptors(request),
    );
    Object.assign(request, { aborted: true, body: null }, ...STEPS.error.map((name) => ({ [name]: () => {} })));
    answer(twin, port);
    refuseConnection(new URL(request.origin).host);
  };
}

function answer(request: UndiciRequest, port: number): void {
  let finished = false;
  const step = (names: readonly string[], ...args: unknown[]) => {
    const method = names.map((name) => Reflect.get(request, name)).find(Boolean);
    if (!finished) method.apply(request, args);
    finished ||= names === STEPS.end || names === STEPS.error || names === STEPS.upgrade;
  };
  const fail = (error: unknown) => {
    step(STEPS.error, error ?? new Error('The request was aborted.'));
    outgoing.destroy();
  };
  const rawHeaders = (response: IncomingMessage) => response.rawHeaders.map((text) => Buffer.from(text, 'latin1'));

  const outgoing = send({
    method: request.method,
    headers: Object.fromEntries(requestHeaders(request)),
    createConnection: () => connect(port, '127.0.0.1'),
  });
  // Node would send the body of a DELETE with nothing to mark its end.
  Object.assign(outgoing, { [OWN_REQUEST]: true, useChunkedEncodingByDefault: Boolean(request.body) });
  outgoing.on('error', fail);
  outgoing.on('socket', () => step(STEPS.start, fail));
  outgoing.on('upgrade', (response, socket, early) => {
    if (early.length > 0) socket.unshift(early);
    step(STEPS.upgrade, 101, rawHeaders(response), socket);
  });
  outgoing.on('response', (response) => {
    step(STEPS.head, response.statusCode, rawHeaders(response), () => {}, response.statusMessage);
    response.on('data', (chunk) => step(STEPS.data, chunk));
    response.on('end', () => step(STEPS.end, []));
    response.on('error', fail);
  });
  const { body } = request;
  if (!body || bytesOf(body)) outgoing.end(bytesOf(body));
  else pipeline(Readable.from(body instanceof Blob ? [body.text()] : (body as Iterable<Buffer>)), outgoing, () => {});
}

/**
 * undici connects before it looks whether a request is aborted. The returned function stops the connection that undici
 * is about to make to a host, so that not even a DNS query or a TLS handshake leaves the machine.
 */
function refuseConnections(hook: Hook): (host: string) => void {
  let expectedHost: string | undefined;
  let refusing = false;
  diagnostics.subscribe('undici:request:create', () => {
    expectedHost = undefined;
  });
  diagnostics.subscribe('undici:client:beforeConnect', (message) =>
    hook.safely(() => {
      if ((message as { connectParams: { host: string } }).connectParams.host === expectedHost) refusing = true;
    }),
  );
  replaceMethod(net.Socket.prototype, 'connect', (proceed, args, socket) => {
    if (!refusing) return proceed(args);
    refusing = false;
    process.nextTick(() => socket.destroy(new Error('A replay makes no connection for a model call.')));
    return Object.assign(socket, { connecting: true });
  });
  return (host) => {
    expectedHost = host;
    queueMicrotask(() => {
      expectedHost = undefined;
      refusing = false;
    });
  };
}
