import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Agent, brokenAgent, LOG, promptSource, rules, sources } from './support/agent.mjs';
import { countOf, eventually, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();

test('a lens says why', async () => {
  const window = await editor.open(editor.folder({ ...sources, [LOG]: new Agent().healthy(4) }));
  // The timeline introduces itself, and the editor's change of size would close a hover.
  await window.timeline.summary.waitFor();
  await window.openFile('rules.md');
  await window.clickLens('an edit invalidates');
  await textOf(window.hover).toContain('The cache matches a prompt from its start.');
  await window.hover.getByText('Show that request in the timeline').click();
  await textOf(window.timeline.selected).toContain('Request 4');
});

test('with no log, a prompt gets a lens and its clock a warning, which a reason accepts', async () => {
  const code = `from datetime import datetime

GREETING = "This ordinary string is long enough to be a prompt, but nothing sends it to a model."


def ask(client):
    return client.messages.create(
        model="claude-sonnet-4-5",
        system=f"""It is {datetime.now()}. You are a warehouse assistant.
${rules.split('\n').slice(0, 8).join('\n')}""",
        messages=[],
    )
`;
  const folder = editor.folder({ 'ask.py': code });
  const window = await editor.open(folder);
  await window.openFile('ask.py');
  await textOf(window.lens('tokens')).toMatch(/^~\d+ tokens · an edit invalidates at least ~\d+$/);
  const problems = await window.openProblems();
  await problems.filter({ hasText: /clock/i }).waitFor();
  await window.editor('ask.py').locator('.view-line').getByText('system', { exact: true }).click();
  // The light bulb shows that the editor has the action. Asking sooner would be cancelled by the cursor's move.
  await window.editor('ask.py').locator('[class*=lightbulb], [class*=light-bulb], .lightBulbWidget').first().waitFor();
  await window.page.keyboard.press('ControlOrMeta+.');
  await window.page.locator('.action-widget .focused', { hasText: 'Accept as volatile, with a reason' }).waitFor();
  await window.page.keyboard.press('Enter');
  await problems.filter({ hasText: /reason/ }).waitFor();
  await window.page.keyboard.type('one call a day');
  await countOf(problems).toBe(0);
  await eventually(() => fs.readFileSync(path.join(folder, 'ask.py'), 'utf8')).toMatch(
    /\n +# cacheblame: volatile.* one call a day\n/,
  );
});

test('equally good sources become a quick pick', async () => {
  const { 'prompt.py': _, ...files } = brokenAgent();
  const window = await editor.open(
    editor.folder({ ...files, 'east/prompt.py': promptSource, 'west/prompt.py': promptSource }),
  );
  const timeline = await window.openTimeline();
  await timeline.button(/Clock in the system prompt/).click();
  await countOf(window.quickPick.getByRole('option', { name: /prompt\.py:9/ })).toBe(2);
  await window.quickPick.getByRole('option', { name: /west/ }).click();
  await eventually(async () => (await window.cursorLine('west/prompt.py')).line).toBe(9);
});

test('with no source, the diff says so and offers the log line', async () => {
  const window = await editor.open(editor.folder({ [LOG]: brokenAgent()[LOG] }));
  await (await window.openTimeline()).clickBar(4);
  await window.clickLens('No source found: open the log line');
  await window.tab('run.jsonl').waitFor();
  await textOf(window.page.locator('.statusbar')).toContain('Ln 4, Col 1');
  expect(await window.notifications.count()).toBe(0);
});

test('a change of model opens the diff at that setting', async () => {
  const agent = new Agent();
  const before = agent.healthy(2);
  agent.model = 'claude-opus-4-1';
  const window = await editor.open(editor.folder({ [LOG]: before + agent.healthy(1) }));
  await (await window.openTimeline()).clickBar(3);
  await eventually(() => window.markedByte()).toEqual({ before: expect.stringMatching(/model: claude-$/), text: 'o' });
  await window.lens('part of the cache key').waitFor();
});
