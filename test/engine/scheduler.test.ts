import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { generate } from '../bench/workloads.mjs';
import { analyse, scratchFile, toLines } from '../support/traffic';

const COUNT = 2000;
const record = (index) => ({
  timestamp: 1_790_000_000 + index,
  conversation: 'one',
  usage: {
    input_tokens: 3,
    cache_read_input_tokens: index % 100 ? 5000 : 0,
    cache_creation_input_tokens: index % 100 ? 0 : 5000,
  },
  model: 'claude-sonnet-4-6',
});
const inOrder = Array.from({ length: COUNT }, (_, index) => record(index));

/** Opens two logs, the second older than the first, on a clock by which every slice of the analysis runs out at once. */
async function openBackwards(onBacklog) {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 30));
  const files = [inOrder.slice(COUNT / 2), inOrder.slice(0, COUNT / 2)].map((records) => {
    const file = scratchFile();
    fs.writeFileSync(file, toLines(records));
    return file;
  });
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => (engine.close(), clock.mockRestore()));
  let isOpen = false;
  const opened = engine.open(files, { follow: false }).then(() => (isOpen = true));
  while (!isOpen) {
    await new Promise(setImmediate);
    const { turns } = engine.reading();
    if (turns > COUNT / 2 && turns < COUNT) onBacklog(engine);
  }
  await opened;
  return engine;
}

test('logs that are not in time order count as being read until they are analysed, and calls are answered', async () => {
  const seen = [];
  const engine = await openBackwards((running) => seen.push(running.reading()));
  expect(seen.length).toBeGreaterThan(3);
  for (const { logs, turns, analysed } of seen) {
    expect(logs.map(({ state, bytesRead, bytesTotal }) => [state, bytesTotal - bytesRead])).toEqual(
      Array(2).fill(['reading', 0]),
    );
    expect(analysed).toBeCloseTo(turns / COUNT, 2);
  }
  expect(engine.reading().analysed).toBeUndefined();
  expect(engine.reading().logs.map(({ state }) => state)).toEqual(['ready', 'ready']);
  expect(engine.overview().totals).toEqual((await analyse(inOrder)).totals);
});

test('that analysis can be cancelled', async () => {
  const engine = await openBackwards((running) => running.cancel());
  const { turns, logs } = engine.reading();
  expect(turns).toBeLessThan(COUNT);
  expect(logs.map(({ state }) => state)).toEqual(['cancelled', 'cancelled']);
});

test('lines in the order in which calls end give the findings of the same lines in time order', async () => {
  const file = scratchFile();
  const { breaks } = generate('late', file, { scale: 0.06 });
  const records = fs
    .readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const conclusions = async (list) => {
    const { findings, totals } = await analyse(list);
    const found = findings.map(({ line, cause, lostTokens }) => `${list[line - 1].timestamp} ${cause} ${lostTokens}`);
    return { found: found.sort(), totals };
  };
  const sorted = records.toSorted((a, b) => Date.parse(a.timestamp) - Date.parse(b.timestamp));
  expect(breaks.length).toBeGreaterThan(2);
  expect(sorted).not.toEqual(records);
  expect(await conclusions(records)).toEqual(await conclusions(sorted));
});

test('past the limit on requests, reading stops and says so', { timeout: 120_000 }, async () => {
  const file = scratchFile();
  fs.writeFileSync(file, '{"request":{"model":"m","messages":[]}}\n'.repeat(520_000));
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => engine.close());
  await engine.open([file], { follow: false });
  const skipped = [{ file, line: 0, reason: 'too-many-requests' }];
  expect(engine.reading()).toMatchObject({ turns: 500_000, skipped, logs: [{ state: 'ready' }] });
});
