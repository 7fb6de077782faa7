import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { OMITTED } from '../../src/providers/call';
import { at, chat, chatUsage, claudeUsage, openLogs, read, START } from './read-log';

const events = [
  { type: 'message_start', message: { id: 'm', usage: claudeUsage(2, 30, 8, 1) } },
  { type: 'message_delta', usage: { output_tokens: 9 } },
];

describe('claude-tap', () => {
  const line = (request, response) => ({
    timestamp: at(10),
    duration_ms: 4000,
    upstream_base_url: 'https://api.example.com',
    request: { path: '/v1/messages', ...request },
    response,
  });

  test('starts a call before its timestamp, and ignores calls to no model', () => {
    const stream = { status: 200, body: null, sse_events: events.map((data) => ({ event: data.type, data })) };
    const { calls, counts } = read([
      line({ path: '/v1/models' }, { body: { data: [] } }),
      line({ body: chat('a') }, stream),
    ]);
    expect(counts).toEqual([[40, 30, 8, 9]]);
    expect(calls[0]).toMatchObject({ time: START + 6000, url: 'https://api.example.com/v1/messages' });
  });

  test('pairs the requests and responses of a WebSocket', () => {
    const sent = ['a', 'refused', 'b'].map((input) => ({ type: 'response.create', model: 'gpt-5', input }));
    const answer = (n) => [
      { type: 'response.created', response: { id: `r${n}` } },
      { type: 'response.completed', response: { id: `r${n}`, usage: { input_tokens: n, output_tokens: 1 } } },
    ];
    const ws_events = [...answer(10), { type: 'codex.rate_limits' }, { type: 'error' }, ...answer(20)];
    const { calls } = read([line({ ws_events: sent }, { status: 101, ws_events })]);
    expect(calls.map((call) => [call.requestAgain().input, call.usage.input])).toEqual([
      ['a', 10],
      ['b', 20],
    ]);
  });

  test('restores the parts of a compact export', () => {
    const body = { model: 'gpt-5', messages: [{ __claude_tap_blob_ref__: { hash: 'h' } }] };
    const blobs = { h: { payload: chat('a').messages[0] } };
    const bundle = { __claude_tap_compact_trace__: { version: 1 }, blobs, records: [{ record: line({ body }, {}) }] };
    expect(read([bundle]).calls[0].request).toEqual(chat('a'));
  });
});

test('claude-trace gives streams and unanswered calls', () => {
  const request = (second) => ({ timestamp: START / 1000 + second, url: 'https://api.example.com', body: chat('a') });
  const body_raw = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  const { calls, counts } = read([
    { request: request(1), response: { status_code: 200, body_raw }, logged_at: at(2) },
    { request: request(3), response: null, logged_at: at(4) },
  ]);
  expect(counts).toEqual([[40, 30, 8, 9], undefined]);
  expect(calls[0].time).toBe(START + 1000);
});

describe('LiteLLM', () => {
  const usage_object = { ...chatUsage(100, 60, 5), cache_creation_input_tokens: 30, cache_read_input_tokens: 60 };
  const row = (fields) => ({
    request_id: 'r',
    session_id: 's',
    call_type: 'acompletion',
    startTime: '2026-09-01 00:00:00',
    model: 'claude-opus-5-5',
    prompt_tokens: 100,
    completion_tokens: 5,
    cache_hit: 'None',
    metadata: JSON.stringify({ usage_object }),
    messages: '{}',
    proxy_server_request: '{}',
    ...fields,
  });

  test('does not add the cache counts to its prompt tokens', () => {
    const { calls, counts } = read([row({})]);
    expect(counts).toEqual([[100, 60, 30, 5]]);
    expect(calls[0]).toMatchObject({ time: START, conversation: 's' });
    expect(calls[0].request).toBeUndefined();
  });

  test('counts a call once if it is both a payload and a row', () => {
    const payload = row({ request_id: undefined, id: 'r', startTime: START / 1000 + 0.0006 });
    expect(read([row({}), row({})], [payload]).calls).toHaveLength(1);
  });

  test('leaves out its own cache’s hits, failures and embeddings', () => {
    expect(read([{ cache_hit: 'True' }, { status: 'failure' }, { call_type: 'aembedding' }].map(row)).calls).toEqual(
      [],
    );
  });

  test('marks the text that it cut, and gives no body that it redacted', () => {
    const cut = JSON.stringify(chat('Start... (litellm_truncated skipped 900 chars) ...end'));
    const { calls } = read([
      row({ proxy_server_request: cut }),
      row({ messages: chat('redacted-by-litellm').messages }),
      row({ messages: chat('Whole').messages, model_parameters: { tools: [{ name: 'a' }] } }),
    ]);
    expect(calls.map((call) => call.request?.messages[0].content)).toEqual([`Start${OMITTED}`, undefined, 'Whole']);
    expect(calls[2].request.tools).toEqual([{ name: 'a' }]);
  });
});

