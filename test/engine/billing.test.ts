/** Logs in which it is easy to count, price or accuse wrongly. */
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { analyse, chat, claude, findings, history, SYSTEM, scratchFile, Traffic, toLines } from '../support/traffic';

const clocked = (i) => claude(history(i), { system: `Time: 09:0${i}\n${SYSTEM}` });
const healthy = (count = 3) => new Traffic().each(count, (i) => claude(history(i)));
const withId = (record, i) => ({ ...record, response: { ...record.response, id: `resp_0a1b2c3d4e5f60718293a${i}` } });
const costOf = async (request, response, prices = {}) =>
  (await analyse([{ request: { ...request, messages: history(0) }, response }], prices)).totals.costUsd;

describe('counting', () => {
  test('a mock’s usage does not hide a clock', async () => {
    const mocked = () => ({ response: { usage: { input_tokens: 10, output_tokens: 5, cache_read_input_tokens: 0 } } });
    const { findings, totals } = await analyse(new Traffic().each(2, clocked, mocked));
    expect(findings).toMatchObject([{ cause: 'volatile-time', severity: 'fault', predicted: true }]);
    expect(totals).toMatchObject({ input: 20, mockedRequests: 2, hitRatio: null, wastedUsd: null });
  });

  test('a server that leaves out a read of zero still has those misses in its ratio', async () => {
    const usage = (i) => ({ prompt_tokens: 4000, prompt_tokens_details: i === 2 ? { cached_tokens: 3900 } : null });
    const { totals } = await analyse(
      new Traffic().each(
        4,
        (i) => chat(history(i)),
        (i) => ({ response: { usage: usage(i) } }),
      ),
    );
    expect(totals.hitRatio).toBe(3900 / 16_000);
  });

  test('only the end of a URL says that a call is no turn', async () => {
    const urls = [
      'https://embedded.test/team-embed/v1/messages',
      'https://x.test/v1/embeddings',
      'https://x.test/m:batchEmbedContents?a=1',
    ];
    const { requests } = await analyse(healthy().records.map((record, i) => ({ ...record, url: urls[i] })));
    expect(requests.map(({ line }) => line)).toEqual([1]);
  });

  test('an attempt that was never answered wrote nothing', async () => {
    const [first, ...rest] = healthy().records;
    const attempt = { ...first, timestamp: '2027-01-01T09:00:00Z', status: undefined, response: undefined };
    expect(await analyse([{ ...attempt, aborted: true }, first, ...rest])).toMatchObject({
      findings: [],
      totals: { requestsWithoutUsage: 0 },
    });
    expect(await findings([attempt, first, ...rest])).toEqual([]);
  });

  test('a stored response that is fetched again counts once', async () => {
    const records = new Traffic().each(2, (i) => ({ model: 'gpt-4.1', input: history(i) })).records.map(withId);
    const fetch = {
      timestamp: '2027-01-01T10:00:00Z',
      url: `${records[0].url}/${records[0].response.id}`,
      response: records[0].response,
    };
    expect((await analyse([...records, fetch])).totals.requests).toBe(2);
  });

  test('a copy of a log without times counts once', async () => {
    const lines = toLines(
      healthy()
        .records.map(withId)
        .map((record) => ({ ...record, timestamp: undefined })),
    );
    const files = [scratchFile(), scratchFile()];
    for (const file of files) fs.writeFileSync(file, lines);
    const engine = await createEngine({ onChange() {} });
    await engine.open(files, { follow: false });
    expect(engine.overview().totals.requests).toBe(3);
    engine.close();
  });

  test('bare answers find their requests, also when calls overlap', async () => {
    const [small, large] = [history(0), history(3, { size: 900, seed: 'b' })].map(
      (messages) => new Traffic().send(claude(messages)).records[0],
    );
    const { requests } = await analyse([small.request, large.request, small.response, large.response]);
    expect(requests.map(({ usage }) => usage.cacheWrite)).toEqual(
      [small, large].map(({ response }) => response.usage.cache_creation_input_tokens),
    );
  });

  test('a chain of stored responses is followed across bare lines', async () => {
    const whole = (i) => ({ model: 'gpt-4.1', instructions: `At 09:0${i}\n${SYSTEM}`, input: history(i) });
    const traffic = new Traffic().each(
      2,
      (i) => ({ ...whole(i), input: history(i).slice(-1), previous_response_id: i ? 'resp_0' : undefined }),
      (i) => ({ served: whole(i) }),
    );
    const { conversationCount, findings } = await analyse(
      traffic.records.flatMap(({ request, response }) => [request, response]),
    );
    expect([conversationCount, findings[0].cause]).toEqual([1, 'volatile-time']);
  });
});

