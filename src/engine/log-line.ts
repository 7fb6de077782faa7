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
  return indented(new TextDecoder().decode(Buffer.concat(parts, Math.min(size, MAX_BYTES))));
}

/** A line of a log, indented if it is JSON and not too long for an editor. */
export function indented(line: string): string {
  const record = line.length > MAX_BYTES ? undefined : tryParse(line);
  return record === undefined ? line.slice(0, MAX_BYTES) : JSON.stringify(record, null, 2);
}
