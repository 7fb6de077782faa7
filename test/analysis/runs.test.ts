import { describe, expect, test } from 'vitest';
import { analyse, chat, claude, history, problems, prose, SYSTEM, Traffic, tool } from '../support/traffic';

const clocked = (i) => claude(history(i), { system: `Time: 09:${10 + i}\n${SYSTEM}` });
const healthy = (i) => claude(history(i));
const sliding = (i) => claude(history(i, { size: 900 }).slice(2 * Math.max(0, i - 3)));
const toned = (tone, seed) => (i) => claude(history(i, { seed }), { system: `Be ${tone}.\n${SYSTEM}` });

/** Sends a run's requests as the recorder would log them. `pause` is the time before its first one. */
function record(
  traffic,
  id,
  sourceVersion,
  count,
  build,
  { pause = 60, after = 20, command = ['node', 'agent.js'] } = {},
) {
  return traffic.each(count, build, (i) => ({ run: { id, sourceVersion, command }, after: i ? after : pause }));
}

describe('recorded runs', () => {
  test('with the same inputs are never one conversation', async () => {
    const report = await analyse(record(record(new Traffic(), 'a', 'v1', 4, healthy), 'b', 'v1', 4, healthy));
    expect([report.conversationCount, report.problems]).toEqual([2, []]);
  });

  test.each([60, 600, 7200])('of changed code start cold without a finding, %d s later', async (pause) => {
    const traffic = record(record(new Traffic(), 'a', 'v1', 3, toned('brief')), 'b', 'v2', 3, toned('warm'), { pause });
    expect(await problems(traffic)).toEqual([]);
  });

  test('of the same code must send the same prefix', async () => {
    const tools =
      (...names) =>
      (i) =>
        claude(history(i), { tools: names.map((name) => tool(name)) });
    const twice = (options) =>
      record(record(new Traffic(), 'a', 'v1', 3, tools('x', 'y')), 'b', 'v1', 3, tools('y', 'x'), options);
    expect((await analyse(twice())).problems).toMatchObject([
      { cause: 'tools-reordered', severity: 'fault', runs: ['b'], evidence: { variant: 'between-runs' } },
    ]);
    expect(await problems(twice({ pause: 7200 }))).toEqual(['tools-reordered x1']);
    expect(await problems(twice({ command: ['node', 'agent.js', 'another input'] }))).toEqual(['tools-reordered x1']);
    expect(await problems(twice({ command: ['node', 'other.js'] }))).toEqual([]);
  });

  test.each([60, 7200])('show a break again %d s later, whatever the earlier run left in the cache', async (pause) => {
    const [problem, ...others] = (
      await analyse(record(record(new Traffic(), 'a', 'v1', 8, sliding), 'b', 'v2', 8, sliding, { pause, after: 5 }))
    ).problems;
    expect(problem).toMatchObject({ cause: 'history-truncated', severity: 'fault', runs: ['a', 'b'], requests: 8 });
    expect([problem.fixed, others]).toEqual([undefined, []]);
  });
});

describe('“fixed”', () => {
  const after = async (broken, ...run) => (await analyse(record(broken, 'b', ...run))).problems[0].fixed;

  test('takes a later run that could have shown the problem', async () => {
    const broken = () => record(new Traffic(), 'a', 'v1', 6, clocked);
    expect(await after(broken(), 'v2', 6, healthy, { pause: 600 })).toMatchObject({ hitRatioBefore: 0 });
    expect(await after(broken(), 'v2', 3, healthy)).toBeDefined();
    expect(await after(broken(), 'v2', 2, healthy)).toBeUndefined();
  });

  test('is not shown by conversations too short for the window', async () => {
    const broken = () => record(new Traffic(), 'a', 'v1', 8, sliding);
    const whole = (i) => claude(history(i, { size: 900, seed: 'b' }));
    expect(await after(broken(), 'v2', 4, whole)).toBeUndefined();
    expect(await after(broken(), 'v2', 8, whole)).toBeDefined();
  });

  test('is not shown by shorter pauses', async () => {
    const broken = () => record(new Traffic(), 'a', 'v1', 5, healthy, { after: 400 });
    const longLived = (i) => ({ ...healthy(i), cache_control: { type: 'ephemeral', ttl: '1h' } });
    expect(await after(broken(), 'v2', 9, healthy)).toBeUndefined();
    expect(await after(broken(), 'v2', 5, longLived, { after: 400 })).toBeDefined();
  });

  test('is not said of a stray break, unless the code changed', async () => {
    const stray = (i) => claude(history(i), { system: `Time: 09:1${Number(i > 1)}\n${SYSTEM}` });
    const settled = (i) => ({ ...stray(2), messages: history(i, { seed: 'b' }) });
    const [alone] = (await analyse(new Traffic().each(30, stray))).problems;
    expect([alone.fixed, alone.stoppedFor]).toEqual([undefined, undefined]);
    expect(await after(record(new Traffic(), 'a', 'v1', 8, stray), 'v1', 8, settled)).toBeUndefined();
    expect(await after(record(new Traffic(), 'a', 'v1', 8, stray), 'v2', 8, settled)).toBeDefined();
  });
});

