import { asCount, asObject, asString, type JsonObject } from '../common/json';
import type { LogFile } from '../log/types';
import { usageOf } from '../providers/usage';
import { RecordKeys } from './keys';
import { omitting } from './omissions';
import { toTime } from './time';
import type { Format } from './types';
import { asId, isRequestBody, unwrappedObject, unwrappedPrompt, usageIn } from './values';

const withoutCuts = omitting(
  /\.\.\. ?\(litellm_truncated|\.\.\.truncated by litellm|\[base64_data truncated|^redacted-by-litellm$/,
);
const NO_PROMPT_CACHE = /embed|moderation|rerank|image|speech|transcription|mcp|file|batch|ocr|search|video/;

/** LiteLLM's logging payloads and the rows of its spend log. */
export const liteLlm: Format = {
  name: 'LiteLLM',
  recognises: (record) => 'call_type' in record && 'startTime' in record,
  open(file, out) {
    const keys = new RecordKeys(file, 'of-rows');
    return {
      read(record, place) {
        const metadata = unwrappedObject(record.metadata) ?? {};
        // A `cache_hit` was answered from LiteLLM's own store of responses, and never reached a provider.
        const replayed = record.cache_hit === true || /^true$/i.test(asString(record.cache_hit) ?? '');
        const failed = (record.status ?? metadata.status) === 'failure';
        if (replayed || failed || NO_PROMPT_CACHE.test(asString(record.call_type) ?? '')) return;

        const response = unwrappedObject(record.response);
        const request = requestOf(record, metadata, file);
        const time = toTime(record.startTime);
        const base = asString(record.api_base);
        out.call(
          {
            // A payload and its row in the spend log round the time differently.
            key: keys.of(record, place, asId(record.request_id ?? record.id), time && Math.floor(time / 1000)),
            time,
            endTime: toTime(record.endTime),
            // LiteLLM makes these ids up for each call unless the client sends one, so prompts are the better guide.
            conversation: request ? undefined : asId(record.session_id ?? record.trace_id),
            looseConversation: true,
            provider: asString(record.custom_llm_provider),
            deployment: asId(record.model_id),
            // LiteLLM writes 0 for a model whose price it does not know.
            billedUsd: Number(record.response_cost ?? record.spend) || undefined,
            // The body is the client's, which LiteLLM translates: the upstream's path would misname its shape.
            url: base && URL.canParse(base) ? new URL(base).origin : undefined,
            model: asString(record.model),
            request,
            response: withoutCuts(response, file),
            usage: usageOf(countsOf(record, metadata, response)),
          },
          place,
        );
      },
    };
  },
};

/** The row's own counts include reads and writes for every provider, whatever the names beside them. */
function countsOf(record: JsonObject, metadata: JsonObject, response: JsonObject | undefined): JsonObject {
  const counts = {
    ...usageIn(response),
    ...unwrappedObject(metadata.additional_usage_values),
    ...unwrappedObject(metadata.usage_object),
  };
  if (!asCount(record.prompt_tokens)) return counts;
  return {
    ...counts,
    prompt_tokens: record.prompt_tokens,
    prompt_tokens_details: counts.prompt_tokens_details ?? counts.input_tokens_details,
    completion_tokens: record.completion_tokens ?? counts.completion_tokens,
  };
}

function requestOf(record: JsonObject, metadata: JsonObject, file: LogFile): JsonObject | undefined {
  const proxied = asObject(unwrappedPrompt(record.proxy_server_request ?? metadata.proxy_server_request, file));
  const messages = unwrappedPrompt(record.messages, file);
  const field = /responses/.test(asString(record.call_type) ?? '') ? 'input' : 'messages';
  const logged = Array.isArray(messages)
    ? { ...unwrappedObject(record.model_parameters), [field]: messages }
    : messages;
  // The client names a group of models; the row has the one that answered.
  const body = [proxied?.body, proxied, logged]
    .map((candidate) => ({ ...asObject(candidate), model: record.model }))
    .find(isRequestBody);
  const redacted = Array.isArray(messages) && asObject(messages[0])?.content === 'redacted-by-litellm';
  return redacted ? undefined : withoutCuts(body, file);
}
