import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { startRecorder } from '../../src/recorder/recorder';
import { closedAfter, readLog, scratch } from '../recorder/harness';
import { startUpstream } from '../support/upstream.mjs';
import { cli, cliPath, RULES, root, run, write } from './run';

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
  expect(broken.stderr).toMatch(/fault\[volatile-time.*\n\s*--> agent\.mjs:6\n/);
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
    stderr: expect.stringMatching(/error: cannot run no-such-program: no such program\n$/),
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
  const child = spawn(node, [cliPath, 'record', '--', node, '-e', script], {
    cwd,
    env: { ...env, HOME: cwd, TMPDIR: cwd },
  });
  await once(child.stdout, 'data');
  child.stdout.pause();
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

test('a program goes on when the recorder is killed, and its finished calls are in the log', async () => {
  const again = `process.stdin.on('end', () => ${calling}.then(() => console.log('still here')))`;
  const { child, cwd } = await waiting(again);
  await expect.poll(() => logsIn(cwd).flatMap(readLog), { timeout: 20_000 }).toHaveLength(1);
  child.kill('SIGKILL');
  child.stdin.end();
  expect(await text(child.stdout)).toBe('still here\n');
  expect(readLog(logsIn(cwd)[0])).toMatchObject([{ status: 200, request: JSON.parse(request) }]);
});

test('a base URL that the user did not set stays unset', async () => {
  const listing = 'Object.keys(process.env).filter((name) => name.endsWith("BASE_URL")).join()';
  const env = { OPENAI_BASE_URL: 'http://127.0.0.1:9/v1' };
  const ran = await cli(['record', '--', node, '-p', listing], { cwd: scratch(), env });
  expect(ran.stdout).toBe('OPENAI_BASE_URL\n');
});

const unwrapped = ({ stderr }) => stderr.replace(/\s+/g, ' ');
const post = (url) => `fetch('${url}', { method: 'POST', body: '${request}' }).then((r) => r.text(), () => {})`;

test('a hooked program sees its own base URL, and a child with no hook sees the proxy’s', async () => {
  const { upstream, cwd, env } = await setUp();
  const script = `console.log(process.env.ANTHROPIC_BASE_URL);
    require('child_process').execSync('echo $ANTHROPIC_BASE_URL', { stdio: 'inherit' })`;
  const ran = await cli(['record', '--', node, '-e', script], { cwd, env });
  const [own, child] = ran.stdout.split('\n');
  expect(own).toBe(upstream.url);
  expect(child).toMatch(/^http:\/\/127.0.0.1:/);
  expect(child).not.toBe(own);
  expect(unwrapped(ran)).toContain(`ANTHROPIC_BASE_URL to ${upstream.url}`);
});

test('a call that both a hook and the proxy see is logged once, with its stack', async () => {
  const { upstream, cwd } = await setUp();
  write(cwd, 'main.js', calling);
  await cli(['record', '--upstream', upstream.url, '--', node, 'main.js'], { cwd });
  expect(logsIn(cwd).flatMap(readLog)).toMatchObject([
    { url: `${upstream.url}/v1/messages`, execution: { stack: [{ file: 'main.js', line: 1 }] } },
  ]);
});

test('a command that sets NODE_OPTIONS keeps both its own value and the hook', async () => {
  const { cwd, env } = await setUp();
  write(cwd, 'main.js', `console.log(process.title); ${calling}`);
  write(cwd, 'package.json', JSON.stringify({ scripts: { start: 'A=1 NODE_OPTIONS="--title=mine" node main.js' } }));
  const quiet = { ...env, npm_config_update_notifier: 'false' };
  const commands = [
    ['npm', 'start', '--silent'],
    ['env', 'NODE_OPTIONS=--title=mine', node, 'main.js'],
    ['sh', '-c', 'true && export NODE_OPTIONS=--title=mine; node main.js'],
  ];
  for (const command of commands)
    expect((await cli(['record', '--', ...command], { cwd, env: quiet })).stdout).toBe('mine\n');
  expect(logsIn(cwd).flatMap(readLog)).toHaveLength(commands.length);
  const printing = ['sh', '-c', 'echo NODE_OPTIONS=a "b; NODE_OPTIONS=c"'];
  expect((await cli(['record', '--', ...printing], { cwd })).stdout).toBe('NODE_OPTIONS=a b; NODE_OPTIONS=c\n');
});

test('an empty recording gives its reason', async () => {
  const { upstream, cwd } = await setUp();
  const reasonOf = async (...command) => unwrapped(await cli(['record', '--', ...command], { cwd }));
  fs.writeFileSync(path.join(cwd, 'claude'), '#!/bin/sh', { mode: 0o700 });
  expect(await reasonOf('./claude')).toContain('read its own transcript');
  expect(await reasonOf('true')).toMatch(/No Node or Python process loaded .* give --upstream URL/);
  expect(await reasonOf(node, '-e', 'process.exit(3)')).toContain('ended with exit code 3');
  expect(await reasonOf(node, '-e', '0')).toContain('called no model');
  const ticket = `fetch('${upstream.url}/tickets', { method: 'POST', body: '{}' })`;
  expect(await reasonOf(node, '-e', ticket)).toContain(
    `requests to ${new URL(upstream.url).host}, but none held a prompt`,
  );
  const gone = await startUpstream();
  await gone.close();
  expect(await reasonOf(node, '-e', post(`${gone.url}/v1/messages`))).toMatch(/could not connect to .*ECONNREFUSED/);
});

test('a call that cannot be read is named, and fails the gate', async () => {
  const { upstream, cwd } = await setUp();
  const unread = post(`${upstream.url}/v1/messages/batches`);
  for (const script of [unread, `${unread}; ${post(`${upstream.url}/v1/messages`)}`]) {
    const ran = await cli(['record', '--fail-on-fault', '--', node, '-e', script], { cwd });
    expect(ran.code).toBe(1);
    expect(unwrapped(ran)).toMatch(/\/v1\/messages\/batches.*it starts a batch/);
  }
});

test('a run has its command, folder, commit and source version', async () => {
  const { cwd, env } = await setUp();
  const git = (...args) => run('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd });
  const runOf = async () => {
    const earlier = fs.existsSync(path.join(cwd, '.cacheblame')) ? logsIn(cwd) : [];
    const command = [node, 'main.js', '--api-key', 'sk-0123456789abcdef0123'];
    await cli(['record', '-w', '..', '--', ...command], { cwd: path.join(cwd, 'app'), env });
    return readLog(logsIn(cwd).find((log) => !earlier.includes(log)))[0].run;
  };
  write(cwd, 'app/main.js', `${calling}; require('fs').appendFileSync('app.log', 'Started.')`);
  const first = await runOf();
  expect(first).toMatchObject({
    command: [node, 'main.js', '--api-key', expect.stringMatching(/^REDACTED/)],
    folder: 'app',
  });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await git(...args);
  const committed = await runOf();
  expect(committed.id).not.toBe(first.id);
  expect(committed).toMatchObject({
    sourceVersion: first.sourceVersion,
    commit: (await git('rev-parse', 'HEAD')).stdout.trim(),
  });
  write(cwd, 'app/prompt.md', 'Be warm.');
  expect((await runOf()).sourceVersion).not.toBe(first.sourceVersion);
});

test('--offline gives a stand-in key only to a vendor that has none', async () => {
  const cwd = scratch();
  write(cwd, '.env', 'GOOGLE_API_KEY=from-the-file');
  const script = '["ANTHROPIC", "OPENAI", "GEMINI"].map((name) => process.env[name + "_API_KEY"]).join()';
  const ran = await cli(['record', '--offline', '--', node, '-p', script], { cwd, env: { OPENAI_API_KEY: 'mine' } });
  expect(ran.stdout).toBe('cacheblame-replay-needs-no-key,mine,\n');
});

test('a replay in which no call matches is bad usage', async () => {
  const { cwd, env } = await setUp();
  write(cwd, 'main.js', calling);
  await cli(['record', '--', node, 'main.js'], { cwd, env });
  const other = JSON.stringify({ model: 'gpt-5', input: 'Translate this contract into French.' });
  write(cwd, 'main.js', `fetch(process.env.OPENAI_BASE_URL + '/responses', { method: 'POST', body: '${other}' })`);
  const ran = await cli(['record', '--replay', logsIn(cwd)[0], '--', node, 'main.js'], { cwd, env });
  expect(ran).toMatchObject({ code: 2, stderr: expect.stringContaining('none of them matches') });
});

test('a replay whose recorder has gone sends no model call', async () => {
  const { upstream, cwd } = await setUp();
  const shell = [
    'sh',
    '-c',
    'CACHEBLAME_RECORDER=$PWD/gone "$@"',
    '-',
    node,
    '-e',
    post(`${upstream.url}/v1/messages`),
  ];
  expect((await cli(['record', '--offline', '--', ...shell], { cwd })).code).toBe(0);
  expect(upstream.received).toEqual([]);
});

test('with --port and no command, the proxy runs until it is stopped', async () => {
  const { upstream, cwd } = await setUp();
  const free = await startUpstream();
  await free.close();
  const args = [cliPath, 'record', '--port', new URL(free.url).port, '--upstream', upstream.url];
  const child = spawn(node, args, { cwd, env: { HOME: cwd } });
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  await expect.poll(() => stderr, { timeout: 20_000 }).toContain('Ctrl+C');
  await (await fetch(`${free.url}/v1/messages`, { method: 'POST', body: request })).text();
  child.kill('SIGINT');
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(stderr).toContain(`ANTHROPIC_BASE_URL=${free.url}`);
  expect(stderr).toContain('1 request in 1 conversation');
  expect((await cli(['record', '--port', '1'], { cwd })).stderr).toContain('the proxy has no upstream');
});

test('in a terminal, each command line is a run, with the programs that it starts', async () => {
  const { cwd, env } = await setUp();
  const recorder = await startRecorder({ folder: cwd, env, hooksFolder: path.dirname(cliPath) });
  write(cwd, 'a.js', calling);
  write(cwd, 'both.sh', 'node a.js; node a.js');
  await run('bash', ['-c', 'set -m; node a.js; sh both.sh; node a.js; true'], {
    cwd,
    env: { ...env, ...recorder.env },
  });
  await recorder.close();
  const runs = readLog(recorder.logPath).map((record) => record.run);
  expect(runs.map(({ command }) => command[0])).toEqual(['node', 'sh', 'sh', 'node']);
  expect(new Set(runs.map(({ id }) => id)).size).toBe(3);
});
