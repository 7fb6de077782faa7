import fs from 'node:fs';

const CHUNK_BYTES = 1 << 20;

/** A UTF-8 file's lines with their numbers, counted from 1. Only one line is held at a time. */
export function* linesOf(file: string): Generator<[number, string]> {
  const descriptor = fs.openSync(file, 'r');
  try {
    let number = 0;
    let started: Buffer[] = [];
    for (;;) {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      let chunk = buffer.subarray(0, fs.readSync(descriptor, buffer));
      if (chunk.length === 0) break;
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10)) {
        yield [++number, Buffer.concat([...started, chunk.subarray(0, end)]).toString()];
        [started, chunk] = [[], chunk.subarray(end + 1)];
      }
      started.push(chunk);
    }
    const last = Buffer.concat(started).toString();
    if (last) yield [++number, last];
  } finally {
    fs.closeSync(descriptor);
  }
}
