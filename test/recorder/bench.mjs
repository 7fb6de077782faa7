/** How much later the first byte of a response comes through the recorder than directly. Exits 1 from 5 ms up. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { startServer } from '../support/upstream.mjs';

const [WARM_UP, PAIRS, LIMIT_MS] = [10, 100, 5];
const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const body = Buffer.from(
  JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'word '.repeat(200_000) }] }),
);
const agent = new http.Agent({ keepAlive: true });

async function firstByteMs(base) {
  await setTimeout(5);
  const start = performance.now();
  const [response] = await once(http.request(`${base}/v1/messages`, { method: 'POST', agent }).end(body), 'response');
  await once(response, 'readable');
  const elapsed = performance.now() - start;
  await buffer(response);
  return elapsed;
}

const upstream = await startServer((_request, response) => {
  upstream.received.length = 0;
  response.end('{"usage":{"input_tokens":1,"output_tokens":1}}');
});
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-'));
const waiting = 'console.log(process.env.ANTHROPIC_BASE_URL); process.stdin.resume()';
const recorder = spawn(process.execPath, [cli, 'record', '--', process.execPath, '-e', waiting], {
  cwd: folder,
  env: { HOME: folder, ...upstream.env },
  stdio: ['pipe', 'pipe', 'ignore'],
});
const proxy = String(await once(recorder.stdout, 'data')).trim();

const added = [];
for (let pair = -WARM_UP; pair < PAIRS; pair++) {
  const direct = await firstByteMs(upstream.url);
  const recorded = await firstByteMs(proxy);
  if (pair >= 0) added.push(recorded - direct);
}
const logs = fs.readdirSync(path.join(folder, '.cacheblame')).filter((name) => name.endsWith('.jsonl'));
const logged = fs.readFileSync(path.join(folder, '.cacheblame', logs[0]), 'latin1').split('\n').length - 1;
recorder.stdin.end();
await once(recorder, 'exit');
agent.destroy();
await upstream.close();
fs.rmSync(folder, { recursive: true });

const [median, p95] = [0.5, 0.95].map((share) => added.toSorted((a, b) => a - b)[share * PAIRS]);
console.log(
  `Recorder, 1 MB request: first byte ${median.toFixed(1)} ms later (median), ${p95.toFixed(1)} ms (p95); must be under ${LIMIT_MS}`,
);
if (logged !== WARM_UP + PAIRS) throw new Error(`${logged} of ${WARM_UP + PAIRS} calls were logged.`);
process.exitCode = median < LIMIT_MS ? 0 : 1;
