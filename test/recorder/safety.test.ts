import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pathOf } from '../../src/recorder/proxy';
import { upstreams } from '../../src/recorder/upstreams';
import { startServer } from '../support/upstream.mjs';
import { closedAfter, recording, send } from './harness';

const answering = () => startServer((_request, response) => response.end('{}'));
const secret = (name) => `hush-${name}-0123456789abcdef`;

test('no key or cookie is written, wherever it travels', async () => {
  const { upstream, recorder, records } = await recording(
    startServer(({ headers }, response) =>
      response
        .writeHead(401, { 'set-cookie': secret('set') })
        .end(JSON.stringify({ error: `Bad ${headers['api-key']}, ${secret('bearer')}` })),
    ),
    { OTHER_API_KEY: secret('env') },
  );
  const body = JSON.stringify({
    model: 'm',
    max_tokens: 5,
    prompt_cache_key: 'stable',
    api_key: secret('body'),
    mcp_servers: [{ url: `https://mcp.example/sse?token=${secret('url')}`, authorization_token: secret('mcp') }],
    tools: [{ type: 'mcp', authorization: secret('tool'), headers: { 'X-Team': secret('team') } }],
    messages: [{ role: 'user', content: `env printed ${secret('env')} and ${secret('header')}` }],
  });
  const headers = {
    authorization: `Bearer ${secret('bearer')}`,
    'x-api-key': secret('header'),
    'api-key': 'hush1',
    cookie: `a=${secret('cookie')}`,
    'x-unheard-of': secret('unknown'),
    'anthropic-beta': 'some-beta',
  };
  await send(
    `${recorder.env.GOOGLE_GEMINI_BASE_URL}/sk-hush/v1beta/models/m:generateContent?alt=sse&key=${secret('query')}&odd=hush`,
    body,
    { headers },
  );

  expect(upstream.received[0].body.toString()).toBe(body);
  expect(fs.readFileSync(recorder.logPath, 'utf8')).not.toContain('hush');
  expect(records()[0].url).toBe(`${upstream.url}/REDACTED/v1beta/models/m:generateContent?alt=sse`);
  expect(records()[0].headers).toEqual({ 'anthropic-beta': 'some-beta' });
  expect(records()[0].request).toMatchObject({ max_tokens: 5, prompt_cache_key: 'stable' });
});

test('a placeholder key and fields named like keys leave the prompt alone', async () => {
  const { url, records } = await recording(answering());
  const request = {
    tools: [{ name: 'log_in', input_schema: { properties: { password: { type: 'string' } } } }],
    messages: [{ role: 'user', content: 'Run the test.' }],
  };
  await send(url, JSON.stringify(request), { headers: { 'x-api-key': 'test' } });
  expect(records()[0].request).toEqual(request);
});

test('a password in the base URL stays with the program', async () => {
  const other = await closedAfter(answering());
  const { recorder, url } = await recording(answering(), { ANTHROPIC_BASE_URL: other.url.replace('//', '//me:hush@') });
  await send(url, '{}');
  expect(other.received[0].headers.authorization).toBe(`Basic ${btoa('me:hush')}`);
  expect(fs.readFileSync(recorder.logPath, 'utf8')).not.toMatch(/hush|Basic/);
});

test('it listens on loopback, and a request cannot choose its upstream', async () => {
  const bystander = await closedAfter(answering());
  const { upstream, recorder, url } = await recording(answering());
  const { host } = new URL(bystander.url);
  expect(Object.values(recorder.env).map((base) => new URL(base).hostname)).toEqual(Array(3).fill('127.0.0.1'));

  expect((await send(url, '{}', { path: `${bystander.url}/v1/messages` })).status).toBe(403);
  expect((await send(url, '{}', { headers: { host: 'rebound.invalid' } })).status).toBe(403);
  await expect(send(url, undefined, { method: 'CONNECT', path: host })).rejects.toThrow('socket hang up');
  await send(url, '{}', { path: `//${host}/v1/messages` });
  await send(url, '{}', { headers: { host } });
  expect(bystander.received).toEqual([]);
  expect(upstream.received).toHaveLength(2);
});

test('logs are private, and their folder ignores itself', async () => {
  const { recorder, folder, url } = await recording(answering());
  await send(url, '{}');
  const mode = (file) => (fs.statSync(file).mode & 0o777).toString(8);
  expect([mode(recorder.logPath), mode(path.dirname(recorder.logPath))]).toEqual(['600', '700']);
  const git = (...args) =>
    execFileSync('git', args, { cwd: folder, encoding: 'utf8', env: { PATH: process.env.PATH, HOME: folder } });
  git('init', '--quiet', '--initial-branch=main');
  expect(git('status', '--porcelain')).toBe('');
});

test('a program behind a proxy is told to reach loopback directly', async () => {
  const { recorder } = await recording(answering(), { HTTPS_PROXY: 'http://proxy.invalid', NO_PROXY: 'intranet' });
  expect(recorder.env).toMatchObject({ NO_PROXY: 'intranet,127.0.0.1', no_proxy: 'intranet,127.0.0.1' });
});

const hrefs = (...args) => Object.fromEntries([...upstreams(...args)].map(([name, url]) => [name, url.href]));

test('an upstream is fitted to each SDK, with or without its version', () => {
  const fitted = {
    ANTHROPIC_BASE_URL: 'http://gw.invalid/',
    OPENAI_BASE_URL: 'http://gw.invalid/v1',
    GOOGLE_GEMINI_BASE_URL: 'http://gw.invalid/',
  };
  expect(hrefs({ OPENAI_BASE_URL: 'http://other.invalid' }, 'http://gw.invalid')).toEqual(fitted);
  expect(hrefs({}, 'http://gw.invalid/v1')).toEqual(fitted);
  expect(() => hrefs({ OPENAI_BASE_URL: 'localhost:4000' })).toThrow('OPENAI_BASE_URL is not an http or https URL');
});

test('a gateway in a framework’s variable is never swapped for the provider', () => {
  const gateway = 'http://gw.invalid/v1';
  expect(hrefs({ OPENAI_API_BASE: gateway })).toEqual({ OPENAI_API_BASE: gateway });
});

test('only Anthropic’s own API gets a missing version added', () => {
  expect(pathOf({ url: '/messages' }, 'https://api.anthropic.com')).toBe('/v1/messages');
  expect(pathOf({ url: '/messages' }, 'http://gw.invalid')).toBe('/messages');
});
