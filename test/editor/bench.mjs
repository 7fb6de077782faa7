/** Times the packaged extension in a real editor. Needs what the editor tests need, and 1 GB of scratch space. */

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { generate } from '../bench/workloads.mjs';
import { Agent, LOG, rules, sources, systemAt } from './support/agent.mjs';
import { packExtension } from './support/pack.mjs';
import { startEditor } from './support/server.mjs';

/** Runs beside Cacheblame in the extension host, and reports on that process between two commands. */
const probeSource = `
const { commands, Uri, window, workspace } = require('vscode');
const delays = require('perf_hooks').monitorEventLoopDelay({ resolution: 5 });
exports.activate = () => {
  const status = window.createStatusBarItem();
  const say = (text) => ((status.text = text), status.show());
  commands.registerCommand('probe.start', () => (delays.reset(), delays.enable(), say('watching')));
  commands.registerCommand('probe.stop', () => (delays.disable(), say('longest=' + delays.max / 1e6)));
  workspace.registerTextDocumentContentProvider('probe', { provideTextDocumentContent: (uri) => uri.path });
  let count = 0;
  const next = () => Uri.parse('probe:' + count++);
  commands.registerCommand('probe.diff', () => commands.executeCommand('vscode.diff', next(), next()));
  status.command = 'probe.diff';
  commands.registerCommand('probe.idle', async () => {
    await new Promise((resolve) => setTimeout(resolve, 15000));
    const before = process.cpuUsage();
    await new Promise((resolve) => setTimeout(resolve, 10000));
    const { user, system } = process.cpuUsage(before);
    say('cpu=' + (user + system) / 1e5);
  });
};`;

const FIRST_DIFF_ALLOWANCE_MS = 150;

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
const spread = (values) => `median ${quantile(values, 0.5).toFixed(1)} ms, p95 ${quantile(values, 0.95).toFixed(1)} ms`;
const report = (name, figure) => console.log(`${name.padEnd(52)}${figure}`);

async function askProbe(window, command, name) {
  await window.run(`Probe ${command}`);
  const text = await window.page.locator('.statusbar').getByText(name).innerText();
  return Number(text.split('=')[1]);
}

/** Resolves, in the page, to the time of the frame that shows more bars than there are now. */
function nextBarTime(timeline) {
  return timeline.root.locator('body').evaluateHandle((body) => {
    const count = () => Number(body.querySelector('[role=option]')?.getAttribute('aria-setsize') ?? 0);
    const before = count();
    const time = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (count() <= before) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(Date.now()));
      });
      observer.observe(body, { subtree: true, childList: true, attributes: true });
    });
    return { time };
  });
}

async function openAndTime(window, name, { totals }) {
  const timeline = await window.openTimeline();
  await timeline.button('Open Log…').click();
  const choice = window.quickPick.getByRole('option', { name });
  await choice.hover();
  const drawn = await nextBarTime(timeline);
  const start = Date.now();
  await window.page.mouse.down();
  await window.page.mouse.up();
  const first = (await drawn.evaluate(({ time }) => time)) - start;
  await timeline.text(`for ${totals.requests.toLocaleString('en')} requests`).waitFor({ timeout: 300_000 });
  return { first, all: Date.now() - start };
}

async function gigabyte(editor) {
  const folder = editor.folder(sources);
  const file = path.join(folder, 'big.jsonl');
  const answer = generate('agents', file);
  const window = await editor.open(folder);
  const { timeline } = window;
  report(
    'Idle CPU of the extension host, engine not started',
    `${(await askProbe(window, 'idle', 'cpu=')).toFixed(2)}%`,
  );
  await window.openTimeline();
  await askProbe(window, 'start', 'watching');
  const { first, all } = await openAndTime(window, 'big.jsonl', answer);
  report('Opening 1 GB', `first bars ${first} ms, all ${all} ms`);
  await sleep(3000);

  const agent = new Agent({ time: Date.now() + 4e10 });
  const delays = [];
  for (let round = 0; round < 60; round++) {
    const [line, drawn] = [agent.next(), await nextBarTime(timeline)];
    const start = Date.now();
    fs.appendFileSync(file, line);
    delays.push((await drawn.evaluate(({ time }) => time)) - start);
    await sleep(100 + ((round * 97) % 400));
  }
  report('Line appended to bar drawn, with 1 GB loaded', spread(delays));
  report(
    'Longest block of the extension host, over both',
    `${(await askProbe(window, 'stop', 'longest=')).toFixed(0)} ms`,
  );
  report('Idle CPU of the extension host, tailing 1 GB', `${(await askProbe(window, 'idle', 'cpu=')).toFixed(2)}%`);
  await window.close();
  fs.rmSync(file);
}

