/** Passes a WebSocket's bytes both ways, and reads the model calls in a copy of them. */

import type { IncomingMessage } from 'node:http';
import { isModelUrl } from '../model-routes';
import type { CallSocket } from '../socket-calls';
import { websocketReader } from '../wire/websocket';
import { type Forwarding, relay } from './forward';
import { endToEnd, headBytes, rawHeaders, statusLine } from './heads';

export async function tunnel(request: IncomingMessage, head: Buffer, forwarding: Forwarding): Promise<void> {
  const { socket, headers } = request;
  const path = forwarding.pathOf(request.url ?? '/');
  const url = new URL(forwarding.origin.replace(/^http/, 'ws') + path);
  const open = isModelUrl('GET', url) ? () => forwarding.log.openSocket({ url, headers }) : undefined;
  if (open && forwarding.replaying) return answerSocket(request, head, open());

  const outgoing = forwarding.send('GET', path, [
    ...endToEnd(request),
    ['Connection', 'Upgrade'],
    ['Upgrade', 'websocket'],
  ]);
  socket.once('close', () => outgoing.destroy());
  outgoing.on('error', () => socket.destroy());
  outgoing.on('response', (refusal) => relay(refusal, socket));
  outgoing.on('upgrade', (response, upstream, upstreamHead) => {
    socket.write(headBytes(statusLine(response), rawHeaders(response.rawHeaders)));
    socket.unshift(head);
    upstream.unshift(upstreamHead);
    const calls = open?.();
    if (calls) {
      // These listeners come before the pipes, so a call is in the log before the program sees its last event.
      socket.on('data', websocketReader((text) => calls.sent(text)).write);
      upstream.on('data', websocketReader((text) => calls.received(text)).write);
      socket.once('close', () => calls.closed());
    }
    socket.pipe(upstream).pipe(socket);
    socket.once('close', () => upstream.destroy());
    upstream.on('error', () => socket.destroy());
  });
  outgoing.end();
}

/** In a replay, the proxy is the other end of the socket. */
export async function answerSocket(request: IncomingMessage, head: Buffer, calls: CallSocket): Promise<void> {
  const { WebSocketServer } = await import('ws');
  new WebSocketServer({ noServer: true }).handleUpgrade(request, request.socket, head, (client) => {
    client.on('message', (message: Buffer) => calls.sent(message.toString())?.forEach((text) => client.send(text)));
    client.on('close', () => calls.closed()).on('error', () => client.terminate());
  });
}
