/** Anthropic's Messages API, on any platform. */

import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../common/json';
import type { Usage } from '../call';
import { exclusiveUsage } from '../counts';
import { fieldPaths } from '../field-path';
import type { ResponseReading } from '../outcome';
import type { Api } from './api';
import { ifText, objectsIn, parsedInput, type ReplyWriter, uncached } from './reply-writer';
import { appendText, StreamedParts, withParsedJson } from './streamed-parts';

/** A refusal before any output is free, except in these categories. */
const billedRefusals = new Set<unknown>(['bio', 'frontier_llm', 'reasoning_extraction']);

const writer: ReplyWriter = {
  idPrefix: 'msg_',
  messagesOf: ({ text, calls }) => {
    const uses = calls.map((call) => ({ type: 'tool_use', ...call, input: parsedInput(call.input) }));
    return [{ content: [...ifText(text, { type: 'text', text }), ...uses] }];
  },
  write({ id, model, messages, stop, usage: counts }) {
    const content = objectsIn(messages[0]?.content);
    const usage = {
      input_tokens: uncached(counts),
      cache_creation_input_tokens: counts.cacheWrite,
      cache_read_input_tokens: counts.cacheRead,
      output_tokens: counts.output,
    };
    const ending = {
      stop_reason: { end: 'end_turn', tools: 'tool_use', length: 'max_tokens' }[stop],
      stop_sequence: null,
    };
    const body = { id, type: 'message', role: 'assistant', model, content, ...ending, usage };
    const events = [
      { type: 'message_start', message: { ...body, content: [], stop_reason: null } },
      ...content.flatMap(anthropicBlockEvents),
      { type: 'message_delta', delta: ending, usage },
      { type: 'message_stop' },
    ];
    return { body, events };
  },
};

export const anthropic: Api = {
  name: 'anthropic',
  family: 'claude',
  routes: /\/messages|\/invoke(?:-with-response-stream)?|:(?:stream)?rawPredict/,
  recognises: (body, url) =>
    'messages' in body &&
    (/\/messages(\?|$)/.test(url) ||
      'anthropic_version' in body ||
      'input_schema' in (asObject(asArray(body.tools)[0]) ?? {})),
  tools: fieldPaths('/tools'),
  system: fieldPaths('/system'),
  history: fieldPaths('/messages'),
  continuedId: (body) => asObject(body.thread)?.previous_message_id,

  unwrap: (event) => (event.type === 'message_start' ? asObject(event.message) : undefined),
  readEvent(body, { outcome }) {
    const reason = asString(asObject(asObject(body.diagnostics)?.cache_miss_reason)?.type);
    if (reason && reason !== 'unavailable' && reason !== 'previous_message_not_found') outcome.missReason = reason;
    for (const change of asArray(body.input_transformations))
      if (isObject(change) && change.type === 'thinking_dropped') outcome.droppedInput ??= asString(change.reason);
  },
  usage,
  readCounts(counts, reading) {
    const { outcome, events } = reading;
    if (counts.speed === 'fast') outcome.fast = true;
    if (counts.inference_geo === 'us') outcome.regional = true;
    if (isObject(counts.cache_creation)) {
      outcome.splitsWrites = true;
      // Servers that copy this API have no lifetimes to split by, so a private address that does passes calls on.
      outcome.server ??= 'gateway';
    }
    outcome.serviceTier ??= asString(counts.service_tier);
    if (Array.isArray(counts.iterations)) readIterations(counts.iterations.filter(isObject), reading);
    if (isFreeRefusal(events, counts)) outcome.free = true;
  },
  reply,
  writer,
};

function usage(counts: JsonObject): Usage | undefined {
  if (counts.input_tokens === undefined) return undefined;
  // With either of these, the object is OpenAI's, whose input includes what was cached.
  if (counts.prompt_tokens !== undefined || counts.input_tokens_details !== undefined) return undefined;
  const split = asObject(counts.cache_creation);
  const long = asCount(split?.ephemeral_1h_input_tokens) ?? 0;
  const write = asCount(counts.cache_creation_input_tokens) ?? (asCount(split?.ephemeral_5m_input_tokens) ?? 0) + long;
  const read = asCount(counts.cache_read_input_tokens) ?? (write > 0 ? 0 : undefined);
  return exclusiveUsage(counts.input_tokens, read, write, asCount(counts.output_tokens), long);
}

/** The top-level usage sums the answering model's passes. Compaction, advisors and models that declined are extra. */
function readIterations(passes: JsonObject[], { outcome, events }: ResponseReading): void {
  const fallback = passes.findLast(({ type }) => type === 'fallback_message');
  // In a stream, `message_start` names the model that declined.
  if (fallback) outcome.model = asString(fallback.model) ?? outcome.model;
  const categories = fallback ? fallbackCategories(events) : [];
  for (const pass of passes) {
    const passUsage = usage(pass);
    if (!passUsage) continue;
    const isSidePass = pass.type === 'compaction' || pass.type === 'advisor_message';
    const declined = !isSidePass && fallback !== undefined && pass.model !== fallback.model;
    if (pass.type !== 'advisor_message' && !declined) outcome.firstPass ??= passUsage;
    const category = declined ? categories.shift() : undefined;
    if (isSidePass || (declined && (passUsage.output > 0 || billedRefusals.has(category))))
      (outcome.extraPasses ??= []).push({ model: asString(pass.model), usage: passUsage });
  }
}

/** Why each model that declined did so, in order. */
function fallbackCategories(events: readonly JsonObject[]): unknown[] {
  return events
    .flatMap((event) => [...asArray(event.content), event.content_block])
    .flatMap((block) => (isObject(block) && block.type === 'fallback' ? [asObject(block.trigger)?.category] : []));
}

function isFreeRefusal(events: readonly JsonObject[], counts: JsonObject): boolean {
  for (const event of events) {
    const stop = event.type === 'message_delta' ? asObject(event.delta) : event;
    if (stop?.stop_reason !== 'refusal') continue;
    // Bedrock counts one token of output for a refusal that has none.
    const wroteNothing = (asCount(counts.output_tokens) ?? 0) <= 1 && asArray(event.content).length === 0;
    return wroteNothing && !billedRefusals.has(asObject(stop.stop_details)?.category);
  }
  return false;
}

function reply(events: readonly JsonObject[]): unknown[] {
  const parts = new StreamedParts();
  for (const event of events) {
    if (asArray(event.content).length > 0) return [{ role: 'assistant', content: event.content }];
    if (event.type === 'content_block_start') parts.at(event.index, asObject(event.content_block));
    const delta = event.type === 'content_block_delta' ? asObject(event.delta) : undefined;
    if (!delta) continue;
    const part = parts.at(event.index);
    for (const key of ['text', 'thinking', 'signature']) appendText(part, key, delta[key]);
    appendText(part, 'partialJson', delta.partial_json);
  }
  const content = parts.list().map((part) => withParsedJson(part, 'input'));
  return content.length > 0 ? [{ role: 'assistant', content }] : [];
}

function anthropicBlockEvents(block: JsonObject, index: number): JsonObject[] {
  const streamed = ['text', 'thinking', 'signature'].filter((key) => typeof block[key] === 'string');
  const deltas: JsonObject[] = streamed.map((key) => ({ type: `${key}_delta`, [key]: block[key] }));
  if (block.input) deltas.push({ type: 'input_json_delta', partial_json: JSON.stringify(block.input) });
  const empty = { ...Object.fromEntries(streamed.map((key) => [key, ''])), input: block.input && {} };
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}