describe('prices', () => {
  const usage = { prompt_tokens: 1e5, completion_tokens: 0, prompt_tokens_details: { cached_tokens: 0 } };

  test.each([
    ['a fallback', 'claude-opus-5-5', { model: 'claude-haiku-4-5' }, 0.1],
    ['a deployment', 'prod-chat', { model: 'gpt-4.1-2025-04-14' }, 0.2],
    ['a mock’s name', 'gpt-4.1', { model: 'mock' }, 0.2],
    ['the flex tier of a newer model', 'gpt-6.2-sol', { service_tier: 'flex' }, 0.1],
    ['an unknown sibling of a newer model', 'gpt-6.2-sol-mini', {}, null],
  ])('%s', async (_, model, response, cost) => {
    expect(await costOf({ model }, { usage, ...response })).toEqual(cost && expect.closeTo(cost, 9));
  });

  test('reasoning that is outside the output count is billed', async () => {
    const usage = {
      prompt_tokens: 0,
      completion_tokens: 10,
      total_tokens: 1010,
      completion_tokens_details: { reasoning_tokens: 1000 },
    };
    expect(await costOf({ model: 'house' }, { usage }, { house: { input: 1, output: 1000 } })).toBeCloseTo(1.01, 9);
  });

  test('a user’s price without a read price keeps the published discount', async () => {
    const usage = { input_tokens: 0, cache_read_input_tokens: 1e6 };
    expect(
      await costOf({ model: 'claude-opus-5-5' }, { usage }, { 'claude-opus-5-5': { input: 2, output: 9 } }),
    ).toBeCloseTo(0.1, 9);
  });
});

describe('waste', () => {
  const unmarked = (i) => ({ model: 'claude-sonnet-4-6', system: SYSTEM, messages: history(i) });

  test('a pause that no lifetime could bridge wastes nothing', async () => {
    const { findings, totals } = await analyse(healthy(2).send(claude(history(2)), { after: 86_400 }));
    expect([findings.map(({ cause }) => cause), totals.wastedUsd]).toEqual([['ttl-expired'], 0]);
    expect((await analyse(new Traffic().each(3, unmarked, () => ({ after: 7200 })))).findings).toEqual([]);
  });

  test('unrelated calls with usage only accuse nobody', async () => {
    const traffic = new Traffic().each(
      3,
      (i) => claude(history(0), { system: `${i}${SYSTEM}` }),
      () => ({ after: 600 }),
    );
    const { problems, totals } = await analyse(traffic.records.map((record) => ({ ...record, request: undefined })));
    expect(problems).toMatchObject([{ severity: 'note', wastedUsd: null }]);
    expect(totals.wastedUsd).toBeNull();
  });

  test('a lifetime for an agent that has no markers yet is charged for all its writes', async () => {
    const hour = { cache_control: { type: 'ephemeral', ttl: '1h' } };
    const run = (more) =>
      analyse(
        new Traffic().each(
          6,
          (i) => ({ ...unmarked(i), ...more }),
          () => ({ after: 600 }),
        ),
      );
    const [now, fixed] = [await run({}), await run(hour)];
    expect(now.problems[1].whatIf.savedUsd).toBeCloseTo(now.totals.costUsd - fixed.totals.costUsd, 3);
  });

  test('taking a clock out of a parallel fan-out is not promised to help by itself', async () => {
    const { problems } = await analyse(
      new Traffic().each(
        3,
        (i) => ({ ...clocked(i), messages: history(0, { seed: i }) }),
        () => ({ after: 0.01 }),
      ),
    );
    expect(problems.map(({ cause, whatIf }) => [cause, whatIf !== undefined])).toEqual([
      ['volatile-time', false],
      ['concurrent-cold', true],
    ]);
  });
});
