/** Places follow their files. */

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Agent, append, brokenAgent, LOG, otherAgent, promptSource, sources } from './support/agent.mjs';
import { countOf, eventually, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();

test('a lens keeps the size and cost of an edit once it is saved, and after a reload', async () => {
  const agent = new Agent();
  const folder = editor.folder({ ...sources, [LOG]: agent.healthy(4) });
  // A window high enough that the typed text does not scroll the lens away.
  const window = await editor.open(folder, { height: 1600 });
  await window.introducedTimeline();
  await window.openFile('rules.md');
  const size = async () => Number(/~([\d.]+)k tokens/.exec(await window.lens('invalidates').innerText())[1]);
  const before = await size();
  await window.clickLine('rules.md', 'Rule 3:');
  // Each edit adds about 200 tokens. The second figure holds both only if the first outlived its save.
  for (const [saves, word] of ['crate', 'shelf'].entries()) {
    await window.page.keyboard.insertText(`Count every ${word} twice before it leaves. `.repeat(25));
    await eventually(() => fs.readFileSync(path.join(folder, 'rules.md'), 'utf8')).toContain(`every ${word}`);
    await eventually(size).toBeGreaterThan(before + 0.2 * saves + 0.1);
  }
  await textOf(window.lens('invalidates')).toContain('your edit invalidates');

  const edited = await window.lens('invalidates').innerText();
  await window.reload();
  await window.timeline.summary.waitFor();
  // The editor first shows the lenses that it remembers, which cannot be clicked.
  await eventually(() => window.lens('invalidates').and(window.page.locator('a')).allInnerTexts()).toEqual([edited]);

  // New requests have the edit in them, so it is no edit any more.
  append(folder, agent.healthy(1));
  await textOf(window.lens('invalidates')).not.toContain('your edit');
});

test('a diff’s link finds the expression after lines are added above it, and after its file is renamed', async () => {
  const folder = editor.folder(brokenAgent());
  const window = await editor.open(folder);
  await (await window.introducedTimeline()).clickBar(4);
  const text = 'The warehouse clock reads {now} at the loading dock.';
  await eventually(() => window.cursorLine('prompt.py')).toEqual({ line: 9, text });
  // The jump leaves the start of the lines in view.
  expect(
    await window
      .editor('prompt.py')
      .locator('.lines-content')
      .evaluate(({ style }) => style.left),
  ).toBe('0px');

  await window.clickLine('prompt.py', 'RULES = open');
  await window.page.keyboard.insertText('# One\n# Two\n');
  await window.clickLens('prompt.py:11', { within: window.diff });
  await eventually(() => window.cursorLine('prompt.py')).toEqual({ line: 11, text });

  await eventually(() => fs.readFileSync(path.join(folder, 'prompt.py'), 'utf8')).not.toBe(promptSource);
  fs.renameSync(path.join(folder, 'prompt.py'), path.join(folder, 'system.py'));
  await window.clickLens('system.py:11', { within: window.diff });
  await eventually(() => window.cursorLine('system.py')).toEqual({ line: 11, text });
});

test('“Log line” and the skipped lines follow a rotation, and say when a record is gone', async () => {
  const agent = new Agent();
  const folder = editor.folder({ [LOG]: `${agent.healthy(3)}not json\n` });
  const log = path.join(folder, LOG);
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  fs.renameSync(log, `${log}.1`);
  append(folder, agent.healthy(3));
  await countOf(timeline.bars).toBe(6);
  await textOf(timeline.scope).toContain('2 logs');
  await timeline.text('Skipped: 1').click();
  await timeline.button('run.jsonl.1:4').waitFor();
  await timeline.clickBar(2);
  await textOf(timeline.selected).toContain('Request 2');
  await timeline.button('Log line').click();
  await eventually(async () => (await window.cursorLine('run.jsonl.1')).line).toBe(2);

  fs.rmSync(`${log}.1`);
  fs.writeFileSync(log, agent.healthy(2));
  await countOf(timeline.bars).toBe(8);
  await countOf(timeline.text('Skipped')).toBe(0);
  await timeline.clickBar(5);
  await textOf(timeline.selected).toContain('Request 5');
  await timeline.button('Log line').click();
  await textOf(window.notifications).toContain('This request is no longer in its log.');
});

test('all that Python’s RotatingFileHandler wrote is shown, also after a reload', async () => {
  const agent = new Agent();
  const folder = editor.folder({ [LOG]: agent.healthy(1) });
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  const script = `import logging.handlers, sys
log = logging.getLogger()
log.addHandler(logging.handlers.RotatingFileHandler(sys.argv[1], maxBytes=800_000, backupCount=20, encoding="utf-8"))
for line in sys.stdin.buffer: log.warning("%s", line.decode().rstrip())`;
  const minutes = Array.from({ length: 16 }, (_, minute) => `09:${10 + minute}:00`);
  const input = minutes.map((clock) => agent.ticking(clock) + agent.healthy(6)).join('') + agent.healthy(7);
  execFileSync('python3', ['-I', '-c', script, path.join(folder, LOG)], { input });
  expect(fs.readdirSync(path.join(folder, '.cacheblame')).length).toBeGreaterThan(5);
  const verdict = /1 problem breaks the cache[^]*for 120 requests/;
  await textOf(timeline.summary).toMatch(verdict);
  await window.reload();
  await window.openTimeline();
  await textOf(timeline.summary).toMatch(verdict);
});

test('a deleted log can be dropped, with its problems', async () => {
  const fresh = otherAgent('Fresh', { time: Date.parse('2026-03-03T09:00:00Z') }).healthy(2);
  const folder = editor.folder({ ...brokenAgent(), '.cacheblame/new.jsonl': fresh });
  const timeline = await (await editor.open(folder)).introducedTimeline();
  await countOf(timeline.bars).toBe(8);
  fs.rmSync(path.join(folder, LOG));
  await timeline.button('Drop deleted logs').click();
  await textOf(timeline.summary).toMatch(/The cache is healthy[^]*for 2 requests/);
  await textOf(timeline.main).not.toMatch(/Deleted|Clock/);
});
