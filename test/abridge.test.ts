import { expect, test } from 'vitest';
import { abridge } from '../src/engine/abridge';

const lines = (name, count) => Array.from({ length: count }, (_, index) => `${name} line number ${index}\n`).join('');
const side = (lead, marked, rest) => ({
  turn: 0,
  index: 0,
  text: lead + marked + rest,
  start: lead.length,
  end: lead.length + marked.length,
});
const abridged = (before, after) => abridge({ before, after, lostTokens: 0 }, '{0} left out');
const markOf = ({ text, start, end }) => text.slice(start, end);

test('long unchanged runs are left out, and every change and both marks stay', () => {
  const [head, middle] = [`${lines('tool', 3000)}time: `, lines('history', 4000)];
  const diff = abridged(side(head, '汉', `\n${middle}`), side(head, '📦', `\n${middle}appended\n`));
  expect([markOf(diff.before), markOf(diff.after), diff.abridged]).toEqual(['汉', '📦', true]);
  expect(diff.after.text.match(/▌.*/g)).toEqual(['▌ 2940 left out', '▌ 3940 left out']);
  expect(diff.after.text).toBe(`${diff.before.text.replace('汉', '📦')}appended\n`);
});

test('prompts that cannot be aligned lose only their common start', () => {
  const head = lines('tool', 6000);
  const diff = abridged(side(head, 'a', lines('old', 2000)), side(head, 'b', lines('new', 2000)));
  expect(diff.after.text.slice(diff.after.start)).toBe(`b${lines('new', 2000)}`);
  expect(diff.after.start).toBeLessThan(2000);
});

test('short prompts, and a run that holds the mark, stay whole', () => {
  const short = side(lines('tool', 200), 'a', '');
  const long = side(lines('tool', 3000), 'a', lines('history', 6000));
  expect(abridged(short, short)).toMatchObject({ after: short, abridged: false });
  expect(abridged(long, long)).toMatchObject({ after: long, abridged: false });
});
