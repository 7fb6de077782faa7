import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { lines, listen, open, read, scratch, write } from './support';

const records = [
  { id: 1, text: 'a "quoted" \\ }] \u2028 缓存 🙂', list: [{ a: [] }, { b: {} }] },
  { id: 2, text: 'ends in a backslash \\' },
  { id: 3, nested: { list: [[1], null] } },
];
const compact = records.map((record) => JSON.stringify(record));
const pretty = records.map((record) => JSON.stringify(record, null, 2));
const clean = `${compact.join('\n')}\n`;

test.each([
  ['JSON lines', clean, [1, 2, 3]],
  ['CRLF', clean.replaceAll('\n', '\r\n'), [1, 2, 3]],
  ['a byte order mark', `\ufeff${clean}`, [1, 2, 3]],
  ['files with marks, joined', compact.map((line) => `\ufeff${line}\n`).join(''), [1, 2, 3]],
  ['blank lines', `\n${compact.join('\n \t\n')}\n\n`, [2, 4, 6]],
  ['no last newline', clean.trimEnd(), [1, 2, 3]],
  ['no newlines at all', compact.join(''), [1, 1, 1]],
  ['commas after the lines', compact.join(',\n'), [1, 2, 3]],
  ['the NULs of a sparse file', `\0\0\0${clean}`, [1, 2, 3]],
  ['an array on one line', JSON.stringify(records), [1, 1, 1]],
  ['an array with an element a line', `[\n${compact.join(',\n')}\n]\n`, [2, 3, 4]],
  ['an array that is never closed', `[${compact.join(',\n')},\n`, [1, 2, 3]],
  ['an array a line', `[${compact[0]}]\n[${compact[1]}, ${compact[2]}]\n`, [1, 2, 2]],
  ['a pretty array', JSON.stringify(records, null, 2), [2, 14, 18]],
  [
    'a pretty array with a mark, tabs and CRLF',
    `\ufeff${JSON.stringify(records, null, '\t').replaceAll('\n', '\r\n')}`,
    [2, 14, 18],
  ],
  ['pretty values', pretty.join('\n'), [1, 13, 17]],
  ['pretty values without indentation', pretty.join('\n').replace(/\n +/g, '\n'), [1, 13, 17]],
  ['a logger’s prefix', compact.map((line) => `INFO:root:${line}\n`).join(''), [1, 2, 3]],
  ['a prefix and a suffix', compact.map((line) => `[12:00] msg="call" {main} ${line} [id=7]\n`).join(''), [1, 2, 3]],
  ['gzip', gzipSync(clean), [1, 2, 3]],
  ['gzip in several members', Buffer.concat(compact.map((line) => gzipSync(`${line}\n`))), [1, 2, 3]],
])('reads %s', async (_, content, starts) => {
  const heard = await read(content);
  expect(heard.placed()).toEqual(records.map((record, index) => [starts[index], record]));
  expect(heard.skips).toEqual([]);
  expect(heard.recalled()).toEqual([1, 2, 3]);
  expect(heard.logs.statuses()).toMatchObject([{ state: 'ready', bytesRead: Buffer.from(content).length }]);
});

test('a document is one record, even with its list written a line at a time', async () => {
  const heard = await read(`{"data": [\n${compact.join(',\n')}\n]}\n`);
  expect(heard.placed()).toEqual([[1, { data: records }]]);
});

test.each(['', '\n', '[]\n'])('%j is an empty log', async (content) => {
  const heard = await read(content);
  expect([heard.records, heard.skips, heard.states()]).toEqual([[], [], [['log.jsonl', 'ready']]]);
});

