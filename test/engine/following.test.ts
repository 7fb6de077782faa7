import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Analyser } from '../../src/analysis/analyser';
import { loadHash } from '../../src/common/hash';
import { Session } from '../../src/engine/session';
import { cacheblame } from '../../src/formats/cacheblame';
import { claudeUsage } from '../formats/read-log';
import { scratch, write } from '../log/support';

await loadHash();

const line = (n) =>
  `${JSON.stringify({ timestamp: 1_790_000_000 + n, response: { model: 'claude-sonnet-4-6', usage: claudeUsage(n, 5000, 0, 1) } })}\n`;

async function follow(content) {
  const file = write(scratch()('log.jsonl'), content);
  const session = new Session({}, 0, () => {});
  onTestFinished(() => session.close());
  await session.open([file], { follow: true });
  const { index, timeline } = session.store;
  return {
    file,
    session,
    turns: timeline.turns,
    has: (count) => vi.waitFor(() => expect(timeline.turns).toHaveLength(count), { timeout: 5000 }),
    locate: (at) => index.originOf(timeline.turns[at]).locate(),
    skipped: () => session.skipped.map((one) => `${path.basename(one.file)}:${one.line} ${one.reason}`),
  };
}

test('records and skipped lines go with a file that is rotated', async () => {
  const log = await follow(`${line(1)}oops\n{"a":1}\n`);
  fs.renameSync(log.file, `${log.file}.1`);
  write(log.file, line(2));
  await log.has(2);
  await vi.waitFor(() => expect(log.skipped()).toEqual(['log.jsonl.1:2 not-json', 'log.jsonl.1:3 not-a-record']));
  expect(log.locate(0)).toEqual({ text: line(1).trim(), path: `${log.file}.1` });
});

test('after a truncation, an old record is gone and is never another', async () => {
  const log = await follow(`${line(1)}oops\n`);
  write(log.file, line(2));
  await log.has(2);
  expect([log.locate(0), log.locate(1).path, log.skipped()]).toEqual([undefined, log.file, []]);
});

test('after the start of a file is cut off, its skipped lines have their new numbers', async () => {
  const rest = `${line(2)}{"a":1}\noops\n`;
  const log = await follow(`${line(1)}mended\n${rest}`);
  fs.renameSync(write(`${log.file}.new`, rest + line(3)), log.file);
  await log.has(3);
  expect(log.skipped()).toEqual(['log.jsonl:2 not-a-record', 'log.jsonl:3 not-json']);
  expect(log.locate(1)).toEqual({ text: line(2).trim(), path: undefined });
});

const lines = Array.from({ length: 60 }, (_, n) => line(n)).join('');

test('an error of the analysis costs one request, and is reported as ours', async () => {
  const analyse = Reflect.get(Analyser.prototype, 'analyse');
  const spy = vi.spyOn(Analyser.prototype, 'analyse').mockImplementation(function (turn) {
    analyse.call(this, turn);
    if (turn.id === 5) throw new Error('Planted');
  });
  onTestFinished(() => spy.mockRestore());
  const { session, turns, file } = await follow(lines);
  expect([turns.length, turns.filter(({ verdict }) => verdict), session.skipped]).toEqual([59, [], []]);
  expect(session.internalErrors).toEqual([{ file, line: 6, message: 'Error: Planted' }]);
});

test('so does an error of a reader', async () => {
  const open = cacheblame.open.bind(cacheblame);
  const spy = vi.spyOn(cacheblame, 'open').mockImplementation((...args) => {
    const reader = open(...args);
    return { read: (record, place) => reader.read(place.line === 6 ? null : record, place) };
  });
  onTestFinished(() => spy.mockRestore());
  const { session, turns } = await follow(lines);
  expect([turns.length, session.skipped, session.internalErrors.map(({ line }) => line)]).toEqual([59, [], [6]]);
});

test('a row that a later request changes is sent again', async () => {
  const { session, file, has } = await follow(line(1) + line(2));
  session.reviseRows();
  const { revision } = session;
  fs.appendFileSync(file, line(3));
  await has(3);
  expect(session.store.timeline.changedSince(revision)).toBe(2);
  vi.spyOn(session.summary.ledger, 'firstChangeSince').mockReturnValue(1);
  session.reviseRows();
  expect(session.store.timeline.changedSince(revision)).toBe(1);
});
