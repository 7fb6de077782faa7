import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Agent, append, brokenAgent, INTRO, LOG, sources } from './support/agent.mjs';
import { countOf, eventually, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();

test('from a new log line to the line of code', async () => {
  const agent = new Agent();
  const folder = editor.folder({ ...sources, [LOG]: agent.healthy(3) });
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  await countOf(timeline.bars).toBe(3);
  await textOf(timeline.summary).toContain('The cache is healthy');

  append(folder, agent.ticking('09:07:30'));
  await eventually(() => timeline.bar(4).getAttribute('aria-label')).toMatch(/0% read, Clock in the prompt/);
  await textOf(timeline.summary).toContain('1 problem breaks the cache');
  await textOf(timeline.group('Fix first')).toMatch(/Clock in the system prompt[^]*prompt\.py:9[^]*Fixing this lifts/);

  await timeline.clickBar(4);
  await window.editor('prompt.py').waitFor();
  await eventually(() => window.markedByte()).toEqual({
    before: expect.stringMatching(/The warehouse clock reads 2026-03-02 09:0$/),
    text: '7',
  });
  const byte = Buffer.byteLength(`${INTRO}2026-03-02 09:0`);
  await textOf(window.lens('Clock in the system prompt', window.diff)).toMatch(/· [\d.]+k tokens lost \(\$/);
  await textOf(window.lens('byte', window.diff)).toContain(`/system/0/text, byte ${byte}`);
  await eventually(() => window.cursorLine('prompt.py')).toEqual({
    line: 9,
    text: 'The warehouse clock reads {now} at the loading dock.',
  });
  await textOf(window.lens('invalidates', window.editor('prompt.py'))).toMatch(
    /tokens · an edit invalidates ~[\d.]+k \(\$/,
  );
  await textOf(window.diff.locator('.editor.modified .diff-hidden-lines')).toMatch(/2\d\d hidden lines/);
  await window.diff.locator('.editor.modified .view-line [class*=TextEditorDecorationType]').hover();
  await textOf(window.hover).toMatch(new RegExp(`Clock in the system prompt[^]*byte ${byte} · [\\d.]+k tokens lost`));

  await window.clickLens('computed at prompt.py:7');
  await eventually(async () => (await window.cursorLine('prompt.py')).line).toBe(7);

  expect(await window.notifications.count()).toBe(0);
  expect(fs.readFileSync(path.join(editor.data, 'User/settings.json'), 'utf8')).not.toContain('diffEditor');
});

test('the sample opens with no folder, and is blamed on a copy of its code', async () => {
  const window = await editor.open(undefined);
  const timeline = await window.openTimeline();
  await timeline.button('Open Sample').click();
  await timeline.button(/Clock in the system prompt/).click();
  await eventually(() => window.editor('prompt.mjs').getAttribute('data-uri')).toContain(
    `${editor.data}/User/globalStorage/`,
  );
  await textOf(timeline.root.getByRole('main')).toMatch(/Tools reordered/);
});

test('the sample opens over another folder, and gives way to its logs again', async () => {
  const folder = editor.folder(brokenAgent());
  const window = await editor.open(folder);
  await window.run('Cacheblame: Open Sample');
  const { timeline } = window;
  await timeline.text('The sample is generated').waitFor();
  await window.run('Cacheblame: Back to Workspace Logs');
  await countOf(timeline.bars).toBe(6);
  await textOf(timeline.group('Fix first')).toContain('prompt.py:9');

  await window.run('Cacheblame: Open Sample');
  await timeline.text('The sample is generated').waitFor();
  append(folder, new Agent({ question: 'Another' }).healthy(1), '.cacheblame/new.jsonl');
  await countOf(timeline.bars).toBe(7);
});

test('the status bar counts down to the expiry of a log that appears later, and prices a cold start', async () => {
  const folder = editor.folder(sources);
  const window = await editor.open(folder);
  await (await window.openTimeline()).text('Find what breaks your prompt cache').waitFor();
  const refused = { ...JSON.parse(new Agent().next()), status: 401, response: { type: 'error', error: {} } };
  append(folder, `${JSON.stringify(refused)}\n`);
  await textOf(window.timeline.main).toContain('No request has succeeded: 1 request failed');
  append(folder, new Agent({ time: Date.now() - 61_000 }).healthy(3));
  await textOf(window.status).toMatch(/Cache 9\d% · [1-4] min left, then \+\$0\.0\d/);
});

test('a long prompt on one line opens at an invisible character, and loads whole on request', async () => {
  const agent = new Agent();
  const half = Array.from({ length: 3000 }, (_, index) => `Shelf ${index} holds crates.`).join(' ');
  const log = agent.next({ system: `${half} 仓库 ${half}` }) + agent.next({ system: `${half} 仓\u200b库 ${half}` });
  const window = await editor.open(editor.folder({ [LOG]: log }));
  await (await window.openTimeline()).clickBar(2);
  await eventually(() => window.markedByte()).toEqual({ before: expect.stringMatching(/↳ 仓$/), text: '⟨U+200B⟩' });
  await textOf(window.lens('byte')).toContain(`byte ${(Buffer.byteLength(`${half} 仓`)).toLocaleString('en')}`);
  await window.clickLens('Load the whole prompts');
  await textOf(window.diff.locator('.editor.modified .diff-hidden-lines')).toMatch(/29\d\d hidden lines/);
  await eventually(async () => (await window.markedByte())?.text).toBe('⟨U+200B⟩');
});
