import fs from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
import { afterEach, expect, test, vi } from 'vitest';
import { startUpstream } from '../support/upstream.mjs';
import { recording } from './harness';

const apiKey = 'sk-test-0123456789abcdef0123456789';
const system = 'Answer in one word. 你好 🌍 '.repeat(800);
const user = [{ role: 'user', content: 'Ready?' }];
const anthropic = {
  model: 'claude-opus-5-5',
  max_tokens: 16,
  cache_control: { type: 'ephemeral' },
  system,
  messages: user,
};
const chat = { model: 'gpt-5', messages: [{ role: 'system', content: system }, ...user] };
const responses = { model: 'gpt-5.6', instructions: system, input: user };
const gemini = { model: 'gemini-2.5-flash', contents: 'Ready?', config: { systemInstruction: system } };

async function last(stream) {
  let latest;
  for await (const event of await stream) latest = event;
  return latest;
}

/** Each makes a call with a client that takes its base URL from the environment, and returns the tokens read. */
const clients = {
  Anthropic: async () => (await new Anthropic({ apiKey }).messages.create(anthropic)).usage.cache_read_input_tokens,
  'Anthropic, streamed': async () =>
    (await new Anthropic({ apiKey }).messages.stream(anthropic).finalMessage()).usage.cache_read_input_tokens,
  'OpenAI Chat': async () =>
    (await new OpenAI({ apiKey }).chat.completions.create(chat)).usage.prompt_tokens_details.cached_tokens,
  'OpenAI Chat, streamed': async () => {
    const stream = new OpenAI({ apiKey }).chat.completions.create({
      ...chat,
      stream: true,
      stream_options: { include_usage: true },
    });
    return (await last(stream)).usage.prompt_tokens_details.cached_tokens;
  },
  'OpenAI Responses': async () =>
    (await new OpenAI({ apiKey }).responses.create(responses)).usage.input_tokens_details.cached_tokens,
  'OpenAI Responses, streamed': async () => {
    const stream = new OpenAI({ apiKey }).responses.create({ ...responses, stream: true });
    return (await last(stream)).response.usage.input_tokens_details.cached_tokens;
  },
  Gemini: async () =>
    (await new GoogleGenAI({ apiKey, vertexai: false }).models.generateContent(gemini)).usageMetadata
      .cachedContentTokenCount ?? 0,
  'Gemini, streamed': async () =>
    (await last(new GoogleGenAI({ apiKey, vertexai: false }).models.generateContentStream(gemini))).usageMetadata
      .cachedContentTokenCount ?? 0,
};

afterEach(() => vi.unstubAllEnvs());

test.each(Object.entries(clients))('records the official client: %s', async (_name, call) => {
  const { upstream, recorder, records } = await recording(startUpstream());
  for (const [name, value] of Object.entries(recorder.env)) vi.stubEnv(name, value);

  expect(await call()).toBe(0);
  const read = await call();
  expect(read).toBeGreaterThan(4000);

  const [, second] = records();
  expect(records()).toHaveLength(2);
  expect(second).toMatchObject({ status: 200, url: upstream.url + upstream.received[1].url });
  expect(second.request).toEqual(JSON.parse(upstream.received[1].body));
  expect(JSON.stringify(second.response)).toContain(`:${read}`);
  expect(Date.now() - Date.parse(second.timestamp)).toBeGreaterThanOrEqual(second.durationMs);
  expect(JSON.stringify(upstream.received[1].headers)).toContain(apiKey);
  expect(fs.readFileSync(recorder.logPath, 'utf8')).not.toContain(apiKey);
});