/** The editor's own figure. With no log, it includes the loading of the extensions that start at the same moment. */
async function activation(editor) {
  await activate(editor, { [LOG]: new Agent().healthy(3) }, 'with a log');
  await activate(editor, sources, 'with no log');
}

async function activate(editor, files, name) {
  const [times, mergeConflict] = [[], []];
  for (let round = 0; round < 11; round++) {
    // Tall enough to list every extension.
    const window = await editor.open(editor.folder(files), { height: 2000 });
    await sleep(4000);
    await window.run('Developer: Show Running Extensions');
    const timeOf = async (hasText) => {
      const row = window.page.locator('.runtime-extensions-editor .extension', { hasText });
      return Number(/(\d+)ms/.exec(await row.locator('.activation-time').innerText())[1]);
    };
    times.push(await timeOf('Cacheblame'));
    mergeConflict.push(await timeOf('Merge Conflict'));
    await window.close();
  }
  report(`Activation, ${name}`, spread(times));
  report('  and of the built-in Merge Conflict', spread(mergeConflict));
}

/** The editor's share of a diff shows in one of two single characters, opened by the probe. */
async function diffs(editor) {
  const ours = await clickToDiff(editor);
  const window = await editor.open(editor.folder(sources));
  await window.openTimeline();
  await askProbe(window, 'start', 'watching');
  const delays = [];
  for (let round = 0; round < 9; round++) {
    await window.page.locator('.statusbar').getByText('watching').hover();
    delays.push(await clickUntil(window, '', 2 * round + 1));
  }
  const bare = delays.shift();
  report("  and to the editor's bare diff of one character", `first ${bare} ms, then ${spread(delays)}`);
  const verdict = ours - bare <= FIRST_DIFF_ALLOWANCE_MS ? 'within' : 'OVER';
  report(
    "A window's first diff, beyond the editor's own",
    `${ours - bare} ms: ${verdict} ${FIRST_DIFF_ALLOWANCE_MS} ms`,
  );
  await window.close();
}

/** The time from a click to a diff whose new side has this text, in the part of a line that `selector` names. */
async function clickUntil({ page }, selector, text) {
  await sleep(2000);
  const start = Date.now();
  await page.mouse.down();
  await page.mouse.up();
  const shown = await page.waitForFunction(
    ([part, wanted]) =>
      [...document.querySelectorAll(`.editor.modified .view-line ${part}`)].some(
        ({ textContent }) => textContent === wanted,
      ) && Date.now(),
    [selector, String(text)],
  );
  return (await shown.jsonValue()) - start;
}

/** Returns the time of the window's first diff. */
async function clickToDiff(editor) {
  const agent = new Agent();
  const manual = Array.from({ length: 50 }, (_, part) => rules.replaceAll('Rule ', `Rule ${part}.`)).join('\n');
  const log = Array.from({ length: 10 }, (_, minute) =>
    agent.next({ system: `${systemAt(`09:0${minute}:00`)}\n${manual}` }),
  );
  const window = await editor.open(editor.folder({ ...sources, [LOG]: log.join('') }));
  const timeline = await window.introducedTimeline();
  await timeline.button('prompt.py:9').first().waitFor();
  await askProbe(window, 'start', 'watching');
  const delays = [];
  for (let number = 2; number <= log.length; number++) {
    await timeline.hoverBar(number);
    delays.push(await clickUntil(window, '[class*=TextEditorDecorationType]', number - 1));
  }
  const first = delays.shift();
  report('Click to marked diff, over 200,000 tokens', `first ${first} ms, then ${spread(delays)}`);
  report(
    'Longest block of the extension host, meanwhile',
    `${(await askProbe(window, 'stop', 'longest=')).toFixed(0)} ms`,
  );
  await window.close();
  return first;
}

