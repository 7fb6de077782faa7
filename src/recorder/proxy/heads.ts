/** Headers as the proxy passes them on: in their order and case, with their bytes unchanged. */

import type { IncomingMessage } from 'node:http';

export type RawHeader = [name: string, value: string];

/** Node's own limit of 16 kB is lower than that of other clients and servers. */
export const MAX_HEAD_BYTES = 1 << 20;

/** Headers about one connection, which end at a proxy. */
const hopByHop = /^(connection|keep-alive|proxy-.*|te|upgrade|http2-settings|expect|host)$/i;

export function rawHeaders(flat: string[]): RawHeader[] {
  return flat.flatMap((name, at): RawHeader[] => (at % 2 ? [] : [[name, flat[at + 1] ?? '']]));
}

export function endToEnd(message: IncomingMessage): RawHeader[] {
  return rawHeaders(message.rawHeaders).filter(([name]) => !hopByHop.test(name));
}

/** The lines of a head or of trailers. Node's own writer refuses bytes that servers send and clients accept. */
export function headBytes(firstLine: string, headers: RawHeader[]): Buffer {
  const lines = [firstLine, ...headers.map(([name, value]) => `${name}: ${value}`)];
  return Buffer.from(`${lines.join('\r\n')}\r\n\r\n`, 'latin1');
}

export const statusLine = ({ statusCode, statusMessage }: IncomingMessage) => `HTTP/1.1 ${statusCode} ${statusMessage}`;
