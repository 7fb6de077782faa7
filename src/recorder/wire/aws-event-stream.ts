/**
 * Bedrock's binary streams. A frame is its length, the length of its headers, a checksum, the headers, a JSON payload
 * and another checksum. A log keeps the events in the shape that the AWS SDKs give them.
 */

import { crc32 } from 'node:zlib';
import { asObject, asString, type JsonObject, tryParse } from '../../common/json';

export const AWS_EVENT_STREAM = 'application/vnd.amazon.eventstream';

const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
const STRING_TYPE = 7;
/** The size of a header's value, by its type. Types 6 and 7 state their own size. */
const VALUE_BYTES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16];

/** A last frame that was cut short is left out. Throws if the bytes are not an event stream. */
export function decodeAwsEvents(bytes: Buffer): JsonObject[] {
  const events: JsonObject[] = [];
  for (let at = 0; at + PRELUDE_BYTES <= bytes.length; ) {
    const end = at + bytes.readUInt32BE(at);
    const payloadStart = at + PRELUDE_BYTES + bytes.readUInt32BE(at + 4);
    if (payloadStart > end - CHECKSUM_BYTES) throw new Error('its event stream is damaged');
    if (end > bytes.length) break;
    const headers = readHeaders(bytes.subarray(at + PRELUDE_BYTES, payloadStart));
    const payload = asObject(tryParse(bytes.toString('utf8', payloadStart, end - CHECKSUM_BYTES))) ?? {};
    events.push(eventOf(headers, payload));
    at = end;
  }
  return events;
}

function readHeaders(bytes: Buffer): Map<string, string> {
  const headers = new Map<string, string>();
  for (let at = 0; at < bytes.length; ) {
    const typeAt = at + 1 + bytes.readUInt8(at);
    const type = bytes.readUInt8(typeAt);
    const end = typeAt + 1 + (VALUE_BYTES[type] ?? 2 + bytes.readUInt16BE(typeAt + 1));
    if (type === STRING_TYPE)
      headers.set(bytes.toString('utf8', at + 1, typeAt), bytes.toString('utf8', typeAt + 3, end));
    at = end;
  }
  return headers;
}

/** The field `p` is random padding, which hides the length of each token. */
function eventOf(headers: Map<string, string>, { p: _padding, ...payload }: JsonObject): JsonObject {
  const type = headers.get(':event-type');
  if (type === undefined) {
    const message = payload.message ?? headers.get(':error-message');
    return { error: { type: headers.get(':exception-type') ?? headers.get(':error-code'), message } };
  }
  const chunk = type === 'chunk' ? asString(payload.bytes) : undefined;
  return asObject(chunk && tryParse(Buffer.from(chunk, 'base64').toString())) ?? { [type]: payload };
}

/** With `asChunks`, each event is a model's own, wrapped as `invoke-with-response-stream` wraps it. */
export function encodeAwsEvents(events: readonly JsonObject[], asChunks: boolean): Buffer {
  const frames = events.map((event) => {
    const error = asObject(event.error);
    if (error) return frame('exception', asString(error.type) ?? 'modelStreamErrorException', error);
    if (asChunks) return frame('event', 'chunk', { bytes: Buffer.from(JSON.stringify(event)).toString('base64') });
    const [type, payload] = Object.entries(event)[0] ?? ['metadata', {}];
    return frame('event', type, payload);
  });
  return Buffer.concat(frames);
}

function frame(kind: 'event' | 'exception', type: string, payload: unknown): Buffer {
  const fields = { [`:${kind}-type`]: type, ':content-type': 'application/json', ':message-type': kind };
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([name, value]) => [
      Buffer.of(name.length),
      Buffer.from(name),
      Buffer.of(STRING_TYPE),
      bigEndian(Buffer.byteLength(value), 2),
      Buffer.from(value),
    ]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const length = PRELUDE_BYTES + headers.length + body.length + CHECKSUM_BYTES;
  const prelude = withChecksum(Buffer.concat([bigEndian(length, 4), bigEndian(headers.length, 4)]));
  return withChecksum(Buffer.concat([prelude, headers, body]));
}

function bigEndian(value: number, size: number): Buffer {
  const bytes = Buffer.alloc(size);
  bytes.writeUIntBE(value, 0, size);
  return bytes;
}

const withChecksum = (bytes: Buffer) => Buffer.concat([bytes, bigEndian(crc32(bytes), CHECKSUM_BYTES)]);
