import { describe, expect, test } from 'vitest';
import { chat, claude, history, mark, open, prose, SYSTEM, Traffic, text, tool } from '../support/traffic';

const marked = (side) => side.text.slice(side.start, side.end);
const lineAt = (side) =>
  side.text.slice(side.text.lastIndexOf('\n', side.start - 1) + 1, side.text.indexOf('\n', side.start));
const diffOf = async (build, options = {}) => (await open(new Traffic().each(2, build))).diff(1, options);
const tools = ['find', 'grep', 'list'].map((name) => tool(name));

describe('the diff', () => {
  test('wraps one long line so that only the changed row differs', async () => {
    const line = (word) => `${prose('a', 2000)} ${word} ${prose('b', 2000)}`.replaceAll('\n', ' ');
    const { before, after } = await diffOf((i) =>
      claude(history(0), { system: line(i ? 'considerably longer' : 'short') }),
    );
    const [was, is] = [before, after].map((side) => side.text.split('\n'));
    expect(Math.max(...is.map((row) => row.length))).toBeLessThanOrEqual(100);
    expect(is.filter((row) => !was.includes(row)).length).toBeLessThanOrEqual(3);
    expect([marked(before), marked(after)]).toEqual(['s', 'c']);
  });

  test('marks a whole emoji, though the bytes part inside it', async () => {
    const { after, divergence } = await diffOf((i) =>
      claude(history(i), { system: `你好${i ? '👍🏿' : '👍🏻'}\n${SYSTEM}` }),
    );
    expect([marked(after), divergence.byte]).toEqual(['👍🏿', 13]);
  });

  test('shows a reordering as a list, with the definitions unchanged', async () => {
    const { before, after } = await diffOf((i) => claude(history(0), { tools: i ? tools.toReversed() : tools }));
    expect([lineAt(before), lineAt(after)]).toEqual(['find', 'list']);
    expect(after.text.replace('list\ngrep\nfind', 'find\ngrep\nlist')).toBe(before.text);
  });

  test('marks the key that moved', async () => {
    const schemas = [
      { id: { type: 'string' }, limit: {} },
      { limit: {}, id: { type: 'string' } },
    ];
    const { before, after } = await diffOf((i) => claude(history(i), { tools: [tool('find', schemas[i])] }));
    expect([marked(before), marked(after)]).toEqual(['id', 'limit']);
  });

  test('marks a setting', async () => {
    const { after, finding } = await diffOf((i) => chat(history(i), { reasoning_effort: i ? 'high' : 'low' }));
    expect([finding.cause, lineAt(after), marked(after)]).toEqual(['params-changed', 'reasoning_effort: high', 'h']);
  });

  test('opens a hidden problem at its own place', async () => {
    const engine = await open(
      new Traffic().each(2, (i) =>
        chat(history(i), { system: `Trace f3a9c2${'e1'.repeat(i + 1)}\nTime: 09:0${i}\n${SYSTEM}` }),
      ),
    );
    const { before, after } = engine.diff(1, { problem: engine.overview().problems[1].id });
    expect([lineAt(before), marked(before), marked(after)]).toEqual(['Time: 09:00', '0', '1']);
  });

  test('of a healthy turn opens at what was added', async () => {
    const { after, divergence, lostTokens } = await diffOf((i) => claude(history(i)));
    expect([marked(after), divergence, lostTokens]).toEqual(['assistant', undefined, 0]);
  });

  test('compares any two turns, the earlier on the left', async () => {
    const engine = await open(new Traffic().each(3, (i) => claude(history(i), { system: `Shift ${i}\n${SYSTEM}` })));
    const { before, after } = engine.diff(0, { against: 2 });
    expect([before.turn, marked(before), after.turn, marked(after)]).toEqual([0, '0', 2, '2']);
  });
});

test('the prompt map has the breakpoints, the read, the divergence and the end of the static text', async () => {
  const system = (i) => [text(SYSTEM, mark), text(`Time: 09:0${i}\n${prose('rules', 3000)}`)];
  const engine = await open(new Traffic().each(2, (i) => claude(history(i), { tools, system: system(i) })));
  const map = engine.promptMap(1);
  expect(map.blocks.map(({ tier, breakpoint }) => tier[0] + (breakpoint ? '*' : '')).join(' ')).toBe(
    't t t s* s m m m*',
  );
  expect(map.blocks[4].start).toBe(map.read);
  expect(map.divergence - map.read).toBeLessThan(10);
  expect(map.staticEnd).toBe(map.divergence);
});

test('rows come in pages, with unknown prices as NaN', async () => {
  const engine = await open(new Traffic().each(5, (i) => chat(history(i), { model: 'house-7b' })));
  const page = engine.rows({ from: 3, limit: 10 });
  expect([page.from, page.total, [...page.columns.id], [...page.columns.readUsd]]).toEqual([3, 5, [3, 4], [NaN, NaN]]);
  expect(engine.rows({ since: page.revision, limit: 10 }).from).toBe(5);
  engine.configure({ roots: [], prices: { 'house-7b': { input: 1, output: 1 } } });
  expect(engine.rows({ since: page.revision, limit: 10 }).from).toBe(0);
});
