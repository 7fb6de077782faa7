import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blame } from '../../src/source/blame';
import { Document } from '../../src/source/document';
import { edits, hasTools, queryOf, settingChange, withoutText, workspaceOf } from './support';

/** `FUZZ_MINUTES=10` runs each property for that long, with a new seed. */
const minutes = Number(process.env.FUZZ_MINUTES ?? 0);

async function check(property, numRuns) {
  if (!minutes) return fc.assert(property, { seed: 1, numRuns });
  // The properties never wait for a timer, so fast-check's own time limit would not strike.
  const deadline = Date.now() + minutes * 60_000;
  let runs = 0;
  for (; Date.now() < deadline; runs += numRuns) await fc.assert(property, { numRuns, endOnFailure: true });
  console.log(`${runs} inputs`);
}
const timeout = (minutes + 2) * 60_000;

const FILES = 'a.ts a.js a.py a.go a.rs a.json a.yaml a.toml a.j2 a.hbs a.gotmpl a.java a.rb a.md'.split(' ');
const TOKENS = [
  ...'{{ }} {% %} {# #} ${ { } {{! {{!-- --}} {{/* */}} {{#if {{/if}} %s %( %[1]d $x __A <<A [[ ]] \\ \\u \\u{ \\x'.split(
    ' ',
  ),
  ...'" \' ` """ f" r#" "# /* */ // # <<~EOS EOS ( ) [ ] : , + = => . - | > & * format!( json!({ if for endif else'.split(
    ' ',
  ),
  ' ',
  '\n',
  '\r\n',
  '\t',
  'x',
  'now',
  'You are a clerk',
  '0',
  '中',
  '\ud83d',
  '\u{1f600}',
  'cacheblame: volatile',
];

test('any text is read, and every part of its templates lies in the file', { timeout }, async () => {
  const run = fc.tuple(fc.array(fc.constantFrom(...TOKENS), { maxLength: 12 }), fc.constantFrom(1, 1, 1, 3, 50));
  await check(
    fc.asyncProperty(fc.constantFrom(...FILES), fc.array(run, { maxLength: 5 }), async (file, runs) => {
      const text = runs.map(([tokens, times]) => tokens.join('').repeat(times)).join('');
      const started = process.cpuUsage();
      const { outline } = await Document.of(`/${file}`, file, text);
      // A grammar is compiled in the background at first, so an input that seems slow is timed again.
      if (minutes && process.cpuUsage(started).user > 2_000_000) {
        const again = process.cpuUsage();
        await Document.of(`/${file}`, file, text);
        expect(process.cpuUsage(again).user).toBeLessThan(2_000_000);
      }
      const offsets = outline.templates
        .flatMap(({ parts }) => parts)
        .flatMap((part) => (part.kind === 'text' ? part.offsets : part.kind === 'hole' ? [part.start, part.end] : []));
      expect(offsets.filter((offset) => !(offset >= 0 && offset <= text.length))).toEqual([]);
    }),
    400,
  );
});

test.each(['{{ {% ${ {# ', '{{! ', '{{!-- ', '{% ', '__A', '{{a', '/* ', '""" \'', '<<~EOS\n'])(
  'the time to read unclosed %j grows as the file does',
  async (unit) => {
    const cpu = async (file, size) => {
      const started = process.cpuUsage();
      await Document.of(`/${file}`, file, unit.repeat(size / unit.length));
      return process.cpuUsage(started).user;
    };
    // Plain words are the yardstick, so that a slow machine passes too.
    const words = process.cpuUsage();
    await Document.of('/a.j2', 'a.j2', 'a {b} c '.repeat(60_000));
    const yardstick = process.cpuUsage(words).user;
    for (const file of ['a.j2', 'a.rb']) expect(await cpu(file, 470_000)).toBeLessThan(5 * yardstick);
  },
);

test('a long chain of remainders is read at once', async () => {
  const { outline } = await Document.of('/a.py', 'a.py', `x = "Row %s of the list"${' % a'.repeat(60)}`);
  expect(outline.templates).toHaveLength(1);
});

test('code that makes the parser loop is read as text, well within the time limit of a parse', async () => {
  await Document.of('/a.js', 'a.js', 'warm(up)');
  const started = performance.now();
  const { outline } = await Document.of('/a.js', 'a.js', "|[cacheblame: volatile/*'*/}}#");
  expect(outline.templates).toMatchObject([{ whole: true }]);
  expect(performance.now() - started).toBeLessThan(4000);
});

const programs = path.join(import.meta.dirname, '../accuracy');
const SOURCES = fs
  .readdirSync(programs, { recursive: true })
  .map(String)
  .filter((file) => /\/(?:app|workspace)\/.*\.(?:m?js|ts|py|go|rs)$/.test(file))
  .sort()
  .map((file) => [path.extname(file), fs.readFileSync(path.join(programs, file), 'utf8').slice(0, 3000)]);
const QUERIES = [
  ...['history-truncated', 'tools-reordered', 'key-order', 'breakpoint-misplaced', 'no-breakpoint'].map((cause) =>
    withoutText(cause),
  ),
  edits('tool', 'one two three four five six', '[cleared]'),
  hasTools(['a'], ['a', 'b']),
  settingChange('model-changed', 'model', 'gpt-4o', 'gpt-4.1'),
  queryOf('volatile-time', 'It is «10:01|10:02» now.'),
];

test('code that is half typed is blamed and warned about without an error', { timeout }, async () => {
  const { workspace, at } = workspaceOf(Object.fromEntries(SOURCES.map(([extension]) => [`a${extension}`, ' '])));
  const edit = fc.tuple(fc.nat(), fc.nat(30), fc.constantFrom('', ...TOKENS));
  await check(
    fc.asyncProperty(
      fc.constantFrom(...SOURCES),
      fc.array(edit, { maxLength: 4 }),
      fc.constantFrom(...QUERIES),
      async ([extension, source], changes, query) => {
        let text = source;
        for (const [where, length, token] of changes)
          text = text.slice(0, where % text.length) + token + text.slice((where % text.length) + length);
        const file = at(`a${extension}`);
        workspace.setBuffer(file, text);
        const places = [...(await workspace.warnings(file)), ...(await blame(workspace, query)).sources];
        workspace.setBuffer(file, undefined);
        expect(
          places.filter(({ line, column }) => !(line >= 1 && line <= text.split('\n').length && column >= 0)),
        ).toEqual([]);
      },
    ),
    300,
  );
});
