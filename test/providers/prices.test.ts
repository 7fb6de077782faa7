import { beforeAll, describe, expect, test } from 'vitest';
import { loadHash } from '../../src/common/hash';
import { mergeFacts } from '../../src/providers/merge-facts';
import { Prices } from '../../src/providers/prices';
import { Routes } from '../../src/providers/route';
import { cost, facts, sse } from './support';

beforeAll(loadHash);

const OPENAI = 'https://api.openai.com/v1/chat/completions';
const OPENROUTER = 'https://openrouter.ai/api/v1/chat/completions';
const bedrock = (model) => `https://bedrock-runtime.us-east-1.amazonaws.com/model/${model}/converse`;
const vertex = (host, model) => `https://${host}/v1/projects/p/locations/l/publishers/a/models/${model}:rawPredict`;
/** 100,000 tokens of input, so a cost is a tenth of the price per million. */
const chatUsage = (details = {}, more = {}) => ({
  usage: { prompt_tokens: 1e5, completion_tokens: 0, prompt_tokens_details: { cached_tokens: 0, ...details }, ...more },
});

test.each([
  [{ model: 'claude-opus-5-5[1m]' }, 1000, [4, 0.2, 5, 8, 20]],
  [{ model: 'claude-opus-5-5', batch: true }, 1000, [2, 0.1, 2.5, 4, 10]],
  [{ model: 'claude-sonnet-5-6' }, 1000, [2, 0.1, 2.5, 4, 10]],
  [{ model: 'anthropic/claude-sonnet-4.6', url: 'https://gateway.test' }, 1000, [3, 0.3, 3.75, 6, 15]],
  [{ model: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0' }, 1000, [3.3, 0.33, 4.125, 6.6, 16.5]],
  [{ model: 'gpt-6.2-sol' }, 272_000, [2, 0.1, 2.5, 5, 10]],
  [{ model: 'gpt-6.2-sol' }, 272_001, [4, 0.2, 5, 10, 15]],
  [{ model: 'gpt-5.6-sol', url: OPENAI, serviceTier: 'flex' }, 1000, [2, 0.2, 2.5, 5, 10]],
  [{ model: 'kimi-k3.1-pro' }, 1000, [2, 0.2, 2, 4, 10]],
  [{ model: 'mistral-large-latest' }, 1000, [2, 0.2, 2, 2, 6]],
  [{ model: 'house-7b' }, 1000, undefined],
  [{ model: '', url: 'https://api.anthropic.com' }, 1000, undefined],
])('the rates of %j for %d tokens', (call, input, perMillion) => {
  const rates = new Prices().rates(facts(call), input);
  expect(rates && Object.values(rates).map((rate) => Number((rate * 1e6).toFixed(6)))).toEqual(perMillion);
});

const tier = (name) => ({ ...chatUsage(), service_tier: name });
const gemini = (more) => ({ usageMetadata: { promptTokenCount: 1e5, ...more } });
const background = (window) => ({ input: 'Hi.', background_options: { completion_window: window } });
const at = (time) => Date.parse(time);

test.each([
  ['flex, before the library knew it', { model: 'gpt-5.5', response: tier('flex'), time: at('2026-06-01') }, 0.25],
  ['priority', { model: 'gpt-5.5', response: tier('priority') }, 1.25],
  ['ultrafast', { model: 'gpt-6-astra', response: tier('ultrafast') }, 6],
  ['a tier that only the request names', { model: 'gpt-5.5', request: { input: '', service_tier: 'flex' } }, 0.25],
  ['a lower tier than was asked for', { model: 'gpt-5.5', serviceTier: 'priority', response: tier('default') }, 0.5],
  ['a window of 8 hours', { model: 'gpt-5.5', request: background('8h'), response: tier('default') }, 0.3],
  ['a batch at xAI, which takes off a fifth', { model: 'grok-4.3', batch: true }, 0.1],
  [
    'a read in a batch, which gets no second discount',
    { model: 'gpt-4.1', batch: true, response: chatUsage({ cached_tokens: 1e5 }) },
    0.05,
  ],
  ['a batch after a rise in price', { model: 'gemini-3.8-flash', batch: true }, 0.075],
  ['a batch before that rise', { model: 'gemini-3.8-flash', batch: true, time: at('2026-11-01') }, 0.0375],
  ['an unknown tier', { model: 'gpt-5.5', response: tier('scale') }, null],
  ['Azure’s priority', { model: 'gpt-5.5', url: 'https://a.openai.azure.com/x', response: tier('priority') }, null],
  [
    'Bedrock’s flex',
    {
      url: bedrock('us.amazon.nova-pro-v1:0'),
      response: { serviceTier: { type: 'flex' }, usage: { inputTokens: 1e5 } },
    },
    null,
  ],
  ['Gemini on demand', { model: 'gemini-3.5-flash', response: gemini({ trafficType: 'ON_DEMAND' }) }, 0.15],
  ['Gemini’s flex', { model: 'gemini-3.5-flash', response: gemini({ trafficType: 'ON_DEMAND_FLEX' }) }, 0.075],
  ['Gemini’s priority', { model: 'gemini-3.5-flash', response: gemini({ serviceTier: 'priority' }) }, null],
  [
    'LangChain’s flex',
    {
      model: 'gpt-5.2',
      response: { usage_metadata: { input_tokens: 1e5, input_token_details: { flex_cache_read: 0, flex: 1e5 } } },
    },
    0.0875,
  ],

  ['Claude in a Vertex region', { url: vertex('us-east5-aiplatform.googleapis.com', 'claude-sonnet-4-6') }, 0.33],
  ['Claude on Vertex’s global host', { url: vertex('aiplatform.googleapis.com', 'claude-sonnet-4-6') }, 0.3],
  [
    'an older Claude in a region',
    { url: vertex('us-east5-aiplatform.googleapis.com', 'claude-sonnet-4@20250514') },
    0.3,
  ],
  ['a newer Claude in a Bedrock region', { url: bedrock('us.anthropic.claude-opus-5-6') }, 0.44],
  ['the same, globally', { url: bedrock('global.anthropic.claude-opus-5-6') }, 0.4],
  ['GPT in a Bedrock region', { url: bedrock('us.openai.gpt-5.5') }, 0.55],
  ['OpenAI’s data residency', { model: 'gpt-5.5', url: 'https://eu.api.openai.com/v1/responses' }, 0.55],

  ['DeepSeek at a peak hour', { model: 'deepseek-v4-pro', time: at('2027-01-04T07:00Z') }, 0.132],
  ['DeepSeek on a Saturday', { model: 'deepseek-v4-pro', time: at('2027-01-02T07:00Z') }, 0.066],
  ['DeepSeek before it had peak hours', { model: 'deepseek-v4-pro', time: at('2026-08-03T07:00Z') }, 0.0435],
  ['o3 before its price was cut', { model: 'o3', time: at('2025-06-10') - 1 }, 1],
  ['o3 on that day', { model: 'o3', time: at('2025-06-10') }, 0.2],

  ['an open model on loopback', { model: 'openai/gpt-oss-120b', url: 'http://localhost:8000/v1' }, null],
  ['an open model on an unknown host', { model: 'openai/gpt-oss-120b', url: 'https://llm.acme.test/v1' }, null],
  [
    'a repository’s name on an unknown host',
    { model: 'deepseek-ai/DeepSeek-V4-Pro', url: 'https://a.proxy.test/v1' },
    null,
  ],
  ['an open model at a seller with no list', { model: 'deepseek-v4-pro', url: 'https://api.deepinfra.com/v1' }, null],
  ['a vendor’s model with a size in its name', { model: 'ministral-8b-latest' }, 0.015],
  [
    'a read of GPT at OpenRouter',
    { model: 'openai/gpt-4o-2024-11-20', url: OPENROUTER, response: chatUsage({ cached_tokens: 1e5 }) },
    0.125,
  ],
  ['an open model at a seller', { model: 'openai/gpt-oss-120b', url: 'https://api.groq.com/openai/v1' }, 0.015],
  ['a vendor’s model through loopback', { model: 'gpt-4.1', url: 'http://localhost:4000/v1' }, 0.2],

  ['OpenRouter’s own sum', { model: 'acme/new', url: OPENROUTER, response: chatUsage({}, { cost: 0.07 }) }, 0.07],
  [
    'the same with the user’s key',
    {
      model: 'gpt-4.1',
      response: chatUsage({}, { cost: 0.01, is_byok: true, cost_details: { upstream_inference_cost: 0.3 } }),
    },
    0.31,
  ],
  ['xAI’s own sum', { model: 'grok-4.7', response: chatUsage({}, { cost_in_usd_ticks: 13e8 }) }, 0.13],
  ['LiteLLM’s header', { model: 'gpt-4.1', responseHeaders: { 'x-litellm-response-cost': '0.15' } }, 0.15],
  [
    'making an explicit cache',
    {
      request: { model: 'models/gemini-3.5-flash', contents: [] },
      response: { name: 'cachedContents/a', usageMetadata: { totalTokenCount: 1e5 } },
    },
    0.15,
  ],
])('the cost of %s', (_, call, usd) => {
  expect(cost({ response: chatUsage(), ...call })).toBe(usd);
});

test('waste is priced at the rates that were billed', () => {
  const billed = facts({ model: 'gpt-4.1', response: chatUsage({}, { cost: 0.1 }) });
  expect(new Prices().rates(billed, 1e5).input * 1e6).toBeCloseTo(1, 9);
});

describe('writes that a gateway does not split by lifetime', () => {
  const part = (ttl, size = 4000) => [
    { type: 'text', text: 'x'.repeat(size), cache_control: { type: 'ephemeral', ttl } },
  ];
  const request = (system, user) => ({
    model: 'anthropic/claude-sonnet-4.6',
    messages: [
      { role: 'system', content: part(system, 400_000) },
      { role: 'user', content: part(user, 400_000) },
    ],
  });
  const response = chatUsage({ cache_write_tokens: 1e5 });

  test.each([
    ['1h', '1h', 0.6],
    [undefined, undefined, 0.375],
    ['1h', '5m', 0.4875],
  ])('cost what the request’s %s and %s do', (system, user, usd) => {
    expect(cost({ url: OPENROUTER, request: request(system, user), response })).toBeCloseTo(usd, 4);
  });

  test('also when the request and the response are on two lines', () => {
    const merged = mergeFacts(facts({ request: request('1h', '1h') }), facts({ response }), false, new Routes());
    expect(merged.usage.longWrite).toBe(1e5);
  });

  test('a split in the usage has the last word', () => {
    const usage = {
      input_tokens: 0,
      cache_creation_input_tokens: 1e5,
      cache_creation: { ephemeral_5m_input_tokens: 1e5 },
    };
    expect(cost({ request: request('1h', '1h'), response: { usage } })).toBe(0.375);
  });
});

describe('refusals', () => {
  const model = 'claude-fable-5';
  const usage = (output) => ({ input_tokens: 1e5, cache_read_input_tokens: 0, output_tokens: output });
  const refusal = (category, output = 0) => ({
    stop_reason: 'refusal',
    stop_details: { category },
    usage: usage(output),
  });

  test.each([
    [refusal(null), 0],
    [refusal('cyber'), 0],
    [refusal('bio'), 1],
    [refusal('cyber', 1000), 1.05],
    [
      sse([
        { type: 'message_start', message: { usage: usage(0) } },
        { type: 'message_delta', delta: { stop_reason: 'refusal' }, usage: {} },
      ]),
      0,
    ],
  ])('%j', (response, usd) => {
    expect(cost({ model, response })).toBe(usd);
  });

  test.each([
    ['cyber', 0, 0.5],
    ['bio', 0, 1.5],
    ['cyber', 1000, 1.55],
  ])('a fallback after %s and %d tokens bills each model for its part', (category, output, usd) => {
    const iterations = [
      { type: 'message', model, ...usage(output) },
      { type: 'fallback_message', model: 'claude-opus-4-8', ...usage(0) },
    ];
    const response = sse([
      { type: 'message_start', message: { model, usage: usage(0) } },
      { type: 'content_block_start', index: 0, content_block: { type: 'fallback', trigger: { category } } },
      { type: 'message_delta', usage: { ...usage(0), iterations } },
    ]);
    expect([cost({ model, response }), facts({ model, response }).route.model]).toEqual([usd, 'claude-opus-4-8']);
  });
});

describe('the user’s prices', () => {
  const price = { input: 1, output: 2 };

  test.each([
    'claude-haiku-4-5',
    'claude-haiku-4-5-20251001',
    'anthropic/claude-haiku-4-5',
    'us.anthropic.claude-haiku-4-5-20251001-v1:0',
  ])('hold for %s', (model) => {
    expect(cost({ model, response: chatUsage({}, { cost: 9 }) }, { 'claude-haiku-4-5': { ...price, input: 7 } })).toBe(
      0.7,
    );
  });

  test('are changed by a known tier, and can give an unknown one', () => {
    const prices = { 'gpt-5.5': price, 'gpt-5.5 (scale)': { ...price, input: 3 } };
    const costs = ['flex', 'scale', 'reserved'].map((name) => cost({ model: 'gpt-5.5', response: tier(name) }, prices));
    expect(costs).toEqual([0.05, 0.3, null]);
    const unknown = facts({ model: 'gpt-5.5', response: tier('reserved') });
    expect(new Prices(prices).missing(unknown)).toEqual({ name: 'gpt-5.5 (reserved)', field: 'input' });
  });

  test('must give the price of an unknown model’s writes, in every format', () => {
    const response = { usage: { input_tokens: 0, cache_creation_input_tokens: 1e5 } };
    const request = { model: 'house', anthropic_version: '1', messages: [] };
    for (const call of [
      { model: 'house', response },
      { request, response },
    ]) {
      expect([cost(call, { house: price }), cost(call, { house: { ...price, cacheWrite: 4 } })]).toEqual([null, 0.4]);
      expect(new Prices({ house: price }).missing(facts(call))).toEqual({ name: 'house', field: 'cacheWrite' });
    }
  });

  test('can put a price on a self-hosted model, which otherwise needs none', () => {
    const call = {
      model: 'house',
      url: 'http://localhost:8000/v1',
      response: chatUsage({ created_cache_tokens: 1e5 }),
    };
    expect([cost(call, { house: price }), new Prices().missing(facts(call))]).toEqual([0.1, undefined]);
  });
});
