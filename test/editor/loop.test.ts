/** The whole loop: see the break, edit the line, replay, see green. */

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sample } from '../cli/run';
import { countOf, eventually, labelOf, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();

async function deleteLine(window, file, text) {
  await eventually(async () => (await window.cursorLine(file)).text).toContain(text);
  // The tab gives the editor the focus, and leaves its cursor on the line.
  await window.tab(file).click();
  await window.run('Delete Line');
}

test('the walkthrough goes from the sample’s first break to a green verdict, with no folder and no Node', async () => {
  const settings = { 'terminal.integrated.env.linux': { PATH: '/nowhere' } };
  const window = await editor.open(undefined, { settings });
  const { timeline } = window;
  const follow = async (step, link) => {
    const steps = window.page.locator('.getting-started-step');
    await steps.getByText(step).click();
    await steps.getByText(link, { exact: true }).click();
  };
  await window.run('Welcome: Open Walkthrough...');
  await window.quickPick.getByPlaceholder(/walkthrough/i).fill('Cacheblame');
  await window.choose(/Get Started with Cacheblame/);
  await follow('See the breaks', 'Open Sample');
  await textOf(timeline.summary).toMatch(/2 problems break the cache[^]*49%/);
  await follow('Find the line, and fix it', 'Show the First Problem');
  await deleteLine(window, 'prompt.mjs', 'Current time');
  await textOf(timeline.group('Fix first')).toContain('The code has changed since this run');

  await window.tab(/Welcome|Walkthrough/).click();
  await follow('Replay, and see green', 'Replay');
  expect(await window.answer('Replay')).toBe('node agent.mjs');
  await textOf(timeline.summary).toMatch(
    /1 problem breaks the cache[^]*for 54 requests[^]*49% → 8\d%[^]*Fixed: Clock in the system prompt\. Nothing new\./,
  );
  await labelOf(timeline.bar(46)).toMatch(/9\d% read, predicted$/);

  await timeline.button(/Tools reordered/).click();
  await deleteLine(window, 'tools.mjs', 'tools.sort');
  await timeline.scope.getByRole('button', { name: 'Replay', exact: true }).click();
  expect(await window.answer('Replay')).toBe('node agent.mjs');
  await textOf(timeline.summary).toMatch(/No break is predicted[^]*for 54 requests[^]*Fixed: .*Tools reordered/);
  await countOf(timeline.summary.locator('.codicon-pass')).toBe(1);
  await textOf(timeline.group('Other misses')).toMatch(/Cache expired\s+\$0\.\d\d/);

  await timeline.button('Run 3 (replay)').click();
  await window.choose(/Run 1/);
  await textOf(timeline.summary).toMatch(/Fixed in a later run[^]*49%/);
  await timeline.button('Run 1').click();
  await window.choose(/All runs/);
  await textOf(timeline.summary).toContain('for 162 requests');
  await timeline.button('Undo my edits and replays').click();
  await textOf(timeline.summary).toMatch(/2 problems break the cache[^]*for 54 requests/);
});

test('a problem says why its line is blamed, is copied as a fix request, and is accepted in a checked-in file', async () => {
  const folder = editor.folder();
  fs.cpSync(sample, folder, { recursive: true });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH, HOME: editor.home },
    });
  git('init', '-q');
  git('add', 'prompt.mjs');
  git('commit', '-qm', 'Tell the agent the time');
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  const first = timeline.group('Fix first');
  await textOf(first).toMatch(/2\d requests · 6\d% of spend · prompt\.mjs:18[^]*This line [^]*Tell the agent the time/);
  await first.getByRole('list', { name: 'From the line to the model call' }).getByRole('button').last().click();
  await window.activeTab(/agent\.mjs|anthropic\.mjs/).waitFor();

  await timeline.button('Copy fix request').click();
  await eventually(() => window.page.evaluate(() => navigator.clipboard.readText())).toMatch(
    /prompt\.mjs:18[^]*cacheblame record --replay \.cacheblame\/oncall\.jsonl .*-- node agent\.mjs/,
  );

  await timeline.button('Accept…').click();
  await window.answer('Accept', 'Incidents are rare.');
  await textOf(timeline.group('Accepted')).toMatch(/Clock in the system prompt\s+\$1\.\d\d/);
  await textOf(timeline.summary).toContain('1 problem breaks the cache');
  const file = path.join(folder, 'cacheblame.json');
  expect(fs.readFileSync(file, 'utf8')).toContain('Incidents are rare.');

  fs.writeFileSync(file, '{ "acepted": [] }');
  await textOf(timeline.main).toMatch(/cacheblame\.json: .*"acepted"[^]*2 problems break the cache/);
  await timeline.button('Open the file').click();
  // The editor checks the file against its schema.
  await textOf(await window.openProblems()).toContain('Property acepted is not allowed');
});

test('Replay on a problem shows the log’s command first, and runs nothing until the user agrees', async () => {
  const folder = editor.folder({}, 'my agent');
  fs.cpSync(sample, folder, { recursive: true });
  const log = path.join(folder, '.cacheblame/oncall.jsonl');
  const command = JSON.stringify(['touch', 'ran; echo']);
  fs.writeFileSync(log, fs.readFileSync(log, 'utf8').replaceAll('["node","agent.mjs"]', command));
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  await timeline.group('Fix first').getByRole('button', { name: 'Replay' }).click();
  expect(await window.answer('Replay', 'node agent.mjs')).toBe("touch 'ran; echo'");
  // Nothing was edited, so nothing is fixed and nothing is gained.
  await textOf(timeline.summary).toMatch(/2 problems break the cache[^]*for 54 requests[^]*49% → (4[7-9]|5[01])%/);
  expect(await timeline.summary.innerText()).not.toContain('Fixed');
  expect(fs.readdirSync(folder).filter((name) => name.startsWith('ran'))).toEqual([]);
});

test('the editor lists the MCP server, and can start it', async () => {
  // The chat's own box would replace the one that opens the palette.
  const settings = { 'chat.disableAIFeatures': false, 'chat.agentsControl.enabled': 'hidden' };
  const window = await editor.open(editor.folder(), { settings });
  await window.run('MCP: List Servers');
  await window.choose(/Cacheblame/);
  await window.choose(/Start Server/);
  await window.run('MCP: List Servers');
  await textOf(window.quickPick).toMatch(/Cacheblame\s*Running/);
});
