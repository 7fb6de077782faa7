import { describe, expect, test } from 'vitest';
import { OMITTED } from '../../src/providers/call';
import { analyse, assistant, claude, findings, history, prose, SYSTEM, Traffic, user } from '../support/traffic';

const without = (traffic, ...fields) =>
  traffic.records.map((record) => Object.fromEntries(Object.entries(record).filter(([key]) => !fields.includes(key))));
const usageOnly = (traffic) => without(traffic, 'request').map((record) => ({ ...record, conversation: 'one' }));
const long = (turn) => history(turn, { size: 1500 });

describe('with usage only', () => {
  test('an expiry, a model switch and a compaction can be told', async () => {
    const traffic = new Traffic()
      .each(2, (i) => claude(long(i)))
      .send(claude(long(2)), { after: 400 })
      .send(claude(long(3), { model: 'claude-opus-4-8' }))
      .send(claude([user('Summary.')], { model: 'claude-opus-4-8' }));
    expect(await findings(usageOnly(traffic))).toEqual(['3 ttl-expired?', '4 model-changed', '5 compaction?']);
  });

  test('anything else is unknown, unless the provider gives its reason', async () => {
    const reason = { diagnostics: { cache_miss_reason: { type: 'system_changed' } } };
    const traffic = new Traffic().each(
      3,
      (i) => claude(history(i), { system: `${i}${SYSTEM}` }),
      (i) => ({ response: i === 2 ? reason : {} }),
    );
    expect(await findings(usageOnly(traffic))).toEqual(['2 unknown?', '3 system-changed']);
  });

  test('conversations without ids are told apart by their sizes', async () => {
    const traffic = new Traffic();
    for (let i = 0; i < 4; i++)
      traffic.send(claude(long(i + 3))).send(claude(history(i), { system: prose('other', 1500) }));
    const report = await analyse(without(traffic, 'request'));
    expect(report.findings).toEqual([]);
    expect(report.requests.map(({ conversation }) => conversation)).toEqual([0, 1, 0, 1, 0, 1, 0, 1]);
  });
});

describe('with requests only', () => {
  test('a break is predicted, and said to be', async () => {
    const traffic = new Traffic().each(3, (i) => claude(history(i), { system: `At 09:0${Math.max(i, 1)}\n${SYSTEM}` }));
    const { findings, totals, requests } = await analyse(without(traffic, 'response', 'status'));
    expect(findings).toMatchObject([{ line: 3, cause: 'volatile-time', severity: 'fault', predicted: true }]);
    expect(totals).toMatchObject({ requests: 0, requestsWithoutUsage: 3, costUsd: null, hitRatio: null });
    expect(requests[0]).toMatchObject({ usage: null, expectedRead: 0 });
    expect(requests[0].estimatedInput).toBeGreaterThan(2500);
  });

  test('an estimate is calibrated on the usage before it', async () => {
    const traffic = new Traffic().each(2, (i) => claude(long(i)));
    const { requests } = await analyse([traffic.records[0], without(traffic, 'response')[1]]);
    const { usage } = traffic.records[1].response;
    const billed = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
    expect(requests[1].estimatedInput / billed).toBeCloseTo(1, 1);
  });
});

describe('with stored responses', () => {
  const chained = (instructions) => {
    const traffic = new Traffic();
    for (let i = 0; i < 3; i++) {
      const whole = { model: 'gpt-4.1', prompt_cache_key: 'k', instructions: instructions(i), input: long(i) };
      const request = { ...whole, input: whole.input.slice(-1), previous_response_id: i ? `resp_${i - 1}` : undefined };
      traffic.send(request, { served: whole, reply: long(i + 1).at(-2).content });
    }
    return traffic;
  };

  test('the prompt is rebuilt, so a healthy chain has no finding', async () => {
    const { findings, requests } = await analyse(chained(() => SYSTEM));
    expect(findings).toEqual([]);
    expect(requests.map(({ conversation }) => conversation)).toEqual([0, 0, 0]);
    expect(Math.abs(requests[2].expectedRead - requests[2].usage.cacheRead)).toBeLessThanOrEqual(128);
  });

  test('a clock in the instructions loses the whole chain', async () => {
    const { findings } = await analyse(chained((i) => `At 09:0${i}\n${SYSTEM}`));
    expect(findings).toMatchObject([{ line: 2 }, { line: 3, cause: 'volatile-time', path: '/instructions', byte: 7 }]);
    expect(findings[1].lostTokens).toBeGreaterThan(8000);
  });

  test('a thread keeps its tools and its system prompt', async () => {
    const traffic = new Traffic().send(
      { ...claude(long(0)), thread: { type: 'create' } },
      { reply: long(1)[1].content },
    );
    const next = {
      model: 'claude-sonnet-4-6',
      cache_control: { type: 'ephemeral' },
      messages: long(1).slice(-1),
      thread: { type: 'continue', previous_message_id: 'msg_0' },
    };
    const { findings, requests } = await analyse(traffic.send(next, { served: claude(long(1)) }));
    expect(findings).toEqual([]);
    expect(requests[1].expectedRead).toBe(requests[1].usage.cacheRead);
  });
});

