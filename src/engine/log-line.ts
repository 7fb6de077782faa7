import fs from 'node:fs';
import { pipeline } from 'node:stream';
import zlib from 'node:zlib';
import { tryParse } from '../common/json';

const MAX_BYTES = 8 << 20;

/** One line of a log that is too large to open, indented if it is JSON. A longer line than 8 MB is cut there. */
export async function readLogLine(file: string, line: number): Promise<string> {
  const stream = fs.createReadStream(file, { highWaterMark: 1 << 20 });
  const chunks: AsyncIterable<Buffer> = file.endsWith('.gz') ? pipeline(stream, zlib.createGunzip(), () => {}) : stream;
  const parts: Buffer[] = [];
  let size = 0;
  let current = 1;
  for await (const chunk of chunks) {
    let start = 0;
    let end = chunk.indexOf(10);
    for (; current < line && end >= 0; current++) {
      start = end + 1;
      end = chunk.indexOf(10, start);
    }
    if (current < line) continue;
    const part = chunk.subarray(start, end < 0 ? undefined : end);
    parts.push(part);
    size += part.length;
    if (end >= 0 || size > MAX_BYTES) break;
  }
  const text = new TextDecoder().decode(Buffer.concat(parts, Math.min(size, MAX_BYTES)));
  const record = tryParse(text);
  return record === undefined ? text : JSON.stringify(record, null, 2);
}
