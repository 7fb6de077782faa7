/** OpenAI's Chat Completions API, and the fields that its many copies add. */

import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../common/json';
import type { Usage } from '../call';
import { inclusiveUsage, largest, makeUsage } from '../counts';
import type { Server } from '../endpoints';
import { fieldPaths } from '../field-path';
import type { ResponseReading } from '../outcome';
import type { Api } from './api';
import { chatUsage, objectsIn, type ReplyWriter } from './reply-writer';
import { appendText, StreamedParts } from './streamed-parts';

const writer: ReplyWriter = {
  idPrefix: 'chatcmpl-',
  messagesOf: ({ text, calls }) => [
    {
      content: text || null,
      tool_calls: calls.map(({ id, name, input }) => ({ id, type: 'function', function: { name, arguments: input } })),
    },
  ],
  write({ id, model, messages, stop, usage: counts }, request) {
    const calls = objectsIn(messages[0]?.tool_calls);
    const message = { role: 'assistant', content: null, ...messages[0], tool_calls: calls[0] && calls };
    const delta = { ...message, tool_calls: calls[0] && calls.map((call, index) => ({ index, ...call })) };
    const ending = { index: 0, finish_reason: { end: 'stop', tools: 'tool_calls', length: 'length' }[stop] };
    const usage = chatUsage(counts);
    const chunk = { id, object: 'chat.completion.chunk', created: 0, model };
    const events = [
      { ...chunk, choices: [{ index: 0, delta, finish_reason: null }] },
      { ...chunk, choices: [{ ...ending, delta: {} }] },
      ...(asObject(request.stream_options)?.include_usage ? [{ ...chunk, choices: [], usage }] : []),
    ];
    return { body: { ...chunk, object: 'chat.completion', choices: [{ ...ending, message }], usage }, events };
  },
};

export const chat: Api = {
  name: 'chat',
  family: 'generic',
  routes: /\/chat\/completions/,
  recognises: (body) => 'messages' in body,
  tools: fieldPaths('/tools', '/functions'),
  system: fieldPaths('/system'),
  history: fieldPaths('/messages'),

  readEvent(body, { outcome }) {
    if (typeof body.service_tier === 'string') outcome.serviceTier = body.service_tier;
    if (typeof body.provider === 'string') outcome.upstream = body.provider;
    const server = body.choices === undefined ? undefined : serverOf(body);
    if (server) outcome.server = server;
    // vLLM gives this when it runs with `--enable-per-request-metrics`.
    const prefillMs = asCount(asObject(body.metrics)?.time_to_first_token_ms);
    if (prefillMs !== undefined) outcome.prefillMs = prefillMs;
  },
  usage: (counts) =>
    counts.prompt_tokens === undefined
      ? undefined
      : openAiUsage(counts, counts.prompt_tokens, counts.prompt_tokens_details),
  readCounts: readOpenAiCounts,
  reply,
  writer,
};

function serverOf(body: JsonObject): Server | undefined {
  const fingerprint = asString(body.system_fingerprint);
  if (fingerprint === 'fp_ollama') return 'ollama';
  if (fingerprint?.startsWith('vllm') || body.kv_transfer_params !== undefined) return 'vllm';
  return asObject(asArray(body.choices)[0])?.matched_stop === undefined ? undefined : 'sglang';
}

/** Chat Completions and Responses differ only in what they call the input and its details. */
export function openAiUsage(counts: JsonObject, input: unknown, detailsField: unknown): Usage | undefined {
  const details = asObject(detailsField);
  const read = largest(
    details?.cached_tokens,
    counts.prompt_cache_hit_tokens,
    counts.cache_read_input_tokens,
    counts.cached_tokens,
    counts.num_cached_tokens,
    counts.cache_n,
  );
  const write = largest(
    details?.cache_write_tokens,
    details?.cache_creation_tokens,
    details?.cache_creation_input_tokens,
    details?.created_cache_tokens,
    counts.cache_creation_input_tokens,
  );
  const split = write ? writeSplitOf(details) : undefined;
  const long = split && asCount(split.ttl_12h_tokens ?? split.ephemeral_1h_input_tokens);
  return inclusiveUsage(input, read, write, asCount(counts.completion_tokens ?? counts.output_tokens), long);
}

function writeSplitOf(details: JsonObject | undefined): JsonObject | undefined {
  return asObject(details?.cache_write_tokens_details ?? details?.cache_creation_token_details);
}

export function readOpenAiCounts(counts: JsonObject, { outcome }: ResponseReading): void {
  if (writeSplitOf(asObject(counts.prompt_tokens_details ?? counts.input_tokens_details))) outcome.splitsWrites = true;
  const billedUsd = billedUsdOf(counts);
  if (billedUsd !== undefined) outcome.billedUsd = billedUsd;
  // Only DeepSeek's own service has this field, so a private address that returns it passes calls on.
  if (counts.prompt_cache_hit_tokens !== undefined) outcome.server ??= 'gateway';

  // xAI bills reasoning, and leaves it out of the output count.
  const reasoning = asCount(asObject(counts.completion_tokens_details)?.reasoning_tokens);
  if (reasoning && counts.total_tokens === Number(counts.prompt_tokens) + Number(counts.completion_tokens) + reasoning)
    outcome.extraPasses = [{ usage: makeUsage(0, 0, 0, reasoning) }];
}

const XAI_TICKS_PER_USD = 1e10;

function billedUsdOf(counts: JsonObject): number | undefined {
  const ticks = asCount(counts.cost_in_usd_ticks);
  if (ticks !== undefined) return ticks / XAI_TICKS_PER_USD;
  const cost = asCount(counts.cost);
  if (cost === undefined || counts.is_byok !== true) return cost;
  // With the user's own key, OpenRouter's cost is only its fee, and the vendor bills the rest.
  const upstreamCost = asCount(asObject(counts.cost_details)?.upstream_inference_cost);
  return upstreamCost === undefined ? undefined : cost + upstreamCost;
}

function reply(events: readonly JsonObject[]): unknown[] {
  const message: Record<string, unknown> = {};
  const calls = new StreamedParts();
  for (const event of events) {
    const choice = asObject(asArray(event.choices)[0]);
    if (isObject(choice?.message)) return [choice.message];
    const delta = choice?.index ? undefined : asObject(choice?.delta);
    if (!delta) continue;
    message.role = 'assistant';
    for (const key of ['content', 'reasoning_content', 'reasoning']) appendText(message, key, delta[key]);
    for (const piece of asArray(delta.tool_calls).filter(isObject)) {
      const call = calls.at(piece.index ?? calls.list().length, { id: piece.id, type: 'function' });
      for (const key of ['name', 'arguments']) appendText(call, key, asObject(piece.function)?.[key]);
    }
  }
  const toolCalls = calls.list().map(({ id, type, ...called }) => ({ id, type, function: called }));
  return message.role ? [{ ...message, tool_calls: toolCalls }] : [];
}
