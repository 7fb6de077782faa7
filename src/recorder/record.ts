import type { IncomingHttpHeaders } from 'node:http';
import zlib from 'node:zlib';
import { isObject, tryParse } from '../common/json';
import { safeHeaders, safeUrl, scrub, secretsInCall, takeSecrets } from './secrets';

/** One direction of a call, as it crossed the wire. */
export interface Message {
  headers: IncomingHttpHeaders;
  chunks: Buffer[];
}

export interface Exchange {
  start: number;
  url: URL;
  request: Message;
  /** Absent if the client left before the upstream answered. */
  response?: Message & { status: number };
  /** One side hung up before the response was whole. */
  aborted?: boolean;
}

const modelCall =
  /(?<!\/threads\/[^/]+)\/(messages|chat\/completions|responses(\/compact)?|interactions|converse|invoke)\/?$|:(stream)?(generateContent|rawPredict)$/i;

/** Everything else, such as uploads, embeddings and sign-ins, passes through unrecorded. */
export function isModelCall(method: string | undefined, url: URL): boolean {
  return method === 'POST' && modelCall.test(url.pathname);
}

/** The log line for a call. */
export function recordOf({ start, url, request, response, aborted }: Exchange, known: string[]): string {
  const secrets = [...known, ...secretsInCall(request.headers, url)];
  const failed = response !== undefined && response.status >= 400;
  const fields = {
    request: bodyOf(request, secrets),
    response: response && bodyOf(response, secrets, failed ? 4 : undefined),
  };
  if (!fields.request && !fields.response && !response) throw new Error('the request could not be decoded');
  const head = JSON.stringify({
    timestamp: new Date(start).toISOString(),
    url: safeUrl(url),
    headers: safeHeaders(request.headers),
    status: response?.status,
    durationMs: Date.now() - start,
    aborted,
  });
  const bodies = Object.entries(fields).map(([name, json]) => (json ? `,"${name}":${json}` : ''));
  return `${scrub(head, secrets).slice(0, -1)}${bodies.join('')}}`;
}

/** A body as JSON text on one line. Adds the secrets that it holds to `secrets`. */
function bodyOf(message: Message, secrets: string[], shortest?: number): string | undefined {
  const text = decode(message);
  if (!text) return undefined;
  const value = tryParse(text);
  if (!isObject(value) && !Array.isArray(value)) return scrub(JSON.stringify(text), secrets, shortest);
  const taken = isObject(value) ? takeSecrets(value) : [];
  secrets.push(...taken);
  // The text is kept where it can be: parsing reorders keys that look like integers, and order is in the cache key.
  const json = taken.length > 0 ? JSON.stringify(value) : text.replace(/[\r\n]+/g, '');
  const scrubbed = scrub(json, secrets, shortest);
  // A short key can match something outside a string.
  return scrubbed === json || tryParse(scrubbed) ? scrubbed : JSON.stringify(scrubbed);
}

/** Flushing, as the bytes of an aborted stream stop short. The cap is under the longest line that a log may have. */
const limit = { maxOutputLength: 120e6 };
const flushing = { ...limit, finishFlush: zlib.constants.Z_SYNC_FLUSH };
const decoders = new Map<string, (bytes: Buffer) => Buffer>([
  ['identity', (bytes) => bytes],
  ['gzip', (bytes) => zlib.gunzipSync(bytes, flushing)],
  ['deflate', (bytes) => zlib.inflateSync(bytes, flushing)],
  ['br', (bytes) => zlib.brotliDecompressSync(bytes, { ...limit, finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH })],
]);

/** None for an encoding that cannot be read, so that the other half of the call is still recorded. */
function decode({ headers, chunks }: Message): string | undefined {
  try {
    const decoder = decoders.get(headers['content-encoding']?.toLowerCase() ?? 'identity');
    return decoder && new TextDecoder().decode(decoder(Buffer.concat(chunks)));
  } catch {
    return undefined;
  }
}
