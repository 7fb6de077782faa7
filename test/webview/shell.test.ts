import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Shell } from '../../src/extension/shell';

test('a POSIX shell takes quoted words as they are', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab \'"$`\\;&|*~(){}#!=-商'.split('')) });
  const words = fc.sample(word, { seed: 17, numRuns: 200 });
  const printed = execFileSync('sh', ['-c', `printf '%s\\n' ${new Shell('/bin/sh').quote(words)}`], {
    encoding: 'utf8',
  });
  expect(printed.split('\n').slice(0, -1)).toEqual(words);
});

test.each([
  ['/usr/bin/fish', String.raw`'it\'s \\' "$A"`],
  [String.raw`C:\Program Files\PowerShell\7\pwsh.exe`, String.raw`'it''s \' $env:A`],
  [String.raw`C:\Windows\System32\CMD.EXE`, String.raw`"it's \" "%A%"`],
])('%s gets its own quotes', (program, expected) => {
  const shell = new Shell(program);
  expect(`${shell.quote(["it's \\"])} ${shell.variable('A')}`).toBe(expected);
});

test('a line break in a logged command cannot start another command', () => {
  expect(new Shell('bash').quote(['a\nb\u001b'])).toBe("'a↵b⟨U+001B⟩'");
});
