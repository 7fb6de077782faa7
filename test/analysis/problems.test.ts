import { describe, expect, test } from 'vitest';
import { analyse, chat, claude, history, prose, SYSTEM, Traffic, text, mark, tool } from '../support/traffic';

const clocked = (i) => `Time: 09:${String(i).padStart(2, '0')}\n${SYSTEM}`;
const sum = (list, pick) => list.reduce((total, item) => total + pick(item), 0);

describe('money', () => {
  const fifty = (request, billed) =>
    analyse(
      new Traffic().each(
        50,
        () => ({ ...request, model: 'claude-opus-5-5' }),
        (i) => ({ billed: { input: 100_000, output: 0, ...billed(i) } }),
      ),
    );

  test('50 requests of 100,000 tokens on Opus 5.5 cost $20 uncached and $1.48 cached', async () => {
    const { totals } = await fifty(claude(history(0)), (i) =>
      i ? { read: 100_000, write: 0 } : { read: 0, write: 100_000 },
    );
    expect(totals.uncachedCostUsd).toBeCloseTo(20, 6);
    expect(totals.costUsd).toBeCloseTo(1.48, 6);
    expect(totals.wastedUsd).toBe(0);
  });

  test('adding the missing markers saves the difference, the first write included', async () => {
    const { totals, problems } = await fifty({ system: SYSTEM, messages: history(0) }, () => ({ read: 0, write: 0 }));
    expect(totals.costUsd).toBeCloseTo(20, 6);
    expect(problems[0].whatIf.savedUsd).toBeCloseTo(20 - 1.48, 1);
    expect(problems[0].whatIf.hitRatioAfter).toBeCloseTo(0.98, 2);
  });

  test('an unknown model is unpriced, until the user prices it', async () => {
    const traffic = new Traffic().each(2, (i) => chat(history(i), { model: 'house-7b', system: clocked(i) }));
    const report = await analyse(traffic);
    expect(report.totals).toMatchObject({ costUsd: null, wastedUsd: null, unpricedRequests: 2 });
    expect(report.models).toMatchObject([{ name: 'house-7b', priced: false, assumed: true }]);
    const { totals } = await analyse(traffic, { 'house-7b': { input: 1, cacheRead: 0, output: 0 } });
    expect(totals.costUsd).toBeCloseTo(totals.input / 1e6, 9);
    expect(totals.wastedUsd).toBeCloseTo(totals.lostTokens / 1e6, 9);
  });

  test('an advisor’s pass is billed, though the top level leaves it out', async () => {
    const pass = (type, model) => ({ type, model, input_tokens: 1000, output_tokens: 0 });
    const usage = {
      input_tokens: 1000,
      output_tokens: 0,
      iterations: [pass('message'), pass('advisor_message', 'claude-opus-5-5')],
    };
    const { totals } = await analyse(new Traffic().send(claude(history(0)), { response: { usage } }));
    expect(totals.input).toBe(1000);
    expect(totals.costUsd).toBeCloseTo(0.003 + 0.004, 9);
  });
});

describe('what-ifs', () => {
  test('match what the fixed agent really reads and pays', async () => {
    const broken = await analyse(new Traffic().each(12, (i) => claude(history(i), { system: clocked(i) })));
    const fixed = await analyse(new Traffic().each(12, (i) => claude(history(i), { system: clocked(0) })));
    const [{ whatIf, requests }] = broken.problems;
    expect(requests).toBe(11);
    expect(whatIf.hitRatioBefore).toBe(0);
    expect(whatIf.hitRatioAfter).toBeCloseTo(fixed.totals.hitRatio, 2);
    expect(whatIf.savedUsd / (broken.totals.costUsd - fixed.totals.costUsd)).toBeCloseTo(1, 1);
  });

  test('show the break behind the first, and count no saving twice', async () => {
    const tools = ['find', 'grep', 'list', 'read', 'walk', 'open', 'seek', 'scan'].map((name) => tool(name));
    const request = (i) => chat(history(i), { system: clocked(i), tools: [...tools.slice(i), ...tools.slice(0, i)] });
    const { problems, totals } = await analyse(new Traffic().each(6, request));
    expect(problems).toMatchObject([
      { cause: 'tools-reordered', requests: 5 },
      { cause: 'volatile-time', requests: 5, wastedUsd: 0, behind: problems[0].id },
    ]);
    expect(problems[1].whatIf.hitRatioBefore).toBe(problems[0].whatIf.hitRatioAfter);
    expect(sum(problems, ({ whatIf }) => whatIf.savedUsd)).toBeCloseTo(totals.wastedUsd, 9);
  });

  test('find a second value in the same text', async () => {
    const { problems } = await analyse(
      new Traffic().each(3, (i) => chat(history(i), { system: `Trace ${i}f3a9c2e\n${clocked(i)}` })),
    );
    expect(problems.map(({ cause, behind }) => [cause, behind])).toEqual([
      ['volatile-id', undefined],
      ['volatile-time', problems[0].id],
    ]);
  });

  test.each([
    [400, true],
    [20, false],
  ])('with later pauses of %d s, the longer lifetime pays: %s', async (after, pays) => {
    const build = (i) => claude(history(i, { size: 1500 }));
    const { problems } = await analyse(new Traffic().each(8, build, (i) => ({ after: i === 1 ? 400 : after })));
    expect(problems).toMatchObject([{ cause: 'ttl-expired', longerLifetime: { lifetimeMs: 3_600_000, pays } }]);
  });

  test('the longer lifetime saves what it really would', async () => {
    const hour = { type: 'ephemeral', ttl: '1h' };
    const run = (more) =>
      analyse(
        new Traffic().each(
          6,
          (i) => claude(history(i), more),
          () => ({ after: 400 }),
        ),
      );
    const [short, long] = [
      await run({}),
      await run({ system: [text(SYSTEM, { cache_control: hour })], cache_control: hour }),
    ];
    expect(short.problems[0].longerLifetime.savedUsd).toBeCloseTo(short.totals.costUsd - long.totals.costUsd, 3);
  });
});

describe('over time', () => {
  test('a fixed problem says that it has stopped, and the fix is no fault', async () => {
    const traffic = new Traffic()
      .each(4, (i) => claude(history(i), { system: clocked(i) }))
      .each(5, (i) => claude(history(i, { seed: 'again' })));
    const faults = (await analyse(traffic)).problems.filter(({ severity }) => severity === 'fault');
    expect(faults).toMatchObject([{ cause: 'volatile-time', stoppedFor: 5, fixed: { hitRatioBefore: 0 } }]);
    expect(faults[0].fixed.hitRatioAfter).toBeGreaterThan(0.75);
  });

  test('one that goes on does not', async () => {
    const { problems } = await analyse(new Traffic().each(8, (i) => claude(history(i), { system: clocked(i) })));
    expect(problems[0].stoppedFor).toBeUndefined();
  });

  test('variants of the static prefix are counted across conversations', async () => {
    const system = (i) => [text(`Region: ${['north', 'south', 'east'][i % 3]}\n${prose('handbook', 4000)}`, mark)];
    const { variants, totals } = await analyse(
      new Traffic().each(6, (i) => claude(history(0, { seed: i }), { system: system(i) })),
    );
    expect(variants).toMatchObject([{ variants: 3, conversations: 6, path: '/system/0/text', byte: 8 }]);
    expect(variants[0].savedTokens / totals.lostTokens).toBeCloseTo(1, 1);
  });
});
