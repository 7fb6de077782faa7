/**
 * Holds the three readers of bytes to plain references, on damaged input. `npm test` runs a few seeded rounds.
 * `FUZZ_SECONDS=600 npx vitest run test/fuzz -t skimmer` goes on for that long, from a new seed.
 */
import { expect, test } from 'vitest';
import { tryParse } from '../../src/common/json';
import { claudeCode } from '../../src/formats/claude-code/transcript';
import { NOT_JSON, Parser } from '../../src/log/json/parser';
import { Splitter } from '../../src/log/json/splitter';
import { Random } from '../bench/generators/random.mjs';
import { transcripts } from '../bench/generators/transcripts.mjs';

const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
const random = new Random(1);

/** `found` holds the seeds of rounds that once failed. */
function fuzz(name, rounds, found, round) {
  test(name, { timeout: (seconds + 60) * 1000 }, async () => {
    const [first, deadline] = [seconds ? Date.now() % 1e9 : 1, Date.now() + seconds * 1000];
    const run = (seed) => {
      random.state = seed;
      try {
        round();
      } catch (error) {
        throw new Error(`Seed ${seed}`, { cause: error });
      }
    };
    for (const seed of found) run(seed);
    let count = 0;
    for (; count < rounds || Date.now() < deadline; count++) {
      run(first + count);
      await new Promise(setImmediate);
    }
    if (seconds) console.log(`${name}: ${count} rounds from seed ${first}`);
  });
}

const PIECES = String.raw`" \ \" \\ { } [ ] , : {" "} }{ null 1e 0 - é 😀 \u00 \ud83d "__proto__": "a":1,`.split(' ');
const times = (count, make) => Array.from({ length: count }, make);
const placeIn = (text) => random.between(0, text.length);
const text = (length) => times(3, () => random.text(length / 3) + random.pick(PIECES)).join('');

function value(depth) {
  const kind = random.between(0, depth > 0 ? 5 : 2);
  if (kind === 0) return random.pick([0, -1.5, 1e21, 12_345, true, null, '']);
  if (kind < 3) return text(random.size(1, kind === 1 ? 50 : 3000));
  const count = random.between(0, 4);
  if (kind === 3) return times(count, () => value(depth - 1));
  return Object.fromEntries(times(count, () => [random.pick(['a', 'type', 'é', ...PIECES]), value(depth - 1)]));
}

/** One wrong piece, a cut, a hole, or a stretch that comes twice. */
function damaged(line) {
  const [at, other] = [placeIn(line), placeIn(line)];
  const piece = random.pick([...PIECES, ' ', '\t', '']);
  return random.pick([
    line.slice(0, at) + piece + line.slice(at + random.between(0, 2)),
    line.slice(0, at),
    line.slice(0, at) + line.slice(other),
  ]);
}

fuzz('the repeat parser gives what JSON.parse gives', 15, [], () => {
  const parser = new Parser();
  const small = random.next() < 0.5;
  const histories = times(3, () =>
    times(random.between(1, 60), () => ({ role: value(0), content: value(small ? 0 : 3) })),
  );
  for (let step = 0; step < 40; step++) {
    const messages = random.pick(histories);
    messages.splice(random.between(0, 3 * messages.length), random.between(0, 1), random.pick([value(2), ...messages]));
    const inner = JSON.stringify({ messages });
    const quoted = random.next() < 0.3 ? damaged(inner) : inner;
    const whole = JSON.stringify({ messages, quoted }, null, random.pick([0, 0, 0, 1]));
    const bytes = Buffer.from(`"${random.next() < 0.4 ? damaged(whole) : whole}"]}`);
    const wanted = tryParse(bytes.toString('utf8', 1, bytes.length - 3));
    const record = parser.parse(bytes, 1, bytes.length - 3);
    expect(record === NOT_JSON ? undefined : JSON.stringify(record)).toBe(JSON.stringify(wanted));
    if (typeof wanted?.quoted === 'string')
      expect(JSON.stringify(parser.parseText(record.quoted))).toBe(JSON.stringify(tryParse(wanted.quoted)));
  }
});

