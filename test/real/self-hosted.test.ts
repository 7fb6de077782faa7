/** Holds our predictions to real servers, which run a generated model with random weights on loopback. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { cli, cliJson } from '../cli/run';
import { environment } from './environments.mjs';
import { writeTinyModel } from './tiny-model';

const WORDS = 'the order ships today and our refund policy lets any agent answer with care for each customer'.split(
  ' ',
);
const home = fs.mkdtempSync(path.join(os.tmpdir(), 'self-hosted-'));
const model = path.join(home, 'tiny.gguf');
const servers = [];

beforeAll(() => writeTinyModel(model, WORDS));
afterAll(async () => {
  await Promise.all(servers.map((server) => server.exitCode === null && server.kill() && once(server, 'exit')));
  fs.rmSync(home, { recursive: true });
});

async function freePort() {
  const listener = net.createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return port;
}

async function serve(port, program, args, env, readyPath) {
  const base = `http://127.0.0.1:${port}`;
  servers.push(spawn(program, args, { env: { HOME: home, ...env }, stdio: 'ignore' }));
  await vi.waitFor(async () => expect((await fetch(base + readyPath)).ok).toBe(true), { timeout: 60_000 });
  return base;
}

async function startLlama() {
  const port = await freePort();
  const args = ['--model', model, '--port', String(port), '--threads', '1', '--parallel', '1', '--jinja'];
  return serve(port, path.join(environment('llama-cpp').bin, 'llama-server'), args, {}, '/health');
}

let seed = 7;
/** New text of so many tokens, so that no test reads what another one cached. */
const prose = (count) =>
  Array.from({ length: count }, () => WORDS[(seed = (seed * 48_271) % 0x7fffffff) % WORDS.length]).join(' ');

/** The messages of each turn of a conversation, without its system prompt. */
function turns(count = 5) {
  const messages = Array.from({ length: 2 * count }, (_, i) => ({
    role: i % 2 ? 'assistant' : 'user',
    content: prose(i % 2 ? 60 : 400),
  }));
  return Array.from({ length: count }, (_, turn) => messages.slice(0, 2 * turn + 1));
}

const CLIENT = `for (const [url, body] of JSON.parse(require('fs').readFileSync('calls.json'))) {
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
}`;

/** Records a program that makes these calls, and gives the report. */
async function recorded(calls) {
  const cwd = fs.mkdtempSync(path.join(home, 'run-'));
  fs.writeFileSync(path.join(cwd, 'calls.json'), JSON.stringify(calls));
  const { code, stderr } = await cli(['record', '--', process.execPath, '-e', `(async () => {${CLIENT}})()`], { cwd });
  expect(code, stderr).toBe(0);
  const report = await cliJson(['report', '.cacheblame', '--requests'], { cwd });
  expect(report.requests).toHaveLength(calls.length);
  return {
    ...report,
    faults: report.problems.filter(({ severity }) => severity === 'fault').map(({ cause }) => cause),
  };
}

/** The first request is left out, as it may read the template's opening from another test. */
function expectPredicted({ requests }, share) {
  for (const { expectedRead, usage } of requests.slice(1))
    expect(Math.abs(expectedRead - usage.cacheRead), `${expectedRead} for ${usage.cacheRead}`).toBeLessThan(
      share * usage.input,
    );
}

const withSystem = (system, messages) => [{ role: 'system', content: system }, ...messages];
const asText = (system, messages) => [system, ...messages.map(({ content }) => content)].join('\n');
const clock = (turn) => `Time: 2027-01-04T09:0${turn}:00Z`;

