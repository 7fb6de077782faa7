/** Reads HTTP/1.1 as it crossed a socket. The program's own client has checked it, so this reader is lenient. */

import type { HeaderMap, HttpMessage } from '../exchange';
import type { HeaderList } from './protocol';

export interface WireMessage extends HttpMessage {
  /** Zero for a request. */
  status: number;
  whole: boolean;
}

export function headerMap(list: HeaderList): HeaderMap {
  const map = new Map<string, string>();
  for (const [given, value] of list) {
    const name = given.toLowerCase();
    map.set(name, map.has(name) ? `${map.get(name)}, ${value}` : value);
  }
  return Object.fromEntries(map);
}

/** Returns nothing if the bytes stop inside the head. */
export function readWireMessage(bytes: Buffer): WireMessage | undefined {
  const lines: string[] = [];
  let at = 0;
  while (lines.at(-1) !== '') {
    const end = bytes.indexOf('\n', at);
    if (end < 0) return undefined;
    lines.push(bytes.toString('latin1', at, end).trim());
    at = end + 1;
  }
  const rest = bytes.subarray(at);
  const status = Number(/^HTTP\/\S+\s+(\d{3})/.exec(lines[0] ?? '')?.[1] ?? 0);
  if (status >= 100 && status < 200) return readWireMessage(rest);
  const headers = headerMap(
    lines.slice(1, -1).map((line) => [line.split(':', 1).join(), line.slice(line.indexOf(':') + 1).trim()]),
  );
  if (/chunked/i.test(String(headers['transfer-encoding']))) return { status, headers, ...joinChunks(rest) };
  const length = Number.parseInt(String(headers['content-length'] ?? rest.length), 10);
  return { status, headers, body: length >= 0 ? rest.subarray(0, length) : rest, whole: !(rest.length < length) };
}

function joinChunks(bytes: Buffer): { body: Buffer; whole: boolean } {
  const chunks: Buffer[] = [];
  for (let at = 0; ; ) {
    const start = bytes.indexOf('\n', at) + 1;
    const size = start > 0 ? Number.parseInt(bytes.toString('latin1', at, start), 16) : Number.NaN;
    if (!(size > 0)) return { body: Buffer.concat(chunks), whole: size === 0 };
    chunks.push(bytes.subarray(start, start + size));
    at = start + size + '\r\n'.length;
  }
}
