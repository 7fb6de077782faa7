import { expect, test } from 'vitest';
import { Agent, LOG } from './support/agent.mjs';
import { countOf, useEditor } from './support/fixture.mjs';

const editor = useEditor({ trust: true });

test('an untrusted workspace is read, but its settings are not, and it cannot record', async () => {
  const folder = editor.folder({
    [LOG]: new Agent().healthy(1),
    'theirs.jsonl': new Agent({ question: 'Theirs' }).healthy(2),
    'mine.jsonl': new Agent({ question: 'Mine' }).healthy(4),
    '.vscode/settings.json': JSON.stringify({ 'cacheblame.logs': ['theirs.jsonl'] }),
  });
  const settings = { 'security.workspace.trust.startupPrompt': 'never', 'cacheblame.logs': ['mine.jsonl'] };
  const window = await editor.open(folder, { settings });
  const timeline = await window.openTimeline();
  await countOf(timeline.bars).toBe(5);
  expect(await window.page.getByRole('button', { name: 'Record in New Terminal' }).isDisabled()).toBe(true);

  await window.run('Workspaces: Manage Workspace Trust');
  await window.page.getByRole('button', { name: 'Trust', exact: true }).click();
  await countOf(timeline.bars).toBe(7);
});
