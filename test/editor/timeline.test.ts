import fs from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { Agent, append, brokenAgent, LOG, sources } from './support/agent.mjs';
import { countOf, eventually, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();
const axe = fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const selectedBar = (timeline) => eventually(() => timeline.selectedBar.getAttribute('aria-label'));
const lastBar = (timeline) => eventually(() => timeline.bars.last().getAttribute('aria-label'));

test('the keyboard reaches breaks, comparisons and the prompt map', async () => {
  const window = await editor.open(editor.folder(brokenAgent()));
  const timeline = await window.openTimeline();
  await timeline.chart.press('n');
  await selectedBar(timeline).toMatch(/^Request 4,/);
  await window.tab('Clock in the system prompt (3 ↔ 4)').waitFor();
  await window.run('Cacheblame: Go to Next Break');
  await window.tab('Clock in the system prompt (5 ↔ 6)').waitFor();
  await window.tab('prompt.py').waitFor();

  await timeline.chart.press('Home');
  await selectedBar(timeline).toMatch(/^Request 1,/);
  // The link hands the keyboard to the chart.
  await timeline.text('Request 1').waitFor();
  await timeline.button('Compare…').press('Enter');
  await timeline.text('Choose the request to compare with request 1.').waitFor();
  await window.page.keyboard.press('ArrowRight');
  await selectedBar(timeline).toMatch(/^Request 2,/);
  await window.page.keyboard.press('Enter');
  await window.tab('Only appended (1 ↔ 2)').waitFor();

  await window.run('View: Close All Editors');
  await timeline.selected.getByRole('button', { name: /^system: / }).press('Enter');
  await window.tab(/prompt\.py|rules\.md/).waitFor();
});

test('the diff is that of the chosen request, wherever the pointer has rested', async () => {
  const window = await editor.open(editor.folder(brokenAgent()));
  const timeline = await window.openTimeline();
  await timeline.hoverBar(6);
  await textOf(timeline.tooltip).toContain('Request 6');
  await window.page.waitForTimeout(300);
  await timeline.chart.press('n');
  await window.tab('Clock in the system prompt (3 ↔ 4)').waitFor();

  await timeline.hoverBar(4);
  await timeline.hoverBar(6);
  await window.page.waitForTimeout(300);
  await timeline.clickBar(6);
  await window.tab('Clock in the system prompt (5 ↔ 6)').waitFor();
  await countOf(window.tab(/3 ↔ 4/)).toBe(0);
});

test('hover and axes', async () => {
  const agent = new Agent();
  const helper = new Agent({ model: 'claude-haiku-4-5', question: 'Summarise file', time: agent.time + 5000 });
  helper.system = 'You summarise files.';
  const files = brokenAgent(agent);
  files[LOG] += helper.healthy(2) + agent.next({ afterMs: 12 * 60_000 });
  const window = await editor.open(editor.folder(files));
  const timeline = await window.introducedTimeline();
  await countOf(timeline.bars).toBe(9);
  await timeline.hoverBar(9);
  await textOf(timeline.tooltip).toMatch(/Request 9[^]*claude-sonnet-4-5[^]*Written\s+[\d,]+\s+\$[^]*Cache expired/);

  await window.filter(/Where is crate/);
  await countOf(timeline.bars).toBe(7);

  const gap = async (from) =>
    (await timeline.bars.nth(from + 1).boundingBox()).x - (await timeline.bars.nth(from).boundingBox()).x;
  expect(await gap(5)).toBeLessThan(1.1 * (await gap(0)));
  await timeline.button('Time').click();
  await textOf(timeline.root.getByRole('list', { name: 'Legend' })).toContain('Cache alive');
  expect(await gap(5)).toBeGreaterThan(30 * (await gap(0)));
  await timeline.button('Cost').click();
  await textOf(timeline.root.getByRole('list', { name: 'Legend' })).toContain('Output');
});

test('follows the tail unless looking back, and keeps its place through hiding and reloading', async () => {
  const agent = new Agent();
  const folder = editor.folder({ ...sources, [LOG]: agent.healthy(40) });
  const window = await editor.open(folder);
  const timeline = await window.openTimeline();
  await timeline.button('Zoom in').click();
  await countOf(timeline.bars).toBeLessThan(23);
  append(folder, agent.next());
  await lastBar(timeline).toMatch(/^Request 41,/);

  await timeline.chart.press('Home');
  await timeline.chart.press('ArrowRight');
  await selectedBar(timeline).toMatch(/^Request 2,/);
  append(folder, agent.next());
  await textOf(timeline.summary).toContain('42 requests');
  await lastBar(timeline).toMatch(/^Request 2[01],/);

  await window.openProblems();
  await countOf(window.page.locator('iframe.webview')).toBe(0);
  await window.openTimeline();
  await selectedBar(timeline).toMatch(/^Request 2,/);
  await window.reload();
  await window.openTimeline();
  await selectedBar(timeline).toMatch(/^Request 2,/);
  await timeline.button('Follow the newest').click();
  await lastBar(timeline).toMatch(/^Request 42,/);
});

test.each([
  ['Dark 2026', 1440],
  ['Light 2026', 1440],
  ['Default High Contrast', 1000],
])('passes axe in %s, %i px wide', async (theme, width) => {
  const folder = editor.folder(sources);
  const window = await editor.open(folder, { settings: { 'workbench.colorTheme': theme }, width });
  const timeline = await window.openTimeline();
  const violations = async () => {
    // The page is transparent, and axe cannot see the panel behind it.
    await timeline.evaluate((body) => body.style.setProperty('background', 'var(--surface)'));
    const frame = await (await timeline.root.locator('body').elementHandle()).ownerFrame();
    const results = await frame.evaluate(`${axe}; axe.run()`);
    return results.violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
  };
  await timeline.button('Open Sample').waitFor();
  expect(await violations()).toEqual([]);

  append(folder, `${brokenAgent()[LOG]}not json\n`);
  await timeline.bar(6).waitFor();
  await timeline.chart.press('End');
  await timeline.selected.getByRole('toolbar').waitFor({ state: 'attached' });
  expect(await violations()).toEqual([]);
  expect(await timeline.evaluate((body) => body.scrollWidth <= body.clientWidth)).toBe(true);
});

test('at 1366×700 with both side bars, the panel, a side bar and a tab each show what matters', async () => {
  const agent = new Agent();
  const files = brokenAgent(agent);
  const window = await editor.open(editor.folder(files), { width: 1366, height: 700 });
  const timeline = await window.introducedTimeline();
  const cutOff = () =>
    timeline.evaluate((body) => {
      const wanted = '.verdict dd, .findings h3, .problem .title, .legend li, .story strong, .choice span, .switch';
      const firstNote = body.querySelector('.notes');
      return [...body.querySelectorAll(wanted)]
        .filter((element) => {
          const { right, bottom } = element.getBoundingClientRect();
          const isCut = element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
          return !firstNote.contains(element) && (isCut || right > innerWidth || bottom > innerHeight);
        })
        .map((element) => element.textContent);
    });
  await timeline.clickBar(4);
  await textOf(timeline.selected).toMatch(/Lost: [^]*changed/);
  expect(await timeline.evaluate(() => innerWidth)).toBeLessThan(760);
  await eventually(cutOff).toEqual([]);
  const hues = await timeline.evaluate((body) =>
    ['--read', '--written'].map((name) => {
      body.style.outlineColor = `oklch(from var(${name}) l c h)`;
      return Number(/([\d.]+)\)/.exec(getComputedStyle(body).outlineColor)[1]);
    }),
  );
  expect(hues[0] - hues[1]).toBeGreaterThan(60);

  await window.moveTimelineToSideBar();
  await eventually(() => timeline.evaluate(() => innerWidth)).toBeLessThanOrEqual(300);
  await textOf(timeline.selected).toMatch(/Lost: [^]*changed/);
  await eventually(cutOff).toEqual([]);
});

test('the timeline opens as a tab, keeps the selection, and stays in sight above the diff', async () => {
  const window = await editor.open(editor.folder(brokenAgent()));
  const timeline = await window.introducedTimeline();
  await timeline.clickBar(2);
  await textOf(timeline.selected).toContain('Request 2');
  await window.openTimelineTab();
  await selectedBar(timeline).toMatch(/^Request 2,/);
  await timeline.clickBar(4);
  for (const name of ['(3 ↔ 4)', 'prompt.py', 'Cache Timeline']) await window.activeTab(name).waitFor();
  await window.reload();
  await selectedBar(timeline).toMatch(/^Request 4,/);
});
