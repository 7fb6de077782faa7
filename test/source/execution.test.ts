import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { blame } from '../../src/source/blame';
import { Workspace } from '../../src/source/workspace';
import { whyBlamed } from '../../src/wording/sources';
import { blameIn, prose, queryOf, withoutText, workspaceOf } from './support';

const versionsOf = (files) =>
  Object.fromEntries(
    Object.entries<string>(files).map(([file, text]) => [
      file,
      createHash('sha1').update(text).digest('hex').slice(0, 12),
    ]),
  );

/** A run of these files with one sound request, and then two breaks. */
function recorded(query, files, first, later, stack?) {
  const start = { process: '1', ran: first, versions: versionsOf(files) };
  const next = { process: '1', ran: later, stack };
  return {
    ...query,
    time: 1,
    executions: { id: 'run', all: [start, next, next], breaks: [[next], [next]], earlier: [start] },
  };
}

const truncated = queryOf('history-truncated', '«hello|later»', { path: '/messages/0/content', tier: 'messages' });
const CHAT = [
  'def complete(messages):',
  '    return client.messages.create(model=M, messages=messages)',
  'def title(log):',
  '    return complete(log[-4:])',
  'def answer(log):',
  '    if len(log) > 8:',
  '        log = log[-8:]',
  '    return complete(log)',
].join('\n');

describe('the lines that ran', () => {
  const files = { 'chat.py': CHAT };

  test('clear the code that did not', async () => {
    const { all, why } = await blameIn(
      files,
      recorded(truncated, files, { 'chat.py': '1-3,5-6,8' }, { 'chat.py': '2,6-8' }),
    );
    expect(all).toEqual(['chat.py:7 log[-8:]']);
    expect(whyBlamed({ why })).toBe(
      'This line drops items, ran before each of the 2 breaks that were checked, and reaches `messages` at chat.py:2.',
    );
  });

  test('give way to the stack where two callers ran', async () => {
    const stack = [2, 4].map((line) => ({ file: 'chat.py', line }));
    expect(
      (await blameIn(files, recorded(truncated, files, { 'chat.py': '1-8' }, { 'chat.py': '1-8' }, stack))).line,
    ).toBe(4);
  });

  test('clear nothing where they were not watched', async () => {
    expect((await blameIn(files, recorded(truncated, files, undefined, undefined))).all).toHaveLength(2);
  });

  test('lead through a function that was given its arguments earlier', async () => {
    const bound = {
      'chat.py': 'def answer(log):\n    send = partial(vendor.send, messages=log[-8:])\n    return send(timeout=9)',
    };
    const query = recorded(truncated, bound, { 'chat.py': '1-3' }, { 'chat.py': '1-3' }, [
      { file: 'chat.py', line: 3 },
    ]);
    const { at, why } = await blameIn(bound, query);
    expect(at).toBe('chat.py:2 log[-8:]');
    expect(why).toContainEqual(expect.objectContaining({ kind: 'flow' }));
  });

  test('show that a filter took a breakpoint away', async () => {
    const lines = [
      'def ask(log):',
      '    marked = [*log, {"role": "user", "content": "", "cache_control": MARK}]',
      '    messages = [m for m in marked if m["content"]]',
      '    return client.messages.create(model=M, messages=messages)',
    ];
    const [filtered, ran] = [{ 'chat.py': lines.join('\n') }, { 'chat.py': '1-4' }];
    expect((await blameIn(filtered, recorded(withoutText('no-breakpoint'), filtered, ran, ran))).line).toBe(3);
  });

  test('tell a template from its twin', async () => {
    const twins = {
      'a.py': 'p = f"The depot clock shows {now} right now."',
      'b.py': 'p = f"The depot clock shows {now} right now."',
    };
    const query = recorded(
      queryOf('volatile-time', 'The depot clock shows «10:01|10:02» right now.'),
      twins,
      { 'b.py': '1' },
      { 'b.py': '1' },
    );
    expect(await blameIn(twins, query)).toMatchObject({ all: ['b.py:1 now'], confidence: 'high' });
  });
});

