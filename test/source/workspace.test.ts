import fs from 'node:fs';
import { expect, test } from 'vitest';
import { blame } from '../../src/source/blame';
import { Workspace } from '../../src/source/workspace';
import { queryOf, workspaceOf } from './support';

const TEMPLATE = 'The depot clock shows {now} right now.';
const query = queryOf('volatile-time', 'The depot clock shows «10:01|10:02» right now.');
const filesOf = async (workspace) => new Set((await workspace.snapshot()).entries.map(({ file }) => file));
const placesOf = async (workspace) =>
  (await blame(workspace, query)).sources.map(({ file, line }) => `${file}:${line}`);

test('follows nested ignore files, and leaves out what is installed', async () => {
  const names = [
    'a.md',
    'a.tmp',
    'out/a.md',
    'sub/keep.tmp',
    'sub/local.md',
    'local.md',
    'node_modules/x/a.md',
    'env/a.py',
    'own.md',
  ];
  const { workspace } = workspaceOf({
    ...Object.fromEntries(names.map((name) => [name, 'x'])),
    '.gitignore': '*.tmp\r\nout/\r\n',
    'sub/.gitignore': '!keep.tmp\n/local.md\n',
    '.git/info/exclude': 'own.md',
    'env/pyvenv.cfg': 'home = x',
  });
  expect(await filesOf(workspace)).toEqual(
    new Set(['.gitignore', 'a.md', 'local.md', 'sub/.gitignore', 'sub/keep.tmp']),
  );
});

test('takes the rules of the repository around it, unless they ignore the whole workspace', async () => {
  const { at } = workspaceOf({
    '.git/HEAD': '',
    '.gitignore': '*.tmp\nscratch/',
    'app/a.tmp': 'x',
    'app/a.md': 'x',
    'scratch/b.md': 'x',
  });
  expect(await filesOf(new Workspace([at('app'), at('scratch')], () => false))).toEqual(new Set(['a.md', 'b.md']));
});

test('never blames a log, a binary or a huge file', async () => {
  const record = { request: { model: 'm', system: query.after, messages: [] } };
  const { workspace } = workspaceOf(
    {
      'a.jsonl': JSON.stringify(record),
      'dump.json': JSON.stringify([record], null, 2),
      'trace.txt': `${query.after}\n{"usage": {"input_tokens": 5}}`,
      'open.md': query.after,
      'blob.dat': `\0${TEMPLATE}`,
      'huge.md': `${TEMPLATE}\n${'x'.repeat(1_100_000)}`,
    },
    (path) => path.endsWith('open.md'),
  );
  expect(await placesOf(workspace)).toEqual([]);
});

test('drops a file that is opened as a log later', async () => {
  let open = false;
  const { workspace } = workspaceOf({ 'a.txt': TEMPLATE }, () => open);
  expect(await placesOf(workspace)).toEqual(['a.txt:1']);
  open = true;
  expect(await placesOf(workspace)).toEqual([]);
});

test('is not led in circles by links', async () => {
  const { workspace, root, at } = workspaceOf({ 'sub/a.md': TEMPLATE });
  fs.symlinkSync(root, at('sub/loop'));
  fs.symlinkSync(at('sub/a.md'), at('alias.md'));
  fs.symlinkSync(at('gone'), at('broken.md'));
  expect(await placesOf(workspace)).toEqual(['sub/a.md:1']);
});

test('follows unsaved text, saves, new folders, deletions and new rules', async () => {
  const { workspace, at, write } = workspaceOf({ 'a.md': TEMPLATE, 'b.md': 'Nothing yet.' });
  expect(await placesOf(workspace)).toEqual(['a.md:1']);

  workspace.setBuffer(at('a.md'), 'Moved away.');
  workspace.setBuffer(at('b.md'), `\n\n${TEMPLATE}`);
  expect(await placesOf(workspace)).toEqual(['b.md:3']);
  workspace.setBuffer(at('a.md'), undefined);
  workspace.setBuffer(at('b.md'), undefined);
  expect(await placesOf(workspace)).toEqual(['a.md:1']);

  fs.rmSync(at('a.md'));
  write('new/deep/c.md', TEMPLATE);
  workspace.changed([at('a.md'), at('new/deep/c.md')]);
  expect(await placesOf(workspace)).toEqual(['new/deep/c.md:1']);

  fs.renameSync(at('new'), at('moved'));
  workspace.changed([at('new'), at('moved')]);
  expect(await placesOf(workspace)).toEqual(['moved/deep/c.md:1']);

  write('.gitignore', 'deep');
  workspace.changed([at('.gitignore')]);
  expect(await placesOf(workspace)).toEqual([]);
});

test('keeps what it has learnt when only a log or an ignored file changes', async () => {
  const { workspace, at, write } = workspaceOf({ 'a.md': TEMPLATE, '.gitignore': 'out' });
  const before = await workspace.snapshot();
  write('run.jsonl', '{}');
  write('out/b.md', TEMPLATE);
  workspace.changed([at('run.jsonl'), at('out/b.md'), '/elsewhere/c.md']);
  expect(await workspace.snapshot()).toBe(before);
});

test('has nothing to say of a missing folder or file', async () => {
  const workspace = new Workspace(['/no/such/folder'], () => false);
  expect(await placesOf(workspace)).toEqual([]);
  expect(await workspace.warnings('/no/such/folder/a.py')).toEqual([]);
});
