/** Passes one HTTP request on, and its response back. Each connection from the program carries one request. */

import http, { type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { CallLog } from '../call-log';
import type { Exchange, HttpReply } from '../exchange';
import { isForVendor, isModelUrl } from '../model-routes';
import { errorBody, jsonReply } from '../wire/framing';
import type { Send } from './connect';
import { endToEnd, headBytes, type RawHeader, rawHeaders, statusLine } from './heads';

export type ExchangeLog = Pick<CallLog, 'write' | 'answer' | 'openSocket'>;

export interface Forwarding {
  origin: string;
  /** The upstream's path for one that the program asked for. */
  pathOf(asked: string): string;
  send: Send;
  log: ExchangeLog;
  /** In a replay, a request is not sent on until the log has declined to answer it. */
  replaying: boolean;
}

const CLOSE: RawHeader = ['Connection', 'close'];

export async function forward(request: IncomingMessage, forwarding: Forwarding): Promise<void> {
  const { socket, headers, method = 'GET' } = request;
  const { origin, send, log } = forwarding;
  const path = forwarding.pathOf(request.url ?? '/');
  const head = { start: Date.now(), method, url: new URL(origin + path), headers };
  const watched =
    isModelUrl(method, head.url) ||
    isForVendor(head) ||
    (method === 'POST' && /json/.test(headers['content-type'] ?? ''));

  const held = watched && forwarding.replaying ? await buffer(request) : undefined;
  const answer = held && log.answer({ ...head, body: held });
  if (answer) return reply(socket, answer);

  // Node garbles a `Content-Disposition` that follows `Content-Length`, so the length goes last.
  const isLength = ([name]: RawHeader) => Number(name.toLowerCase() === 'content-length');
  const passed = endToEnd(request).sort((a, b) => isLength(a) - isLength(b));
  const outgoing = send(method, path, [['Connection', 'keep-alive'], ...passed]);
  const sent: Buffer[] = held ? [held] : [];
  if (held) outgoing.end(held);
  else request.pipe(outgoing);
  if (watched) request.on('data', (chunk: Buffer) => sent.push(chunk));

  let incoming: IncomingMessage | undefined;
  const received: Buffer[] = [];
  let logged = !watched;
  const finish = (ending: Pick<Exchange, 'aborted' | 'error' | 'response'>) => {
    if (logged || !request.complete) return;
    logged = true;
    const response = incoming && {
      status: incoming.statusCode ?? 0,
      headers: incoming.headers,
      body: Buffer.concat(received),
    };
    log.write({ request: { ...head, body: Buffer.concat(sent) }, response, end: Date.now(), ...ending });
  };
  /** An upstream may answer before it has the whole request. The rest is read, so that the call can be logged. */
  const afterRequest = (step: () => void) => {
    request.unpipe(outgoing).resume();
    if (request.readableEnded) step();
    else request.once('end', step);
  };

  socket.once('close', () => {
    outgoing.destroy();
    finish({ aborted: true });
  });
  outgoing.on('error', (error: NodeJS.ErrnoException) => {
    // Once a response has begun, its own stream tells whether it ended well.
    if (incoming || socket.destroyed) return;
    afterRequest(() => {
      const hungUp = /^(ECONNRESET|EPIPE|HPE_)/.test(error.code ?? '');
      const response = hungUp ? undefined : unreachable(origin, error);
      finish(response ? { response } : { error: error.code });
      if (response) reply(socket, response);
      else socket.destroy();
    });
  });
  outgoing.on('response', (response) => {
    incoming = response;
    if (watched) response.on('data', (chunk: Buffer) => received.push(chunk));
    relay(response, socket, (end) =>
      afterRequest(() => {
        finish({});
        end();
      }),
    );
  });
}

/**
 * Writes a response to the program as it arrives. Its last byte waits until `beforeEnd` calls back, so that a call which
 * the program saw end is in the log even after a kill.
 */
export function relay(response: IncomingMessage, socket: Socket, beforeEnd = (end: () => void) => end()): void {
  socket.write(headBytes(statusLine(response), [...endToEnd(response), CLOSE]));
  const isChunked = /chunked\s*$/i.test(response.headers['transfer-encoding'] ?? '');
  let left = Number(response.headers['content-length']);
  let last: Buffer = Buffer.alloc(0);
  response.on('data', (chunk: Buffer) => {
    left -= chunk.length;
    if (left === 0) last = chunk.subarray(-1);
    const framed = () => Buffer.concat([Buffer.from(`${chunk.length.toString(16)}\r\n`), chunk, Buffer.from('\r\n')]);
    if (!socket.write(isChunked ? framed() : left === 0 ? chunk.subarray(0, -1) : chunk)) response.pause();
  });
  socket.on('drain', () => response.resume());
  response.on('error', () => socket.destroySoon());
  response.on('end', () =>
    setImmediate(beforeEnd, () => socket.end(isChunked ? headBytes('0', rawHeaders(response.rawTrailers)) : last)),
  );
}

function reply(socket: Socket, { status, headers, body }: HttpReply): void {
  const fields = Object.entries({ ...headers, 'content-length': body.length });
  const raw = fields.map(([name, value]): RawHeader => [name, String(value)]);
  socket.end(
    Buffer.concat([headBytes(`HTTP/1.1 ${status} ${http.STATUS_CODES[status] ?? ''}`, [...raw, CLOSE]), body]),
  );
}

function unreachable(origin: string, error: NodeJS.ErrnoException): HttpReply {
  const hint = /CERT|SELF_SIGNED|VERIFY/.test(error.code ?? '')
    ? '. Set SSL_CERT_FILE to the certificate to trust'
    : '';
  const message = `Cacheblame could not reach ${origin}: ${error.message || error.code}${hint}`;
  return jsonReply(errorBody(message), 502);
}
