import { describe, expect, test } from 'vitest';
import { outcomeOf } from '../../src/providers/response';
import { usageOf } from '../../src/providers/usage';

const counts = (usage) => usage && [usage.input, usage.cacheRead, usage.cacheWrite, usage.output];

test.each([
  [
    'Anthropic',
    { input_tokens: 5, cache_read_input_tokens: 80, cache_creation_input_tokens: 15, output_tokens: 7 },
    [100, 80, 15, 7],
  ],
  [
    'Converse',
    { inputTokens: 5, cacheReadInputTokens: 80, cacheWriteInputTokens: 15, outputTokens: 7 },
    [100, 80, 15, 7],
  ],
  [
    'Responses',
    { input_tokens: 100, input_tokens_details: { cached_tokens: 80, cache_write_tokens: 15 }, output_tokens: 7 },
    [100, 80, 15, 7],
  ],
  ['Chat', { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 80 }, completion_tokens: 7 }, [100, 80, 0, 7]],
  [
    'DeepSeek',
    { prompt_tokens: 100, prompt_cache_hit_tokens: 80, prompt_cache_miss_tokens: 20, completion_tokens: 7 },
    [100, 80, 0, 7],
  ],
  [
    'Gemini, with thoughts',
    { promptTokenCount: 100, cachedContentTokenCount: 80, candidatesTokenCount: 3, thoughtsTokenCount: 4 },
    [100, 80, 0, 7],
  ],
  [
    'LiteLLM, with one alias at zero',
    { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 0 }, cache_read_input_tokens: 80 },
    [100, 80, 0, 0],
  ],
  [
    'parts that exceed the whole',
    { prompt_tokens: 5, cache_read_input_tokens: 80, cache_creation_input_tokens: 15 },
    [100, 80, 15, 0],
  ],
  [
    'one cache both made and read',
    { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 90, cache_write_tokens: 90 } },
    [100, 90, 90, 0],
  ],
  [
    'LangChain',
    { input_tokens: 100, input_token_details: { cache_read: 80, cache_creation: 15 }, output_tokens: 7 },
    [100, 80, 15, 7],
  ],
  [
    'Vercel AI SDK',
    { inputTokens: 100, inputTokenDetails: { cacheReadTokens: 80, cacheWriteTokens: 15 }, outputTokens: 7 },
    [100, 80, 15, 7],
  ],
  ['llama.cpp', { prompt_n: 20, cache_n: 80, predicted_n: 7 }, [100, 80, 0, 7]],
  ['no counts', { input_tokens: 'many' }, undefined],
])('%s', (_, usage, expected) => {
  expect(counts(usageOf(usage))).toEqual(expected);
});

test('a missing read count is unreported, but for Gemini, which leaves zeros out', () => {
  expect(usageOf({ prompt_tokens: 9, prompt_tokens_details: null }).readUnreported).toBe(true);
  expect(usageOf({ promptTokenCount: 9 }).readUnreported).toBeUndefined();
});

describe('streams', () => {
  const stream = (events, end = '\n') =>
    events.map((event) => `event: x${end}data: ${JSON.stringify(event)}${end}${end}`).join('');
  const start = {
    type: 'message_start',
    message: {
      id: 'm1',
      usage: {
        input_tokens: 5,
        cache_creation_input_tokens: 15,
        cache_creation: { ephemeral_1h_input_tokens: 10 },
        cache_read_input_tokens: 80,
        output_tokens: 1,
      },
      diagnostics: { cache_miss_reason: { type: 'tools_changed' } },
    },
  };

  test.each(['\n', '\r\n'])('Anthropic’s last event overwrites only the counts that it has', (end) => {
    const text = { type: 'content_block_delta', delta: { text: '"usage": {"output_tokens": 999}' } };
    const events = [
      { type: 'ping' },
      start,
      { type: 'message_delta', usage: { input_tokens: null, output_tokens: 7 } },
      text,
    ];
    const usage = { input: 100, cacheRead: 80, cacheWrite: 15, longWrite: 10, output: 7 };
    expect(outcomeOf(stream(events, end))).toMatchObject({ id: 'm1', usage, missReason: 'tools_changed' });
  });

  test('Gemini’s last chunk counts', () => {
    const chunks = [
      { usageMetadata: { promptTokenCount: 90 } },
      { usageMetadata: { promptTokenCount: 100, cachedContentTokenCount: 80 } },
    ];
    for (const response of [stream(chunks), chunks, JSON.stringify(chunks)])
      expect(counts(outcomeOf(response).usage)).toEqual([100, 80, 0, 0]);
  });

  test('a Chat stream that was cut has no usage', () => {
    expect(outcomeOf(`${stream([{ id: 'c1', usage: null }])}data: {"usage": {"prompt_to`)).toMatchObject({
      id: 'c1',
      usage: undefined,
    });
  });
});
