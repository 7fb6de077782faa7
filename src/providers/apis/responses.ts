/** OpenAI's Responses API, over HTTP or WebSocket. */

import { asArray, asObject, asString, isObject, type JsonObject } from '../../common/json';
import { fieldPaths } from '../field-path';
import type { Api } from './api';
import { openAiUsage, readOpenAiCounts } from './chat';

const hostedCalls = new Set<unknown>(['web_search_call', 'file_search_call', 'code_interpreter_call', 'mcp_call']);

export const responses: Api = {
  name: 'responses',
  family: 'generic',
  routes: /\/responses(?:\/compact)?/,
  recognises: (body) => 'input' in body || 'previous_response_id' in body,
  tools: fieldPaths('/tools'),
  system: fieldPaths('/instructions'),
  history: fieldPaths('/input'),
  continuedId: (body) => body.previous_response_id ?? asObject(body.conversation)?.id ?? body.conversation,

  // Gemini's Code Assist wraps its bodies in the same field.
  unwrap: (event) => asObject(event.response),
  readEvent(body, { outcome }) {
    const reason = asString(asObject(body.prompt_cache_diagnostics)?.reason);
    if (reason && reason !== 'unavailable') outcome.missReason = reason;
    for (const item of asArray(body.output)) if (hostedCalls.has(asObject(item)?.type)) outcome.hostedTools = true;
    for (const change of asArray(body.input_transformations))
      if (isObject(change) && change.action === 'removed') outcome.droppedInput ??= asString(change.reason);
  },
  usage: (counts) =>
    counts.input_tokens_details === undefined
      ? undefined
      : openAiUsage(counts, counts.input_tokens, counts.input_tokens_details),
  readCounts: readOpenAiCounts,
  reply,
};

/** The last event lists the whole output. Codex's backend leaves that list empty, so each item's own event counts too. */
function reply(events: readonly JsonObject[]): readonly unknown[] {
  const outputOf = (event: JsonObject | undefined) => asArray((asObject(event?.response) ?? event)?.output);
  const whole = outputOf(events.findLast((event) => outputOf(event).length > 0));
  return whole.length > 0
    ? whole
    : events.flatMap(({ type, item }) => (type === 'response.output_item.done' ? [item] : []));
}
