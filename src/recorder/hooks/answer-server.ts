/**
 * In a replay, a hook sends a model call here instead of to its host, so that the program's own HTTP client builds the
 * response. Each call gets a port of its own, which closes with its first connection.
 */

import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import type { AddressInfo, Server, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { HttpReply } from '../exchange';
import { answerSocket } from '../proxy/tunnel';
import type { CallSocket } from '../socket-calls';

export interface Answers {
  reply(body: Buffer): HttpReply | undefined;
  socket(): CallSocket;
}

const NO_ANSWER: HttpReply = {
  status: 400,
  headers: { 'content-type': 'application/json' },
  body: Buffer.from('{"error":{"message":"Cacheblame took this request for a model call, and has no reply for it."}}'),
};

export class AnswerServers {
  private readonly servers = new Map<number, Server>();
  private readonly sockets = new Set<Socket>();

  /** Whether a call is expected on this port. A second layer of a hook sees the diverted call too. */
  expects(url: URL): boolean {
    return url.hostname === '127.0.0.1' && this.servers.has(Number(url.port));
  }

  /** Returns the port. */
  async open(answers: Answers, inHttp2: boolean): Promise<number> {
    const server = inHttp2 ? http2Server(answers) : http1Server(answers);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address() as AddressInfo;
    this.servers.set(port, server);
    server.on('connection', (socket: Socket) => {
      server.close();
      this.sockets.add(socket);
      socket.once('close', () => {
        this.sockets.delete(socket);
        if (this.servers.get(port) === server) this.servers.delete(port);
      });
    });
    return port;
  }

  close(): void {
    for (const server of this.servers.values()) server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}

function http1Server(answers: Answers): Server {
  const server = http.createServer({ maxHeaderSize: 2 ** 20 }, (request, response) => {
    buffer(request).then(
      (sent) => {
        const { status, headers, body } = answers.reply(sent) ?? NO_ANSWER;
        response.writeHead(status, { ...headers, 'content-length': body.length, connection: 'close' }).end(body);
      },
      () => response.destroy(),
    );
  });
  return server.on('upgrade', (request, _socket: Duplex, head: Buffer) =>
    answerSocket(request, head, answers.socket()),
  );
}

function http2Server(answers: Answers): Server {
  return http2.createServer((request, response) => {
    buffer(request).then(
      (sent) => {
        const { status, headers, body } = answers.reply(sent) ?? NO_ANSWER;
        response.writeHead(status, { ...headers }).end(body);
      },
      () => response.destroy(),
    );
  });
}
