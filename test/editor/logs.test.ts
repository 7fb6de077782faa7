import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { generate } from '../bench/workloads.mjs';
import { Agent, brokenAgent, LOG, rules, sources } from './support/agent.mjs';
import { countOf, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();
const main = (timeline) => textOf(timeline.root.getByRole('main'));

test('bad lines, a half-written one, a deleted log and a dead engine each give a clear state, and pass', async () => {
  const agent = new Agent();
  const folder = editor.folder({ 'run.log': 'Tuesday’s run\n' });
  const file = path.join(folder, 'run.log');
  // The installed engine is made to end its thread while a flag file exists.
  const flag = path.join(folder, 'die');
  const worker = path.join(
    editor.installed,
    fs.readdirSync(editor.installed).find((name) => name.startsWith('cacheblame')),
    'dist/worker.js',
  );
  const original = fs.readFileSync(worker);
  onTestFinished(() => fs.writeFileSync(worker, original));
  fs.appendFileSync(
    worker,
    `;setInterval(() => require('fs').existsSync(${JSON.stringify(flag)}) && process.exit(3), 50);`,
  );

  const timeline = await (await editor.open(folder, { settings: { 'cacheblame.logs': ['run.log'] } })).openTimeline();
  await main(timeline).toMatch(/No requests yet in run\.log[^]*Skipped: \d/);
  const third = agent.healthy(2) + agent.next();
  fs.appendFileSync(file, third.slice(0, -50));
  await countOf(timeline.bars).toBe(2);
  fs.appendFileSync(file, third.slice(-50));
  await countOf(timeline.bars).toBe(3);
  await timeline.text('Skipped: 1').click();
  await main(timeline).toContain('run.log:1 not JSON');

  fs.writeFileSync(flag, '');
  await main(timeline).toContain('The analysis stopped (exit code 3). It restarts by itself.');
  fs.rmSync(flag);
  fs.appendFileSync(file, agent.next());
  await countOf(timeline.bars).toBe(4);

  fs.rmSync(file);
  await main(timeline).toContain('Deleted, but still shown: run.log.');
  fs.writeFileSync(file, agent.next());
  await timeline.bar(5).waitFor();
  await main(timeline).not.toContain('Deleted');
});

test('prompt text stays text in the page, the diff’s label and the hovers', async () => {
  const hostile = '<img src=x> [go](command:workbench.action.newWindow) $(bug) \u001b[31m';
  const agent = new Agent({ model: `<b>${hostile}`, question: hostile });
  const system = (text) => `Memory of the user:\n${text}\n${rules}`;
  const log = agent.next({ system: system('none') }) + agent.next() + agent.next({ system: system(hostile) });
  const window = await editor.open(
    editor.folder({ [LOG]: log, 'memory.py': `def build(memory):\n    return f"""${system('{memory}')}"""\n` }),
  );
  const timeline = await window.openTimeline();
  await timeline.clickBar(3);
  await textOf(timeline.selected).toContain('<img src=x> [go](command:');
  expect(await timeline.root.locator('img, a, b').count()).toBe(0);

  // A lens that arrives late would push the text away from under the pointer.
  await window.lens('memory.py:3', window.diff).waitFor();
  await window.lens('broke the', window.editor('memory.py')).waitFor();
  const hoverOver = async (locator) => {
    await locator.first().hover();
    await textOf(window.hover).toContain('<img src=x> [go](command:');
    expect(await window.hover.locator('img, .codicon-bug, a[data-href*=newWindow]').count()).toBe(0);
    await window.page.mouse.move(0, 0);
    await countOf(window.hover).toBe(0);
  };
  await hoverOver(window.diff.locator('.editor.modified .view-line span[class*=TextEditorDecorationType]'));
  await window.editor('memory.py').locator('.squiggly-warning').first().waitFor();
  await hoverOver(
    window
      .editor('memory.py')
      .locator('.view-line', { hasText: /^\{memory\}/ })
      .getByText('memory'),
  );
});

test('settings add logs and prices without a reload, but a workspace cannot name a log outside itself', async () => {
  const outside = path.join(
    editor.folder({ 'private.jsonl': new Agent({ question: 'Outside' }).healthy(4) }),
    'private.jsonl',
  );
  const folder = editor.folder({
    'traces/a.jsonl': new Agent({ model: 'house-model' }).healthy(2),
    '.vscode/settings.json': JSON.stringify({ 'cacheblame.logs': ['traces/*.jsonl', outside] }),
  });
  const window = await editor.open(folder);
  const timeline = await window.openTimeline();
  await main(timeline).toMatch(/cannot name logs outside it[^]*unpriced[^]*house-model has no known price/);
  await countOf(timeline.bars).toBe(2);
  await timeline.button('Cost').click();
  await main(timeline).toContain('There is no cost to draw, because no price is known');

  const settings = {
    'cacheblame.logs': ['traces'],
    'cacheblame.prices': {
      'house-model': { input: 1000, output: 1000, cacheRead: 100, cacheWrite: 1250 },
      typo: { input: 1, outptu: 2 },
    },
  };
  fs.writeFileSync(path.join(folder, '.vscode/settings.json'), JSON.stringify(settings));
  await textOf(timeline.summary).toMatch(/for 2 requests\s+\$\d+\.\d\d/);
  await main(timeline).toContain('The price "typo" has no "output".');
  editor.setSettings({ 'cacheblame.logs': [outside] });
  await window.reload();
  await window.openTimeline();
  await countOf(timeline.bars).toBe(6);
});

test('the line of a log that is too large to open is shown by itself', async () => {
  const padding = `${' '.repeat(1 << 20)}\n`.repeat(20);
  const window = await editor.open(editor.folder({ ...sources, [LOG]: padding + brokenAgent()[LOG] }));
  const timeline = await window.openTimeline();
  await timeline.clickBar(2);
  await timeline.button('Log line').click();
  await window.tab('run.jsonl:22').waitFor();
  await textOf(window.page.locator('.view-lines')).toContain('"timestamp": "2026-03-02T09:00:40.000Z"');
});

test('a long read shows its progress, and can be cancelled', async () => {
  // Joined archives make 100 GB to read out of little on the disk.
  const archive = zlib.gzipSync(new Agent().healthy(20) + `${' '.repeat(1 << 20)}\n`.repeat(100));
  const folder = editor.folder({ 'long.jsonl.gz': Buffer.concat(Array(1000).fill(archive)) });
  const timeline = await (
    await editor.open(folder, { settings: { 'cacheblame.logs': ['long.jsonl.gz'] } })
  ).openTimeline();
  await main(timeline).toMatch(/Read [\d.]+ [kM]B of \d+ MB[^]*hit ratio/);
  await timeline.button('Cancel').click();
  await main(timeline).toMatch(/Reading was cancelled[^]*No verdict yet[^]*hit ratio/);
  await timeline.button('Read it all').click();
  await timeline.root.getByRole('progressbar').waitFor();
  await timeline.button('Cancel').click();
});

test('many logs that overlap in time are analysed whole, and leave no progress bar', async () => {
  const folder = editor.folder();
  const { totals } = generate('rebuilt', path.join(folder, 'sessions'), { scale: 0.05 });
  const timeline = await (await editor.open(folder)).openTimeline();
  fs.renameSync(path.join(folder, 'sessions'), path.join(folder, '.cacheblame'));
  await main(timeline).toContain(`for ${totals.requests.toLocaleString('en')} requests`);
  await main(timeline).not.toContain('Cancel');
});