async function manyTurns(editor) {
  const folder = editor.folder();
  const answer = generate('million', path.join(folder, 'turns.jsonl'), { scale: 0.1 });
  const window = await editor.open(folder);
  await window.openTimeline();
  await askProbe(window, 'start', 'watching');
  await openAndTime(window, 'turns.jsonl', answer);
  await window.timeline.bar(100_000).waitFor();
  await sleep(3000);
  for (const axis of ['Order', 'Time']) {
    await window.timeline.button(axis, { exact: true }).click();
    const { work, frames } = await window.timeline.chart.evaluate(async (chart) => {
      const frame = () => new Promise(requestAnimationFrame);
      const steps = [{ deltaY: -10 }, { deltaX: 4 }, { deltaY: -40 }, { deltaX: -20 }, { deltaY: 50 }];
      const timings = { work: [], frames: [] };
      let last = await frame();
      for (const step of steps.flatMap((each) => Array(50).fill(each))) {
        const start = performance.now();
        chart.dispatchEvent(new WheelEvent('wheel', { ...step, clientX: 800, bubbles: true, cancelable: true }));
        await Promise.resolve();
        timings.work.push(performance.now() - start);
        const now = await frame();
        timings.frames.push(now - last);
        last = now;
      }
      return timings;
    });
    report(`Pan and zoom over 100,000, by ${axis.toLowerCase()}: script`, spread(work));
    report('  and from frame to frame', spread(frames));
  }
  report(
    'Longest block of the extension host, meanwhile',
    `${(await askProbe(window, 'stop', 'longest=')).toFixed(0)} ms`,
  );
  await window.close();
}

/** The time from a click on a choice of the open quick pick to the page that `isDone` accepts. */
async function chooseAndTime(window, name, isDone, argument) {
  await window.quickPick.getByRole('option', { name }).first().hover();
  const frame = await (await window.timeline.main.elementHandle()).ownerFrame();
  await sleep(1000);
  const start = Date.now();
  await window.page.mouse.down();
  await window.page.mouse.up();
  await frame.waitForFunction(isDone, argument, { timeout: 300_000 });
  return Date.now() - start;
}

const showsRequests = (count) =>
  document.querySelector('.verdict').textContent.includes(`for ${count.toLocaleString('en')} requests`) &&
  document.querySelector('[role=option]').getAttribute('aria-setsize') === String(count);

/** Two recorded runs of one program, each with conversations of ten requests. Only the first has a clock. */
function twoRuns(requests) {
  const run = (id, day, tick) =>
    Array.from({ length: requests / 10 }, (_, number) => {
      const time = Date.UTC(2026, 2, day) + number * 200_000;
      const model = number % 2 ? 'claude-opus-4-1' : 'claude-sonnet-4-5';
      const agent = new Agent({ model, question: `Order ${number}: where is crate`, time });
      agent.run = { id, command: ['python', 'agent.py'], sourceVersion: id };
      const clocks = Array.from({ length: 10 }, (_, minute) => `09:0${minute}:00`);
      return tick ? agent.ticking(...clocks) : agent.healthy(10);
    }).join('');
  return { ...sources, '.cacheblame/1.jsonl': run('one', 1, true), '.cacheblame/2.jsonl': run('two', 9, false) };
}

async function filters(editor) {
  for (const requests of [100, 10_000]) {
    const window = await editor.open(editor.folder(twoRuns(requests)));
    const { timeline } = window;
    const size = `two runs of ${requests.toLocaleString('en')}`;
    await timeline.text('Fixed: Clock').waitFor({ timeout: 300_000 });
    const clickAndTime = async (button, ...args) => {
      await timeline.button(button, { exact: true }).click();
      return `${await chooseAndTime(window, ...args)} ms`;
    };
    report(`All runs, ${size}`, await clickAndTime('Run 2', /All runs/, showsRequests, 2 * requests));
    const isCompared = () => document.querySelector('.since')?.textContent.includes('Fixed: Clock');
    report('  the newest run, and its comparison', await clickAndTime('All runs', /Run 2/, isCompared));
    report('  filter by model', await clickAndTime('Filter', /opus/, showsRequests, requests / 2));
    report('  and by conversation', await clickAndTime('Filter', /Order \d*[13579]:/, showsRequests, 10));
    await window.close();
  }
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-probe-'));
const commands = ['start', 'stop', 'idle'].map((name) => ({ command: `probe.${name}`, title: `Probe ${name}` }));
const manifest = { name: 'probe', main: 'main.js', activationEvents: ['onStartupFinished'], contributes: { commands } };
const editor = await startEditor({ extensions: [packExtension(scratch, manifest, { 'main.js': probeSource })] });
try {
  const parts = { activation, gigabyte, diffs, manyTurns, filters };
  const chosen = process.argv.slice(2);
  for (const name of chosen.length > 0 ? chosen : Object.keys(parts)) await parts[name](editor);
} finally {
  await editor.stop();
  fs.rmSync(scratch, { recursive: true });
}
