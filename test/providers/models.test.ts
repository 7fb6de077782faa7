import { beforeAll, describe, expect, test } from 'vitest';
import { loadHash } from '../../src/common/hash';
import { routeDifference } from '../../src/providers/route';
import { prompt, route } from './support';

beforeAll(loadHash);

const [MINUTE, HOUR] = [60_000, 3_600_000];
const LOCAL = 'http://localhost:8000/v1/chat/completions';
const messages = [{ role: 'user', content: 'Hello.' }];
const usage = { prompt_tokens: 9, completion_tokens: 1 };

test.each([
  ['claude-opus-5-5', 'breakpoints', 512, false],
  ['claude-opus-5-20260301', 'breakpoints', 512, false],
  ['claude-fable-5-2', 'breakpoints', 512, false],
  ['claude-opus-5-6', 'breakpoints', 512, true],
  ['claude-sonnet-5', 'breakpoints', 1024, false],
  ['sonnet', 'breakpoints', 512, true],
  ['anthropic/claude-4.6-sonnet-20260217', 'breakpoints', 1024, false],
  ['databricks-claude-sonnet-4', 'breakpoints', 1024, false],
  ['claude-sonnet-4-20250514', 'breakpoints', 1024, false],
  ['claude-opus-4-7', 'breakpoints', 2048, false],
  ['claude-3-5-haiku-20241022', 'breakpoints', 2048, false],
  ['eu.anthropic.claude-haiku-4-5-20251001-v1:0', 'breakpoints', 4096, false],
  ['claude-haiku-4-5@20251001', 'breakpoints', 4096, false],
  ['gpt-5-2025-08-07', 'anywhere', 1024, false],
  ['ft:gpt-4.1-2025-04-14:acme::B7b9', 'anywhere', 1024, false],
  ['us.openai.gpt-5.6-sol', 'breakpoints-and-end', 1024, false],
  ['gpt-7', 'breakpoints-and-end', 1024, true],
  ['gpt-3.5-turbo', 'never', 1024, false],
  ['gemini-3.5-flash', 'anywhere', 4096, false],
  ['us.amazon.nova-pro-v1:0', 'breakpoints', 1000, false],
  ['house-7b', 'anywhere', 1024, true],
  ['Octopus-v2', 'anywhere', 1024, true],
  ['Qwen3-27B-Claude-Opus-Distilled', 'anywhere', 1024, true],
  ['supernova-medius', 'anywhere', 1024, true],
  ['marco-o1', 'anywhere', 1024, true],
])('the rules for %s', (model, writes, minimum, unlisted) => {
  const { rules } = route(model);
  expect([rules.writes, rules.minimum, rules.assumptions.includes('family')]).toEqual([writes, minimum, unlisted]);
});

