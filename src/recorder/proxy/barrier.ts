/**
 * In a replay, a program that has no hook would really send its model calls. Most such programs obey `HTTPS_PROXY`,
 * which then names this proxy. It refuses a connection to a model's host, and lets all others through unread.
 */

import type { IncomingMessage } from 'node:http';
import net from 'node:net';
import tls from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import { isVendorHost } from '../model-hosts';
import { type Environment, httpUrl } from '../upstreams';
import { connectTo } from './connect';
import { type ExchangeLog, forward } from './forward';
import { headBytes, rawHeaders } from './heads';
import { createServer, startListening } from './server';

export interface BarrierOptions {
  env: Environment;
  gateways: URL[];
  log: ExchangeLog;
  onRefusal: (host: string) => void;
}

export interface Barrier {
  /** The variables to set for a program that has no hook. */
  env: Record<string, string>;
  close(): Promise<void>;
}

const REFUSAL = 'HTTP/1.1 403 A Cacheblame replay calls no model\r\nContent-Length: 0\r\n\r\n';
const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

/** Gives nothing for a user whose own proxy speaks SOCKS, as the program's tools would lose their way out. */
export async function startBarrier({ env, gateways, log, onRefusal }: BarrierOptions): Promise<Barrier | undefined> {
  const setting = (name: string) => env[name] || env[name.toUpperCase()];
  const usersProxy = (name: string) => setting(name) || setting('all_proxy');
  if (['https_proxy', 'http_proxy'].some((name) => /^socks/i.test(usersProxy(name) ?? ''))) return undefined;

  const server = createServer();
  server.on('connect', (request: IncomingMessage, socket: net.Socket, head: Buffer) => {
    socket.on('error', () => socket.destroy()).unshift(head);
    const target = httpUrl(`https://${request.url}`);
    if (!target) return void socket.destroy();
    const isGateway = gateways.some((url) => url.hostname === target.hostname && portOf(url) === portOf(target));
    if (!isGateway && !isVendorHost(target.hostname)) return passOn(request, socket, target);
    onRefusal(target.host);
    socket.end(REFUSAL);
  });
  // Plain HTTP can be read, so a model call in it is answered.
  server.on('request', (request: IncomingMessage) => {
    const url = httpUrl(request.url);
    if (!url) return void request.socket.destroy();
    const pathOf = () => url.pathname + url.search;
    connectTo(url, env)
      .then((send) => forward(request, { origin: url.origin, pathOf, send, log, replaying: true }))
      .catch(() => request.socket.destroy());
  });
  const listening = await startListening(server, 0);

  // The barrier holds no password for tunnels. The program sends the one of the user's own proxy, as it would have.
  const addressFor = (name: string) => {
    const { username = '', password = '' } = httpUrl(usersProxy(name)) ?? {};
    return Object.assign(new URL(`http://127.0.0.1:${listening.port}`), { username, password }).href.slice(0, -1);
  };
  const hidesModel = (entry: string) => {
    const ending = entry.replace(/^\*?\.?|:\d+$/g, '');
    return (
      isVendorHost(ending) || isVendorHost(`api.${ending}`) || gateways.some((url) => url.hostname.endsWith(ending))
    );
  };
  const direct = (setting('no_proxy') ?? '').split(/[,\s]+/).filter((entry) => /\w/.test(entry) && !hidesModel(entry));
  const variables = {
    https_proxy: addressFor('https_proxy'),
    ...(gateways.some(({ protocol }) => protocol === 'http:') && { http_proxy: addressFor('http_proxy') }),
    no_proxy: [...new Set([...direct, ...LOOPBACK])].join(','),
  };
  const inCapitals = Object.entries(variables).map(([name, value]) => [name.toUpperCase(), value]);
  return { env: { ...variables, ...Object.fromEntries(inCapitals) }, close: () => listening.close() };
}

const portOf = ({ port, protocol }: URL) => Number(port) || (protocol === 'https:' ? 443 : 80);

/** Joins the program to its host, or to the proxy that it would have used. */
function passOn(request: IncomingMessage, socket: net.Socket, target: URL): void {
  const outer = httpUrl(getProxyForUrl(target.href));
  const address = { host: (outer ?? target).hostname.replace(/^\[|\]$/g, ''), port: portOf(outer ?? target) };
  const onward = outer?.protocol === 'https:' ? tls.connect(address) : net.connect(address);
  const unreachable = () => socket.end('HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n');
  onward.on('error', unreachable).once('connect', () => {
    onward.off('error', unreachable).on('error', () => socket.destroy());
    if (outer) onward.write(headBytes(`CONNECT ${request.url} HTTP/1.1`, rawHeaders(request.rawHeaders)));
    else socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    socket.pipe(onward).pipe(socket);
  });
  socket.once('close', () => onward.destroy());
}
