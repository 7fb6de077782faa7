/** Real SDKs read each reply that a replay writes: in another API, streamed or not, and as a stand-in. */
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { closedAfter, readLog, scratch } from '../recorder/harness';
import { startServer } from '../support/upstream.mjs';
import { environment } from './environments.mjs';

const apis = [
  'anthropic',
  'chat',
  'responses',
  'gemini',
  'interactions',
  'converse',
  'invoke',
  'aiChat',
  'aiResponses',
  'aiGemini',
];
const each = (result) => Object.fromEntries(apis.map((api) => [api, result]));

/** Returns what the SDKs understood, and the log of the replay. */
async function replay(mode, ...options) {
  const { PATH, modules } = environment('node-sdks');
  const upstream = await closedAfter(startServer((_request, response) => response.writeHead(400).end()));
  const cwd = scratch();
  fs.symlinkSync(modules, path.join(cwd, 'node_modules'));
  fs.copyFileSync(path.join(import.meta.dirname, 'proxy-replay-sdks.mjs'), path.join(cwd, 'ask.mjs'));
  const args = [
    path.resolve('dist/cli.js'),
    'record',
    ...options,
    '--',
    'node',
    'ask.mjs',
    upstream.url,
    mode,
    ...apis,
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, env: { PATH, HOME: cwd } });
  expect(upstream.received).toEqual([]);
  const logs = path.join(cwd, '.cacheblame');
  return {
    results: JSON.parse(stdout),
    log: path.join(
      logs,
      fs.readdirSync(logs).find((name) => name.endsWith('.jsonl')),
    ),
  };
}

test('one recorded reply, with its tool call, reaches every SDK, whole and streamed in turn', async () => {
  const call = { id: 'call_1', type: 'function', function: { name: 'weather', arguments: '{"city":"奥斯陆"}' } };
  const record = {
    url: 'https://api.example/v1/chat/completions',
    request: { model: 'test-model', messages: [{ role: 'user', content: 'What is the weather in Oslo?' }] },
    response: {
      id: 'c1',
      choices: [{ index: 0, message: { role: 'assistant', content: 'I will look.', tool_calls: [call] } }],
      usage: { prompt_tokens: 9, completion_tokens: 5, total_tokens: 14 },
    },
  };
  let log = path.join(scratch(), 'first.jsonl');
  fs.writeFileSync(log, `${JSON.stringify(record)}\n`.repeat(apis.length));
  // Each replay answers from the log of the one before, so every API goes from whole to streamed and back.
  for (const mode of ['whole', 'stream', 'stream', 'whole']) {
    const replayed = await replay(mode, '--replay', log);
    expect(replayed.results, mode).toEqual(each(['I will look.', { city: '奥斯陆' }]));
    log = replayed.log;
    expect(readLog(log).map((line) => line.replayed)).toEqual(apis.map(() => 'matched'));
  }
});

test.each(['whole', 'stream'])('every SDK reads a stand-in: %s', async (mode) => {
  const { results } = await replay(mode, '--offline');
  expect(results).toEqual(each([expect.stringContaining('stand-in reply'), null]));
});
