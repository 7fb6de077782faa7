import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { claude, history, prose, SYSTEM, toLines, Traffic } from '../support/traffic';
import { CLOCK_SOURCE, clock, folderWith, project, recording, steadyPrompt } from './loop-support';
import { cli, cliJson, clocked, conversation, steady } from './run';

const gated = (log, ...args) => cli(['report', 'a.jsonl', ...args], folderWith({ 'a.jsonl': log }));

test.each([true, false])('faults and hit ratios, with responses: %s', async (answered) => {
  const [good, bad] = [steady, clocked].map((systems) => conversation(systems, { answered }));
  expect((await gated(bad)).code).toBe(0);
  expect((await gated(bad, '--fail-on-fault')).code).toBe(1);
  expect((await gated(good, '--fail-on-fault', '--min-hit-ratio', '0.7')).code).toBe(0);
  const low = await gated(good, '--min-hit-ratio', '80%');
  expect(low.code).toBe(1);
  expect(low.stdout).toMatch(
    new RegExp(`gate failed: the ${answered ? '' : 'predicted '}hit ratio of 7[45][.\\d]*% is under 80%`),
  );
});

test.each([true, false])('a budget, with responses: %s', async (answered) => {
  const bad = conversation(clocked, { answered });
  const { totals } = JSON.parse((await gated(bad, '--json')).stdout);
  const { wastedUsd, costUsd } = totals.predicted ?? totals;
  const share = wastedUsd / costUsd;
  expect(share).toBeGreaterThan(0.6);
  expect((await gated(bad, '--max-waste', String(share + 0.01))).code).toBe(0);
  expect((await gated(bad, '--max-waste', String(share - 0.01))).code).toBe(1);
  expect((await gated(conversation(steady, { answered }), '--max-waste', '0')).code).toBe(0);
});

const unread =
  '{"timestamp": "2026-12-01T09:05:00Z", "url": "https://example.com/v1/messages", "unread": "unknown encoding"}\n';
const silent = '{"usage": {"prompt_tokens": 5000, "completion_tokens": 1}}\n';

test.each([
  ['there are no requests to check', '', ['--fail-on-fault']],
  ['1 log could not be read', conversation(steady), ['gone.jsonl', '--fail-on-fault']],
  ['1 line could not be read', `${conversation(clocked).slice(0, 500)}\n${conversation(steady)}`, ['--fail-on-fault']],
  [
    '1 line could not be read',
    `${conversation(steady)}{'model': 'a dict that Python printed'}\n`,
    ['--min-hit-ratio', '0'],
  ],
  ['1 model call could not be read', conversation(steady) + unread, ['--fail-on-fault']],
  ['the hit ratio is unknown', silent, ['--min-hit-ratio', '0']],
  ['the log has no prompts and no cache counts', silent, ['--fail-on-fault']],
  [
    'the share of waste is unknown, because a model has no price',
    conversation(steady, { model: 'house' }),
    ['--max-waste', '1'],
  ],
])('what cannot be checked fails: %s', async (message, log, args) => {
  const { code, stdout } = await gated(log, ...args);
  expect([code, stdout]).toEqual([1, expect.stringContaining(`gate failed: ${message}`)]);
});

test('the verdict stays out of a saved report', async () => {
  const { code, stdout, stderr } = await gated(conversation(clocked), '--fail-on-fault', '--json');
  expect([code, stderr]).toEqual([1, 'gate failed: 1 fault in 3 requests\n']);
  expect(JSON.parse(stdout).gate).toMatchObject({
    passed: false,
    checks: [{ passed: false, message: '1 fault in 3 requests' }],
  });
});

