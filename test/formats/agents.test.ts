import { describe, expect, test } from 'vitest';
import { at, read, START } from './read-log';

describe('Codex', () => {
  const line = (second, type, payload) => ({ timestamp: at(second), type, payload });
  const tokens = ([input, cached, output]) => ({
    input_tokens: input,
    cached_input_tokens: cached,
    output_tokens: output,
  });
  const count = (second, last, total = last) =>
    line(second, 'event_msg', {
      type: 'token_count',
      info: { total_token_usage: tokens(total), last_token_usage: last && tokens(last) },
    });
  const header = (id, more = {}) => line(0, 'session_meta', { id, ...more });
  const context = (second, more = {}) => line(second, 'turn_context', { model: 'gpt-5.5', effort: 'high', ...more });

  test('counts each request once, and passes on models, settings and compactions', () => {
    const { calls, counts, skipped } = read([
      header('a'),
      context(0),
      line(1, 'event_msg', { type: 'token_count', info: null }),
      count(2, [100, 0, 5]),
      count(3, [100, 0, 5]),
      line(4, 'compacted', {}),
      count(4, [0, 0, 0], [100, 0, 5]),
      line(4, 'world_state', {}),
      context(5, { model: 'gpt-5.6', effort: 'low' }),
      count(6, [50, 40, 1], [150, 40, 6]),
      count(7, undefined, [210, 90, 8]),
    ]);
    expect(counts).toEqual([
      [100, 0, 0, 5],
      [50, 40, 0, 1],
      [60, 50, 0, 2],
    ]);
    expect(calls[1]).toMatchObject({ model: 'gpt-5.6', compacted: true, changedSetting: 'reasoning effort' });
    expect(skipped).toEqual([]);
  });

  test('leaves out what a fork replays', () => {
    const replay = [header('b', { forked_from_id: 'a' }), header('a'), count(0.002, [100, 0, 5])];
    const { calls, counts } = read([...replay, count(8, [100, 0, 5]), count(9, [110, 100, 1], [210, 100, 6])]);
    expect(counts).toEqual([[110, 100, 0, 1]]);
    expect(calls[0].conversation).toBe('b');
  });

  test('counts a subagent’s own turn however soon it starts', () => {
    const id = (ms) => `019e5615-000${ms}-7000-8000-000000000000`;
    const { calls, counts } = read([
      header(id(5), { source: { subagent: {} } }),
      context(0, { turn_id: id(1) }),
      count(0, [100, 0, 5]),
      context(0.1, { turn_id: id(6) }),
      count(0.6, [110, 100, 1], [210, 100, 6]),
    ]);
    expect(counts).toEqual([[110, 100, 0, 1]]);
    expect(calls[0].side).toBe(true);
  });

  test('prefers usage records, and never adds them to the counts', () => {
    const usage = (second, thread_id, counts) =>
      line(second, 'token_usage_record', { thread_id, response_id: `r${second}`, usage: tokens(counts) });
    const { counts } = read([
      header('a'),
      usage(1, 'parent', [9, 0, 9]),
      count(2, [100, 0, 5]),
      usage(2, 'a', [100, 0, 5]),
      usage(3, 'a', [110, 100, 1]),
      count(3, [110, 100, 1], [210, 100, 6]),
    ]);
    expect(counts).toEqual([
      [100, 0, 0, 5],
      [110, 100, 0, 1],
    ]);
  });

  test('keeps apart two sessions with the same counts', () => {
    expect(read([header('a'), count(2, [9, 0, 1])], [header('b'), count(2, [9, 0, 1])]).calls).toHaveLength(2);
  });
});

describe('Gemini CLI', () => {
  const header = { sessionId: 's', projectHash: 'p' };
  const reply = (id, input) => ({ id, type: 'gemini', tokens: { input, cached: 4, output: 1, thoughts: 2 } });

  test('counts a message once, and keeps those that were rewound', () => {
    const { calls, counts, skipped } = read([
      header,
      { id: 'q', type: 'user', content: [{ text: 'Hello' }] },
      { id: 'a', type: 'gemini', tokens: null },
      reply('a', 10),
      reply('a', 10),
      reply('b', 20),
      { $rewindTo: 'b' },
      { $set: { messages: [reply('a', 10)] } },
      reply('c', 15),
      { $set: { messages: [{ id: 'summary', type: 'user' }] } },
      reply('d', 8),
    ]);
    expect(counts).toEqual([10, 20, 15, 8].map((input) => [input, 4, 0, 3]));
    expect(calls.map((call) => call.conversation)).toEqual(['s', 's', 's#2', 's#2']);
    expect(calls[0].title).toBe('Hello');
    expect(calls.map((call) => call.compacted)).toEqual([undefined, undefined, undefined, true]);
    expect(skipped).toEqual([]);
  });

  test('reads the single document of older versions', () => {
    expect(read([{ ...header, messages: [reply('a', 10), reply('b', 20)] }]).calls).toHaveLength(2);
  });
});