describe('after an edit', () => {
  const template = (rest) =>
    `export const p = (customer, stamp) => \`You serve the shop. Tier: \${customer.tier}.${rest}\n${prose(9)}\`;`;
  const before = { 'p.js': template(' Local time: ${stamp}') };
  const clock = recorded(
    queryOf('volatile-time', `You serve the shop. Tier: gold. Local time: «10:01|10:02»\n${prose(9)}`),
    before,
    { 'p.js': '1-10' },
    { 'p.js': '1-10' },
  );

  test('a deleted value does not pass the blame to its neighbour', async () => {
    for (const text of [template(''), template('').replace('}.', '}')]) {
      expect(await blameIn({ 'p.js': text }, clock)).toMatchObject({ all: [], changedFiles: ['p.js'] });
    }
  });

  test('a value that has only moved keeps the blame', async () => {
    expect(await blameIn({ 'p.js': `// New.\n\n${before['p.js']}` }, clock)).toMatchObject({
      at: 'p.js:3 stamp',
      changedFiles: undefined,
    });
  });

  const query = recorded(
    truncated,
    { 'chat.py': CHAT },
    { 'chat.py': '1-3,5-6,8' },
    { 'chat.py': '2,6-8' },
    [2, 8].map((line) => ({ file: 'chat.py', line })),
  );

  test('a deleted window does not pass the blame to code that did not run', async () => {
    const fixed = CHAT.replace('    if len(log) > 8:\n        log = log[-8:]\n', '');
    expect(await blameIn({ 'chat.py': fixed }, query)).toMatchObject({ all: [], changedFiles: ['chat.py'] });
  });

  test('in the editor, the lines that ran are carried through the edit', async () => {
    const { workspace, at, write } = workspaceOf({ 'chat.py': CHAT });
    await blame(workspace, query);
    write('chat.py', `import os\n\n${CHAT}`);
    workspace.changed([at('chat.py')]);
    expect((await blame(workspace, query)).sources.map(({ line }) => line)).toEqual([9]);
    workspace.setBuffer(at('chat.py'), CHAT.replace('log = log[-8:]', 'pass'));
    expect(await blame(workspace, query)).toEqual({ sources: [], tied: 0, changedFiles: ['chat.py'] });
  });

  test('a comment that accepts the line is found for the old run', async () => {
    const accepted = CHAT.replace(
      '        log = log',
      '        # cacheblame: volatile the window is small\n        log = log',
    );
    expect(await blameIn({ 'chat.py': accepted }, query)).toMatchObject({ line: 8, accepted: 'the window is small' });
  });
});

test('names the commit that last changed the line, in a trusted workspace only', async () => {
  const { root, write, at } = workspaceOf({ 'chat.py': CHAT.replace('log[-4:]', 'log').replace('log[-8:]', 'log') });
  const env = { PATH: process.env.PATH, HOME: root };
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Tester', '-c', 'user.email=t@example.com', ...args], {
      cwd: root,
      env,
      stdio: 'pipe',
    });
  git('init');
  git('add', '.');
  git('commit', '-m', 'Start');
  const windowed = CHAT.replace('log[-4:]', 'log');
  write('chat.py', windowed);
  const commitIn = async (workspace) => (await blame(workspace, truncated)).sources[0].commit;
  expect(await commitIn(new Workspace([root], () => false, true))).toBeUndefined();
  git('commit', '-am', 'Keep the last eight');
  const trusted = new Workspace([root], () => false, true);
  trusted.setBuffer(at('chat.py'), `# An unsaved line.\n${windowed}`);
  expect(await commitIn(trusted)).toMatchObject({ author: 'Tester', subject: 'Keep the last eight' });
  expect(await commitIn(new Workspace([root], () => false))).toBeUndefined();
});
