import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tryParse } from '../../src/common/json';
import { Layouts } from '../../src/formats/skim/layouts';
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
    ];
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

test('a value that is taken from a line is what JSON.parse gives, and a wrong number fails the line', () => {
  const numbers = ['0', '7', '120', '-3', '0.25', '1e3', '1E+2', '9007199254740993', '007', '1.', '1-2', '-0'];
  const [number, word] = [fc.constantFrom(...numbers), fc.constantFrom('"a"', '"ab"', '"a,}"', '""', 'null')];
  const scalars = fc.tuple(number, word, number, number, fc.constantFrom('true', 'false'), number);
  const lineOf = ([a, b, c, d, e, f], space) =>
    `{"at":${f},"usage":{"a":${a},"b":${b},"none":{},"list":[${c},{"d":${d}}],"e":${e}}}`.replace(
      /(?<=["\d}\]l])[:,](?!\})/g,
      `$&${space}`,
    );
  fc.assert(
    fc.property(fc.array(scalars, { minLength: 20 }), fc.constantFrom('', ' '), (rows, space) => {
      const layouts = new Layouts({ kinds: [], fields: () => ['at', 'usage'] });
      const match = (line) => layouts.match(Buffer.from(line), 0, line.length);
      const sample = lineOf(['1', '"x"', '2', '3', 'true', '4'], space);
      while (!match(sample)) layouts.learn(JSON.parse(sample));
      for (const line of rows.map((row) => lineOf(row, space))) expect(match(line)).toEqual(tryParse(line));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('a reply that is cut anywhere, or runs into the next line, is reported and not counted', () => {
  const lines = session(Array(400).fill('Text.')).map((line) => JSON.stringify(line));
  const { reply } = transcript();
  const message = { content: [{ type: 'tool_use', input: { a: [1] } }], diagnostics: null };
  const [whole, next] = [1000, 1001].map((n) => JSON.stringify(reply(n, [1, 2, 3, 4], { message })));
  const cuts = Array.from({ length: whole.length - 1 }, (_, i) => whole.slice(0, i + 1));
  const broken = [...cuts, whole.slice(0, whole.indexOf('tool_use')) + next];
  const { calls, skipped } = readLines([...lines, ...broken], true);
  expect(calls).toHaveLength(400);
  expect(skipped).toHaveLength(broken.length);
});
