/** Logs as real tracing libraries write them. Each must give the totals that the provider billed. */
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { cliJson, run, write } from '../cli/run';
import { closedAfter, scratch } from '../recorder/harness';
import { startServer, startUpstream } from '../support/upstream.mjs';
import { PromptCache } from '../support/upstream-cache.mjs';
import { environment } from './environments.mjs';

const KEYS = { ANTHROPIC_API_KEY: 'dummy', OPENAI_API_KEY: 'dummy', LITELLM_LOCAL_MODEL_COST_MAP: 'True' };

/** Runs a program from `writers/` against a stand-in provider, and returns its folder and the totals of its bill. */
async function runWriter(set, runtime, [program, ...args], env = {}) {
  const { PATH, modules } = environment(set);
  const upstream = await closedAfter(startUpstream());
  const cwd = scratch();
  fs.symlinkSync(modules, path.join(cwd, 'node_modules'));
  fs.copyFileSync(path.join(import.meta.dirname, 'writers', program), path.join(cwd, program));
  const ran = await run(runtime, [program, ...args], { cwd, env: { PATH, ...KEYS, ...upstream.env, ...env } });
  expect(ran.code, ran.stderr).toBe(0);

  const cache = new PromptCache();
  const billed = { requests: 0, input: 0, cacheRead: 0, cacheWrite: 0 };
  for (const { url, body } of upstream.received) {
    const { input, read, write } = cache.serve(url.includes('/messages') ? 'anthropic' : 'chat', JSON.parse(body), 0);
    billed.requests++;
    billed.input += input;
    billed.cacheRead += read;
    billed.cacheWrite += write ?? 0;
  }
  return { cwd, billed };
}

const faultsOf = ({ problems }) => problems.filter(({ severity }) => severity === 'fault').map(({ cause }) => cause);

describe.each(['whole', 'streamed'])('%s replies', (mode) => {
  test.each([
    ['anthropic-sdk', []],
    ['openinference-anthropic', ['volatile-time']],
    ['openinference-openai', ['volatile-time']],
    ['ai-sdk', ['volatile-time']],
    ['ai-sdk-legacy', ['volatile-time']],
  ])('spans from %s', async (library, faults) => {
    const collector = await closedAfter(startServer((_request, response) => response.end('{}')));
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url };
    const { cwd, billed } = await runWriter('tracing', 'node', ['traced-agent.mjs', library, mode], env);
    const lines = collector.received.map(({ body }) => `${body}\n`);
    // A collector promises no order.
    for (const order of [lines, lines.toReversed()]) {
      write(cwd, 'spans.jsonl', order.join(''));
      const report = await cliJson(['report', 'spans.jsonl'], { cwd });
      expect(report.totals).toMatchObject(billed);
      expect(faultsOf(report)).toEqual(faults);
    }
  });

  test('logging payloads from LiteLLM', async () => {
    const { cwd, billed } = await runWriter('python-sdks', 'python', ['litellm_agent.py', mode]);
    const report = await cliJson(['report', 'payloads.jsonl'], { cwd });
    expect(report.totals).toMatchObject(billed);
    expect(faultsOf(report)).toEqual(['volatile-time']);
  });
});