test('text that the log cut is never a divergence', async () => {
  const cut = (length) => `${SYSTEM.slice(0, length)}${OMITTED}`;
  const traffic = new Traffic().each(
    2,
    (i) => claude(history(i), { system: cut(2000 + i) }),
    (i) => ({ served: claude(history(i), { system: `${SYSTEM}${i}` }) }),
  );
  expect(await findings(traffic)).toEqual(['2 unknown?']);
});

test('errors and token counts are not turns', async () => {
  const request = claude(history(0));
  const { requests } = await analyse([
    { request, status: 529, response: { type: 'error' } },
    { request, response: { type: 'error', error: { type: 'overloaded_error' } } },
    { request, url: 'https://api.anthropic.com/v1/messages/count_tokens', response: { input_tokens: 9 } },
    { request, response: { input_tokens: 9 } },
    ...new Traffic().send(request).records,
  ]);
  expect(requests.map(({ line }) => line)).toEqual([5]);
});

test('requests from a mocked client, milliseconds apart, are not a cold fan-out', async () => {
  const traffic = new Traffic().each(
    3,
    (i) => claude(history(0, { seed: i })),
    () => ({ after: 0.003 }),
  );
  const { findings, requests } = await analyse(without(traffic, 'response', 'status'));
  expect(findings).toEqual([]);
  expect(requests[2].expectedRead / requests[2].estimatedInput).toBeCloseTo(0.98, 1);
});

test('a breakpoint’s position is not re-estimated from a far longer prompt', async () => {
  const traffic = new Traffic().send(claude(history(0)));
  const dense = claude(history(1, { size: 9000 }).with(0, history(0)[0]));
  traffic.send(dense, {
    billed: { input: 60_003, write: 60_000 - traffic.records[0].response.usage.cache_creation_input_tokens },
  });
  const { requests } = await analyse(traffic.send(claude(history(0, { seed: 'next' }))));
  expect(requests[2].expectedRead / requests[2].usage.cacheRead).toBeCloseTo(1, 1);
});

describe('in a log that starts in the middle of its conversations, and has no replies', () => {
  const unanswered = () => ({ reply: '' });
  const causesOf = async (traffic) => {
    const { findings, requests } = await analyse(traffic);
    return [new Set(requests.map(({ conversation }) => conversation)).size, findings.map(({ cause }) => cause)];
  };

  test('a window is found although the newest message loses its context too', async () => {
    const windowed = (turn, seed) => {
      const messages = history(turn, { size: 400, seed }).slice(-9);
      return claude(messages.with(-1, user(`${messages.at(-1).content}\nChannel: web`)));
    };
    const traffic = new Traffic().each(18, (i) => windowed(6 + Math.floor(i / 6), `user ${i % 6}`), unanswered);
    expect(await causesOf(traffic)).toEqual([6, Array(12).fill('history-truncated')]);
  });

  test('a stub is found where it replaces the newest result', async () => {
    const step = (id, content) => [
      assistant([{ type: 'tool_use', id: `call_${id}`, name: 'read', input: { id } }]),
      user([{ type: 'tool_result', tool_use_id: `call_${id}`, content }]),
    ];
    const request = (last) =>
      claude([
        user('Go.'),
        ...Array.from({ length: last + 1 }, (_, id) => step(id, id < last ? '[seen]' : prose(id, 3000))).flat(),
      ]);
    const traffic = new Traffic().each(3, (i) => request(i + 2), unanswered);
    const { requests } = await analyse(traffic);
    expect(requests.map(({ conversation }) => conversation)).toEqual([0, 0, 0]);
  });

  test('examples that two users share do not join their conversations', async () => {
    const examples = history(2, { seed: 'example' }).slice(0, -1);
    const traffic = new Traffic()
      .send(claude([...examples, user('Where is my parcel?')]), unanswered())
      .send(claude([...examples, ...history(1, { seed: 'b' })]), unanswered());
    expect((await causesOf(traffic))[0]).toBe(2);
  });
});
