import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import zlib from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { readLogLine } from '../src/engine/log-line';

test.each(['log.jsonl', 'log.jsonl.gz'])('finds a line of %s across chunks', async (name) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const long = '汉'.repeat(900_000);
  const text = `\uFEFF{"a":1}\r\n${long}\n\nlast`;
  const file = path.join(folder, name);
  fs.writeFileSync(file, name.endsWith('.gz') ? zlib.gzipSync(text) : text);
  const lines = await Promise.all([1, 2, 3, 4, 5].map((line) => readLogLine(file, line)));
  expect(lines).toEqual(['{\n  "a": 1\n}', long, '', 'last', '']);
});
