import { FRAME_HEAD_BYTES, type HookMessage } from './protocol';

/** Cuts the bytes from a hook into messages. */
export class FrameReader {
  private chunks: Buffer[] = [];
  private length = 0;
  private needed = FRAME_HEAD_BYTES;

  *read(chunk: Buffer): Generator<[HookMessage, Buffer]> {
    this.chunks.push(chunk);
    this.length += chunk.length;
    if (this.length < this.needed) return;
    let rest = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
    this.needed = FRAME_HEAD_BYTES;
    while (rest.length >= FRAME_HEAD_BYTES) {
      const bytesStart = FRAME_HEAD_BYTES + rest.readUInt32LE(0);
      const end = bytesStart + rest.readUInt32LE(4);
      if (rest.length < end) {
        this.needed = end;
        break;
      }
      yield [JSON.parse(rest.toString('utf8', FRAME_HEAD_BYTES, bytesStart)), rest.subarray(bytesStart, end)];
      rest = rest.subarray(end);
    }
    this.chunks = rest.length > 0 ? [rest] : [];
    this.length = rest.length;
  }
}