describe('llama.cpp', () => {
  let base;
  beforeAll(async () => void (base = await startLlama()));
  const chat = (system, messages, more, at = base) => [
    `${at}/v1/chat/completions`,
    { model: 'tiny', max_tokens: 2, messages: withSystem(system, messages), ...more },
  ];
  const apis = {
    'chat completions': chat,
    'a stream, which has only timings': (system, messages) => chat(system, messages, { stream: true }),
    'Anthropic’s API, under Claude’s name': (system, messages) => [
      `${base}/v1/messages`,
      { model: 'claude-sonnet-4-6', max_tokens: 2, stream: true, system, messages },
    ],
    responses: (instructions, messages) => [
      `${base}/v1/responses`,
      {
        model: 'tiny',
        max_output_tokens: 2,
        instructions,
        input: messages.map((one) => ({ type: 'message', ...one })),
      },
    ],
    completions: (system, messages) => [
      `${base}/v1/completions`,
      { model: 'tiny', max_tokens: 2, prompt: asText(system, messages) },
    ],
    'its own API': (system, messages) => [
      `${base}/completion`,
      { n_predict: 2, stream: true, prompt: asText(system, messages) },
    ],
  };

  describe.each(Object.keys(apis))('through %s', (api) => {
    test('a growing conversation reads what we predict, and has no price', async () => {
      const system = prose(1500);
      const report = await recorded(turns().map((messages) => apis[api](system, messages)));
      expectPredicted(report, 0.01);
      expect([report.problems, report.totals.costUsd]).toEqual([[], null]);
      expect(report.totals.hitRatio).toBeGreaterThan(0.7);
    });

    test('a clock in the system prompt loses all that follows it', async () => {
      const [before, after] = [prose(700), prose(1500)];
      const report = await recorded(
        turns().map((messages, i) => apis[api](`${before}\n${clock(i)}\n${after}`, messages)),
      );
      expectPredicted(report, 0.03);
      expect(report.faults).toEqual(['volatile-time']);
      const computedAgain = report.requests
        .slice(1)
        .map(({ usage }, i) => report.requests[i].usage.input - usage.cacheRead);
      expect(report.totals.lostTokens / computedAgain.reduce((a, b) => a + b)).toBeCloseTo(1, 1);
    });
  });

  test('the loss is given in the server’s own time', async () => {
    const system = prose(1500);
    const { totals } = await recorded(turns().map((messages, i) => chat(`${clock(i)}\n${system}`, messages)));
    expect(totals.lostMs).toBeGreaterThan(0);
  });

  test('a sliding window keeps only the system prompt', async () => {
    const system = prose(600);
    const report = await recorded(turns(12).map((messages) => chat(system, messages.slice(-11))));
    expectPredicted(report, 0.03);
    expect(report.faults).toEqual(['history-truncated']);
  });

  test('tools in a new order lose all but the system prompt', async () => {
    const system = prose(800);
    const tools = ['find', 'refund', 'ship'].map((name) => ({
      type: 'function',
      function: { name, description: prose(300), parameters: { type: 'object', properties: {} } },
    }));
    const report = await recorded(
      turns().map((messages, i) => chat(system, messages, { tools: i % 2 ? tools.toReversed() : tools })),
    );
    expect(report.faults).toEqual(['tools-reordered']);
    expectPredicted({ requests: report.requests.slice(0, 2) }, 0.1);
  });

  test('an argument of the chat template is named', async () => {
    const system = prose(1500);
    const report = await recorded(
      turns().map((messages, i) => chat(system, messages, { chat_template_kwargs: { persona: `${i} ${WORDS[i]}` } })),
    );
    expect(report.problems).toMatchObject([
      { cause: 'params-changed', evidence: { name: 'chat_template_kwargs.persona' } },
    ]);
  });

  test('a request that turns the cache off is named', async () => {
    const system = prose(1500);
    const report = await recorded(turns().map((messages) => chat(system, messages, { cache_prompt: false })));
    expectPredicted(report, 0.001);
    expect(report.faults).toEqual(['never-cached']);
  });

  test('a server on another port has another cache', async () => {
    const [system, other] = [prose(1500), await startLlama()];
    const report = await recorded(turns().map((messages, i) => chat(system, messages, {}, i < 3 ? base : other)));
    expectPredicted(report, 0.01);
    expect(report.problems).toMatchObject([{ cause: 'upstream-changed', evidence: { name: 'port' } }]);
  });
});

describe('Ollama', () => {
  let base;
  beforeAll(async () => {
    const port = await freePort();
    const [ollama, env] = [
      path.join(environment('ollama').bin, 'ollama'),
      { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: '1' },
    ];
    base = await serve(port, ollama, ['serve'], env, '/');
    const template = 'TEMPLATE "{{ range .Messages }}{{ .Role }}: {{ .Content }} {{ end }}"';
    const lines = [`FROM ${model}`, template, 'PARAMETER num_thread 1', 'PARAMETER num_ctx 8192'];
    fs.writeFileSync(path.join(home, 'Modelfile'), lines.join('\n'));
    execFileSync(ollama, ['create', 'tiny'], { cwd: home, env: { HOME: home, ...env }, stdio: 'ignore' });
  });
  const own = { model: 'tiny', options: { num_predict: 2 } };

  // This version does not say what it read, so the findings are predicted.
  test.each([
    ['/api/chat', (system, messages) => ({ ...own, messages: withSystem(system, messages) })],
    ['/api/generate', (system, messages) => ({ ...own, stream: false, system, prompt: asText('', messages) })],
    [
      '/v1/chat/completions',
      (system, messages) => ({ model: 'tiny', max_tokens: 2, messages: withSystem(system, messages) }),
    ],
  ])('a clock is found through %s, and a healthy conversation is left alone', async (route, bodyOf) => {
    const system = prose(2500);
    const run = (systemAt) => recorded(turns(4).map((messages, i) => [base + route, bodyOf(systemAt(i), messages)]));
    const [healthy, clocked] = [await run(() => system), await run((i) => `${clock(i)}\n${system}`)];
    expect(healthy.problems).toMatchObject([{ severity: 'note', lostTokens: 0, evidence: { server: 'ollama' } }]);
    expect([healthy.totals.hitRatio, healthy.totals.costUsd]).toEqual([null, null]);
    expect(healthy.totals.input).toBeGreaterThan(4 * 2500);
    expect(clocked.problems).toMatchObject([{ cause: 'volatile-time', severity: 'fault', predicted: true }]);
  });
});
