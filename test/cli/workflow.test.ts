import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { afterAll, afterEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { SYSTEM } from '../support/traffic';
import { folderWith } from './loop-support';
import { cli, cliPath, run, write } from './run';
import { workflow } from './workflow-support';

/** The program's endpoint, which an offline run must never reach. */
let reached = 0;
const server = http.createServer((_, response) => response.writeHead(500).end(String(++reached)));
await once(server.listen(0, '127.0.0.1'), 'listening');
afterEach(() => expect(reached).toBe(0));
afterAll(() => server.close());

const agent = (opening) => `const rules = ${JSON.stringify(SYSTEM)};
const messages = [];
for (let turn = 0; turn < 6; turn++) {
  messages.push({ role: 'user', content: 'Question ' + turn });
  const system = ${opening} + rules;
  const body = { model: 'claude-sonnet-4-6', max_tokens: 9, cache_control: { type: 'ephemeral' }, system, messages };
  const response = await fetch('http://127.0.0.1:${server.address().port}/v1/messages', { method: 'POST', body: JSON.stringify(body) });
  messages.push({ role: 'assistant', content: (await response.json()).content });
}
`;
const healthy = agent("'Help the customer. '");
const broken = agent('`Help the customer. This is request ${crypto.randomUUID()} of today. `');

test('the workflow of the docs passes healthy code, and fails a new break on its line', async () => {
  const { cwd } = folderWith({
    'agent.mjs': healthy,
    'package.json': '{"scripts": {"start": "node agent.mjs"}}',
    'bin/cacheblame': `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n`,
  });
  fs.chmodSync(path.join(cwd, 'bin/cacheblame'), 0o755);
  const read = (name) => fs.readFileSync(path.join(cwd, name), 'utf8');
  const job = parse(workflow).jobs.cache;
  const env = {
    CI: 'true',
    GITHUB_STEP_SUMMARY: 'summary.md',
    npm_config_update_notifier: 'false',
    PATH: `${cwd}/bin:${process.env.PATH}`,
  };
  const runJob = async () => {
    fs.rmSync(path.join(cwd, '.cacheblame'), { recursive: true });
    write(cwd, 'summary.md', '');
    const codes = [];
    for (const step of job.steps.filter((one) => one.run?.startsWith('cacheblame')))
      codes.push((await run('sh', ['-e', '-c', step.run], { cwd, env })).code);
    return { codes, summary: read('summary.md'), results: JSON.parse(read('cacheblame.sarif')).runs[0].results };
  };
  await cli(['record', '--offline', '--', 'npm', 'start'], { cwd, env });
  write(cwd, 'cacheblame-baseline.json', (await cli(['report', '--json', '--no-quote'], { cwd })).stdout);

  expect(await runJob()).toEqual({ codes: [0, 0], summary: expect.stringContaining('Nothing new.'), results: [] });
  write(cwd, 'agent.mjs', broken);
  expect(await runJob()).toMatchObject({
    codes: [1, 0],
    summary: expect.stringContaining('New: Changing id in the system prompt.'),
    results: [
      {
        level: 'error',
        locations: [{ physicalLocation: { artifactLocation: { uri: 'agent.mjs' }, region: { startLine: 5 } } }],
      },
    ],
  });
}, 120_000);

test('record ends with the change since the run before, and a comment accepts a recorded problem', async () => {
  const options = folderWith({ 'agent.mjs': broken });
  const record = () => cli(['record', '--offline', '--fail-on-fault', '--', process.execPath, 'agent.mjs'], options);
  expect((await record()).code).toBe(1);

  write(
    options.cwd,
    'agent.mjs',
    broken.replace('  const system', '  // cacheblame: volatile support asks for the id\n  const system'),
  );
  expect((await cli(['report', '--fail-on-fault'], options)).code).toBe(0);
  expect(await record()).toMatchObject({ code: 0, stderr: expect.stringContaining('support asks for the id') });

  write(options.cwd, 'agent.mjs', healthy);
  const { code, stderr } = await record();
  expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([
    0,
    expect.stringContaining('Fixed: Changing id in the system prompt. Nothing new. gate passed'),
  ]);
}, 120_000);
