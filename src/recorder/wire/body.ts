/** Turns the bytes of a body into what a log keeps of it. */

import { isUtf8 } from 'node:buffer';
import zlib from 'node:zlib';
import { Decompress } from 'fzstd';
import { isObject, tryParse } from '../../common/json';
import { type HttpMessage, headerOf } from '../exchange';
import { AWS_EVENT_STREAM, decodeAwsEvents } from './aws-event-stream';

export interface LoggedBody {
  /** An object, a list of stream events, or text such as server-sent events. */
  value: unknown;
  /** The value as JSON on one line. It keeps the sender's order of keys, which is part of the cache key. */
  json: string;
}

/** Under the longest line that a log may have. */
const MAX_BYTES = 120e6;

/** Returns nothing for an empty body. Throws an error that completes "The body was not read, because …". */
export function readBody(message: HttpMessage): LoggedBody | undefined {
  const bytes = decompress(message);
  if (bytes.length === 0) return undefined;
  if (bytes.length > MAX_BYTES) throw new Error('it is larger than 120 MB');
  if (headerOf(message.headers, 'content-type')?.startsWith(AWS_EVENT_STREAM)) return bodyOf(decodeAwsEvents(bytes));
  const text = new TextDecoder().decode(bytes);
  if (text.includes('\0')) throw new Error('it is not text');
  return bodyOfText(text);
}

export function bodyOfText(text: string): LoggedBody {
  const value = tryParse(text);
  if (typeof value === 'object' && value !== null) return { value, json: text.replace(/[\r\n]+/g, '') };
  // Ollama streams one JSON object a line. Its last line may be cut short.
  const events = text.startsWith('{') ? text.split('\n').map(tryParse).filter(isObject) : [];
  return bodyOf(events.length > 0 ? events : text);
}

export const bodyOf = (value: unknown): LoggedBody => ({ value, json: JSON.stringify(value) });

/** These flush at the end, because the bytes of an aborted stream stop short. */
const flushing = { maxOutputLength: MAX_BYTES, finishFlush: zlib.constants.Z_SYNC_FLUSH };
const flushingBrotli = { maxOutputLength: MAX_BYTES, finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH };
const ZLIB_FIRST_NIBBLE = 8;

function decompressOnce(bytes: Buffer, coding: string): Buffer {
  switch (coding) {
    case 'identity':
      return bytes;
    case 'gzip':
    case 'x-gzip':
      return zlib.gunzipSync(bytes, flushing);
    case 'deflate':
      // Some servers leave out the zlib wrapper that the standard asks for.
      return ((bytes[0] ?? 0) % 16 === ZLIB_FIRST_NIBBLE ? zlib.inflateSync : zlib.inflateRawSync)(bytes, flushing);
    case 'br':
      return zlib.brotliDecompressSync(bytes, flushingBrotli);
    case 'zstd':
      return unzstd(bytes);
    default:
      throw new Error('unknown encoding');
  }
}

/** Node 20 has no Zstandard of its own. */
function unzstd(bytes: Buffer): Buffer {
  const chunks: Buffer[] = [];
  let size = 0;
  new Decompress((chunk) => {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error('too large');
    chunks.push(Buffer.from(chunk));
  }).push(bytes);
  return Buffer.concat(chunks);
}

const plainStart = /^\s*(?:[[{]\s*["{\]}]|(?:event|data|id|retry)?:[ -~\r\n]|<[!a-z])/i;

export function decompress({ headers, body }: HttpMessage): Buffer {
  const encoding = headerOf(headers, 'content-encoding')?.toLowerCase();
  // `fetch` hands a hook the plain bytes, and leaves the header in.
  if (!encoding || body.length === 0 || plainStart.test(body.toString('latin1', 0, 64))) return body;
  try {
    return encoding.split(',').reduceRight((bytes, coding) => decompressOnce(bytes, coding.trim()), body);
  } catch {
    if (isUtf8(body)) return body;
    throw new Error(`its encoding (${encoding.slice(0, 40)}) could not be decoded`);
  }
}