describe.each([0, 1, 3])('after %i good lines', (position) => {
  test.each(
    [
      ['Requests of the day', 'not-json'],
      ['[INFO] started, with "a quote', 'not-json'],
      ['[2026-09-01] started [ok]', 'not-json'],
      ['{draft} notes', 'not-json'],
      ['{"id": oops}', 'not-json'],
      ['xt":"the front is lost"},{"id":9}]}', 'not-json'],
      ['{', 'cut-line'],
      ['{"id":9,"text":"cut in a str', 'cut-line'],
      ['{"id":9,"text":"cut in an escape \\', 'cut-line'],
      ['{"id":9,"request":', 'cut-line'],
      ['{"id":9,', 'cut-line'],
      ['{"id":9,"list":[', 'cut-line'],
      ['{"id":9,"list":[{"a":1}', 'cut-line'],
      ['{"id":9,"list":[{"id":1},{"id":2}', 'cut-line'],
      ['{"id":9,"request":{"model":"m"}', 'cut-line'],
      ['INFO {"id":9,"list":[', 'cut-line'],
      ["INFO:root:{'model': 'm', 'messages': [{'role': 'user'}]}", 'damaged-call'],
      ['{"messages":[{"role":"user"}],"stream":True}', 'damaged-call'],
      ['text"}],"usage":{"input_tokens":3}}', 'damaged-call'],
      [`${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'too-deep'],
      [`${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`, 'too-deep'],
      ['{"a":'.repeat(100_000), 'too-deep'],
    ].map(([line, reason]) => [line.slice(0, 40), reason, line]),
  )('%j costs its line, as %s', async (_, reason, line) => {
    const heard = await read(`${compact.toSpliced(position, 0, line).join('\n')}\n`);
    expect(heard.skips).toEqual([[position + 1, reason]]);
    expect(heard.placed()).toEqual(records.map((record, index) => [index + (index < position ? 1 : 2), record]));
  });
});

test('a whole record after a line that is cut anywhere is read, and the cut is reported', async () => {
  const cuts = Array.from({ length: compact[0].length - 1 }, (_, length) => compact[0].slice(0, length + 1));
  const heard = await read(cuts.map((cut) => `${cut}${compact[1]}\n`).join(''));
  expect(heard.placed()).toEqual(cuts.map((_, index) => [index + 1, records[1]]));
  expect(heard.skips).toEqual(cuts.map((_, index) => [index + 1, 'cut-line']));
  expect(heard.recalled()).toEqual(cuts.map(() => 2));
});

test.each([10, 10_000])('Python’s NaN and Infinity are null, but not in a text of %i characters', async (length) => {
  const text = '" NaN, -Infinity \\'.padEnd(length, 'é');
  const heard = await read(`{"a": NaN, "text": ${JSON.stringify(text)}, "list": [-Infinity,Infinity]}\n`);
  expect([heard.placed(), heard.skips]).toEqual([[[1, { a: null, text, list: [null, null] }]], []]);
});

test('values that are not objects are left to the sink', async () => {
  expect((await read('null\n[1, 2]\n"text"\n[]\n')).placed()).toEqual([
    [1, null],
    [2, [1, 2]],
    [3, 'text'],
    [4, []],
  ]);
  expect((await read('[\nnull,\n{"id": 1}, "a, b", 7]')).placed()).toEqual([
    [2, null],
    [3, { id: 1 }],
    [3, 'a, b'],
    [3, 7],
  ]);
});

test('a bad element of an array costs that element', async () => {
  const deep = `{"a":${'['.repeat(600)}${']'.repeat(600)}}`;
  const oneLine = await read(`[${compact[0]},${deep},${compact[2]}]`);
  expect([oneLine.ids(), oneLine.skips]).toEqual([[1, 3], [[1, 'too-deep']]]);
  const indented = JSON.stringify(records, null, 2);
  const badToken = await read(indented.replace('"id": 2', '"id": two'));
  expect([badToken.placed(), badToken.skips]).toEqual([
    [
      [2, records[0]],
      [18, records[2]],
    ],
    [[14, 'not-json']],
  ]);
  const openString = await read(indented.replace('🙂",', ''));
  expect([openString.ids(), openString.skips]).toEqual([[2, 3], [[2, 'cut-line']]]);
  const cut = await read(indented.slice(0, -20));
  expect([cut.ids(), cut.skips]).toEqual([[1, 2], [[18, 'cut-line']]]);
});

test.each([
  [Buffer.from(`\ufeff${clean}`, 'utf16le'), 'wrong-encoding'],
  [Buffer.from(`\ufeff${clean}`, 'utf16le').swap16(), 'wrong-encoding'],
  [Buffer.from('28b52ffd0a0a0a41', 'hex'), 'bad-archive'],
  [Buffer.from('1f8b0a0a0a41', 'hex'), 'bad-archive'],
])('a file that cannot be read as it is gets one message (%#)', async (content, reason) => {
  const heard = await read(content);
  expect([heard.records, heard.skips]).toEqual([[], [[0, reason]]]);
});

test('a cut archive keeps what it holds', async () => {
  const ids = Array.from({ length: 20_000 }, (_, index) => index);
  const archive = gzipSync(lines(...ids));
  const heard = await read(archive.subarray(0, archive.length / 2), 'log.jsonl.gz');
  expect(heard.records.length).toBeGreaterThan(9000);
  expect(heard.ids()).toEqual(ids.slice(0, heard.records.length));
  expect(heard.skips).toContainEqual([0, 'bad-archive']);
});

test.each([
  ['lines', (all) => all.map((record) => JSON.stringify(record)).join('\n')],
  ['one line', (all) => JSON.stringify(all)],
  ['a pretty array', (all) => JSON.stringify(all, null, 1)],
  ['gzip', (all) => gzipSync(JSON.stringify(all), { level: 1 })],
])('records longer than a window, and across its ends, are read from %s', async (_, spell) => {
  const all = Array.from({ length: 60 }, (_, id) => ({ id, text: '\\"é'.repeat(id === 30 ? 700_000 : 20_001 + id) }));
  const heard = await read(spell(all));
  expect(heard.records.every(({ value }, id) => value.text === all[id].text)).toBe(true);
  expect([heard.recalled(), heard.skips]).toEqual([all.map(({ id }) => id), []]);
});

test('a line over the limit is skipped without being held', async () => {
  const file = write(scratch()('log.jsonl'), `${lines(1)}{"text":"`);
  // The hole of a sparse file costs no disk.
  fs.truncateSync(file, 257 << 20);
  fs.appendFileSync(file, `"}\n${lines(3)}`);
  let most = 0;
  const ids = [];
  const before = process.memoryUsage().arrayBuffers;
  const heard = listen({
    record({ id }) {
      ids.push(id);
      most = Math.max(most, process.memoryUsage().arrayBuffers - before);
    },
  });
  await heard.logs.open([file], { follow: false });
  expect([ids, heard.skips]).toEqual([[1, 3], [[2, 'too-long']]]);
  expect(most).toBeLessThan(16 << 20);
});

test('a line that the sink skims is not parsed', async () => {
  const skimmed = [];
  const heard = listen({
    skim(bytes, start, { line, length }) {
      const text = bytes.toString('utf8', start, start + length);
      return text.includes('2') && skimmed.push([line, text]) > 0;
    },
  });
  await heard.logs.open([write(scratch()('log.jsonl'), lines(1, 2, 3))], { follow: false });
  expect([heard.ids(), skimmed]).toEqual([[1, 3], [[2, '{"id":2}']]]);
});

test('a record is read again from inside the sink, after an append, and never as another', async () => {
  const file = write(scratch()('log.jsonl'), lines(1, 2));
  const again = [];
  const inside = listen({ record: (_, place) => again.push(inside.files[0].recordAt(place).id) });
  await inside.logs.open([file], { follow: false });
  expect(again).toEqual([1, 2]);

  const heard = await open(file);
  fs.appendFileSync(file, lines(3));
  expect(heard.recalled()).toEqual([1, 2]);
  write(file, lines(4, 5, 6, 7));
  expect(heard.recalled()).not.toContain(4);
  await heard.until(() => expect(heard.recalled()).toEqual([undefined, undefined]));
});

test('records of any length are read again in any order, from many logs in turn', async () => {
  const at = scratch();
  const record = (id) => `${JSON.stringify({ id, text: 'x'.repeat([10, 9000, 70_000, 140_000][id % 4]) })}\n`;
  for (let log = 0; log < 20; log++)
    write(at(`${log}.jsonl`), [0, 1, 2, 3, 4].map((n) => record(log * 5 + n)).join(''));
  const { records } = await open(at());
  const shuffled = records.map((_, i) => records[(i * 37) % 100]);
  const asked = [...records, ...shuffled, ...records.toReversed()];
  expect(asked).toHaveLength(300);
  expect(asked.map(({ file, place }) => file.recordAt(place)?.id)).toEqual(asked.map(({ value }) => value.id));
});

test('a long read lets other work in, and can be cancelled', async () => {
  const folder = scratch();
  const count = 400_000;
  write(folder('a.jsonl'), lines('x'.repeat(50)).repeat(count));
  write(folder('b.jsonl'), lines(1));
  const heard = listen();
  const opened = heard.logs.open([folder()], { follow: false });
  while (heard.records.length === 0) await new Promise(setImmediate);
  heard.logs.cancel();
  await opened;
  expect(heard.records.length).toBeLessThan(count);
  expect([heard.states(), heard.settled]).toEqual([
    [
      ['a.jsonl', 'cancelled'],
      ['b.jsonl', 'cancelled'],
    ],
    1,
  ]);
  expect(heard.files[0].recordAt(heard.records[0].place)).toEqual({ id: 'x'.repeat(50) });
});

test('a record that is read again shares what it repeats', async () => {
  const messages = [{ text: 'long '.repeat(2000) }];
  const heard = await read(JSON.stringify({ messages }));
  const [{ file, place, value }] = heard.records;
  expect(file.recordAt(place).messages[0]).toBe(value.messages[0]);
});
