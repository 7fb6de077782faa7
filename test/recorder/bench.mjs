/** What recording adds to a program. Each figure is against the same work with no recorder. Needs python3. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const cli = beside('../../dist/cli.js');
const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-')));
process.on('exit', () => fs.rmSync(folder, { recursive: true }));
fs.cpSync(beside('bench'), folder, { recursive: true });
fs.symlinkSync(beside('../../node_modules'), path.join(folder, 'node_modules'));

/** No model answers sooner. In this time a hook does the work that can wait. */
const THINKING_MS = 100;
const EVENTS = 5000;
let replies = 0;

async function stream(response) {
  const event = `data: ${JSON.stringify({ type: 'content_block_delta', delta: { type: 'text_delta', text: 'word' } })}\n\n`;
  for (let sent = 0; sent < EVENTS; sent++) await new Promise((written) => response.write(event, written));
  response.end();
}
const server = http.createServer((request, response) => {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const reply = JSON.stringify({ id: `msg_${++replies}`, type: 'message', role: 'assistant', content: [], usage });
  if (request.url.startsWith('/streaming')) return request.resume().on('end', () => stream(response));
  const answer = () => response.setHeader('content-type', 'application/json').end(reply);
  request.resume().on('end', request.url.startsWith('/thinking') ? () => setTimeout(answer, THINKING_MS) : answer);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

async function run([program, ...args], variables = {}) {
  const env = { PATH: process.env.PATH, HOME: folder, ...variables };
  const start = performance.now();
  const child = spawn(program, args, { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const printed = once(child.stdout, 'readable').then(() => performance.now() - start);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (code !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return { value: Number(stdout), stdout, untilOutput: await printed };
}

/** Also checks that every call was logged. */
async function record(command, { calls, flags = [], variables }) {
  const logs = path.join(folder, '.cacheblame');
  fs.rmSync(logs, { recursive: true, force: true });
  const ran = await run([process.execPath, cli, 'record', ...flags, '--', ...command], variables);
  const log = fs.readdirSync(logs).find((name) => name.endsWith('.jsonl'));
  const lines = log ? fs.readFileSync(path.join(logs, log), 'utf8').trim().split('\n') : [];
  if (lines.length !== calls) throw new Error(`${lines.length} of ${calls} calls were logged.`);
  return { ...ran, lines };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
async function medianOf(rounds, measure) {
  const values = [];
  for (let round = 0; round < rounds; round++) values.push(await measure());
  return median(values);
}

/** An argument picks the rows whose names match it. */
async function row(name, unit, limit, measure) {
  if (!new RegExp(process.argv[2] ?? '').test(name)) return;
  const value = await measure();
  const verdict = limit === undefined ? '' : `  (${value <= limit ? 'within' : 'OVER'} ${limit})`;
  console.log(`${name.padEnd(60)}${value.toFixed(2).padStart(8)} ${unit}${verdict}`);
  if (value > limit) process.exitCode = 1;
}

const python = (await run(['python3', '-c', 'import sys; print(sys.executable)'], process.env)).stdout.trim();
const runtimes = {
  Node: {
    script: (name) => [process.execPath, `${name}.mjs`],
    empty: [process.execPath, '-p', '(process.cpuUsage().user + process.cpuUsage().system) / 1000'],
  },
  Python: {
    script: (name) => [python, `${name}.py`],
    empty: [python, '-c', 'import time; print(time.process_time() * 1000)'],
  },
};

const hookVariables = await standingRecorder();
for (const [name, { script, empty }] of Object.entries(runtimes)) {
  for (const [size, bytes, pairs, limit] of [
    ['1 kB', 1e3, 40, 2],
    ['1 MB', 1e6, 40, 2],
    ['20 MB', 2e7, 7],
  ]) {
    const command = [...script('first-byte'), `${url}/thinking`, `${url}/thinking`, bytes, pairs];
    const measure = async () => (await record(command, { calls: pairs })).value;
    await row(`${name}: first byte of a ${size} request`, 'ms', limit, measure);
  }
  const [hooked, plain] = [hookVariables.env, {}].map((env) => async (command) => (await run(command, env)).value);
  await row(`${name}: CPU at the start of each process`, 'ms', 50, () =>
    medianOf(15, async () => (await hooked(empty)) - (await plain(empty))),
  );
  await row(`${name}: CPU of a program that calls no model`, 'times', 1.1, () =>
    medianOf(5, async () => (await hooked(script('no-model'))) / (await plain(script('no-model')))),
  );
  const reader = [...script('stream'), `${url}/streaming`];
  await row(`${name}: CPU of each event in a stream`, 'µs', undefined, () =>
    medianOf(3, async () => ((await record(reader, { calls: 1 })).value - (await plain(reader))) / EVENTS),
  );

  const agent = [...script('agent'), url];
  const recordAgent = (...flags) => record(agent, { calls: 100, flags });
  await row(`${name}: CPU of a call, with its evidence`, 'ms', 10, () =>
    medianOf(3, async () => (await recordAgent()).value - (await plain(agent))),
  );
  await row(`${name}: evidence in the largest record`, 'kB', 2, async () =>
    Math.max(...(await recordAgent()).lines.map((line) => JSON.stringify(JSON.parse(line).execution).length / 1000)),
  );
  for (const flags of [[], ['--no-lines']])
    await row([`${name}: a replay of 100 calls`, ...flags].join(' '), 's', 1, async () => {
      fs.writeFileSync(path.join(folder, 'recorded.jsonl'), (await recordAgent()).lines.join('\n'));
      const replay = () => recordAgent('--replay', 'recorded.jsonl', ...flags);
      return medianOf(3, async () => ((await replay()).untilOutput - (await run(agent)).untilOutput) / 1000);
    });
}
await hookVariables.stop();

const bare = ['sh', '-c', 'echo 0'];
await row('record: its own start, once', 'ms', undefined, () =>
  medianOf(9, async () => (await record(bare, { calls: 0 })).untilOutput - (await run(bare)).untilOutput),
);
const unhooked = [
  'sh',
  '-c',
  `NODE_OPTIONS= "$0" first-byte.mjs "$ANTHROPIC_BASE_URL" ${url} 1e6 60`,
  process.execPath,
];
await row('Proxy: first byte of a 1 MB request', 'ms', 2, async () => {
  return (await record(unhooked, { calls: 60, variables: { ANTHROPIC_BASE_URL: url } })).value;
});
server.closeAllConnections();
server.close();

/** A recorder that stays up, so that a hook's cost can be timed apart from the command line's own start. */
async function standingRecorder() {
  const names = ['NODE_OPTIONS', 'PYTHONPATH', 'CACHEBLAME_RECORDER'];
  const shell = `printf '%s\\n' ${names.map((name) => `"$${name}"`).join(' ')}; cat`;
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, stdio: ['pipe', 'pipe', 'ignore'] };
  const child = spawn(process.execPath, [cli, 'record', '--', 'sh', '-c', shell], options);
  const values = String(await once(child.stdout, 'data')).split('\n');
  return {
    env: Object.fromEntries(names.map((name, at) => [name, values[at]])),
    stop: () => (child.stdin.end(), once(child, 'exit')),
  };
}
