import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { follow, lines, open, scratch, write } from './support';

/** Follows the source, or else the one file `log.jsonl`, which starts with this content. */
async function tail(content, source = 'log.jsonl') {
  const folder = scratch();
  const file = write(folder('log.jsonl'), content);
  const heard = await follow(folder(source));
  const caughtUp = (of = file) =>
    heard.until(() => {
      const status = heard.logs.statuses().find((log) => log.path === of);
      expect(status).toMatchObject({ state: 'ready', bytesRead: fs.statSync(of).size });
    });
  const append = (text) => {
    fs.appendFileSync(file, text);
    return caughtUp();
  };
  return Object.assign(heard, { folder, file, caughtUp, append });
}

test('a half-written line waits, and a whole one without its newline is read once', async () => {
  const log = await tail(`${lines(1)}{"id":`);
  expect([log.ids(), log.skips]).toEqual([[1], []]);
  await log.append('2}');
  expect(log.ids()).toEqual([1, 2]);
  await log.append(`\nbad\n${lines(4)}`);
  expect([log.records.map(({ place }) => place.line), log.skips]).toEqual([[1, 2, 4], [[3, 'not-json']]]);
});

test('equal lines are all counted', async () => {
  const log = await tail(lines(1, 1));
  await log.append(lines(1));
  write(log.file, '');
  await log.caughtUp();
  await log.append(lines(1, 1, 1, 1));
  expect(log.ids()).toEqual([1, 1, 1, 1]);
});

test('nothing is said while nothing happens', async () => {
  const log = await tail(lines(1), '');
  const before = [log.progress, log.settled];
  write(log.folder('notes.txt'), 'not a log');
  await sleep(1300);
  expect([log.progress, log.settled]).toEqual(before);
});

describe('a file that is written again', () => {
  test.each([
    ['shorter', [5]],
    ['as long', [5, 6]],
    ['longer', [5, 6, 7]],
  ])('%s, with other records, is a new log', async (_, ids) => {
    const log = await tail(lines(1, 2));
    write(log.file, lines(...ids));
    await log.sees(1, 2, ...ids);
    expect([log.files.length, log.records[2].place.line]).toEqual([2, 1]);
    expect(log.recalled()).toEqual([undefined, undefined, ...ids]);
  });

  test('with the same records and more goes on, even when it is seen empty and half written', async () => {
    const content = `title\n${lines(1, 2)}`;
    const log = await tail(content);
    write(log.file, '');
    await log.caughtUp();
    await log.append(content.slice(0, -4));
    await log.append(content.slice(-4) + lines(3));
    expect(log.recalled()).toEqual([1, 2, 3]);
    expect(log.records.map(({ file }) => file)).toEqual(Array(3).fill(log.files[0]));
  });

  test('as an array with one more element gives that element', async () => {
    const array = (...ids) =>
      JSON.stringify(
        ids.map((id) => ({ id })),
        null,
        2,
      );
    const log = await tail(array(1, 2));
    write(log.file, array(1, 2, 3));
    await log.sees(1, 2, 3);
    expect(log.recalled()).toEqual([1, 2, 3]);
  });

  test.each([
    ['more', [1, 2, 3, 4], [1, 2, 3, 4]],
    ['its head cut off', [3, 4], [undefined, undefined, 3, 4]],
    ['a record put first', [4, 1, 2, 3], [1, 2, 3, 4]],
  ])('by an atomic replacement with %s counts each record once', async (_, ids, recalled) => {
    const log = await tail(lines(1, 2, 3));
    fs.renameSync(write(log.folder('new'), lines(...ids)), log.file);
    await log.sees(1, 2, 3, 4);
    await log.append(lines(5));
    expect(log.recalled()).toEqual([...recalled, 5]);
  });

  test('in the middle never gives one record for another', async () => {
    const padding = 'x'.repeat(3000);
    const log = await tail(lines(`${padding}a`, 2, `${padding}b`));
    write(log.file, lines(`${padding}a`, 7, `${padding}b`, 4));
    expect(log.recalled()[1]).toBeUndefined();
  });
});

describe('rotation', () => {
  test('finishes the old file, even what is written to it afterwards', async () => {
    const log = await tail(lines(1));
    fs.appendFileSync(log.file, lines(2));
    fs.renameSync(log.file, log.folder('old'));
    write(log.file, lines(3));
    await log.sees(1, 2, 3);
    fs.appendFileSync(log.folder('old'), lines(4));
    await log.sees(1, 2, 3, 4);
    expect(log.recalled()).toEqual([1, 2, 3, 4]);
  });

  test('to a name that is also followed reads nothing twice, and says where the records went', async () => {
    const log = await tail(lines(1), '*.jsonl');
    for (const id of [2, 3, 4]) {
      if (id > 2) fs.renameSync(log.folder('log.1.jsonl'), log.folder('log.2.jsonl'));
      fs.renameSync(log.file, log.folder('log.1.jsonl'));
      write(log.file, lines(id));
      await log.until(() => expect(log.records.at(-2)?.file.path).toBe(log.folder('log.1.jsonl')));
      await log.until(() => expect(log.ids().at(-1)).toBe(id));
    }
    await log.until(() => expect(log.records[1].file.path).toBe(log.folder('log.2.jsonl')));
    expect(log.ids()).toEqual([1, 2, 3, 4]);
    expect(log.recalled().slice(1)).toEqual([2, 3, 4]);
  });

  test('leaves no missing log behind a mere rename', async () => {
    const log = await tail(lines(1), '');
    fs.renameSync(log.file, log.folder('other.jsonl'));
    await log.until(() => expect(log.states()).toEqual([['other.jsonl', 'ready']]));
    expect(log.ids()).toEqual([1]);
  });

  test.each([true, false])('by copying and truncating loses nothing (copy seen first: %s)', async (seenFirst) => {
    const log = await tail(lines(1), '');
    const copy = log.folder('log.1.jsonl');
    fs.appendFileSync(log.file, lines(2));
    fs.copyFileSync(log.file, copy);
    if (seenFirst) await log.caughtUp(copy);
    write(log.file, lines(3));
    await log.caughtUp(copy);
    await log.until(() => expect(log.ids()).toContain(3));
    await log.append(lines(4));
    expect([log.ids().sort((a, b) => a - b), log.recalled()]).toEqual([[1, 2, 3, 4], log.ids()]);
  });

  test('into an archive reads nothing twice', async () => {
    const log = await tail(lines(1, 2), '');
    const archive = write(log.folder('log.1.jsonl.gz'), gzipSync(lines(1, 2)));
    fs.rmSync(log.file);
    await log.caughtUp(archive);
    expect(log.recalled()).toEqual([1, 2]);
  });

  test('is not mistaken for a new log that only begins like another', async () => {
    const log = await tail(lines('header', 1), '');
    const other = write(log.folder('other.jsonl'), lines('header', 2));
    await log.sees('header', 1, 'header', 2);
    expect(log.records.map(({ file }) => file.path)).toEqual([log.file, log.file, other, other]);
  });
});