describe('Bedrock', () => {
  const entry = (input, output) => ({
    schemaType: 'ModelInvocationLog',
    timestamp: at(0),
    operation: 'InvokeModelWithResponseStream',
    modelId: 'arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-5',
    input: { inputTokenCount: 2, ...input },
    output: { outputTokenCount: 9, ...output },
  });

  test('takes cache counts from the body or from beside it, and knows when there are none', () => {
    const { calls, counts } = read([
      entry({ inputBodyJson: chat('a') }, { outputBodyJson: events }),
      entry({ cacheReadInputTokenCount: 30, cacheWriteInputTokenCount: 8 }, {}),
      entry({}, {}),
    ]);
    expect(counts).toEqual([
      [40, 30, 8, 9],
      [40, 30, 8, 9],
      [2, 0, 0, 9],
    ]);
    expect(calls[2].usage.readUnreported).toBe(true);
    expect(calls[0].model).toBe('us.anthropic.claude-opus-5-5');
  });

  test('reads the events of a CloudWatch export', () => {
    const event = { timestamp: START, message: JSON.stringify(entry({}, {})) };
    expect(read([{ events: [event, event] }, event]).calls).toHaveLength(3);
  });
});

describe('batch files', () => {
  const result = (id, custom_id, input) => ({
    id,
    custom_id,
    response: { status_code: 200, body: { usage: chatUsage(input, 0, 1) } },
  });

  test('join on the custom id, in either order, and keep two batches apart', () => {
    const requests = ['1', '2'].map((custom_id) => ({ custom_id, url: '/v1/chat/completions', body: chat(custom_id) }));
    const results = [result('b', '2', 20), result('a', '1', 10)];
    const { calls } = read(results, requests, results, [result('c', '1', 30)]);
    expect(calls.map((call) => [call.request?.messages[0].content, call.usage.input, call.batch])).toEqual([
      ['1', 10, true],
      ['2', 20, true],
      [undefined, 30, true],
    ]);
  });

  const inputFile = (word, size) => ['1', '2'].map((custom_id) => ({ custom_id, body: chat(word.repeat(size)) }));
  const outputFile = (name, tokens) => ['1', '2'].map((id) => result(`${name}${id}`, id, tokens));
  const joined = (files) => {
    const logs = openLogs();
    for (const [name, records] of files) logs.log(`/logs/${name}.jsonl`)(records);
    const pairs = logs.calls().map((call) => `${call.request?.messages[0].content.slice(0, 3)} ${call.usage?.input}`);
    return pairs.sort((a, b) => a.localeCompare(b));
  };

  test.each([
    ['their sizes', ['a', 'b', 'c', 'd'], 3000],
    ['their names', ['day1-in', 'day1-out', 'day2-in', 'day2-out'], 1001],
  ])('that reuse ids are paired by %s, in any order', (_, names, size) => {
    const sides = [inputFile('cat ', 1000), outputFile('x', 1000), inputFile('dog ', size), outputFile('y', size)];
    const files = names.map((name, at) => [name, sides[at]]);
    const orders = fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 });
    const check = (order) => {
      expect(joined(order.map((at) => files[at]))).toEqual(['cat 1000', 'cat 1000', `dog ${size}`, `dog ${size}`]);
    };
    fc.assert(fc.property(orders, check), { seed: 1, numRuns: 60 });
  });

  test('stay unjoined where either input would fit', () => {
    const files = Object.entries({ a: inputFile('cat ', 900), b: inputFile('dog ', 900), c: outputFile('x', 900) });
    const apart = ['cat undefined', 'dog undefined', 'undefined 900'];
    expect(joined(files)).toEqual(apart.flatMap((pair) => [pair, pair]));
  });

  test('count only Anthropic’s results that succeeded', () => {
    const requests = ['1', '2'].map((custom_id) => ({ custom_id, params: chat(custom_id) }));
    const results = [
      { custom_id: '1', result: { type: 'succeeded', message: events[0].message } },
      { custom_id: '2', result: { type: 'expired' } },
    ];
    expect(read([{ requests }], results).counts).toEqual([[40, 30, 8, 1]]);
  });
});

test('Helicone prefers the response’s usage to its columns', () => {
  const row = { request_created_at: at(0), response_status: 200, prompt_tokens: 4, prompt_cache_read_tokens: 6 };
  const { counts } = read([
    { ...row, response_body: { usage: chatUsage(50, 20, 1) } },
    { ...row, response_body: {} },
  ]);
  expect(counts).toEqual([
    [50, 20, 0, 1],
    [10, 6, 0, 0],
  ]);
});

test('bare responses from llama.cpp count, with or without the prompt that they repeat', () => {
  const response = { content: 'x', model: 'a.gguf', timings: { prompt_n: 270, cache_n: 4200, predicted_n: 3 } };
  const { counts, calls } = read([response, { ...response, prompt: 'Hello' }]);
  expect(counts).toEqual(Array(2).fill([4470, 4200, 0, 3]));
  expect(calls[1].request.prompt).toBe('Hello');
});
