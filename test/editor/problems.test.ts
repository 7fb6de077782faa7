import { test } from 'vitest';
import { chat, claude, history, SYSTEM, Traffic, toLines } from '../support/traffic';
import { LOG } from './support/agent.mjs';
import { textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();

async function pageFor(traffic) {
  const timeline = await (await editor.open(editor.folder({ [LOG]: toLines(traffic.records) }))).openTimeline();
  return { timeline, page: textOf(timeline.root.locator('body')) };
}

test('a break behind the first is shown with its own saving', async () => {
  const request = (i) => chat(history(i), { system: `Trace ${i}f3a9c2e\nTime: 09:0${i}\n${SYSTEM}` });
  const { timeline } = await pageFor(new Traffic().each(4, request));
  await textOf(timeline.group('Fix first')).toContain('Changing id in the system prompt');
  await timeline.button(/Clock in the system prompt/).click();
  await textOf(timeline.group('Then')).toMatch(
    /“Changing id in the system prompt” breaks the cache first[^]*from 0% to 7\d%/,
  );
});

test('a setting that switches back and forth, and variants of one prefix', async () => {
  const traffic = new Traffic()
    .each(3, (i) => chat(history(i), { reasoning_effort: i === 1 ? 'high' : 'low' }))
    .each(3, (i) => claude(history(0, { seed: i }), { system: `Region ${'NSE'[i]}\n${SYSTEM.toUpperCase()}` }));
  const { timeline, page } = await pageFor(traffic);
  await page.toContain('3 conversations use 3 variants of one static prefix');
  await timeline.button(/Setting changed/).click();
  await page.toContain('The value switches back and forth.');
});
