/** The recipes of docs/proxy.md, with each agent from npm: recorded against a stand-in, then replayed without it. */
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { closedAfter, readLog, scratch } from '../recorder/harness';
import { startUpstream } from '../support/upstream.mjs';
import { environment } from './environments.mjs';

const cli = path.resolve('dist/cli.js');
const KEY = 'dummy-5f1c09a7d3b24e68';
const ASK = 'Say the word.';
const PORT = '18484';

/** Each gives the options and command for `record`, with what keeps the agent quiet and on the stand-in at `url`. */
const recipes = {
  'Claude Code': (url) => ({
    args: ['--upstream', url, '--', 'claude', '-p', ASK],
    env: { ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    route: /^http:.*\/v1\/messages/,
  }),
  Codex: (url) => ({
    args: [
      '--upstream',
      url,
      '--port',
      PORT,
      '--',
      'codex',
      '-c',
      `openai_base_url=http://127.0.0.1:${PORT}/v1`,
      'exec',
      '--skip-git-repo-check',
      ASK,
    ],
    env: { CODEX_API_KEY: KEY },
    files: { '.codex/config.toml': '[analytics]\nenabled = false\n[otel]\nmetrics_exporter = "none"\n' },
    route: /^ws:.*\/v1\/responses/,
  }),
  'Gemini CLI': (url) => ({
    args: ['--', 'gemini', '-m', 'gemini-2.5-flash', '-p', ASK],
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    },
    route: /:streamGenerateContent/,
  }),
  opencode: (url) => ({
    args: ['--upstream', url, '--', 'opencode', 'run', '-m', 'anthropic/claude-sonnet-4-5', ASK],
    env: {
      ANTHROPIC_API_KEY: KEY,
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_offline: 'true',
    },
    route: /\/v1\/messages/,
  }),
  pi: (url) => ({
    args: ['--', 'pi', '--model', 'anthropic/claude-sonnet-4-5', '-p', ASK],
    env: { ANTHROPIC_API_KEY: KEY, PI_OFFLINE: '1', PI_TELEMETRY: '0' },
    files: { '.pi/agent/models.json': JSON.stringify({ providers: { anthropic: { baseUrl: url } } }) },
    route: /\/v1\/messages/,
  }),
};

test.each(Object.entries(recipes))('%s is recorded, and replayed', async (_name, recipe) => {
  const upstream = await closedAfter(startUpstream({ text: 'Marmalade.' }));
  const { args, env, files = {}, route } = recipe(upstream.url);
  const [home, cwd] = [scratch(), scratch()];
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(home, name)), { recursive: true });
    fs.writeFileSync(path.join(home, name), text);
  }
  const logs = () =>
    fs
      .readdirSync(path.join(cwd, '.cacheblame'))
      .filter((name) => name.endsWith('.jsonl'))
      .map((name) => path.join(cwd, '.cacheblame', name));
  const calls = () => upstream.received.filter(({ method }) => method === 'POST' || method === 'MESSAGE');
  const record = async (...options) => {
    const variables = { PATH: environment('agents').PATH, HOME: home, DO_NOT_TRACK: '1', ...env };
    const running = promisify(execFile)(process.execPath, [cli, 'record', ...options, ...args], {
      cwd,
      env: variables,
    });
    running.child.stdin.end();
    expect((await running).stdout).toContain('Marmalade.');
  };

  await record();
  const [recorded] = logs();
  const sent = calls().length;
  expect(readLog(recorded)).toMatchObject(calls().map(() => ({ status: 200, url: expect.stringMatching(route) })));
  expect(JSON.stringify(calls()[0].headers)).toContain(KEY);
  expect(fs.readFileSync(recorded, 'utf8')).not.toContain(KEY);

  await record('--replay', recorded);
  expect(calls()).toHaveLength(sent);
  expect(readLog(logs().find((log) => log !== recorded)).map(({ replayed }) => replayed)).toEqual(
    Array(sent).fill('matched'),
  );
});