describe('accepted problems', () => {
  const expectAccepted = async (options, accepted) => {
    const { code, stdout } = await cli(['report', '--fail-on-fault', '--max-waste', '0'], options);
    expect([code, stdout]).toEqual([0, expect.stringContaining('no faults, apart from 1 accepted problem')]);
    expect(stdout).toMatch(/^accepted\[volatile-time/m);
    const [problem] = (await cliJson(['report'], options)).problems;
    expect(problem.accepted).toEqual(accepted);
    expect(problem.wastedUsd).toBeGreaterThan(0.05);
    const [result] = JSON.parse((await cli(['report', '--sarif'], options)).stdout).runs[0].results;
    expect(result).toMatchObject({ level: 'note', suppressions: [{ justification: accepted.reason }] });
  };

  test('by a comment', async () => {
    const source = CLOCK_SOURCE.replace('    return', '    # cacheblame: volatile users ask for the time\n    return');
    await expectAccepted(project([recording(1, clock)], { 'agent.py': source }), {
      by: 'comment',
      reason: 'users ask for the time',
    });
  });

  test('by key, in later runs too, keeping what else the file holds', async () => {
    const prices = { house: { input: 1, output: 2 } };
    const first = project([recording(1, clock)], { 'cacheblame.json': JSON.stringify({ prices }) });
    const [, key] = /cacheblame accept (\S+) REASON/.exec((await cli(['report', '--fail-on-fault'], first)).stdout);
    expect((await cli(['accept', key, 'users', 'ask'], first)).code).toBe(0);
    const file = fs.readFileSync(path.join(first.cwd, 'cacheblame.json'), 'utf8');
    expect(JSON.parse(file)).toEqual({ prices, accepted: [{ problem: key, reason: 'users ask' }] });
    await expectAccepted(project([recording(5, clock, { turns: 9 })], { 'cacheblame.json': file }), {
      by: 'project-file',
      reason: 'users ask',
    });
  });

  test('a key that no run has is refused, unless --log names its log', async () => {
    const options = project([recording(1, steadyPrompt)], { 'other.jsonl': recording(2, clock) });
    const [{ id }] = (await cliJson(['report', 'other.jsonl'], options)).problems;
    const refused = await cli(['accept', id, 'needed'], options);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(`there is no problem ${id}`) });
    expect((await cli(['accept', 'whitespace-1f', 'needed', '--log', 'other.jsonl'], options)).stderr).toContain(id);
    expect(fs.existsSync(path.join(options.cwd, 'cacheblame.json'))).toBe(false);
    expect((await cli(['accept', id, 'needed', '--log', 'other.jsonl'], options)).code).toBe(0);
  });
});

describe('agents that each drop their oldest messages', () => {
  function windows(systems, turns = 14) {
    const traffic = new Traffic();
    for (const [seed, system] of systems.entries())
      traffic.each(
        turns,
        (turn) => claude(history(turn, { seed, size: 500 }).slice(-9), { system }),
        (turn) => ({ reply: history(turn + 1, { seed, size: 500 }).at(-2).content }),
      );
    return toLines(traffic.records);
  }
  const keysOf = async (...systems) =>
    (await cliJson(['report'], project([windows(systems)]))).problems.map(({ id }) => id).sort();
  const OTHER = prose('another agent', 3000).replaceAll(' ', '-');

  test('have a key each, which holds for another user and after an edit', async () => {
    const [[first], [second]] = [await keysOf(SYSTEM), await keysOf(OTHER)];
    expect(first).toMatch(/^history-truncated-/);
    expect(await keysOf(OTHER, SYSTEM)).toEqual(first < second ? [first, second] : [second, first]);
    expect(await keysOf(`You are speaking to a person named Ada.\n${SYSTEM}\nToday is 2027-01-04.`)).toEqual([first]);
  });

  test.each([true, false])('are told apart by a baseline (a saved report: %s)', async (save) => {
    const before = windows([SYSTEM], 7);
    const base = save ? (await cli(['report', '--json'], project([before]))).stdout : before;
    const against = (log) => cliJson(['report', '--baseline', 'base'], project([log], { base }));
    expect((await against(windows([SYSTEM, OTHER], 7))).gate.checks).toMatchObject([{ introduced: 1, worse: 0 }]);
    expect((await against(windows([OTHER], 7))).comparison).toMatchObject({ fixed: [], remaining: [{ worse: false }] });

    const longer = await against(windows([SYSTEM], 20));
    expect(longer.gate.passed).toBe(true);
    const { requests, before: was, after: is } = longer.comparison.likeForLike;
    expect([requests, was.hitRatio, was.costUsd, was.lostTokens]).toEqual([7, is.hitRatio, is.costUsd, is.lostTokens]);
  });
});