describe('in other logs', () => {
  const conversations = (tones, turns = 3, pause = () => 20) =>
    tones.reduce(
      (traffic, tone, seed) => traffic.each(turns, toned(tone, seed), (i) => ({ after: i ? 5 : pause(seed) })),
      new Traffic(),
    );

  test.each([20, 600])('a lasting change is a deploy and a new version, %d s later', async (pause) => {
    const report = await analyse(conversations(['brief', 'warm'], 3, () => pause));
    expect(report.problems).toMatchObject([{ severity: 'note', noteReason: 'deploy', runs: ['version-2'] }]);
    expect([report.totals.wastedUsd, report.variants]).toEqual([0, []]);
  });

  test('a change that two requests have used is not lasting yet', async () => {
    expect(await problems(conversations(['brief', 'warm'], 2))).toEqual(['system-changed x1']);
  });

  test('a value for each user is no deploy, nor is one that comes back', async () => {
    expect(await problems(conversations(['brief', 'warm', 'dry']))).toEqual(['system-changed x2']);
    expect(await problems(conversations(['brief', 'warm', 'brief']))).toEqual(['system-changed x1']);
  });

  test('one place may be deployed again, once each version has served several conversations', async () => {
    const each = (count) => conversations(['brief', 'warm', 'dry'].flatMap((tone) => Array(count).fill(tone)));
    expect(await problems(each(3))).toEqual(['system-changed?deploy x2']);
    expect(await problems(each(2))).toEqual(['system-changed x2']);
  });

  test('old and new servers may overlap for some minutes', async () => {
    const tones = ['brief', 'brief', 'brief', 'warm', 'warm', 'warm', 'warm', 'brief', 'warm', 'warm', 'warm'];
    const rollout = async (pause) =>
      (await problems(conversations(tones, 3, () => pause))).find((one) => one.startsWith('system'));
    expect(await rollout(100)).toMatch(/^system-changed\?deploy/);
    expect(await rollout(200)).toMatch(/^system-changed x/);
  });

  test('running conversations that meet a deploy are no fault either', async () => {
    const traffic = new Traffic()
      .each(12, (i) => toned(i < 6 ? 'brief' : 'warm', i % 3)(Math.floor(i / 3)))
      .send(toned('warm', 9)(0));
    expect((await problems(traffic)).filter((problem) => !problem.includes('?deploy'))).toEqual([]);
  });

  test('a conversation that starts a day later has simply started cold', async () => {
    const later = (hours) => problems(conversations(['brief', 'brief'], 1, () => hours * 3600));
    expect(await later(18)).toEqual(['ttl-expired?unavoidable x1']);
    expect(await later(30)).toEqual([]);
  });
});

describe('a replay', () => {
  const replayOf = ({ records }, id = 'replay') =>
    records.map((line) => ({ ...line, replayed: 'matched', run: { id, sourceVersion: 'v2' } }));
  const predictedRatio = (requests) =>
    requests.reduce((sum, { expectedRead }) => sum + expectedRead, 0) /
    requests.reduce((sum, { estimatedInput }) => sum + estimatedInput, 0);

  test.each([
    ['Claude', healthy],
    ['a window on Claude', sliding],
    ['GPT-4.1', (i) => chat(history(i, { size: 300 }))],
    ['GPT-5.6', (i) => chat(history(i, { size: 300 }), { model: 'gpt-5.6-sol' })],
    ['a clock near the end', (i) => chat(history(i), { system: `${SYSTEM}\nTime: 09:1${i}\n${prose('rest', 2500)}` })],
  ])('of %s predicts the hit ratio and the problems from a cold cache of its own', async (_, build) => {
    const recorded = record(new Traffic(), 'a', 'v1', 8, build);
    const real = await analyse(recorded);
    const both = await analyse([...recorded.records, ...replayOf(recorded)]);
    const replayed = both.requests.filter(({ usage }) => usage === null);
    expect([replayed.length, replayed[0].expectedRead]).toEqual([8, 0]);
    expect(Math.abs(predictedRatio(replayed) - real.totals.hitRatio)).toBeLessThan(0.02);
    expect(replayed.reduce((sum, { estimatedInput }) => sum + estimatedInput, 0) / real.totals.input).toBeCloseTo(1, 1);
    expect(both.problems.map(({ id, runs }) => [id, runs])).toEqual(
      real.problems.map(({ id }) => [id, ['a', 'replay']]),
    );
  });

  test('judges a parallel start by the recorded times', async () => {
    const apart = (after) =>
      problems(replayOf(record(new Traffic(), 'a', 'v1', 2, (i) => claude(history(0, { seed: i })), { after })));
    expect(await apart(0.35)).toEqual(['concurrent-cold?recorded-times x1']);
    expect(await apart(0.7)).toEqual([]);
  });
});
