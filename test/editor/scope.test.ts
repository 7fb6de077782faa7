/** One selection and one filter, for every view. */

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exact, money, percent } from '../../src/wording/numbers';
import { cliJson, sample } from '../cli/run';
import { Agent, append, brokenAgent, LOG, otherAgent, sources } from './support/agent.mjs';
import { countOf, eventually, labelOf, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();
const START = Date.parse('2026-03-02T09:00:00Z');

test('a conversation, a model or a cause changes the figures and the problems', async () => {
  const window = await editor.open(editor.folder());
  await window.run('Cacheblame: Open Sample');
  const timeline = await window.introducedTimeline();
  await textOf(timeline.group('Fix first')).toContain('Clock in the system prompt');

  const { conversations } = await cliJson(['report'], { cwd: sample });
  const { wastedUsd } = conversations.find(({ title }) => title.startsWith('Checkout felt slow')).totals;
  await window.filter(/Checkout felt slow/);
  await textOf(timeline.summary).toContain(`hit ratio\n78%\nwasted\n${money(wastedUsd)}\nfor 26 requests`);
  await textOf(timeline.group('Fix first')).toContain('Tools reordered');
  await countOf(timeline.bars).toBe(26);

  await timeline.button(/Remove filter: Checkout felt slow/).click();
  await textOf(timeline.summary).toContain('for 54 requests');
  await window.filter(/claude-sonnet/);
  await textOf(timeline.summary).toMatch(/Nothing to fix in these requests[^]*for 6 requests/);

  await timeline.button(/Remove filter/).click();
  await textOf(timeline.summary).toContain('for 54 requests');
  await window.filter(/Tools reordered/);
  await textOf(timeline.summary).toMatch(/1 problem[^]*for 2 requests/);
  const problems = await window.openProblems();
  await textOf(problems).toContain('Tools reordered');
  await textOf(problems).not.toContain('Clock in the system prompt');
});

test('the totals of every filter are those of the command line', async () => {
  const models = ['claude-sonnet-4-5', 'claude-opus-4-1', 'house-model'];
  const steps = fc.array(fc.constantFrom('same', 'same', 'clock', 'pause'), { minLength: 3, maxLength: 9 });
  const scripts = fc.sample(fc.record({ steps, start: fc.nat(300) }), { seed: 18, numRuns: 5 });
  const files = Object.fromEntries(
    scripts.map((script, number) => {
      const agent = otherAgent(`Topic${number}`, { model: models[number % 3], time: START + 1000 * script.start });
      const base = agent.system;
      const options = (step, at) =>
        ({ clock: { system: `${base}\nIt is 09:1${at}:00.` }, pause: { afterMs: 6e5 } })[step];
      return [`.cacheblame/${number}.jsonl`, script.steps.map((step, at) => agent.next(options(step, at))).join('')];
    }),
  );
  const cwd = editor.folder(files);
  const window = await editor.open(cwd);
  const timeline = await window.introducedTimeline();
  const shown = () => timeline.root.locator('.verdict dd, .table dd').allTextContents();
  const expectTotals = async (...flags) => {
    const { totals } = await cliJson(['report', '.cacheblame', ...flags], { cwd });
    const { hitRatio, input, cacheRead, cacheWrite, lostTokens, output, costUsd, uncachedCostUsd, wastedUsd } = totals;
    const table = [
      ...[input, cacheRead, cacheWrite, lostTokens, output].map(exact),
      ...[costUsd, uncachedCostUsd].map(money),
    ];
    await eventually(async () => (await shown()).slice(3)).toEqual(table);
    expect((await shown())[0]).toBe(percent(hitRatio));
    if (wastedUsd !== null) expect((await shown())[1]).toContain(money(wastedUsd));
    await countOf(timeline.bars).toBe(totals.requests);
  };

  await expectTotals();
  for (const model of models) {
    await window.filter(model);
    await expectTotals('--model', model);
  }
  await timeline.button(/Remove filter/).click();
  await expectTotals();
  for (const { id, title } of (await cliJson(['report', '.cacheblame'], { cwd })).conversations) {
    await window.filter(title.slice(0, 6));
    await expectTotals('--conversation', String(id));
  }
});

test('with several logs, a model and a selected request survive a reload', async () => {
  const folder = editor.folder({ '.cacheblame/m.jsonl': otherAgent('Opus', { model: 'claude-opus-4-1' }).healthy(3) });
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  // This log is read second now, and first after the reload.
  append(folder, otherAgent('Sonnet', { time: START + 5000 }).healthy(4), '.cacheblame/a.jsonl');
  await countOf(timeline.bars).toBe(7);
  await window.filter(/claude-sonnet/);
  await eventually(() => timeline.barNumbers()).toEqual([2, 4, 6, 7]);
  await timeline.clickBar(4);
  await textOf(timeline.selected).toMatch(/Request 4[^]*claude-sonnet-4-5/);

  await window.reload();
  await window.openTimeline();
  await textOf(timeline.selected).toMatch(/Request 4[^]*claude-sonnet-4-5/);
  await textOf(timeline.scope).toContain('claude-sonnet-4-5');
  await eventually(() => timeline.barNumbers()).toEqual([2, 4, 6, 7]);
});

test('a record with an earlier time changes neither the filter nor a panned view', async () => {
  const late = otherAgent('Late', { time: START + 1e7 });
  const folder = editor.folder({ [LOG]: new Agent().healthy(40) + late.healthy(3) });
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  await countOf(timeline.bars).toBe(43);
  await timeline.button('Zoom in').click();
  await timeline.chart.press('PageUp');
  await timeline.button('Follow the newest').waitFor();
  const before = await timeline.barNumbers();
  append(folder, otherAgent('Early', { time: START - 1e7 }).healthy(5));
  await eventually(() => timeline.barNumbers()).toEqual(before.map((number) => number + 5));

  await window.filter(/Late 1/);
  await eventually(() => timeline.barNumbers()).toEqual([46, 47, 48]);
  append(folder, otherAgent('Earliest', { time: START - 2e7 }).healthy(2));
  await eventually(() => timeline.barNumbers()).toEqual([48, 49, 50]);
  await textOf(timeline.scope).toContain('Late 1');
  await textOf(timeline.summary).toContain('for 3 requests');
});

test('a filter by cause shows no pause that the log does not have', async () => {
  const agent = new Agent();
  const log = agent.healthy(1) + agent.ticking('09:01:00') + agent.healthy(29) + agent.ticking('09:11:00');
  const folder = editor.folder({ [LOG]: log });
  const window = await editor.open(folder);
  const timeline = await window.introducedTimeline();
  await timeline.evaluate((body) => {
    const { prototype } = CanvasRenderingContext2D;
    const fillText = Reflect.get(prototype, 'fillText');
    prototype.fillText = function (...args) {
      body.dataset.drawn += ` ${args[0]}`;
      fillText.apply(this, args);
    };
  });
  const drawn = () => timeline.evaluate((body) => body.dataset.drawn);
  await window.filter(/Clock in the prompt/);
  await eventually(() => timeline.barNumbers()).toEqual([2, 32]);
  expect(await drawn()).toContain(' 32');
  expect(await drawn()).not.toContain('idle');

  await timeline.button(/Remove filter/).click();
  append(folder, agent.next({ afterMs: 12 * 60_000 }));
  await eventually(drawn).toContain('idle 12 min');
});

test('after “Show diff” in Problems or a lens, Previous and Next go to the neighbouring break', async () => {
  const agent = new Agent();
  const log = agent.healthy(2) + agent.ticking('09:01:00', '09:02:00', '09:03:00', '09:04:00');
  const window = await editor.open(editor.folder({ ...sources, [LOG]: log }));
  const timeline = await window.introducedTimeline();
  await timeline.clickBar(1);
  const fault = (await window.openProblems()).filter({ hasText: 'Clock in the system prompt' });
  await textOf(fault).toMatch(/4 requests · [\d.]+k tokens · \$0\.\d+[^]*Ln 9/);
  await fault.getByText('Show diff').click();
  await window.activeTab('(5 ↔ 6)').waitFor();
  await window.page.getByRole('button', { name: 'Go to Previous Break' }).first().click();
  await window.activeTab('(4 ↔ 5)').waitFor();
  await window.run('Cacheblame: Go to Previous Break');
  await window.activeTab('(3 ↔ 4)').waitFor();
  await window.run('Cacheblame: Go to Next Break');
  await window.activeTab('(4 ↔ 5)').waitFor();

  await window.clickLens('broke the cache', { position: { x: 5, y: 5 } });
  await window.activeTab('(5 ↔ 6)').waitFor();
  await window.run('Cacheblame: Go to Previous Break');
  await window.activeTab('(4 ↔ 5)').waitFor();
  expect(await fault.isVisible()).toBe(true);
  await window.openTimeline();
  await labelOf(timeline.selectedBar).toMatch(/^Request 5,/);
});

test('a Shift+click selects a pair, which the sentence, the map and the diff describe', async () => {
  const agent = new Agent();
  const log = agent.healthy(10) + agent.ticking('09:07:30') + agent.healthy(29);
  const window = await editor.open(editor.folder({ [LOG]: log }));
  const timeline = await window.introducedTimeline();
  await timeline.clickBar(5);
  await textOf(timeline.selected).toContain('Request 5');
  await timeline.clickBar(40, ['Shift']);
  await textOf(timeline.selected).toMatch(
    /Requests 5 and 40[^]*differs from request 5 at \/system\/0\/text[^]*changed/,
  );
  await window.activeTab('(5 ↔ 40)').waitFor();
  await window.run('View: Close All Editors');
  await countOf(window.tab(/↔/)).toBe(0);
  await timeline.button('Show diff').click();
  await window.activeTab('(5 ↔ 40)').waitFor();
});

test('a problem outside the filter can be opened, and the filter stays until the user lifts it', async () => {
  const files = brokenAgent();
  files[LOG] += otherAgent('Helper', { model: 'claude-opus-4-1', time: START + 1e6 }).healthy(2);
  const window = await editor.open(editor.folder(files));
  const timeline = await window.introducedTimeline();
  await window.filter(/claude-opus/);
  await timeline
    .group('Outside the filter')
    .getByRole('button', { name: /Clock in the system prompt/ })
    .click();
  await window.activeTab('(5 ↔ 6)').waitFor();
  await textOf(timeline.selected).toMatch(/Request 6[^]*The filter hides this request/);
  await eventually(() => timeline.barNumbers()).toEqual([7, 8]);
  await timeline.button('Show it in the chart').click();
  await labelOf(timeline.selectedBar).toMatch(/^Request 6,/);
  await countOf(timeline.bars).toBe(8);
});
