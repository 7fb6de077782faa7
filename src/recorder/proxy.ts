import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { type Exchange, isModelCall } from './record';
import { sdks } from './upstreams';

export interface Proxy {
  port: number;
  /** Ends the calls in flight, and resolves once they have been reported. */
  close(): Promise<void>;
}

interface Route {
  origin: string;
  send: (request: IncomingMessage, headers: string[]) => http.ClientRequest;
  report: (exchange: Exchange) => void;
}

/** Headers about one connection, which end at a proxy. */
const hopByHop = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|http2-settings|expect|host)$/i;

/** Only a WebSocket is an upgrade here. Java's client offers HTTP/2 on each plain request, and may be ignored. */
class Request extends http.IncomingMessage {
  get upgrade(): boolean {
    return this.method === 'CONNECT' || this.headers.upgrade?.toLowerCase() === 'websocket';
  }
  set upgrade(_offered: boolean) {}
}

/** Listens on loopback, passes everything to one origin, and reports each model call as it ends. */
export async function startProxy(origin: string, report: Route['report']): Promise<Proxy> {
  const { host, protocol } = new URL(origin);
  const client = protocol === 'https:' ? https : http;
  // Idle connections are dropped before an upstream would drop them under a new call.
  const agent = new client.Agent({ keepAlive: true, timeout: 4000 });
  const send: Route['send'] = (request, headers) =>
    client.request(origin, {
      agent,
      method: request.method,
      path: pathOf(request, origin),
      headers: ['Host', host, ...headers],
    });
  const route = { origin, send, report };

  const sockets = new Set<Socket>();
  const server = http.createServer({ IncomingMessage: Request, requestTimeout: 0, keepAliveTimeout: 0 });
  server.on('connection', (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });
  server.on('request', (request, response) => {
    if (isForUs(request)) forward(request, response, route);
    else response.writeHead(403).end('This recorder forwards only to its own upstream.\n');
  });
  server.on('upgrade', (request, socket, head) =>
    isForUs(request) ? tunnel(request, socket, head, route) : socket.destroy(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close();
      await Promise.all([...sockets].map((socket) => new Promise((closed) => socket.destroy().once('close', closed))));
      agent.destroy();
    },
  };
}

/** Refuses a request that names another host: one meant for a general proxy, or a web page's after DNS rebinding. */
function isForUs({ url, headers }: IncomingMessage): boolean {
  return url?.startsWith('/') === true && /^(127\.0\.0\.1|localhost):\d+$/.test(headers.host ?? '');
}

/** Some frameworks expect ANTHROPIC_BASE_URL to end in /v1, which the official SDKs add themselves. */
export function pathOf({ url = '/' }: Pick<IncomingMessage, 'url'>, origin: string): string {
  return origin === sdks.anthropic.standard && url.startsWith('/messages') ? `/v1${url}` : url;
}

/** Raw headers, in their order and case, less those that end here. */
function endToEnd({ rawHeaders }: IncomingMessage): string[] {
  return rawHeaders.filter((_, at) => !hopByHop.test(rawHeaders[at - (at % 2)] ?? ''));
}

/** Node 20 cannot read Zstandard, so a response in it would be recorded without its usage. */
function withoutZstd(headers: string[]): string[] {
  return headers.map((value, at) => {
    if (at % 2 === 0 || headers[at - 1]?.toLowerCase() !== 'accept-encoding') return value;
    return (
      value
        .split(',')
        .filter((coding) => !coding.includes('zstd'))
        .join(',')
        .trim() || 'identity'
    );
  });
}

function forward(request: IncomingMessage, response: ServerResponse, { origin, send, report }: Route): void {
  const url = new URL(origin + pathOf(request, origin));
  const exchange: Exchange = { start: Date.now(), url, request: { headers: request.headers, chunks: [] } };
  const recorded = isModelCall(request.method, url);
  let reported = !recorded;
  const finish = (aborted?: true) => {
    if (!reported && request.complete) report({ ...exchange, aborted });
    reported = true;
  };

  const outgoing = send(request, recorded ? withoutZstd(endToEnd(request)) : endToEnd(request));
  request.pipe(outgoing);
  if (recorded) request.on('data', (chunk: Buffer) => exchange.request.chunks.push(chunk));
  response.on('close', () => {
    if (response.writableFinished) return;
    outgoing.destroy();
    finish(true);
  });

  outgoing.on('error', (error: NodeJS.ErrnoException) => {
    // Once a response has begun, its own stream tells whether it ended well.
    if (response.headersSent || response.destroyed) return;
    const message = `Cacheblame could not reach ${origin}: ${error.message || error.code}`;
    const body = Buffer.from(JSON.stringify({ type: 'error', error: { type: 'api_error', message } }));
    exchange.response = { status: 502, headers: {}, chunks: [body] };
    request.unpipe(outgoing).resume();
    const answer = () => {
      finish();
      response.writeHead(502, { 'content-type': 'application/json' }).end(body);
    };
    if (request.readableEnded) answer();
    else request.once('end', answer);
  });

  outgoing.on('response', (incoming) => {
    const { statusCode: status = 502, headers } = incoming;
    const chunks: Buffer[] = [];
    exchange.response = { status, headers, chunks };
    response.sendDate = false;
    response.writeHead(status, incoming.statusMessage, endToEnd(incoming)).flushHeaders();

    // The last byte waits for the log, so a call that the client saw end survives a kill, and the first never waits.
    let left = Number(headers['content-length']);
    let last: Buffer | undefined;
    incoming.on('data', (chunk: Buffer) => {
      if (recorded) chunks.push(chunk);
      left -= chunk.length;
      if (left === 0) last = chunk.subarray(-1);
      if (!response.write(last ? chunk.subarray(0, -1) : chunk)) incoming.pause();
    });
    response.on('drain', () => incoming.resume());
    incoming.on('error', () => response.socket?.destroySoon());
    incoming.on('end', () =>
      setImmediate(() => {
        finish();
        response.end(last);
      }),
    );
  });
}

/** WebSockets pass through unrecorded. */
function tunnel(request: IncomingMessage, socket: Duplex, head: Buffer, { send }: Route): void {
  const outgoing = send(request, [...endToEnd(request), 'Connection', 'Upgrade', 'Upgrade', 'websocket']);
  const answer = ({ statusCode, statusMessage }: IncomingMessage, headers: string[]) => {
    const lines = headers.map((text, at) => (at % 2 ? `${text}\r\n` : `${text}: `));
    socket.write(`HTTP/1.1 ${statusCode} ${statusMessage}\r\n${lines.join('')}\r\n`);
  };
  socket.on('error', () => outgoing.destroy());
  outgoing.on('error', () => socket.destroy());
  outgoing.on('upgrade', (incoming, upstream, upstreamHead) => {
    answer(incoming, incoming.rawHeaders);
    socket.write(upstreamHead);
    upstream.write(head);
    pipeline(socket, upstream, socket, () => upstream.destroy());
  });
  outgoing.on('response', (refusal) => {
    const type = refusal.headers['content-type'] ?? 'text/plain';
    answer(refusal, ['Content-Type', type, 'Connection', 'close']);
    pipeline(refusal, socket, () => socket.destroy());
  });
  outgoing.end();
}
