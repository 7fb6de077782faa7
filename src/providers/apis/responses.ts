/** OpenAI's Responses API, over HTTP or WebSocket. */

import { asArray, asObject, asString, isObject, type JsonObject } from '../../common/json';
import { fieldPaths } from '../field-path';
import type { Api } from './api';
import { ifText, objectsIn, type ReplyWriter } from './reply-writer';
import { openAiUsage, readOpenAiCounts } from './chat';

const hostedCalls = new Set<unknown>(['web_search_call', 'file_search_call', 'code_interpreter_call', 'mcp_call']);

const writer: ReplyWriter = {
  idPrefix: 'resp_',
  messagesOf: ({ text, calls }) => [
    ...ifText(text, { type: 'message', role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] }),
    ...calls.map(({ id, name, input }) => ({ type: 'function_call', call_id: id, name, arguments: input })),
  ],
  write({ id, model, messages, stop, usage: { input, cacheRead, output: written } }) {
    const output = messages.map((item, at) => ({
      id: `${item.type === 'message' ? 'msg' : 'fc'}_${id.slice(-24)}${at}`,
      ...(item.type !== 'reasoning' && { status: 'completed' }),
      ...item,
    }));
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cacheRead },
      output_tokens: written,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + written,
    };
    const status = stop === 'length' ? 'incomplete' : 'completed';
    const settings = { parallel_tool_calls: true, tool_choice: 'auto', tools: [] };
    const details = stop === 'length' ? { reason: 'max_output_tokens' } : null;
    const body = {
      id,
      object: 'response',
      created_at: 0,
      model,
      status,
      incomplete_details: details,
      output,
      ...settings,
      usage,
    };
    const events = [
      { type: 'response.created', response: { ...body, status: 'in_progress', output: [], usage: null } },
      ...output.flatMap(responseItemEvents),
      { type: `response.${status}`, response: body },
    ];
    return { body, events: events.map((event, at) => ({ ...event, sequence_number: at })) };
  },
};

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
  writer,
};

/** The last event lists the whole output. Codex's backend leaves that list empty, so each item's own event counts too. */
function reply(events: readonly JsonObject[]): readonly unknown[] {
  const outputOf = (event: JsonObject | undefined) => asArray((asObject(event?.response) ?? event)?.output);
  const whole = outputOf(events.findLast((event) => outputOf(event).length > 0));
  return whole.length > 0
    ? whole
    : events.flatMap(({ type, item }) => (type === 'response.output_item.done' ? [item] : []));
}

function responseItemEvents(item: JsonObject, index: number): JsonObject[] {
  const event = (name: string, fields: JsonObject) => ({
    type: `response.${name}`,
    output_index: index,
    item_id: item.id,
    ...fields,
  });
  const parts = item.type === 'message' ? objectsIn(item.content) : [];
  const partEvents = parts.flatMap((part, at) => [
    event('content_part.added', { content_index: at, part: { ...part, text: '' } }),
    event('output_text.delta', { content_index: at, delta: part.text ?? '', logprobs: [] }),
    event('output_text.done', { content_index: at, text: part.text ?? '', logprobs: [] }),
    event('content_part.done', { content_index: at, part }),
  ]);
  const isCall = item.type === 'function_call';
  const callEvents = [
    event('function_call_arguments.delta', { delta: item.arguments }),
    event('function_call_arguments.done', { name: item.name, arguments: item.arguments }),
  ];
  const started = { ...item, ...(parts[0] && { content: [] }), ...(isCall && { arguments: '' }) };
  return [
    event('output_item.added', { item: started }),
    ...(isCall ? callEvents : partEvents),
    event('output_item.done', { item }),
  ];
}
