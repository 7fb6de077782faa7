/** A reply must give the same blocks whole, streamed, and sent back in the next request. */
import { beforeAll, describe, expect, test } from 'vitest';
import { loadHash } from '../../src/common/hash';
import { apiAt, isModelRoute } from '../../src/providers/apis';
import { messageBlocks } from '../../src/providers/block';
import { outcomeOf, replyOf } from '../../src/providers/response';
import { counts, facts, prompt } from './support';
import { streams } from './streams';

beforeAll(loadHash);

const summary = (blocks) => blocks.map(({ kind, role, hash }) => [kind, role, hash]);

describe.each(Object.entries(streams))('%s', (_, { events, whole, sentBack, kinds, encodings }) => {
  const responses = [
    ...encodings.map((encode) => encode(events)),
    events,
    ...(whole ? [whole, JSON.stringify(whole)] : []),
  ];

  test('has one usage in every encoding', () => {
    for (const response of responses) expect(counts(outcomeOf(response).usage)).toEqual([100, 80, 0, 7]);
  });

  test('has the reply that the next request sends back', () => {
    const expected = sentBack.flatMap((message) => messageBlocks(message, 'assistant'));
    expect(expected.map(({ kind }) => kind)).toEqual(kinds);
    for (const response of responses) expect(summary(replyOf(response))).toEqual(summary(expected));
  });
});

test.each([
  ['/v1/messages', 'anthropic'],
  ['/model/us.anthropic.claude-sonnet-4-6/invoke-with-response-stream', 'anthropic'],
  ['/v1/projects/p/locations/l/publishers/anthropic/models/claude:streamRawPredict', 'anthropic'],
  ['/openai/deployments/prod/chat/completions', 'chat'],
  ['/v1/completions', 'completions'],
  ['/completion', 'completions'],
  ['/generate', 'completions'],
  ['/api/generate', 'ollama'],
  ['/api/chat/', 'ollama'],
  ['/v1/responses/compact', 'responses'],
  ['/model/m/converse-stream', 'converse'],
  ['/v1beta/models/gemini-3.5-flash:streamGenerateContent', 'gemini'],
  ['/v1beta/cachedContents', 'gemini'],
  ['/v1beta/interactions', 'interactions'],
  ['/v1/messages/count_tokens', undefined],
  ['/v1/embeddings', undefined],
])('the API at %s', (path, name) => {
  expect([apiAt(path)?.name, isModelRoute(path)]).toEqual([name, name !== undefined]);
});

test('the steps of an interaction have the roles of their authors', () => {
  const text = (words) => [{ type: 'text', text: words }];
  const input = [
    { type: 'user_input', content: text('Hi.') },
    { type: 'thought', signature: 's' },
    { type: 'function_call', id: '1', name: 'f', arguments: {} },
    { type: 'function_result', call_id: '1', result: 'r' },
    { type: 'model_output', content: text('Done.') },
    ...text('A bare part.'),
  ];
  const { blocks } = prompt({ model: 'gemini-3.5-flash', system_instruction: 'Rules.', input });
  expect(blocks.map(({ role }) => role).join(' ')).toBe('system user assistant assistant tool assistant user');
});

test.each([
  [{ usage: { prompt_tokens: 100 }, timings: { prompt_n: 20, cache_n: 80, prompt_ms: 12.5 } }, 80, 12.5],
  [{ done: true, prompt_eval_count: 100, prompt_eval_cached_count: 80, prompt_eval_duration: 12.5e6 }, 80, 12.5],
  [
    {
      usage: { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 80 } },
      metrics: { time_to_first_token_ms: 9 },
    },
    80,
    9,
  ],
])('a server’s own counts and time in %j', (response, cacheRead, prefillMs) => {
  expect(facts({ response })).toMatchObject({ usage: { input: 100, cacheRead }, rare: { prefillMs } });
});

test.each([
  [{ type: 'reasoning', action: 'removed', reason: 'end_user_mismatch' }, 'end_user_mismatch'],
  [{ type: 'thinking_dropped', reason: 'prefix_binding_mismatch' }, 'prefix_binding_mismatch'],
  [{ type: 'thinking_mismatch_allowed', reason: 'prefix_binding_mismatch' }, undefined],
])('what the server removed from the input, after %j', (change, reason) => {
  expect(outcomeOf({ input_transformations: [change] }).droppedInput).toBe(reason);
});

test('Bedrock’s headers give the counts of a model whose body has none', () => {
  const responseHeaders = { 'x-amzn-bedrock-input-token-count': '90', 'x-amzn-bedrock-output-token-count': '7' };
  expect(counts(facts({ response: { generation: 'Hi.' }, responseHeaders }).usage)).toEqual([90, 0, 0, 7]);
});

test('only the making of an explicit cache is billed, and not a later look at it', () => {
  const url = 'https://generativelanguage.googleapis.com/v1beta/cachedContents';
  const response = {
    name: 'cachedContents/a',
    model: 'models/gemini-3.5-flash',
    usageMetadata: { totalTokenCount: 9000 },
  };
  const made = facts({ url, request: { model: 'models/gemini-3.5-flash', systemInstruction: 'Rules.' }, response });
  expect([counts(made.usage), made.rare.createsCache]).toEqual([[9000, 0, 9000, 0], true]);
  expect(facts({ url: `${url}/a`, request: { ttl: '60s' }, response })).toBeUndefined();
});

test('a redirect is not a turn, as the call is sent again', () => {
  expect(facts({ status: 307, request: { model: 'gpt-5', input: 'Hi.' } })).toBeUndefined();
});
