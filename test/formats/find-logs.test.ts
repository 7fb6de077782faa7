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
function write(path, ...records) {
  const file = join(home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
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

test('lists Claude Code’s sessions in the folder and below it', async () => {
  vi.stubEnv('CLAUDE_CONFIG_DIR', join(home, 'custom'));
  write(`.claude/${project(root)}/a.jsonl`, { cwd: root });
  write(`.claude/${project(root)}/a/subagents/agent-1.jsonl`, { cwd: root });
  write(`.config/claude/${project(root)}/b.jsonl`, { cwd: root });
  write(`custom/${project(join(root, 'api'))}/c.jsonl`, { text: 'x'.repeat(500_000), cwd: join(root, 'api') });
  write(`.claude/${project(`${root}-old`)}/other.jsonl`, { cwd: `${root}-old` });
  expect(await names()).toEqual(['c.jsonl', 'b.jsonl', 'a.jsonl']);
});

test('leaves out the sessions of a folder that Claude Code files under the same name', async () => {
  root = join(home, '商店');
  for (const folder of ['商店', '工资']) write(`.claude/${project(root)}/${folder}.jsonl`, { cwd: join(home, folder) });
  expect(await names()).toEqual(['商店.jsonl']);
});

test('names a session by its newest title, or else by what the user typed first', async () => {
  const user = (content, rest) => ({ type: 'user', message: { role: 'user', content }, cwd: root, ...rest });
  const typed = [
    user('Caveat: a local command ran.', { isMeta: true }),
    user('<command-name>/clear</command-name>'),
    user([{ type: 'text', text: '  Why is\nthe build red?' }]),
    user('And now?'),
  ];
  const titled = (aiTitle) => ({ type: 'ai-title', aiTitle });
  const folder = `.claude/${project(root)}`;
  write(`${folder}/a.jsonl`, ...typed);
  write(`${folder}/b.jsonl`, ...typed, titled('Old'), { filler: 'x'.repeat(1 << 20) }, titled('Fix the build'));
  write(`${folder}/c.jsonl`, ...typed, { type: 'custom-title', customTitle: 'Mine' }, titled('Fix the build'));

  const id = '019e56c3-1111-7222-8333-444455556666';
  const said = (text) => ({ payload: { type: 'message', role: 'user', content: [{ type: 'input_text', text }] } });
  const rollout = [{ payload: { cwd: root } }, said('# AGENTS.md instructions'), said('Count to 20')];
  write('.codex/sessions/2026/09/01/rollout-d.jsonl', ...rollout);
  write(`.codex/sessions/2026/09/01/rollout-2026-09-01T10-00-00-${id}.jsonl`, ...rollout);
  write('.codex/session_index.jsonl', { id, thread_name: 'Counting' });
  expect((await findLogs([root])).map(({ title }) => title).toReversed()).toEqual([
    'Why is the build red?',
    'Fix the build',
    'Mine',
    'Count to 20',
    'Counting',
  ]);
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
