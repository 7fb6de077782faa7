/** Gemini's `generateContent` and explicit caches: as sent, as wrapped by Code Assist, and as passed to the SDKs. */

import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../common/json';
import { inclusiveUsage, largest, makeUsage } from '../counts';
import { fieldPaths } from '../field-path';
import type { Api } from './api';
import { ifText, parsedInput, type ReplyWriter } from './reply-writer';

const writer: ReplyWriter = {
  idPrefix: '',
  messagesOf: ({ text, calls }) => [
    {
      parts: [
        ...ifText(text, { text }),
        ...calls.map(({ name, input }) => ({ functionCall: { name, args: parsedInput(input) } })),
      ],
    },
  ],
  write({ id, model, messages, stop, usage: { input, cacheRead, output } }, request) {
    const finishReason = stop === 'length' ? 'MAX_TOKENS' : 'STOP';
    const reply = {
      candidates: [{ content: { role: 'model', parts: [], ...messages[0] }, finishReason, index: 0 }],
      usageMetadata: {
        promptTokenCount: input,
        cachedContentTokenCount: cacheRead || undefined,
        candidatesTokenCount: output,
        totalTokenCount: input + output,
      },
      modelVersion: model,
      responseId: id,
    };
    // Code Assist wraps both the request and the reply.
    const body = isObject(request.request) ? { response: reply } : reply;
    return { body, events: [body] };
  },
};

export const gemini: Api = {
  name: 'gemini',
  family: 'gemini',
  routes: /:(?:stream)?generateContent|\/cachedContents/,
  recognises: (body, url) =>
    'contents' in body ||
    'contents' in (asObject(body.request) ?? {}) ||
    ('model' in body && /\/cachedContents(\?|$)/.test(url)),
  tools: fieldPaths('/tools', '/config/tools', '/request/tools'),
  system: fieldPaths(
    '/systemInstruction',
    '/system_instruction',
    '/config/systemInstruction',
    '/config/system_instruction',
    '/request/systemInstruction',
  ),
  history: fieldPaths('/contents', '/request/contents'),

  readEvent(body, reading) {
    const { outcome } = reading;
    // Python's SDK dumps every name in snake case. LangChain also has a `usage_metadata`.
    const counts = asObject(body.usageMetadata ?? body.usage_metadata);
    if (!counts) return;
    outcome.id ||= asString(body.responseId ?? body.response_id);
    outcome.model ||= asString(body.modelVersion ?? body.model_version);
    if (!asString(body.name)?.includes('cachedContents/')) return reading.addCounts(counts);
    // The tokens that an explicit cache stores are billed as input, once.
    const stored = asCount(counts.totalTokenCount ?? counts.total_token_count) ?? 0;
    outcome.createsCache = true;
    outcome.usage = makeUsage(stored, 0, stored);
  },
  countsKeys: ['usageMetadata'],
  usage(counts) {
    const input = counts.promptTokenCount ?? counts.prompt_token_count;
    if (input === undefined) return undefined;
    // Gemini leaves a count of zero out, so a missing read is a miss.
    const read = largest(counts.cachedContentTokenCount, counts.cached_content_token_count, 0);
    const answer = asCount(counts.candidatesTokenCount ?? counts.candidates_token_count) ?? 0;
    const thoughts = asCount(counts.thoughtsTokenCount ?? counts.thoughts_token_count) ?? 0;
    return inclusiveUsage(input, read, 0, answer + thoughts);
  },
  readCounts(counts, { outcome }) {
    const tier = asString(counts.serviceTier ?? counts.service_tier ?? counts.trafficType ?? counts.traffic_type);
    if (tier) outcome.serviceTier = tier.toLowerCase().replace(/^(on_demand|traffic_type|service_tier)_/, '');
    // The prompts of hosted tools are billed, and left out of the prompt's count.
    const toolPrompts = asCount(counts.toolUsePromptTokenCount ?? counts.tool_use_prompt_token_count);
    if (toolPrompts) outcome.extraPasses = [{ usage: makeUsage(toolPrompts, 0) }];
  },
  reply,
  writer,
};

/** A stream cuts a text into many parts, which are joined again. */
function reply(events: readonly JsonObject[]): unknown[] {
  const parts: JsonObject[] = [];
  for (const event of events) {
    const candidate = asObject(asArray((asObject(event.response) ?? event).candidates)[0]);
    for (const [i, part] of asArray(asObject(candidate?.content)?.parts).filter(isObject).entries()) {
      const last = parts.at(-1);
      if (i === 0 && typeof part.text === 'string' && typeof last?.text === 'string' && last.thought === part.thought)
        parts[parts.length - 1] = { ...last, text: last.text + part.text };
      else parts.push(part);
    }
  }
  return parts.length > 0 ? [{ role: 'model', parts }] : [];
}
