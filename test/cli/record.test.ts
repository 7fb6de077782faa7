import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { closedAfter, readLog, scratch } from '../recorder/harness';
import { startUpstream } from '../support/upstream.mjs';
import { cli, cliPath, RULES, root, write } from './run';

const node = process.execPath;

async function setUp() {
  const upstream = await closedAfter(startUpstream());
  return { upstream, cwd: scratch(), env: upstream.env };
}

const logsIn = (cwd) =>
  fs
    .readdirSync(path.join(cwd, '.cacheblame'))
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => path.join(cwd, '.cacheblame', name));

const agent = (systemLine, question) => `import fs from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';

const rules = fs.readFileSync('rules.txt', 'utf8');
const systemPrompt = () => \`You are a research assistant for a newsroom.
${systemLine}
\${rules}\`;

const messages = [];
for (const question of ['Who?', 'What?', 'Where?']) {
  messages.push({ role: 'user', content: ${question} });
  const reply = await new Anthropic({ apiKey: 'test' }).messages.create({
    model: 'claude-opus-5-5', max_tokens: 100, cache_control: { type: 'ephemeral' }, system: systemPrompt(), messages,
  });
  messages.push({ role: 'assistant', content: reply.content });
}
console.log('done');
`;

test('the gate names the line with the clock, and passes once it is fixed', async () => {
  const { cwd, env } = await setUp();
  fs.symlinkSync(path.join(root, 'node_modules'), path.join(cwd, 'node_modules'));
  write(cwd, 'rules.txt', RULES);
  const gate = ['--fail-on-fault', '--min-hit-ratio', '60%'];

  write(cwd, 'agent.mjs', agent('The time is ${new Date().toISOString()}.', 'question'));
  const broken = await cli(['record', ...gate, '--', node, 'agent.mjs'], { cwd, env });
  expect(broken).toMatchObject({ code: 1, stdout: 'done\n' });
  expect(broken.stderr).toMatch(/fault\[volatile-time\].*\n\s*--> agent\.mjs:6\n/);
  expect(broken.stderr).toContain('gate failed: 1 fault in 2 requests');
  const again = await cli(['report', '--workspace', '.', ...gate], { cwd });
  expect(again).toMatchObject({ code: 1, stdout: expect.stringContaining('--> agent.mjs:6') });

  write(cwd, 'agent.mjs', agent('Each question gives the time.', '`${question} (${new Date().toISOString()})`'));
  const fixed = await cli(['record', ...gate, '--', node, 'agent.mjs'], { cwd, env });
  expect(fixed).toMatchObject({ code: 0, stderr: expect.stringContaining('gate passed') });
  expect(logsIn(cwd)).toHaveLength(2);
});

test('arguments, standard input and the exit code are the program’s', async () => {
  const { cwd, env } = await setUp();
  write(
    cwd,
    'echo.js',
    'console.log(process.argv.slice(2).join(), require("fs").readFileSync(0, "utf8")); process.exit(7)',
  );
  const ran = await cli(['record', node, 'echo.js', '--help', '--upstream', 'a b'], { cwd, env, input: 'typed' });
  expect(ran).toMatchObject({ code: 7, stdout: '--help,--upstream,a b typed\n' });
  expect(ran.stderr).toContain('No model call was recorded');
  expect(logsIn(cwd)).toEqual([]);
});

test('a gate over no calls fails, and bad usage runs nothing', async () => {
  const options = await setUp();
  expect((await cli(['record', '--fail-on-fault', '--', node, '-e', '0'], options)).code).toBe(1);
  expect(await cli(['record', '--', 'no-such-program'], options)).toMatchObject({
    code: 2,
    stderr: 'error: cannot run no-such-program: no such program\n',
  });
  expect(await cli(['record', '--upstream', 'nonsense', '--', node, '-p', '1'], options)).toMatchObject({
    code: 2,
    stdout: '',
  });
});

const request = JSON.stringify({ model: 'claude-opus-5-5', messages: [{ role: 'user', content: 'Hi' }] });
const calling = `fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body: '${request}' }).then((r) => r.text())`;

test('--upstream wins over the environment', async () => {
  const { upstream, cwd, env } = await setUp();
  const gateway = await closedAfter(startUpstream());
  const ran = await cli(['record', '--upstream', `${gateway.url}/v1`, '--', node, '-e', calling], { cwd, env });
  expect(ran).toMatchObject({ code: 0, stderr: expect.stringContaining('1 request in 1 conversation') });
  expect([gateway.received.length, upstream.received.length]).toEqual([1, 0]);
});

/** Starts a recording whose program makes one call, and then waits for its input to end. */
async function waiting(handlers = '') {
  const { cwd, env } = await setUp();
  const script = `${handlers}; ${calling}.then(() => { console.log('ready'); process.stdin.resume(); })`;
  const child = spawn(node, [cliPath, 'record', '--', node, '-e', script], { cwd, env: { ...env, HOME: cwd } });
  await once(child.stdout, 'data');
  return { child, cwd };
}

test.each([
  ['SIGINT', '', 130],
  ['SIGTERM', '', 143],
  ['SIGHUP', 'process.on("SIGHUP", () => process.exit(5))', 5],
])('%s is passed on', async (signal, handlers, code) => {
  const { child } = await waiting(handlers);
  child.kill(signal);
  expect(await once(child, 'exit')).toEqual([code, null]);
});

test('a kill loses no finished call', async () => {
  const { child, cwd } = await waiting();
  child.kill('SIGKILL');
  child.stdin.end();
  await once(child, 'close');
  expect(readLog(logsIn(cwd)[0])).toMatchObject([{ status: 200, request: JSON.parse(request) }]);
});

test('a base URL that the user did not set stays unset', async () => {
  const listing = 'Object.keys(process.env).filter((name) => name.endsWith("BASE_URL")).join()';
  const env = { OPENAI_BASE_URL: 'http://127.0.0.1:9/v1' };
  const ran = await cli(['record', '--', node, '-p', listing], { cwd: scratch(), env });
  expect(ran.stdout).toBe('OPENAI_BASE_URL\n');
});