describe('who runs a model', () => {
  test.each([
    ['Octopus-v2', LOCAL, 'self'],
    ['Qwen3-27B-Claude-Opus-Distilled', 'http://192.168.1.20:8080/v1/messages', 'self'],
    ['deepseek-ai/DeepSeek-V4-Pro', 'http://[::1]:8000/v1/chat/completions', 'self'],
    ['openai/gpt-oss-120b', 'http://vllm.models.svc.cluster.local/v1/chat/completions', 'self'],
    ['kimi-k3', 'http://gpu-box:30000/v1/chat/completions', 'self'],
    ['qwen3-coder:30b', '', 'self'],
    ['claude-sonnet-4-6', LOCAL, 'anthropic'],
    ['gpt-5.2', 'http://127.0.0.1:4000/v1/responses', 'openai'],
    ['deepseek-chat', LOCAL, 'deepseek'],
    ['qwen-plus', LOCAL, 'alibaba'],
    ['qwen3.5-35b-a3b', 'https://dashscope.aliyuncs.com/compatible-mode/v1/chat/completions', 'alibaba'],
    ['deepseek-ai/DeepSeek-V4-Pro', 'https://api.together.xyz/v1/chat/completions', undefined],
    ['prod-chat', 'http://localhost:4000/openai/deployments/prod-chat/chat/completions', undefined],
    ['house', 'https://172.32.0.1/v1/chat/completions', undefined],
    ['house', 'https://10.example.com/v1/chat/completions', undefined],
  ])('%s at %s', (model, url, expected) => {
    const { rules, vendor } = route(model, url);
    expect(rules.selfHosted ? 'self' : vendor).toBe(expected);
  });

  test.each([
    [{ timings: { prompt_n: 9, cache_n: 0 } }, 1, Infinity],
    [{ choices: [], system_fingerprint: 'vllm-0.30.0-9df7a6aa' }, 16, Infinity],
    [{ choices: [{ matched_stop: 2 }] }, 1, Infinity],
    [{ choices: [], system_fingerprint: 'fp_ollama' }, 1, 5 * MINUTE],
  ])('the server that answers with %j, even under a vendor’s name', (fields, step, lifetimeMs) => {
    const { rules, vendor } = route('claude-sonnet-4-6', LOCAL, { response: { usage, ...fields } });
    expect([rules.selfHosted, rules.step, rules.lifetimeMs, vendor]).toEqual([true, step, lifetimeMs, undefined]);
  });

  test('a gateway on loopback keeps the vendor’s rules, if the response shows the vendor', () => {
    expect(route('prod', LOCAL, { response: { usage, model: 'gpt-4.1-2025-04-14' } }).vendor).toBe('openai');
    const response = { usage: { ...usage, prompt_cache_hit_tokens: 0 } };
    expect(route('deepseek-v4-pro', LOCAL, { response }).vendor).toBe('deepseek');
  });

  test('an alias of Claude behind a local gateway is known by its usage', () => {
    const call = { request: { messages }, response: { usage: { input_tokens: 9, cache_creation: {} } } };
    expect(route('smart', 'http://localhost:4000/v1/messages', call).rules.writes).toBe('breakpoints');
  });

  test('a log without URLs may name the server', () => {
    expect(route('deepseek-v4-pro', '', { provider: 'hosted_vllm' }).rules).toMatchObject({
      selfHosted: true,
      step: 16,
    });
  });

  test('Anthropic’s copy of OpenAI’s API caches nothing', () => {
    const { rules } = route('claude-sonnet-4-6', 'https://api.anthropic.com/v1/chat/completions');
    expect(rules).toMatchObject({ writes: 'never', neverBecause: 'endpoint' });
  });
});

describe('the user’s endpoint settings', () => {
  const endpoints = {
    'https://llm.acme.test': { server: 'vllm', blockTokens: 528 },
    'https://llm.acme.test/claude': { server: 'gateway', model: 'claude-haiku-4-5', lifetimeSeconds: 60 },
    'http://localhost:4000': { server: 'gateway' },
  };
  const at = (model, url) => route(model, url, {}, endpoints);

  test('set the rules, which are then no longer assumed', () => {
    const { rules } = at('gpt-4o', 'https://llm.acme.test/v1/chat/completions');
    expect(rules).toMatchObject({ selfHosted: true, step: 528, minimum: 528, assumptions: ['order'] });
  });

  test('go by the longest URL that matches, in whole segments', () => {
    const { model, rules } = at('fast', 'https://llm.acme.test/claude/v1/messages');
    expect([model, rules.minimum, rules.maxLifetimeMs]).toEqual(['claude-haiku-4-5', 4096, MINUTE]);
    expect(at('fast', 'https://llm.acme.test/claude2/v1/messages').rules.selfHosted).toBe(true);
    expect(at('fast', 'https://llm.acme.test.example/v1/messages').rules.selfHosted).toBeUndefined();
  });

  test('know this machine by any of its names', () => {
    expect(at('kimi-k3', 'http://127.0.0.1:4000/v1/chat/completions').vendor).toBe('moonshotai');
    expect(at('kimi-k3', 'http://127.0.0.1:40001/v1/chat/completions').vendor).toBeUndefined();
  });
});

describe('separate caches', () => {
  const anthropic = 'https://api.anthropic.com/v1/messages';
  const azure = (name) => `https://a.openai.azure.com/openai/deployments/${name}/chat/completions?api-version=1`;
  const workspace = (id) => ({ url: anthropic, headers: { 'Anthropic-Workspace-Id': id } });

  test.each([
    ['workspace', true, 'claude-opus-5', workspace('a'), workspace('b')],
    ['workspace', true, 'claude-opus-5', { url: anthropic }, workspace('b')],
    ['port', true, 'house', { url: LOCAL }, { url: LOCAL.replace('8000', '8001') }],
    ['port', false, 'gpt-5', { url: LOCAL }, { url: LOCAL.replace('8000', '8001') }],
    ['deployment', false, 'gpt-5', { url: azure('east') }, { url: azure('west') }],
    ['deployment', false, 'gpt-5', { deployment: '1' }, { responseHeaders: { 'x-litellm-model-id': '2' } }],
    ['account', false, 'gpt-5', { account: '1' }, { account: '2' }],
  ])('another %s (certain: %s)', (name, certain, model, first, second) => {
    const [before, after] = [first, second].map((call) => route(model, '', call));
    expect(routeDifference(before, after)).toMatchObject({ name, certain });
    expect(before.scope !== after.scope).toBe(certain);
  });

  test('a query or a snapshot’s date makes no difference', () => {
    const [before, after] = [
      route('claude-opus-5', anthropic),
      route('claude-opus-5-20260301', `${anthropic}?beta=true`),
    ];
    expect([routeDifference(before, after), before.scope]).toEqual([undefined, after.scope]);
  });
});