test('a parallel start neither fails a replay nor counts as fixed by it', async () => {
  const fanOut = (hour, run, each) =>
    recording(hour, steadyPrompt, {
      run,
      request: (turn) => ({ messages: history(0, { seed: turn }) }),
      each: () => ({ after: 0.001, durationMs: 2000, billed: { read: 0, write: 4000 }, ...each }),
    });
  const options = project([fanOut(1), fanOut(2, { replayOf: ['run1'] }, { replayed: 'matched' })]);
  expect(await cliJson(['report', '--fail-on-fault'], options)).toMatchObject({
    gate: { passed: true },
    problems: [{ cause: 'concurrent-cold', severity: 'note', noteReason: 'recorded-times' }],
    comparison: { fixed: [], unconfirmed: [{ cause: 'concurrent-cold', doubt: 'recorded-times' }] },
  });
});

test('a replay costs the same in every comparison, or its cost is left out', async () => {
  const replay = (hour) =>
    recording(1, clock, {
      run: { id: `run${hour}`, started: `2027-01-02T0${hour}:00:00Z`, replayOf: ['run1'] },
      each: () => ({ replayed: 'matched' }),
    });
  const options = project([recording(1, clock), replay(2), replay(3)]);
  const saved = await cliJson(['report'], options);
  const cost = saved.totals.predicted.costUsd;
  expect((await cliJson(['compare'], options)).inputCostUsd).toEqual({ before: cost, after: cost });
  const elsewhere = project([replay(4)], { 'base.json': JSON.stringify(saved) });
  expect((await cliJson(['compare', 'base.json'], elsewhere)).inputCostUsd).toEqual({ before: null, after: null });
});

test('an offline run is compared with an offline run if there is one, and otherwise says that it differs', async () => {
  const offline = (hour) => recording(hour, clock, { run: { replayOf: [] }, each: () => ({ replayed: 'stand-in' }) });
  const { runs } = await cliJson(
    ['report', '--run', 'all'],
    project([offline(1), recording(2, clock), offline(3), recording(4, clock)]),
  );
  expect(runs.map(({ previous }) => previous)).toEqual([undefined, 'run1', 'run1', 'run2']);
  expect((await cli(['compare'], project([recording(1, clock), offline(2)]))).stdout).toContain(
    'only stand-in replies',
  );
});

describe('the project file', () => {
  test('gives prices, and --prices wins over it', async () => {
    const price = (input) => ({ house: { input, output: 0, cacheRead: input, cacheWrite: input } });
    const options = folderWith({
      'a.jsonl': conversation(steady, { model: 'house' }),
      'cacheblame.json': Buffer.from(`\uFEFF${JSON.stringify({ prices: price(2) })}`, 'utf16le'),
      'other.json': JSON.stringify(price(5)),
    });
    const perMillion = async (...args) => {
      const { totals } = await cliJson(['report', 'a.jsonl', ...args], options);
      return Number(((1e6 * totals.costUsd) / totals.input).toFixed(6));
    };
    expect([await perMillion(), await perMillion('--prices', 'other.json')]).toEqual([2, 5]);
  });

  test.each([
    ['{"accepted": [}', 'not valid JSON'],
    ['[]', 'must hold a JSON object'],
    ['{"accept": []}', 'The field "accept" is unknown'],
    ['{"accepted": [{"problem": "whitespace-1"}]}', 'Entry 1 of "accepted" must have a problem and a reason'],
    ['{"prices": {"m": {"input": 1}}}', 'has no "output"'],
    ['{"endpoints": {"localhost": {}}}', 'must be a URL'],
  ])('%s exits 2', async (content, message) => {
    const options = project([recording(1, steadyPrompt)], { 'cacheblame.json': content });
    const { code, stdout, stderr } = await cli(['report'], options);
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toContain('error: cannot use cacheblame.json.');
    expect(stderr).toContain(message);
  });
});

test.each([
  [{ 'cacheblame.json': '{' }, [], 'cannot use cacheblame.json'],
  [{}, ['--baseline', 'gone.json'], 'cannot compare with gone.json'],
  [{ 'base.jsonl': recording(1, clock) }, ['--baseline', 'base.jsonl'], 'a run of another program: python agent.py'],
])('record does not start the program with bad settings: %#', async (files, args, message) => {
  const result = await cli(['record', ...args, '--', process.execPath, '-p', '"ran"'], folderWith(files));
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});
