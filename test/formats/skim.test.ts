import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tryParse } from '../../src/common/json';
import { Skimmer } from '../../src/formats/skim/skimmer';
import { openLogs } from './read-log';
import { transcript } from './transcript-lines';

const TRAPS = ['"}],"usage":{"input_tokens":9}}', '"type":"assistant"', '\\', '\n', '你好😀', '}}', 'x'.repeat(300)];
const text = fc.array(fc.constantFrom(...TRAPS), { maxLength: 3 }).map((parts) => parts.join(''));

const orders = {
  written: (entries) => entries,
  reversed: (entries) => entries.toReversed(),
  sorted: (entries) => entries.toSorted(([a], [b]) => a.localeCompare(b)),
};

function write(value, order, space) {
  if (Array.isArray(value)) return `[${value.map((item) => write(item, order, space)).join(`,${space}`)}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = order(Object.entries(value)).map(([key, part]) => `"${key}":${space}${write(part, order, space)}`);
  return `{${members.join(`,${space}`)}}`;
}

/** With ids of the real shape, which a layout passes by their length. */
function withUuids(line) {
  const uuid = (id) => id && `0000aaaa-0000-4000-8000-${id.slice(1).padStart(12, '0')}`;
  return { ...line, parentUuid: uuid(line.parentUuid), uuid: uuid(line.uuid) };
}

function session(texts, common = {}) {
  const { user, reply, boundary } = transcript(common);
  return texts.flatMap((words, n) => {
    const input = { usage: { input_tokens: 7 }, list: [words] };
    const message = {
      content: [{ type: 'tool_use', input }],
      diagnostics: n % 7 ? null : { cache_miss_reason: { type: `kind ${n % 3}` } },
    };
    return [
      user(n % 2 ? words : [{ type: 'tool_result', content: words }], n % 3 ? {} : { toolUseResult: input }),
      reply(n, [1, n * 10, 10, 1], { message }),
      reply(n, [1, n * 10, 10, 5], { message, ...(n % 5 ? {} : { wireToolInputs: input }) }),
      ...(n % 11 ? [] : [boundary()]),
    ].map(withUuids);
  });
}

function readLines(lines, skim) {
  const logs = openLogs({ skim });
  logs.log()(lines);
  return { calls: logs.calls(), skipped: logs.skipped, parsed: logs.stats.parsed };
}

test('skimming gives what parsing gives, whatever the key order, spacing and text', () => {
  const styles = [fc.constantFrom(...Object.values(orders)), fc.constantFrom('', ' ')];
  const common = fc.constantFrom({}, { isSidechain: true }, { isSidechain: true, agentId: 'a' }, { cwd: 'C:\\中' });
  fc.assert(
    fc.property(
      fc.array(text, { minLength: 150, maxLength: 150 }),
      ...styles,
      common,
      (texts, order, space, fields) => {
        const lines = session(texts, fields).map((line) => write(line, order, space));
        const skimmed = readLines(lines, true);
        const parsed = readLines(lines, false);
        expect(skimmed.calls).toEqual(parsed.calls);
        expect(skimmed.calls).toHaveLength(150);
        expect(skimmed.parsed).toBeLessThan(0.8 * lines.length);
      },
    ),
    { seed: 1, numRuns: 25 },
  );
});

/** JSON texts, few enough to come again from line to line. Some are no JSON. */
const SCALARS = String.raw`0 7 17 120 -3 0.25 1e3 9007199254740993 -0 007 1. 1-2 true null nul
  "a" "ba" "" "a,}" "é中😀" "\u00e9\n" "\\" "\",\"b\":\"a" "\x"`.split(/\s+/);
const LONG = ['', '1', '"],\\"usage\\":{"', '{"usage":{"a":9}},[]', `"${'x'.repeat(500)}"`];

function lineOf([id, cwd, first, a, b, c, d, second, at, branch], space) {
  const [colon, comma] = [`:${space}`, `,${space}`];
  const object = (members) =>
    `{${Object.entries(members)
      .map(([key, json]) => `"${key}"${colon}${String(json)}`)
      .join(comma)}}`;
  const usage = object({ a, some_longer_key: b, none: '{}', list: `[${c}${comma}${object({ d })}]` });
  return object({ id, cwd, content: `[${first}]`, usage, result: `[${second}]`, at, branch });
}

test('the fields of a line are what JSON.parse gives, however little differs from the line before', () => {
  const [scalar, long] = [SCALARS, LONG].map((texts) => fc.constantFrom(...texts));
  const unwanted = scalar.filter((json) => tryParse(json) !== undefined);
  const choices = [scalar, unwanted, long, scalar, scalar, scalar, scalar, long, scalar, unwanted];
  const edit = fc.oneof(...choices.map((choice, index) => fc.tuple(fc.constant(index), choice)));
  const edits = fc.array(fc.array(edit, { maxLength: 3 }), { minLength: 100 });
  fc.assert(
    fc.property(edits, fc.constantFrom('', ' '), (rounds, space) => {
      const skimmer = new Skimmer({ kinds: [], usageMark: '_key', fields: () => ['id', 'usage', 'at'] });
      let values = ['"x"', '"y"', '', '1', '2', '3', '4', '', '5', '"z"'];
      const sample = lineOf(values, space);
      while (!skimmer.match(Buffer.from(sample), 0, sample.length)) skimmer.learn(JSON.parse(sample));
      const lines = rounds.map((round) => {
        const edited = Object.assign([...values], Object.fromEntries(round));
        if (tryParse(lineOf(edited, space))) values = edited;
        return lineOf(edited, space);
      });
      const bytes = Buffer.from(lines.join('\n'));
      let start = 0;
      for (const line of lines) {
        const [parsed, length] = [tryParse(line), Buffer.byteLength(line)];
        expect(skimmer.match(bytes, start, length)).toEqual(
          parsed && { id: parsed.id, usage: parsed.usage, at: parsed.at },
        );
        start += length + 1;
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

/** The first has no parent. */
function replies() {
  const { reply } = transcript();
  const message = { content: [{ type: 'tool_use', input: { a: [1] } }], diagnostics: null };
  return [1000, 1001, 1002].map((n) => withUuids(reply(n, [1, 2, 3, 4], { message })));
}

test('a reply that is cut anywhere, or runs into the next line, is reported and not counted', () => {
  const lines = session(Array(400).fill('Text.')).map((line) => JSON.stringify(line));
  const [first, whole, next] = replies().map((line) => JSON.stringify(line));
  const cuts = Array.from({ length: whole.length - 1 }, (_, i) => whole.slice(0, i + 1));
  const broken = [...cuts, ...[first, next].map((line) => whole.slice(0, whole.indexOf('tool_use')) + line)];
  const { calls, skipped } = readLines([...lines, ...broken], true);
  expect(calls).toHaveLength(400);
  expect(skipped).toHaveLength(broken.length);
});

test.each(Object.keys(orders))('a cut reply does not get the ids or counts of the next, with keys %s', (name) => {
  const spell = (line) => write(line, orders[name], '');
  const lines = session(Array(400).fill('Text.')).map(spell);
  const [, whole, next] = replies().map(spell);
  const { calls, skipped } = readLines([...lines, whole.slice(0, whole.indexOf('"input":')) + next], true);
  expect([calls.length, skipped.length]).toEqual([400, 1]);
});
