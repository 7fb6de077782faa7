import { expect, test } from 'vitest';
import { closedAfter, scratch } from '../recorder/harness';
import { startServer, startUpstream } from '../support/upstream.mjs';
import { cli, cliJson } from './run';

const key = 'sk-test-0123456789abcdef';
const claude = ['probe', '--pause', '0', '--model', 'claude-opus-5-5'];
const results = ({ experiments }) => experiments.map(({ result }) => result).join(' ');

async function setUp(starting) {
  const upstream = await closedAfter(starting);
  return {
    upstream,
    cwd: scratch(),
    env: { ...upstream.env, ANTHROPIC_API_KEY: key, OPENAI_API_KEY: key, GEMINI_API_KEY: key },
  };
}

test.each([
  ['claude-opus-5-5', '/v1/messages'],
  ['gpt-5.6', '/v1/responses'],
  ['my-own-model', '/v1/chat/completions'],
  ['gemini-2.5-flash', '/v1beta/models/gemini-2.5-flash:generateContent'],
])('an endpoint that caches passes: %s', async (model, route) => {
  const options = await setUp(startUpstream());
  const probed = await cliJson(['probe', '--pause', '0', '--yes', '--model', model], options);
  expect(results(probed)).toBe('pass pass pass pass');
  expect(probed.experiments.map(({ cause }) => cause)).toEqual([
    undefined,
    'volatile-time',
    undefined,
    'tools-reordered',
  ]);
  expect(probed.caches).toBe(true);
  expect(options.upstream.received.map(({ url }) => url)).toEqual(Array(9).fill(route));
  expect(JSON.stringify(options.upstream.received[0].headers)).toContain(key);

  const report = await cliJson(['report', probed.log], options);
  expect(report.findings.map(({ line }) => line)).toEqual([4, 9]);
  expect((await cli(['report'], options)).code).toBe(2);
});

test.each([
  [{ dropMarkers: true }, 'dropping the cache markers'],
  [{ caches: false }, 'bills writes and never reads'],
])('one that does not cache fails: %o', async (mode, reason) => {
  const { stdout, code } = await cli([...claude, '--yes', '--json'], await setUp(startUpstream(mode)));
  expect(code).toBe(1);
  expect(results(JSON.parse(stdout))).toBe('fail unknown fail unknown');
  expect(JSON.parse(stdout)).toMatchObject({ caches: false, summary: expect.stringContaining(reason) });
});

test('one that hides its counts is unknown', async () => {
  const reply = JSON.stringify({
    object: 'chat.completion',
    choices: [],
    usage: { prompt_tokens: 7000, completion_tokens: 1 },
  });
  const options = await setUp(startServer((_request, response) => response.end(reply)));
  const probed = await cliJson([...claude, '--api', 'chat', '--yes'], options);
  expect([results(probed), probed.caches]).toEqual(['unknown unknown unknown unknown', null]);
});

test('expiry is tested on request', async () => {
  const args = [...claude, '--yes', '--expiry', '0.001'];
  const lasting = await cliJson(args, await setUp(startUpstream()));
  expect(results(lasting)).toBe('pass pass pass pass fail');

  let calls = 0;
  const expiring = await cliJson(args, await setUp(startUpstream({ now: () => (++calls > 10 ? 400_000 : 0) })));
  expect(results(expiring)).toBe('pass pass pass pass pass');
});

test('it states the cost, and spends only after a yes', async () => {
  const options = await setUp(startUpstream());
  for (const input of ['', '\n', 'no\n']) {
    const refused = await cli(claude, { ...options, input });
    expect(refused.code).toBe(2);
    // 87,200 tokens written at $5 a million, and nine replies of 256 at $20.
    expect(refused.stderr.replaceAll('\n', ' ')).toMatch(/9 requests, about 87k tokens.* \$0\.48\..*nothing was sent/);
  }
  expect(options.upstream.received).toEqual([]);
  const agreed = await cli(claude, { ...options, input: 'y\n' });
  expect(agreed).toMatchObject({ code: 0, stdout: expect.stringContaining('This endpoint caches as it should.') });
});

test('the first error stops it, and no key is shown', async () => {
  const error = JSON.stringify({ error: { message: `${key} is \x1b[31mwrong` } });
  const options = await setUp(startServer((_request, response) => response.writeHead(401).end(error)));
  const { code, stderr } = await cli([...claude, '--yes'], options);
  expect([code, options.upstream.received.length]).toEqual([2, 1]);
  expect(stderr).toMatch(/the probe stopped: HTTP 401: REDACTED-\w{8} is ⟨U\+001B⟩\[31mwrong/);
});