describe('what a request asks for', () => {
  test.each([
    [{ model: 'gpt-5.2' }, 30 * MINUTE, 24 * HOUR],
    [{ model: 'gpt-4.1' }, 30 * MINUTE, 24 * HOUR],
    [{ model: 'gpt-5.2', prompt_cache_retention: 'in_memory' }, 5 * MINUTE, HOUR],
    [{ model: 'gpt-4o' }, 5 * MINUTE, HOUR],
    [{ model: 'gemma3:4b', keep_alive: '1h30m' }, 90 * MINUTE, Infinity],
    [{ model: 'gemma3:4b', keep_alive: 600 }, 10 * MINUTE, Infinity],
    [{ model: 'gemma3:4b', keep_alive: -1 }, Infinity, Infinity],
  ])('the lifetime of %j', (body, lifetimeMs, maxLifetimeMs) => {
    expect(prompt({ ...body, messages }).rules).toMatchObject({ lifetimeMs, maxLifetimeMs });
  });

  test.each([{ cache_prompt: false }, { keep_alive: 0 }])('%j turns the cache off', (body) => {
    const { rules } = prompt({ model: 'house', messages, ...body }, { url: LOCAL });
    expect(rules).toMatchObject({ writes: 'never', neverBecause: 'request' });
  });

  const effort = (level) => ({ output_config: { effort: level } });
  test.each([
    ['claude-opus-5-5', effort('medium'), []],
    ['claude-opus-5-5', effort('high'), ['output_config.effort messages']],
    ['claude-sonnet-5-5', effort('high'), []],
    ['claude-opus-5-6', effort('high'), ['output_config.effort perhaps']],
    ['claude-opus-5-6', effort('low'), ['output_config.effort messages']],
    ['claude-opus-5', { thinking: { type: 'disabled' } }, ['thinking messages']],
    ['claude-opus-5', { thinking: { type: 'adaptive' } }, ['thinking perhaps']],
    ['claude-opus-4-8', { thinking: { type: 'disabled' } }, []],
    ['claude-opus-5', { speed: 'fast' }, ['speed perhaps']],
    ['gpt-5.5', { reasoning_effort: 'medium' }, ['reasoning_effort perhaps']],
    ['gpt-5.5', { reasoning_effort: 'high' }, ['reasoning_effort tools']],
    [
      'a.gguf',
      { chat_template_kwargs: { b: 1, a: false } },
      ['a perhaps', 'b perhaps'].map((end) => `chat_template_kwargs.${end}`),
    ],
    [
      'a.gguf',
      { extra_body: { cache_salt: 'x' }, reasoning_effort: 'low' },
      ['cache_salt tools', 'reasoning_effort perhaps'],
    ],
  ])('the settings of %s with %j', (model, body, expected) => {
    expect(prompt({ model, messages, ...body }).settings.map(({ name, loses }) => `${name} ${loses}`)).toEqual(
      expected,
    );
  });

  test('Qwen caches only up to a request’s breakpoints, and apart from its automatic cache', () => {
    const system = (more) => ({ role: 'system', content: [{ type: 'text', text: 'Rules.', ...more }] });
    const [plain, marked] = [{}, { cache_control: { type: 'ephemeral' } }].map((more) =>
      prompt({ model: 'qwen-plus', messages: [system(more), ...messages] }),
    );
    expect([plain.rules.writes, plain.lastBreakpoint]).toEqual(['anywhere', 2]);
    expect([marked.rules.writes, marked.lastBreakpoint, marked.rules.minimum]).toEqual(['breakpoints', 1, 1024]);
    expect(marked.keyAt(1)).not.toBe(plain.keyAt(1));
  });
});
