import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { follow, lines, open, scratch, write } from './support';

/** Writes files that each hold one record, whose id is the file's name. */
function tree(...names) {
  const folder = scratch();
  for (const name of names) write(folder(name), name.endsWith('.gz') ? gzipSync(lines(name)) : lines(name));
  return folder;
}

function pipeIn(stream) {
  const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(stream);
  onTestFinished(() => stdin.mockRestore());
}

test('a folder gives its logs at any depth, and nothing that only accompanies them', async () => {
  const logs = ['a.jsonl', 'a/subagents/agent.jsonl', 'b.ndjson', 'bodies/index.jsonl', 'c.json', 'd.jsonl.gz'];
  const others = [
    'a/subagents/agent.meta.json',
    'bodies/1.request.json',
    'bodies/1.response.json',
    'notes.txt',
    'node_modules/x.json',
  ];
  const folder = tree(...logs, ...others);
  fs.symlinkSync(folder(), folder('a/loop'));
  expect((await open(folder())).ids()).toEqual(logs);
  expect((await open(folder('bodies/*'))).ids()).toEqual(['bodies/index.jsonl']);
  expect((await open(others.map(folder))).ids()).toEqual(others);
});

test.each([
  ['*.log', ['a.log']],
  ['**/*.log', ['.hidden/b.log', 'a.log', 'app/[id]/c.log', 'app/x (1)/d.log']],
  ['app/*/*.log', ['app/[id]/c.log', 'app/x (1)/d.log']],
  ['app/[id]/*.log', ['app/[id]/c.log']],
  ['app/[id]/c.log', ['app/[id]/c.log']],
  ['app/x (1)/?.{log,jsonl}', ['app/x (1)/d.log', 'app/x (1)/e.jsonl']],
  ['{.hidden,app/x*}/*.log', ['.hidden/b.log', 'app/x (1)/d.log']],
  ['app/x*', ['app/x (1)/e.jsonl']],
])('the glob %s', async (pattern, found) => {
  const folder = tree('a.log', '.hidden/b.log', 'app/[id]/c.log', 'app/x (1)/d.log', 'app/x (1)/e.jsonl');
  expect((await open(folder(pattern))).ids()).toEqual(found);
});

test('a file is read once, however many ways it is named', async () => {
  const folder = tree('a.jsonl');
  fs.symlinkSync(folder('a.jsonl'), folder('latest.jsonl'));
  expect((await open([folder('a.jsonl'), folder(), folder('*.jsonl')])).ids()).toEqual(['a.jsonl']);
});

test('what is not there is missing, but a glob that is followed just waits', async () => {
  const folder = tree('a.jsonl');
  const sources = [folder('none.jsonl'), folder('a.jsonl/under'), folder('later/*.jsonl')];
  const missing = [
    ['none.jsonl', 'missing'],
    ['under', 'missing'],
  ];
  expect((await open(sources)).states()).toEqual([...missing, ['*.jsonl', 'missing']]);
  expect((await follow(sources)).states()).toEqual([...missing, ['*.jsonl', 'empty']]);
});

test.runIf(fs.existsSync('/proc/self/fd'))('thousands of files and archives need few descriptors', async () => {
  const names = Array.from({ length: 1500 }, (_, index) => `${index}.jsonl${index % 5 ? '' : '.gz'}`).sort();
  const folder = tree(...names);
  const descriptors = () => fs.readdirSync('/proc/self/fd').length;
  const before = descriptors();
  const heard = await follow(folder());
  expect(heard.recalled()).toEqual(names);
  expect(descriptors() - before).toBeLessThan(80);
  heard.logs.close();
  expect(descriptors() - before).toBeLessThan(3);
});

test.each([
  ['text', Buffer.from(lines(1, 2, 3).trimEnd()), [1, 2, 3]],
  ['gzip', gzipSync(lines(1, 2, 3)), [1, 2, 3]],
  ['nothing', Buffer.alloc(0), []],
])('standard input with %s, which leaves no file behind', async (_, bytes, ids) => {
  const temporary = scratch();
  vi.stubEnv('TMPDIR', temporary());
  onTestFinished(() => void vi.unstubAllEnvs());
  pipeIn(
    Readable.from(
      [...bytes].map((byte) => Buffer.of(byte)),
      { objectMode: false },
    ),
  );
  const heard = await open('-');
  expect([heard.ids(), heard.recalled(), heard.states()]).toEqual([ids, ids, [['-', 'ready']]]);
  expect(fs.readdirSync(temporary())).toEqual([]);
});

test('standard input is followed beside a file', async () => {
  const input = new Readable({ read() {} });
  pipeIn(input);
  const heard = await follow(['-', tree('a.jsonl')()]);
  input.push(lines(1));
  await heard.sees('a.jsonl', 1);
  input.push('{"id":');
  input.push(null);
  await heard.until(() => expect(heard.skips).toEqual([[2, 'cut-line']]));
});

test.skipIf(process.platform === 'win32')('a named pipe is read as a stream', async () => {
  const pipe = scratch()('pipe');
  execFileSync('mkfifo', [pipe]);
  const [heard] = await Promise.all([open(pipe), fs.promises.writeFile(pipe, lines(1, 2))]);
  expect(heard.recalled()).toEqual([1, 2]);
});

test.each([
  ['old/**', ['a.jsonl', 'new/c.jsonl']],
  ['old', ['a.jsonl', 'new/c.jsonl']],
  ['**/b.*', ['a.jsonl', 'new/c.jsonl', 'old/deep/d.jsonl']],
  ['a.jsonl', ['new/c.jsonl', 'old/b.jsonl.1', 'old/b.jsonl', 'old/deep/d.jsonl']],
  ['**', []],
])('!%s excludes', async (pattern, found) => {
  const folder = tree('a.jsonl', 'old/b.jsonl', 'old/b.jsonl.1', 'old/deep/d.jsonl', 'new/c.jsonl');
  expect((await open([folder(), `!${folder(pattern)}`])).ids()).toEqual(found);
  expect((await open([`!${folder(pattern)}`])).ids()).toEqual([]);
});

test.each(['', 'a.jsonl', '*.jsonl', '**/*.jsonl'])(
  'following %j reads its rotated parts, oldest first',
  async (name) => {
    const parts = ['a.jsonl.10', 'a.jsonl.2.gz', 'a.jsonl.1', 'a.jsonl'];
    expect((await follow(tree(...parts, 'a.jsonl.bak')(name))).ids()).toEqual(parts);
    const dated = ['a.jsonl.2026-09-30', 'a.jsonl.2026-10-01_12', 'a.jsonl'];
    expect((await follow(tree(...dated)(name))).ids()).toEqual(dated);
  },
);

test('a file that is read once comes alone', async () => {
  const folder = tree('a.jsonl', 'a.jsonl.1', 'a/subagents/agent.jsonl');
  expect((await open(folder('a.jsonl'))).ids()).toEqual(['a.jsonl']);
});

test('a transcript that is followed gains its subagents as they start', async () => {
  const folder = tree('session.jsonl', 'other/subagents/agent.jsonl');
  const heard = await follow(folder('session.jsonl'));
  write(folder('session/subagents/agent-1.jsonl'), lines('agent'));
  await heard.sees('session.jsonl', 'agent');
});

test('an empty folder says so until it has a log', async () => {
  const folder = tree('logs/notes.txt');
  const heard = await follow(folder('logs'));
  expect(heard.states()).toEqual([['logs', 'empty']]);
  write(folder('logs/a.jsonl'), lines(1));
  await heard.until(() => expect(heard.states()).toEqual([['a.jsonl', 'ready']]));
});
