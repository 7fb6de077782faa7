/**
 * Writes the sample's log. The sample is really recorded, against a stand-in that gives scripted replies. Each record
 * then gets the times of the story, and the usage that the tests' simulated cache gives for them.
 */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { PromptCache } from '../test/support/upstream-cache.mjs';
import { replies } from '../test/support/upstream-replies.mjs';
import { story } from './sample-story.mjs';

const project = path.resolve(import.meta.dirname, '..');
const sample = path.join(project, 'media/sample');
const START = '2026-12-15T09:12:04.000Z';

/** Current Claude models take about a third more tokens than o200k does, and a few to frame each block. */
function tokensOf(block) {
  const text = block.text ?? block.content ?? JSON.stringify(block);
  return Math.round(countTokens(text) * 1.35) + 6;
}

/** Each call of the story: when it starts, how long it takes, and the reply's content. */
function schedule() {
  const calls = [];
  let time = Date.parse(START);
  for (const step of story) {
    if (typeof step === 'number') {
      time += step * 1000;
      continue;
    }
    const [text, name, input] = step;
    const use = name ? [{ type: 'tool_use', id: `toolu_sample_${calls.length + 1}`, name, input }] : [];
    const durationMs = 2400 + ((calls.length * 1777) % 4100);
    calls.push({ time, durationMs, content: [{ type: 'text', text }, ...use] });
    time += durationMs + 1500 + ((calls.length * 2909) % 7500);
  }
  return calls;
}

/** Records a copy of the sample, which is in no repository, and returns its records. */
async function record(calls) {
  const waiting = [...calls];
  const server = http.createServer((request, response) =>
    request.resume().on('end', () => {
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ type: 'message', role: 'assistant', content: waiting.shift().content }));
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'sample-'));
  try {
    fs.cpSync(sample, cwd, { recursive: true, filter: (file) => path.basename(file) !== '.cacheblame' });
    const env = { PATH: process.env.PATH, HOME: cwd, ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}` };
    const command = [path.join(project, 'dist/cli.js'), 'record', '--', 'node', 'agent.mjs'];
    await promisify(execFile)(process.execPath, command, { cwd, env });
    const logs = path.join(cwd, '.cacheblame');
    const [log] = fs.readdirSync(logs).filter((name) => name.endsWith('.jsonl'));
    const lines = fs.readFileSync(path.join(logs, log), 'utf8').trim().split('\n');
    return lines.map((line) => JSON.parse(line));
  } finally {
    server.close();
    fs.rmSync(cwd, { recursive: true });
  }
}

const calls = schedule();
const cache = new PromptCache(tokensOf);
const lines = (await record(calls)).map(({ request: sent, run, execution }, index) => {
  const { time, durationMs, content } = calls[index];
  const timestamp = new Date(time).toISOString();
  const request = JSON.parse(JSON.stringify(sent).replace(/(?<=Current time: )[\d:.TZ-]+/, timestamp));
  const output = content.reduce((sum, block) => sum + tokensOf(block), 0);
  const counts = cache.serve('anthropic', request, time);
  const { body } = replies.anthropic({ id: `sample_${index + 1}`, model: request.model, output, ...counts });
  return JSON.stringify({
    timestamp,
    url: 'https://api.anthropic.com/v1/messages',
    status: 200,
    durationMs,
    run: { ...run, id: 'sample', started: START },
    execution: { ...execution, process: 'sample' },
    request,
    response: { ...body, content, stop_reason: content.length > 1 ? 'tool_use' : 'end_turn' },
  });
});
const log = path.join(sample, '.cacheblame/oncall.jsonl');
fs.writeFileSync(log, `${lines.join('\n')}\n`);
console.log(`Wrote ${lines.length} requests to ${path.relative('.', log)}.`);
