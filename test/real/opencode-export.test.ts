import { expect, test } from 'vitest';
import { cliJson, run, write } from '../cli/run';
import { closedAfter, scratch } from '../recorder/harness';
import { startUpstream } from '../support/upstream.mjs';
import { environment } from './environments.mjs';

test('an export from opencode gives the totals and the cost that opencode itself states', async () => {
  const upstream = await closedAfter(startUpstream());
  const cwd = scratch();
  const provider = { anthropic: { options: { baseURL: `${upstream.url}/v1` } } };
  const settings = { autoupdate: false, share: 'disabled', model: 'anthropic/claude-sonnet-4-6', provider };
  write(cwd, 'opencode.json', JSON.stringify(settings));
  const quiet = { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', DO_NOT_TRACK: '1' };
  const env = { PATH: environment('agents').PATH, ANTHROPIC_API_KEY: 'dummy', ...quiet };
  const opencode = async (...args) => (await run('opencode', args, { cwd, env })).stdout;

  await opencode('run', 'Hello');
  await opencode('run', '--continue', 'Hello again');
  const [{ id }] = JSON.parse(await opencode('session', 'list', '--format', 'json'));
  const exported = await opencode('export', id);
  write(cwd, 'session.json', exported);

  const { tokens, cost } = JSON.parse(exported).info;
  const { totals, problems, skipped } = await cliJson(['report', 'session.json'], { cwd });
  expect(tokens.cache.read).toBeGreaterThan(1000);
  expect(totals).toMatchObject({
    requests: 2,
    input: tokens.input + tokens.cache.read + tokens.cache.write,
    cacheRead: tokens.cache.read,
    cacheWrite: tokens.cache.write,
    output: tokens.output,
    costUsd: expect.closeTo(cost, 6),
  });
  expect([problems, skipped]).toEqual([[], []]);
});
