/** What the summary says where a log gives no certain counts, or no prices. */

import { test } from 'vitest';
import { chat, claude, history, SYSTEM, Traffic, toLines } from '../support/traffic';
import { LOG } from './support/agent.mjs';
import { countOf, textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor();

async function timelineOf({ records }) {
  return (await editor.open(editor.folder({ [LOG]: toLines(records) }))).introducedTimeline();
}

test('a gateway’s zeros are doubtful, and are neither health nor waste', async () => {
  const gateway = { url: 'https://gateway.example.com/v1/messages', billed: { read: 0, write: 0 } };
  const timeline = await timelineOf(
    new Traffic().each(
      4,
      (i) => claude(history(i)),
      () => gateway,
    ),
  );
  await textOf(timeline.summary).toMatch(/Some counts are doubtful[^]*wasted\s+unknown/);
  await countOf(timeline.summary.locator('.codicon-pass')).toBe(0);
  await textOf(timeline.group('Other misses')).toMatch(/cost unknown[^]*may use its cache and not report that/);
});

test('on the user’s own server, a break costs time and no money', async () => {
  // The server takes 2 ms for each token, and each of the three breaks loses about 4,000.
  const timings = { cache_n: 0, prompt_n: 4000, prompt_ms: 8000 };
  const traffic = new Traffic().each(
    4,
    (i) => chat(history(i, { size: 5 }), { model: 'qwen3-32b.gguf', system: `It is 09:1${i}.\n${SYSTEM}` }),
    () => ({ url: 'http://localhost:8080/v1/chat/completions', response: { timings } }),
  );
  const timeline = await timelineOf(traffic);
  await textOf(timeline.summary).toMatch(/1 problem breaks the cache[^]*time lost\s+24 s/);
  await textOf(timeline.group('Fix first')).toMatch(/Clock in the system prompt\s+24 s/);
  await textOf(timeline.main).not.toContain('$');
});
