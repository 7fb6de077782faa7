/** Reads the text messages in one direction of a WebSocket, from a copy of its bytes. */

import zlib from 'node:zlib';

export interface WebSocketReader {
  /** Never throws. After bytes that are no frame, it reads nothing more. */
  write: (bytes: Buffer) => void;
}

const [TEXT, FIRST_CONTROL] = [1, 8];
const MAX_MESSAGE_BYTES = 120e6;
/** A compressed message may refer this far back into the messages before it. */
const WINDOW_BYTES = 32_768;
const DEFLATE_END = Buffer.of(0, 0, 0xff, 0xff);

/**
 * Each frame says whether it is masked and compressed. The `ws` library inflates in the background, which would let a
 * reply overtake its request, so this reader does its work at once.
 */
export function websocketReader(onText: (text: string) => void): WebSocketReader {
  let waiting: Buffer[] = [];
  let [waitingBytes, neededBytes] = [0, 2];
  let message = { isText: false, compressed: false, parts: [] as Buffer[] };
  let window: Buffer | undefined;

  const inflate = (bytes: Buffer) => {
    const options = {
      dictionary: window,
      finishFlush: zlib.constants.Z_SYNC_FLUSH,
      maxOutputLength: MAX_MESSAGE_BYTES,
    };
    const plain = zlib.inflateRawSync(Buffer.concat([bytes, DEFLATE_END]), options);
    if (plain.length > 0) window = Buffer.concat(window ? [window, plain] : [plain]).subarray(-WINDOW_BYTES);
    return plain;
  };

  const readFrame = (first: number, payload: Buffer) => {
    const opcode = first & 0x0f;
    if (opcode >= FIRST_CONTROL) return;
    if (opcode > 0) message = { isText: opcode === TEXT, compressed: (first & 0x40) > 0, parts: [] };
    message.parts.push(payload);
    if ((first & 0x80) === 0) return;
    const bytes = Buffer.concat(message.parts.splice(0));
    const plain = message.compressed ? inflate(bytes) : bytes;
    if (message.isText) onText(plain.toString());
  };

  const readFrames = () => {
    let bytes = Buffer.concat(waiting);
    for (let frame = frameAt(bytes); ; frame = frameAt(bytes)) {
      neededBytes = frame.end;
      if (frame.end > bytes.length) break;
      const payload = bytes.subarray(frame.start, frame.end);
      if (frame.masked) unmask(payload, bytes.subarray(frame.start - 4, frame.start));
      readFrame(bytes.readUInt8(0), payload);
      bytes = bytes.subarray(frame.end);
    }
    [waiting, waitingBytes] = [[bytes], bytes.length];
  };

  return {
    write(bytes) {
      if (neededBytes > MAX_MESSAGE_BYTES) return;
      waiting.push(bytes);
      waitingBytes += bytes.length;
      try {
        if (waitingBytes >= neededBytes) readFrames();
      } catch {
        neededBytes = Infinity;
      }
    },
  };
}

/** Where the first frame's payload lies. While its header is incomplete, `end` is the end of the header. */
function frameAt(bytes: Buffer): { start: number; end: number; masked: boolean } {
  const second = bytes[1] ?? 0;
  const [masked, shortLength] = [second >= 0x80, second & 0x7f];
  const lengthBytes = shortLength === 127 ? 8 : shortLength === 126 ? 2 : 0;
  const start = 2 + lengthBytes + (masked ? 4 : 0);
  if (bytes.length < start) return { start, end: start, masked };
  const length = lengthBytes === 8 ? bytes.readBigUInt64BE(2) : lengthBytes === 2 ? bytes.readUInt16BE(2) : shortLength;
  return { start, end: start + Number(length), masked };
}

function unmask(payload: Buffer, mask: Buffer): void {
  for (let at = 0; at < payload.length; at++) payload[at] = (payload[at] ?? 0) ^ (mask[at & 3] ?? 0);
}