describe('pi', () => {
  const header = (id) => ({ type: 'session', id });
  const reply = (second, usage, tree = {}, provider = 'anthropic') => ({
    type: 'message',
    ...tree,
    timestamp: at(second + 1),
    message: { role: 'assistant', provider, timestamp: START + second * 1000, usage: { output: 1, ...usage } },
  });

  test('adds cached tokens to the input, unless Google’s are already in it', () => {
    const { counts } = read([
      reply(1, { input: 10, cacheRead: 8, cacheWrite: 2 }),
      reply(2, { input: 10, cacheRead: 8, totalTokens: 11 }, {}, 'google'),
      reply(3, { input: 10, cacheRead: 8, totalTokens: 19 }, {}, 'google'),
      reply(4, { input: 0, output: 0 }),
    ]);
    expect(counts).toEqual([
      [20, 8, 2, 1],
      [10, 8, 0, 1],
      [18, 8, 0, 1],
    ]);
  });

  test('follows the tree, and counts a fork’s copies once', () => {
    const first = reply(1, { input: 10 }, { id: 'a', parentId: null });
    const level = (id, parentId, thinkingLevel) => ({
      type: 'thinking_level_change',
      timestamp: at(0),
      id,
      parentId,
      thinkingLevel,
    });
    const { calls } = read(
      [
        { ...header('s'), thinkingLevel: 'off' },
        first,
        level('b', 'a', 'high'),
        reply(3, { input: 20 }, { id: 'c', parentId: 'b' }),
        reply(5, { input: 20 }, { id: 'd', parentId: 'b' }),
      ],
      [header('fork'), first],
    );
    expect(calls.map((call) => call.conversation)).toEqual(['s', 's', 's#2']);
    expect(calls[1]).toMatchObject({ changedSetting: 'thinking level', time: START + 3000, endTime: START + 4000 });
  });
});

describe('OpenClaw', () => {
  const stage = (second, name, fields) => ({ ts: at(second), stage: name, sessionId: 's', runId: 'r', ...fields });
  const usage = (input) => ({ input, cacheRead: 5, cacheWrite: 0, output: 1 });
  const question = { role: 'user', content: 'Hi', timestamp: 1 };

  test('gives a run’s usage to its last payload only', () => {
    const payload = { model: 'claude-opus-5-5', messages: [question] };
    const lines = [
      stage(1, 'request', { payload }),
      stage(2, 'request', { payload }),
      stage(3, 'usage', { usage: usage(2) }),
    ];
    expect(read(lines).counts).toEqual([undefined, [7, 5, 0, 1]]);
  });

  test('finds each traced call’s usage in the next history', () => {
    const answer = (input) => ({ role: 'assistant', content: 'Yes', usage: usage(input) });
    const history = [question, answer(1), question, answer(2)];
    const { calls, counts } = read([
      stage(0, 'session:loaded', { messages: [] }),
      stage(1, 'stream:context', { messages: history.slice(0, 1) }),
      stage(2, 'stream:context', { messages: history.slice(0, 3) }),
      stage(3, 'session:after', { messages: history }),
    ]);
    expect(counts).toEqual([
      [6, 5, 0, 1],
      [7, 5, 0, 1],
    ]);
    expect(calls[0].request.messages).toEqual([{ role: 'user', content: 'Hi' }]);
  });
});

describe('Copilot', () => {
  const inputMessages = JSON.stringify([{ role: 'user', parts: [{ type: 'text', content: 'Hi' }] }]);
  const span = (spanId, attrs) => ({
    ts: START,
    dur: 5,
    sid: 's',
    spanId,
    type: 'llm_request',
    attrs: { model: 'gpt-5', inputTokens: 100, outputTokens: 1, responseId: 'turn', inputMessages, ...attrs },
  });

  test('tells a missing count from zero, and gives no body for a continuation', () => {
    const requestShape = JSON.stringify({ hasPreviousResponseId: true });
    const { calls } = read([span('a', {}), span('b', { cachedTokens: 0, requestShape, debugName: 'title' })]);
    expect(calls.map((call) => [call.usage.readUnreported, call.side])).toEqual([
      [true, false],
      [undefined, true],
    ]);
    expect(calls.map((call) => call.request?.messages[0].content)).toEqual([[{ type: 'text', text: 'Hi' }], undefined]);
  });
});
