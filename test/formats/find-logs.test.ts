import { mkdirSync, mkdtempSync, realpathSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { findLogs } from '../../src/engine/find-logs';

let home = '';
let root = '';
let written = 0;

beforeEach(() => {
  home = realpathSync(mkdtempSync(join(tmpdir(), 'home-')));
  root = join(home, 'my app');
  mkdirSync(root);
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home);
  for (const name of ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'XDG_CONFIG_HOME']) vi.stubEnv(name, undefined);
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

/** Each file is newer than the one before. */
function write(path, record = {}) {
  const file = join(home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${JSON.stringify(record)}\n`);
  utimesSync(file, ++written, written);
}

const project = (folder) => `projects/${folder.replace(/[^a-zA-Z0-9]/g, '-')}`;
const names = async () => (await findLogs([root])).map((log) => basename(log.path));

test('lists the likely logs of a workspace, newest first', async () => {
  const likely = [
    '.cacheblame/a.jsonl',
    'api/.claude-trace/b.jsonl',
    '.traces/2026-09-01/c.jsonl',
    'logs/d.jsonl.gz',
    'e.jsonl',
  ];
  const unlikely = ['data/train.jsonl', 'node_modules/x/log.jsonl', '.git/logs/x.jsonl', 'logs/notes.txt'];
  for (const path of [...likely, ...unlikely]) write(`my app/${path}`);
  expect(await names()).toEqual(likely.map((path) => basename(path)).toReversed());
});

test('lists Claude Code’s sessions in the folder and below it, with their subagents', async () => {
  vi.stubEnv('CLAUDE_CONFIG_DIR', join(home, 'custom'));
  write(`.claude/${project(root)}/a.jsonl`);
  write(`.claude/${project(root)}/a/subagents/agent-1.jsonl`);
  write(`.config/claude/${project(root)}/b.jsonl`);
  write(`custom/${project(join(root, 'api'))}/c.jsonl`, { text: 'x'.repeat(5000), cwd: join(root, 'api') });
  write(`.claude/${project(`${root}-old`)}/other.jsonl`, { cwd: `${root}-old` });
  expect(await names()).toEqual(['c.jsonl', 'b.jsonl', 'a.jsonl']);
  expect((await findLogs([root]))[2]).toMatchObject({
    origin: 'claude-code',
    related: [join(home, '.claude', project(root), 'a', 'subagents')],
  });
});

test('lists Codex’s rollouts by the folder in their header', async () => {
  vi.stubEnv('CODEX_HOME', join(home, 'codex'));
  const header = (cwd) => ({ type: 'session_meta', payload: { cwd } });
  write('codex/archived_sessions/rollout-a.jsonl', header(join(root, 'api')));
  write('codex/sessions/2026/09/01/rollout-b.jsonl', header(root));
  write('codex/sessions/2026/09/01/rollout-other.jsonl', header(home));
  write('codex/sessions/2026/09/01/rollout-empty.jsonl');
  expect(await names()).toEqual(['rollout-b.jsonl', 'rollout-a.jsonl']);
});
