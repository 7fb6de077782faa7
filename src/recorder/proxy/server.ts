import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { forward, type Forwarding } from './forward';
import { MAX_HEAD_BYTES } from './heads';
import { tunnel } from './tunnel';

export interface ProxyServer {
  port: number;
  /** Ends the calls in flight, and resolves once they have been logged. */
  close(): Promise<void>;
}

/** Only a WebSocket is an upgrade here. Java's client offers HTTP/2 on each plain request, and may be ignored. */
class ProxiedRequest extends http.IncomingMessage {
  get upgrade(): boolean {
    return this.method === 'CONNECT' || this.headers.upgrade?.toLowerCase() === 'websocket';
  }
  set upgrade(_offered: boolean) {}
}

export function createServer(): http.Server {
  return http.createServer({ IncomingMessage: ProxiedRequest, requestTimeout: 0, maxHeaderSize: MAX_HEAD_BYTES });
}

/** Passes everything to one upstream. */
export function listen(port: number, forwarding: Forwarding): Promise<ProxyServer> {
  const server = createServer();
  server.on('request', (request, response) => {
    if (isForUs(request)) forward(request, forwarding).catch(() => request.socket.destroy());
    else response.writeHead(403).end('This recorder forwards only to its own upstream.\n');
  });
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    if (isForUs(request)) tunnel(request, head, forwarding).catch(() => socket.destroy());
    else socket.destroy();
  });
  return startListening(server, port);
}

/** Listens on loopback. Port 0 is any free port. */
export async function startListening(server: http.Server, port: number): Promise<ProxyServer> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EADDRINUSE' ? new Error(`port ${port} is already in use. Choose another with --port`) : error;
  });

  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close();
      await Promise.all([...sockets].map((socket) => new Promise((closed) => socket.destroy().once('close', closed))));
    },
  };
}

/** Refuses a request that names another host: one meant for a general proxy, or a web page's after DNS rebinding. */
function isForUs({ url, headers }: IncomingMessage): boolean {
  return url?.startsWith('/') === true && /^(127\.0\.0\.1|localhost):\d+$/.test(headers.host ?? '');
}
