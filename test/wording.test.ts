import { expect, test } from 'vitest';
import { causes } from '../src/common/causes';
import { duration, money, percent, tokens } from '../src/wording/numbers';
import { advice, summary } from '../src/wording/problems';
import fs from 'node:fs';

test('numbers are short, and never read as more certain than they are', () => {
  expect([950, 1234, 41_230, 999_800, 1_600_000, NaN].map(tokens)).toEqual([
    '950',
    '1.2k',
    '41k',
    '1M',
    '1.6M',
    'unknown',
  ]);
  expect([7.7, 0.004, 0.0001, 0, 1234.5, null].map(money)).toEqual([
    '$7.70',
    '$0.004',
    '<$0.001',
    '$0.00',
    '$1,235',
    'unpriced',
  ]);
  expect([0, 0.001, 0.999, 1, null].map(percent)).toEqual(['0%', '<1%', '99%', '100%', 'unknown']);
  expect([40, 12_000, 300_000, 431_000, 12_000_000].map(duration)).toEqual([
    '40 ms',
    '12 s',
    '5 min',
    '7 min 11 s',
    '3 h 20 min',
  ]);
});

test('a quotation shows invisible characters and terminal escapes as text', () => {
  const evidence = { before: 'a\u200b\n', after: '\u001b[31m\u202e', tier: 'system' };
  expect(summary({ cause: 'system-changed', evidence })).toBe(
    '“a⟨U+200B⟩↵” became “⟨U+001B⟩[31m⟨U+202E⟩” in the system prompt.',
  );
});

test.each(causes)('%s is worded and documented', (cause) => {
  expect(`${summary({ cause, evidence: {} })} ${advice({ cause, evidence: {} })}`).toMatch(
    /^(?!.*(undefined|\{\d\})).+\.$/,
  );
  expect(fs.readFileSync('docs/causes.md', 'utf8')).toContain(`| \`${cause}\` |`);
});
