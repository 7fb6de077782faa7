/**
 * Times `record --replay` against the same program with a provider that answers at once, and checks every reply.
 * Usage: npm run build && node test/recorder/replay-bench.mjs [MOST_CALLS]
 */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { startServer } from '../support/upstream.mjs';

const RUNS = 3;
const allSizes = [
  { calls: 100, systemBytes: 20e3 },
  { calls: 100, systemBytes: 400e3 },
  { calls: 1000, systemBytes: 20e3 },
  { calls: 10_000, systemBytes: 5e3 },
];

const sizes = allSizes.filter(({ calls }) => calls <= Number(process.argv[2] ?? Infinity));

/** Conversations of ten turns. With `clock`, the system prompt has the fault that the replayed program has fixed. */
const program = `
  const [url, calls, systemBytes, clock] = process.argv.slice(2);
  const word = (at) => ((at * 2654435761) % 3001).toString(36).replace(/\\d/g, 'e');
  const rules = Array.from({ length: systemBytes / 4 }, (_, at) => word(at)).join(' ');
  let messages = [];
  for (let call = 0; call < calls; call++) {
    if (call % 10 === 0) messages = [];
    messages.push({ role: 'user', content: 'Where is order ' + call + '?' });
    const system = (clock ? new Date().toISOString() + ' ' : '') + rules;
    const body = JSON.stringify({ model: 'claude-opus-5-5', cache_control: { type: 'ephemeral' }, system, messages });
    const { content } = await (await fetch(url + '/v1/messages', { method: 'POST', body })).json();
    if (content[0].text !== 'On its way: Where is order ' + call + '?') throw new Error('Wrong reply to call ' + call);
    messages.push({ role: 'assistant', content });
  }
  console.log(Date.now());`;

const provider = await startServer((_request, response, body) => {
  const text = `On its way: ${/Where is order \d+\?/.exec(body.subarray(-60))?.[0]}`;
  provider.received.length = 0;
  response.end(
    JSON.stringify({ id: crypto.randomUUID(), content: [{ type: 'text', text }], usage: { input_tokens: 9 } }),
  );
});

console.log('calls  prompt   log  alone  added: to the last reply, with the report, in CPU');
for (const { calls, systemBytes } of sizes) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-'));
  fs.writeFileSync(path.join(cwd, 'agent.mjs'), program);
  const agent = ['agent.mjs', provider.url, calls, systemBytes].map(String);
  const record = (...options) => [path.resolve('dist/cli.js'), 'record', ...options, '--', process.execPath, ...agent];
  const time = async (args) => {
    const start = Date.now();
    const options = { cwd, env: { PATH: process.env.PATH, HOME: cwd } };
    const { stdout } = await promisify(execFile)(
      'sh',
      ['-c', '"$@" && times', 'sh', process.execPath, ...args],
      options,
    );
    // The last line of `times` has the user and system time of all the shell's children.
    const [user, system] = [...stdout.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2).map(([, m, s]) => m * 60 + Number(s));
    return { answered: Number.parseInt(stdout, 10) - start, ended: Date.now() - start, cpu: (user + system) * 1000 };
  };
  await time([...record(), 'clock']);
  const logs = path.join(cwd, '.cacheblame');
  const logsNow = () =>
    fs
      .readdirSync(logs)
      .filter((name) => name.endsWith('.jsonl'))
      .map((name) => path.join(logs, name));
  const [log] = logsNow();
  const [alone, replayed] = [[], []];
  for (let run = 0; run < (calls > 1000 ? 1 : RUNS); run++) {
    alone.push(await time(agent));
    replayed.push(await time(record('--replay', log)));
    const written = logsNow().find((file) => file !== log);
    assert.equal(fs.readFileSync(written, 'latin1').split('"replayed":"matched"').length - 1, calls);
    fs.rmSync(written);
  }
  const best = (times, field) => Math.min(...times.map((one) => one[field]));
  const added = (field) => best(replayed, field) - best(alone, field);
  const megabytes = (fs.statSync(log).size / 1e6).toFixed(0);
  const times = [best(alone, 'ended'), added('answered'), added('ended'), added('cpu')].map(
    (ms) => `${(ms / 1000).toFixed(2)} s`,
  );
  console.log([calls, `${systemBytes / 1000} kB`, `${megabytes} MB`, ...times].join('  '));
  fs.rmSync(cwd, { recursive: true });
}
await provider.close();
