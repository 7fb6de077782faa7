/** Finding and opening logs. */

import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { append, otherAgent, transcript } from './support/agent.mjs';
import { countOf, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();
const uuid = (digit) => `${String(digit).repeat(8)}-0000-4000-8000-000000000000`;
const sessionFile = (folder, id) => `.claude/projects/${folder.replace(/[^a-zA-Z0-9]/g, '-')}/${id}.jsonl`;

function addSession(folder, count, options) {
  append(editor.home, transcript(folder, count, options), sessionFile(folder, options.id));
}

test('Open Log lists this folder’s sessions by title, even over the sample, and not those of a sibling', async () => {
  const folder = editor.folder({ 'traces/old.jsonl': otherAgent('Old').healthy(2) }, '商店');
  addSession(folder, 5, { id: uuid(1), prompt: 'Why is the basket slow?' });
  addSession(folder, 3, { id: uuid(2), prompt: 'Add a coupon field' });
  addSession(path.join(folder, '../工资'), 4, { id: uuid(3), prompt: 'Raise the salaries' });
  const rollout = [
    { type: 'session_meta', payload: { cwd: folder } },
    { type: 'event_msg', payload: { type: 'user_message', message: 'Translate the shop' } },
  ];
  const lines = rollout.map((line) => `${JSON.stringify(line)}\n`).join('');
  append(editor.home, lines, `.codex/sessions/2026/03/02/rollout-${uuid(4)}.jsonl`);

  const window = await editor.open(folder);
  await window.run('Cacheblame: Open Sample');
  const timeline = await window.introducedTimeline();
  await timeline.button('Sample', { exact: true }).click();
  const options = window.quickPick.getByRole('option');
  for (const listed of [/basket slow\?\s*Claude Code/, /coupon field/, /Translate the shop\s*Codex/, /old\.jsonl/])
    await textOf(options).toMatch(listed);
  expect((await options.allInnerTexts()).join()).not.toMatch(/salaries|oncall|0000-4000/);

  await window.quickPick.locator('input[type=text]').fill('basket');
  await textOf(options).not.toContain('coupon');
  await window.choose(/basket/);
  await countOf(timeline.bars).toBe(5);
  await textOf(timeline.scope).toContain('Why is the basket slow?');
  await textOf(timeline.main).toContain('This log has token counts but no prompts.');

  await window.page.getByRole('treeitem', { name: 'traces' }).click();
  await window.contextMenu(window.page.getByRole('treeitem', { name: 'old.jsonl' }), 'Open in Cacheblame');
  await countOf(timeline.bars).toBe(2);
});

test('a transcript brings the subagents that start later, however it was picked', async () => {
  const folder = editor.folder();
  const id = uuid(5);
  addSession(folder, 2, { id, prompt: 'Review the code' });
  const window = await editor.open(folder);
  await window.run('Cacheblame: Open Log…');
  await window.choose(/Review the code/);
  const timeline = await window.introducedTimeline();
  await countOf(timeline.bars).toBe(2);
  const subagent = transcript(folder, 11, { id, agentId: 'a1', isSidechain: true });
  append(editor.home, subagent, sessionFile(folder, `${id}/subagents/agent-a1`));
  await countOf(timeline.bars).toBe(13);

  await window.run('Cacheblame: Back to Workspace Logs');
  await timeline.button('Open Log…').click();
  await window.choose(/Choose files/);
  await window.chooseFile(path.join(editor.home, sessionFile(folder, id)));
  await countOf(timeline.bars).toBe(13);
  await window.reload();
  await window.openTimeline();
  await countOf(timeline.bars).toBe(13);
});

test('the logs setting takes exclusions and variables, applies over a picked log, and says why nothing is read', async () => {
  const folder = editor.folder({
    'traces/a.jsonl': otherAgent('Kept').healthy(2),
    'traces/old/b.jsonl': otherAgent('Old').healthy(3),
    'other/c.jsonl': otherAgent('Other').healthy(4),
    '.vscode/settings.json': JSON.stringify({ 'cacheblame.logs': ['traces', '!traces/old/**'] }),
  });
  fs.mkdirSync(path.join(folder, 'empty'));
  const setLogs = (...logs) =>
    fs.writeFileSync(path.join(folder, '.vscode/settings.json'), JSON.stringify({ 'cacheblame.logs': logs }));
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  await textOf(timeline.summary).toMatch(/healthy[^]*for 2 requests/);

  await window.run('Cacheblame: Open Sample');
  await countOf(timeline.bars).toBe(54);
  setLogs('${workspaceFolder}/other');
  await countOf(timeline.bars).toBe(4);

  setLogs('empty', 'trace/*.jsonl', '${nothing}/x.jsonl');
  await textOf(timeline.main).toMatch(/No log was found in empty, trace\/\*\.jsonl\.[^]*x\.jsonl is not read, because/);
  append(folder, otherAgent('New').healthy(1), 'empty/new.jsonl');
  await countOf(timeline.bars).toBe(1);
  await textOf(timeline.main).toContain('No log was found in trace/*.jsonl.');
});
