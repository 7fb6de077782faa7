import { describe, expect, test } from 'vitest';
import { tool } from '../support/traffic';
import { clock, folderWith, project, recording, steadyPrompt } from './loop-support';
import { cli, cliJson, clocked, conversation, steady } from './run';

const causesOf = (problems) => problems.map(({ cause }) => cause);
const broken = () => recording(1, clock);
const healthy = (options = {}) => recording(2, steadyPrompt, options);
const shuffledTools = (turn) => ({ tools: turn % 2 ? [tool('a'), tool('b')] : [tool('b'), tool(`a`)] });

describe('compare', () => {
  test('with no arguments, it takes the two newest runs', async () => {
    const options = project([healthy(), recording(0, steadyPrompt), broken()]);
    const comparison = await cliJson(['compare'], options);
    expect(comparison).toMatchObject({
      before: { requests: 6, cacheRead: 0 },
      fixed: [{ cause: 'volatile-time', title: 'Clock in the system prompt' }],
      remaining: [],
      introduced: [],
      unconfirmed: [],
    });
    expect(comparison.after).toEqual((await cliJson(['report', '.cacheblame/0.jsonl'], options)).totals);
    const { code, stdout } = await cli(['compare'], options);
    expect(code).toBe(0);
    expect(stdout).toMatch(/0% → 8\d%, \$0\.\d\d → \$0\.\d\d\. Fixed: Clock in the system prompt\. Nothing new\.\n$/);
  });

  test('a break is new, remains or is fixed, by the order of the runs', async () => {
    const options = project([broken(), healthy(), recording(3, (turn) => clock(turn + 20))]);
    expect(causesOf((await cliJson(['compare'], options)).introduced)).toEqual(['volatile-time']);
    expect(await cliJson(['compare', 'run1'], options)).toMatchObject({ fixed: [], remaining: [{ worse: false }] });
    expect(causesOf((await cliJson(['compare', 'run3', 'run2'], options)).fixed)).toEqual(['volatile-time']);
  });

  test('logs that name no run are compared apart, although their ids and times are the same', async () => {
    const options = folderWith({ 'a.jsonl': conversation(clocked), 'b.jsonl': conversation(steady) });
    const { before, after, fixed } = await cliJson(['compare', 'a.jsonl', 'b.jsonl'], options);
    expect([before.requests, after.requests, causesOf(fixed)]).toEqual([4, 4, ['volatile-time']]);
  });

  test('runs of different length are compared on the requests that both have', async () => {
    const options = project([recording(1, steadyPrompt, { turns: 4 }), healthy({ turns: 12 })]);
    const { before, after, likeForLike, summary } = await cliJson(['compare'], options);
    expect(after.hitRatio).toBeGreaterThan(before.hitRatio + 0.1);
    expect(likeForLike.requests).toBe(4);
    expect(likeForLike.after.costUsd).toBeCloseTo(before.costUsd, 9);
    expect(summary).toMatch(/^(\d+%) → \1, (\S+) → \2\. Nothing new\.$/);
  });

  test.each([
    ['one request cannot show a break', { turns: 1 }, 'not-exercised'],
    ['the code is the same', { run: { sourceVersion: 'source1' } }, 'same-source'],
  ])('a problem is not called fixed when %s', async (_, later, doubt) => {
    const { fixed, unconfirmed } = await cliJson(['compare'], project([broken(), healthy(later)]));
    expect([fixed, unconfirmed]).toMatchObject([[], [{ cause: 'volatile-time', doubt }]]);
  });

  test('a run that stops before the request where a problem began does not show it fixed', async () => {
    const late = recording(1, (turn) => clock(turn < 8 ? 0 : turn), { turns: 12 });
    const verdicts = async (turns) => cliJson(['compare'], project([late, recording(2, () => clock(30), { turns })]));
    expect(await verdicts(8)).toMatchObject({ fixed: [], unconfirmed: [{ doubt: 'not-exercised' }] });
    expect(causesOf((await verdicts(12)).fixed)).toEqual(['volatile-time']);
  });

  test('a replay is compared by its predicted figures, and says so', async () => {
    const replay = recording(1, steadyPrompt, {
      run: { id: 'again', started: '2027-02-01T00:00:00Z', sourceVersion: 'other', replayOf: ['run1'] },
      each: (turn) => ({ replayed: turn === 5 ? 'stand-in' : 'matched' }),
    });
    const options = project([broken(), replay]);
    const { after, fixed, inputCostUsd } = await cliJson(
      ['compare', '.cacheblame/0.jsonl', '.cacheblame/1.jsonl'],
      options,
    );
    const real = (await cliJson(['report'], project([healthy()]))).totals;
    expect([after.requests, causesOf(fixed)]).toEqual([0, ['volatile-time']]);
    expect(Math.abs(after.predicted.hitRatio - real.hitRatio)).toBeLessThan(0.03);
    expect(inputCostUsd.after / (real.costUsd - (real.output * 15) / 1e6)).toBeCloseTo(1, 1);
    const text = (await cli(['report'], options)).stdout.replace(/\s+/g, ' ');
    expect(text).toContain('This run is a replay, so its hits and costs are predicted. 1 request matched no');
    expect(text).toContain('(predicted). Fixed: Clock in the system prompt.');
  });

  test('Markdown has the figures in a table', async () => {
    const { stdout } = await cli(['compare', '--markdown'], project([broken(), healthy()]));
    expect(stdout).toMatch(/\| hit ratio \| 0% \| 8\d% \|/);
    expect(stdout).toContain('- **fixed:** Clock in the system prompt');
  });

  test.each([
    [[], 'only one run to compare'],
    [['run7'], 'no run "run7"'],
    [['gone.jsonl', 'run1'], 'cannot compare with gone.jsonl. It does not exist'],
    [['run1', 'gone.jsonl'], 'gone.jsonl: no such file'],
    [['notes.txt'], 'neither a log nor a report'],
  ])('%j exits 2', async (args, message) => {
    const result = await cli(['compare', ...args], project([broken()], { 'notes.txt': 'Some notes.\n' }));
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});

describe('a folder of several runs', () => {
  test('a plain report shows the newest run and what it fixed', async () => {
    const options = project([broken(), healthy()]);
    const { stdout } = await cli(['report'], options);
    expect(stdout).toContain('.cacheblame/1.jsonl: 6 requests');
    expect(stdout).toContain('This report shows 1 of 2 runs.');
    expect(stdout).toContain('Fixed: Clock in the system prompt.');
    expect(stdout).not.toContain('fault[');
    const requestsOf = async (...args) => (await cliJson(['report', ...args], options)).totals.requests;
    expect([
      await requestsOf('--run', 'all'),
      await requestsOf('.cacheblame/*.jsonl'),
      await requestsOf('.cacheblame'),
    ]).toEqual([12, 12, 6]);
    expect(causesOf((await cliJson(['report', '--run', 'previous'], options)).problems)).toEqual(['volatile-time']);
  });

  test('a gate leaves out only the runs of code that has changed since', async () => {
    const gate = async (...logs) => (await cli(['report', '--fail-on-fault'], project(logs))).code;
    expect(await gate(`${broken()}oops\n`, healthy())).toBe(0);
    expect(await gate(broken(), healthy({ run: { command: ['npm', 'test'] } }))).toBe(1);
    expect(await gate(broken(), healthy({ run: { sourceVersion: 'source1' } }))).toBe(1);
  });

  test('runs lists them, oldest first', async () => {
    const { runs } = await cliJson(['runs'], project([healthy(), broken()]));
    expect(runs).toMatchObject([
      { id: 'run1', faults: 1, requests: 6 },
      { id: 'run2', faults: 0, previous: 'run1' },
    ]);
  });
});

describe('a baseline', () => {
  const against = async (before, after, save = true) => {
    const saved = save && (await cli(['report', '--json', '--no-quote'], project([before]))).stdout;
    const { code, stdout } = await cli(['report', '--baseline', 'base'], project([after], { base: saved || before }));
    return [code, stdout.trim().split('\n').at(-1)];
  };
  const twice = (turn) => clock(turn < 5 ? 0 : turn);

  test.each([true, false])('fails only on what is new or worse (a saved report: %s)', async (save) => {
    const passed = [0, 'gate passed: no fault is new or worse since the baseline'];
    expect(await against(broken(), recording(2, clock, { turns: 14 }), save)).toEqual(passed);
    expect(await against(broken(), healthy(), save)).toEqual(passed);
    expect(await against(recording(1, twice, { turns: 7 }), recording(2, clock, { turns: 7 }), save)).toEqual([
      1,
      'gate failed: 1 worse fault since the baseline',
    ]);
    expect(await against(recording(1, steadyPrompt), healthy({ request: shuffledTools }), save)).toEqual([
      1,
      'gate failed: 1 new fault since the baseline',
    ]);
  });

  test.each([
    ['{"totals": {"requests": 1', 'not valid JSON'],
    ['{"totals": {}, "problems": []}', 'An older version saved it'],
    ['{"totals": {}, "problems": [], "runs": []}', '"totals.cacheRead" is missing or wrong'],
    ['', 'It holds no requests'],
  ])('%j exits 2', async (base, message) => {
    const result = await cli(['report', '--baseline', 'base'], project([broken()], { base }));
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});
