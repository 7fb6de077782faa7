import { describe, expect, test } from 'vitest';
import { readCalls } from '../../src/formats/read';
import { OMITTED } from '../../src/providers/call';
import { at, openLogs, read, START } from './read-log';

describe('OTLP', () => {
  const attribute = ([key, value]) => ({
    key,
    value: typeof value === 'number' ? { intValue: String(value) } : { stringValue: value },
  });
  const span = (spanId, parentSpanId, attributes = {}) => ({
    traceId: 't',
    spanId,
    parentSpanId,
    startTimeUnixNano: `${START}000000`,
    attributes: Object.entries(attributes).map(attribute),
  });
  const line = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
  const usage = (input, more = {}) => ({
    'gen_ai.usage.input_tokens': input,
    'gen_ai.usage.output_tokens': 1,
    ...more,
  });
  const bodyOf = (attributes) => read([line(span('a', '', usage(9, attributes)))]).calls[0].requestAgain?.();

  test('counts the innermost spans, in any order', () => {
    const spans = [
      span('agent', '', usage(30)),
      span('step', 'agent'),
      span('a', 'step', usage(10)),
      span('b', 'agent', usage(20)),
    ];
    for (const order of [spans, spans.toReversed(), [spans[2], spans[0], spans[3], spans[1]]]) {
      const inputs = read(order.map((one) => line(one))).counts.map(([input]) => input);
      expect(inputs.toSorted((a, b) => a - b)).toEqual([10, 20]);
    }
  });

  test.each([0, 1])('counts a call once when its spans arrive apart (%i first)', (first) => {
    const spans = [span('outer', '', usage(10)), span('inner', 'outer', usage(10))];
    const logs = openLogs();
    const append = logs.log();
    append([line(spans[first])]);
    append([line(spans[1 - first])]);
    expect(logs.counts()).toEqual([[10, 0, 0, 1]]);
  });

  test('counts one response once, whichever of its spans turn out to wrap the others', () => {
    const same = usage(10, { 'gen_ai.response.id': 'chatcmpl-0a1b2c3d4e5f60718293a' });
    const spans = [span('outer', '', same), span('step', 'outer'), span('a', 'step', same), span('b', 'step', same)];
    for (const order of [spans, spans.toReversed(), [spans[0], spans[2], spans[1]]])
      expect(read(order.map((one) => line(one))).counts).toEqual([[10, 0, 0, 1]]);
  });

  test('notices an input count that leaves out the cache', () => {
    const cache = { 'gen_ai.usage.cache_read.input_tokens': 80, 'gen_ai.usage.cache_creation_input_tokens': 10 };
    const openInference = { 'llm.token_count.prompt': 100, 'llm.token_count.prompt_details.cache_read': 80 };
    const { counts } = read([
      line(span('a', '', usage(100, cache)), span('b', '', usage(10, cache)), span('c', '', openInference)),
    ]);
    expect(counts).toEqual([
      [100, 80, 10, 1],
      [100, 80, 10, 1],
      [100, 80, 0, 0],
    ]);
  });

  test('rebuilds a request from GenAI content', () => {
    const parts = (content) => [{ type: 'text', content }];
    const request = bodyOf({
      'gen_ai.system_instructions': JSON.stringify(parts('Be brief.')),
      'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts: parts('Hi') }]),
      'gen_ai.tool.definitions': '[{"name":"a"}]',
    });
    expect(request).toEqual({
      tools: [{ name: 'a' }],
      messages: [
        { role: 'system', content: [{ type: 'text', text: 'Be brief.' }] },
        { role: 'user', content: [{ type: 'text', text: 'Hi' }] },
      ],
    });
  });

  test('rebuilds flattened messages in their order, and marks hidden text', () => {
    const texts = [...'abcdefghijk'.split(''), '__REDACTED__'];
    const fields = texts.flatMap((text, i) => [
      [`llm.input_messages.${i}.message.role`, 'user'],
      [`llm.input_messages.${i}.message.content`, text],
    ]);
    const { messages } = bodyOf(Object.fromEntries(fields.toReversed()));
    expect(messages.map((message) => message.content)).toEqual(texts.with(-1, OMITTED));
  });

  test('gives no request where messages were cut or dropped', () => {
    expect(bodyOf({ 'gen_ai.input.messages': '[{"role":"user","par' })).toBeUndefined();
    expect(bodyOf({ 'gen_ai.prompt.0.role': 'user', 'gen_ai.prompt.2.role': 'user' })).toBeUndefined();
  });
});

describe('Langfuse', () => {
  const generation = (id, fields) => ({ id, type: 'GENERATION', traceId: 't', startTime: at(0), ...fields });

  test.each([
    [{ input: 20, input_cached_tokens: 80, output: 5, output_reasoning_tokens: 3, total: 108 }, [100, 80, 0, 8]],
    [{ input: 100, input_cache_read: 80, output: 5, total: 105 }, [100, 80, 0, 5]],
    [
      { input: 100, 'prompt_details.cache_read': 80, output: 5, 'completion_details.reasoning': 3, total: 105 },
      [100, 80, 0, 5],
    ],
    [{ input: 10, cache_read_input_tokens: 80, cache_creation_input_tokens: 10, output: 5 }, [100, 80, 10, 5]],
    [{ input: 10, input_cache_creation: 90, input_ephemeral_1h_input_tokens: 90, output: 5 }, [100, 0, 90, 5]],
    [{ promptTokens: 100, completionTokens: 5 }, [100, 0, 0, 5]],
  ])('reads the usage %j', (usageDetails, counts) => {
    expect(read([generation('a', { usageDetails })]).counts).toEqual([counts]);
  });

  test('reads a trace download, without the generations that wrap others', () => {
    const usageDetails = { input: 10, output: 1 };
    const observations = [
      generation('inner', { usageDetails, parentObservationId: 'outer' }),
      generation('outer', { usageDetails }),
      generation('span', { type: 'SPAN' }),
    ];
    const { calls, skipped } = read([{ trace: { sessionId: 's' }, observations }]);
    expect(calls.map((call) => [call.key, call.conversation])).toEqual([['t:inner', 's']]);
    expect(skipped).toEqual([]);
  });

  test('gives each call as it is read, so that a long export is drawn as it loads', () => {
    const keys = [];
    const sink = readCalls({ path: '/logs/export.jsonl' }, { call: ({ key }) => keys.push(key) });
    sink.record(generation('a', { usageDetails: { input: 10 } }), { line: 1, offset: 0, length: 1 });
    expect(keys).toEqual(['t:a']);
  });

  test('reads a blob export, and moves the tools that follow the messages', () => {
    const tool = { type: 'function', function: { name: 'a' } };
    const input = JSON.stringify([
      { role: 'user', content: 'Hi' },
      { role: 'tool', content: tool },
    ]);
    const row = { type: 'GENERATION', provided_model_name: 'gpt-5', usage_details: { input: 9 }, input };
    const [call] = read([row]).calls;
    expect(call.requestAgain()).toEqual({
      model: 'gpt-5',
      tools: [tool],
      messages: [{ role: 'user', content: 'Hi' }],
    });
    expect(call.approximate).toBe(true);
  });
});