/** Adds a member after a comma between two members, at any depth. */
function withMember(line, member) {
  const { index } = random.pick([...line.matchAll(/(?<!\\)(?:["\]}\d]|null|false),(?="\w+":)/g)]);
  const at = line.indexOf(',', index) + 1;
  return `${line.slice(0, at)}${member},${line.slice(at)}`;
}

const callIn = (record) =>
  record?.type === 'assistant' ? [record.message?.model, record.message?.id, record.message?.usage] : undefined;

fuzz('the skimmer neither loses, invents nor changes a call', 5, [], () => {
  const source = transcripts(random, { sessionBytes: 1e6, isBusy: true, resultLength: [10, 900] });
  const order = random.pick([(keys) => keys, (keys) => keys.toSorted(), (keys) => keys.toReversed()]);
  const reorder = (_, part) =>
    part?.constructor === Object ? Object.fromEntries(order(Object.keys(part)).map((key) => [key, part[key]])) : part;
  const lines = times(400, () => JSON.stringify(JSON.parse(source.next().value.line, reorder)));
  const skimmer = claudeCode.skimmer();
  const skim = (line) => skimmer.match(Buffer.from(line), 0, Buffer.byteLength(line));
  for (const line of lines) if (!skim(line)) skimmer.learn(JSON.parse(line));
  expect(lines.filter(skim).length).toBeGreaterThan(300);

  for (let step = 0; step < 1500; step++) {
    const [one, two, three] = times(3, () => random.pick(lines));
    const member = random.pick(['"model":"other"', '"usage":{"input_tokens":1}', '"id":"other"']);
    const twice = withMember(one, `"first":[],${member},"last":[]`);
    const line = random.pick([one + two, one + two + three, one.slice(0, placeIn(one)) + two, twice, damaged(one)]);
    const [skimmed, parsed] = [skim(line), tryParse(line)];
    if (!skimmed) continue;
    // Damage inside text that is stepped over may go unseen, as long as the line's own call is all that is counted.
    const swallowed = [two, three].filter((other) => other !== one && line.includes(other));
    if (parsed) expect(callIn(skimmed)).toEqual(callIn(parsed));
    else expect(swallowed.filter((other) => callIn(JSON.parse(other)))).toEqual([]);
  }
});

/** What the splitter makes of a file that comes in windows of these sizes. */
function split(file, nextSize) {
  const [records, skips, parser] = [[], [], new Parser()];
  const splitter = new Splitter({
    take(bytes, start, end, line, offset) {
      const record = parser.parse(bytes, start, end);
      if (typeof record === 'symbol') return record.description;
      expect(file.subarray(offset, offset + end - start).equals(bytes.subarray(start, end))).toBe(true);
      records.push([line, record]);
    },
    skip: (line) => skips.at(-1) === line || skips.push(line),
    reread: (offset, length) => file.subarray(offset, offset + length),
  });
  for (let [steps, done] = [0, false]; !done; steps++) {
    if (steps > 20 * file.length + 20) throw new Error('The splitter does not advance.');
    const from = splitter.position;
    const bytes = file.subarray(from, from + nextSize());
    const isLast = from + bytes.length >= file.length;
    splitter.feed(bytes, isLast ? 'final' : 'more');
    done = isLast && splitter.position >= from;
  }
  return { records, skips };
}

fuzz('the splitter keeps every whole line, and loses no line in silence', 300, [], () => {
  const record = (id) => JSON.stringify({ id, body: value(2) });
  const prefix = random.pick(['', '', 'INFO:root:', '[12:00] ']);
  const lines = times(random.between(1, 12), (_, id) => {
    const kind = random.pick(['whole', 'whole', 'damaged', 'after a cut']);
    const [whole, other] = [record(id), record(-1)];
    const cut = other.slice(0, random.between(2, other.length - 1));
    const line = { whole, damaged: `{"id"${damaged(other.slice(5))}`, 'after a cut': cut + whole }[kind];
    return { kind, line: prefix + line.toWellFormed() };
  });
  const file = Buffer.from(lines.map(({ line }) => line + random.pick(['\n', '\r\n'])).join(''));
  const { records, skips } = split(file, () => file.length);
  expect(split(file, () => random.size(8, 4000))).toEqual({ records, skips });
  for (const [id, { kind }] of lines.entries()) {
    const ids = records.filter(([line]) => line === id + 1).map(([, found]) => found?.id);
    const said = lines.map(({ line }) => line.slice(0, 60) + ' … ' + line.slice(-30)).join('\n');
    if (kind === 'whole') expect([ids, skips.includes(id + 1)], said).toEqual([[id], false]);
    else if (kind === 'after a cut') expect(skips, said).toContain(id + 1);
    else expect(ids.length > 0 || skips.includes(id + 1), said).toBe(true);
  }
});