test.each(['a/b/log.jsonl', 'a', 'a/*/*.jsonl', '**/*.jsonl'])(
  '%s is found when it appears, and after it was deleted',
  async (source) => {
    const folder = scratch();
    const heard = await follow(folder(source));
    write(folder('a/b/log.jsonl'), lines(1));
    await heard.sees(1);
    fs.rmSync(folder('a'), { recursive: true });
    await heard.until(() => expect(heard.states()).toContainEqual(['log.jsonl', 'missing']));
    write(folder('a/b/log.jsonl'), lines(2));
    await heard.sees(1, 2);
    await heard.until(() => expect(heard.states()).toEqual([['log.jsonl', 'ready']]));
  },
);

test('an unreadable log says why, and recovers', async () => {
  const file = scratch()('log.jsonl');
  // Unlike a lack of permission, a loop stops every user.
  fs.symlinkSync(file, file);
  const heard = await follow(file);
  expect(heard.logs.statuses()).toMatchObject([{ state: 'unreadable', error: 'ELOOP' }]);
  fs.rmSync(file);
  write(file, lines(1));
  await heard.sees(1);
  expect(heard.logs.statuses()).toEqual([{ path: file, state: 'ready', bytesRead: 9, bytesTotal: 9 }]);
});

test('a link is followed to each file that it names', async () => {
  const folder = scratch();
  const link = folder('latest.jsonl');
  fs.symlinkSync(write(folder('runs/1'), lines(1)), link);
  const heard = await follow(link);
  fs.appendFileSync(folder('runs/1'), lines(2));
  await heard.sees(1, 2);
  fs.rmSync(link);
  fs.symlinkSync(write(folder('runs/2'), lines(3)), link);
  await heard.sees(1, 2, 3);
});

test('an archive that is still being written is not called damaged', async () => {
  const ids = Array.from({ length: 500 }, (_, index) => index);
  const archive = gzipSync(lines(...ids));
  const log = await tail(archive.subarray(0, archive.length / 2));
  await log.append(archive.subarray(archive.length / 2));
  await log.sees(...ids);
  expect(log.skips).toEqual([]);
});

test('tailing in any chunks equals one full read', async () => {
  const value = fc.dictionary(fc.string({ maxLength: 3 }), fc.jsonValue({ maxDepth: 2, stringUnit: 'grapheme' }), {
    maxKeys: 3,
  });
  const entry = fc.oneof(
    value.map((record) => JSON.stringify(record)),
    value.map((record) => JSON.stringify(record, null, 2)),
    fc.tuple(fc.array(value, { maxLength: 3 }), fc.nat(2)).map(([list, indent]) => JSON.stringify(list, null, indent)),
    fc.tuple(value, fc.nat(30)).map(([record, length]) => JSON.stringify(record).slice(0, length)),
    fc.constantFrom(
      '',
      '\ufeff',
      'null',
      '[INFO] a title',
      '{"a":"\\\\\\"\\\\"}',
      '{"a":1} and more',
      '{"a":1}{"a":1}',
    ),
  );
  const content = fc.tuple(fc.array(entry, { maxLength: 8 }), fc.constantFrom('\n', '\r\n'));
  const folder = scratch();
  let run = 0;
  const agrees = async ([entries, newline], sizes) => {
    // The last lines settle whatever a cut one left open.
    const bytes = Buffer.from([...entries, '{"end":1}', '{"end":2}', ''].join(newline));
    const file = write(folder(path.join(String(run++), 'log.jsonl')), '');
    const tailed = await follow(file);
    for (let [at, turn] = [0, 0]; at < bytes.length; turn++) {
      const end = Math.min(bytes.length, at + sizes[turn % sizes.length]);
      fs.appendFileSync(file, bytes.subarray(at, end));
      at = end;
      while (tailed.logs.statuses()[0].bytesRead < at) await new Promise(setImmediate);
    }
    const whole = await open(file);
    expect([tailed.placed(), tailed.skips]).toEqual([whole.placed(), whole.skips]);
    expect(whole.placed().at(-1)[1]).toEqual({ end: 2 });
    expect(tailed.records.map(({ file, place }) => file.recordAt(place))).toEqual(
      whole.records.map(({ value }) => value),
    );
    for (const { logs } of [tailed, whole]) logs.close();
  };
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 5 });
  await fc.assert(fc.asyncProperty(content, sizes, agrees), { seed: 1, numRuns: 150 });
});
