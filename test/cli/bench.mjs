// node test/cli/bench.mjs [--scale N]
// Times filters, a comparison of two recorded runs and the MCP server, against a plain report on the same logs.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const scale = Number(parseArgs({ options: { scale: { type: 'string', default: '1' } } }).values.scale);
const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const root = fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-bench-'));
process.on('exit', () => fs.rmSync(root, { recursive: true }));
const usage = path.join(root, 'usage.cjs');
fs.writeFileSync(
  usage,
  `process.on('exit', () => require('fs').writeSync(3, JSON.stringify(process.resourceUsage())));`,
);

let seed = 7;
function words(length) {
  let text = '';
  while (text.length < length) {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    text += `${(seed >>> 8).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit])} `;
  }
  return text;
}
const timeAt = (second) => new Date(Date.UTC(2026, 11, 1) + second * 1000).toISOString();

function writeLog(name, records) {
  const file = path.join(root, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const descriptor = fs.openSync(file, 'w');
  for (const record of records) fs.writeSync(descriptor, `${JSON.stringify(record)}\n`);
  fs.closeSync(descriptor);
  return file;
}

/** One conversation. With a clock in its system prompt, it reads nothing. */
function* conversation({ rules, turns, start, clock, run }) {
  const messages = [];
  let cached = 0;
  for (let turn = 0; turn < turns; turn++) {
    const timestamp = timeAt(start + turn);
    messages.push({ role: 'user', content: words(120) });
    const system = clock ? `${rules.slice(0, 200)} at ${timestamp} ${rules.slice(200)}` : rules;
    const size = 2200 + 70 * messages.length;
    const read = clock ? 0 : cached || (run && start > run.start ? 2200 : 0);
    const text = words(120);
    const counts = {
      input_tokens: 0,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: size - read,
      output_tokens: 40,
    };
    yield {
      timestamp,
      run: run?.info,
      request: {
        model: 'claude-sonnet-4-6',
        cache_control: { type: 'ephemeral' },
        system: [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }],
        messages,
      },
      response: { id: `msg_${start}_${turn}`, type: 'message', content: [{ type: 'text', text }], usage: counts },
    };
    messages.push({ role: 'assistant', content: text });
    cached = size;
  }
}

function measure(args, cwd) {
  const output = path.join(root, 'output');
  const stdio = ['ignore', fs.openSync(output, 'w'), 'inherit', 'pipe'];
  const result = spawnSync(process.execPath, ['--require', usage, cli, ...args], { cwd, stdio, env: { HOME: root } });
  assert.equal(result.status, 0);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(result.output[3]);
  return {
    ms: (userCPUTime + systemCPUTime) / 1000,
    peakMb: maxRSS / 1000,
    answer: JSON.parse(fs.readFileSync(output, 'utf8')),
  };
}

function row(name, { ms, peakMb }, against) {
  const ratio = against ? `${(ms / against.ms).toFixed(2)}x a plain report` : '';
  console.log(
    `${name.padEnd(52)}${ms.toFixed(0).padStart(8)} ms${(peakMb ? `${peakMb.toFixed(0)} MB` : '').padStart(9)}  ${ratio}`,
  );
}

async function twoRuns(conversations) {
  const [rules, turns, cwd] = [words(8000), 10, path.join(root, `runs-${conversations}`)];
  const count = conversations * turns;
  for (const [at, clock] of [true, false].entries()) {
    const start = at * (count + 3600);
    const run = {
      start,
      info: { id: `run${at}`, started: timeAt(start), command: ['agent'], sourceVersion: `v${at}` },
    };
    writeLog(
      `runs-${conversations}/.cacheblame/${at}.jsonl`,
      (function* () {
        for (let i = 0; i < conversations; i++)
          yield* conversation({ rules, turns, start: start + i * turns, clock, run });
      })(),
    );
  }
  console.log(`\nTwo runs of ${count} requests`);
  const plain = measure(['report', '.cacheblame', '--run', 'all', '--json'], cwd);
  assert.equal(plain.answer.totals.requests, 2 * count);
  row('report', plain);
  const filtered = measure(['report', '.cacheblame', '--since', timeAt(count / 2), '--model', 'sonnet', '--json'], cwd);
  assert.equal(filtered.answer.totals.requests, 1.5 * count);
  row('report --since --model', filtered, plain);
  const compared = measure(['compare', '--json'], cwd);
  assert.deepEqual(
    [compared.answer.fixed.map(({ cause }) => cause), compared.answer.introduced],
    [['volatile-time'], []],
  );
  row('compare', compared, plain);

  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [cli, 'mcp'], cwd, env: { HOME: root } }),
  );
  for (const name of ['MCP, the first question (wall time)', 'MCP, the next question (wall time)']) {
    const began = performance.now();
    const { content } = await client.callTool({ name: 'list_problems', arguments: {} }, { timeout: 600_000 });
    assert.match(content[0].text, /Fixed: Clock/);
    row(name, { ms: performance.now() - began });
  }
  await client.close();
}

console.log('CPU time and peak memory of one run of each command. Every answer is checked.');
await twoRuns(2);
await twoRuns(2 * Math.ceil(500 * scale));
