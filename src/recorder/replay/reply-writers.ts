/** How each API writes a reply, whole and as a stream. An API that is not listed gets recorded replies only. */

import { asArray, asObject, asString, isObject, type JsonObject, tryParse } from '../../common/json';
import type { Usage } from '../../providers/call';

/** A reply in no API's terms. */
export interface PlainReply {
  text: string;
  /** `input` is JSON text. */
  calls: { id: string; name: string; input: string }[];
}

export interface ReplyDraft {
  id: string;
  model: string;
  /** In the API's own shape, as a later request would send them back. */
  messages: JsonObject[];
  stop: 'end' | 'tools' | 'length';
  usage: Usage;
}

export interface ReplyWriter {
  idPrefix: string;
  messagesOf(reply: PlainReply): JsonObject[];
  write(draft: ReplyDraft, request: JsonObject): { body: JsonObject; events: JsonObject[] };
}

const objectsIn = (value: unknown) => asArray(value).filter(isObject);
const ifText = <T>(text: string, part: T) => (text ? [part] : []);
const parsed = (input: string) => tryParse(input) ?? {};
const uncached = ({ input, cacheRead, cacheWrite }: Usage) => input - cacheRead - cacheWrite;

const anthropic: ReplyWriter = {
  idPrefix: 'msg_',
  messagesOf: ({ text, calls }) => {
    const uses = calls.map((call) => ({ type: 'tool_use', ...call, input: parsed(call.input) }));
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

function chatUsage({ input, cacheRead, output }: Usage) {
  const details = { cached_tokens: cacheRead };
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: details,
  };
}

const chat: ReplyWriter = {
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

const responses: ReplyWriter = {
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

const gemini: ReplyWriter = {
  idPrefix: '',
  messagesOf: ({ text, calls }) => [
    {
      parts: [
        ...ifText(text, { text }),
        ...calls.map(({ name, input }) => ({ functionCall: { name, args: parsed(input) } })),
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

const interactions: ReplyWriter = {
  idPrefix: 'v1_',
  messagesOf: ({ text, calls }) => [
    ...ifText(text, { type: 'model_output', content: text }),
    ...calls.map(({ id, name, input }) => ({ type: 'function_call', id, name, arguments: parsed(input) })),
  ],
  write({ id, model, messages, stop, usage: { input, cacheRead, output } }) {
    const steps = messages.map(
      (step): JsonObject =>
        typeof step.content === 'string' ? { ...step, content: [{ type: 'text', text: step.content }] } : step,
    );
    const usage = {
      total_input_tokens: input,
      total_cached_tokens: cacheRead,
      total_output_tokens: output,
      total_tokens: input + output,
    };
    const interaction = {
      id,
      model,
      status: { end: 'completed', tools: 'requires_action', length: 'incomplete' }[stop],
      usage,
    };
    const stepEvents = steps.flatMap(({ content, arguments: given, ...step }, index) => [
      { event_type: 'step.start', index, step: { ...step, arguments: given && {} } },
      ...(given ? [{ type: 'arguments_delta', arguments: JSON.stringify(given) }] : objectsIn(content)).map(
        (delta) => ({
          event_type: 'step.delta',
          index,
          delta,
        }),
      ),
      { event_type: 'step.stop', index },
    ]);
    const events = [
      { event_type: 'interaction.created', interaction: { id, model, status: 'in_progress' } },
      ...stepEvents,
      { event_type: 'interaction.completed', interaction },
    ];
    return { body: { ...interaction, steps }, events };
  },
};

const converse: ReplyWriter = {
  idPrefix: '',
  messagesOf: ({ text, calls }) => {
    const uses = calls.map(({ id, name, input }) => ({ toolUse: { toolUseId: id, name, input: parsed(input) } }));
    return [{ content: [...ifText(text, { text }), ...uses] }];
  },
  write({ messages, stop, usage: counts }) {
    const content = objectsIn(messages[0]?.content);
    const stopReason = { end: 'end_turn', tools: 'tool_use', length: 'max_tokens' }[stop];
    const usage = {
      inputTokens: uncached(counts),
      outputTokens: counts.output,
      totalTokens: counts.input + counts.output,
      cacheReadInputTokens: counts.cacheRead,
      cacheWriteInputTokens: counts.cacheWrite,
    };
    const metadata = { usage, metrics: { latencyMs: 0 } };
    const events = [
      { messageStart: { role: 'assistant' } },
      ...content.flatMap(converseBlockEvents),
      { messageStop: { stopReason } },
      { metadata },
    ];
    return { body: { output: { message: { role: 'assistant', content } }, stopReason, ...metadata }, events };
  },
};

function converseBlockEvents(block: JsonObject, contentBlockIndex: number): JsonObject[] {
  const { input, ...tool } = asObject(block.toolUse) ?? {};
  const reasoning = Object.entries(asObject(asObject(block.reasoningContent)?.reasoningText) ?? {});
  const deltas = block.toolUse
    ? [{ toolUse: { input: JSON.stringify(input ?? {}) } }]
    : reasoning.length > 0
      ? reasoning.map(([key, value]) => ({ reasoningContent: { [key]: value } }))
      : [block];
  return [
    ...(block.toolUse ? [{ contentBlockStart: { contentBlockIndex, start: { toolUse: tool } } }] : []),
    ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
    { contentBlockStop: { contentBlockIndex } },
  ];
}

const ollama: ReplyWriter = {
  idPrefix: '',
  messagesOf: ({ text, calls }) => [
    { content: text, tool_calls: calls.map(({ name, input }) => ({ function: { name, arguments: parsed(input) } })) },
  ],
  write({ model, messages, stop, usage }, request) {
    const said = (message: JsonObject = {}) =>
      request.messages
        ? { message: { role: 'assistant', content: '', ...message } }
        : { response: message.content ?? '' };
    const head = { model, created_at: new Date(0).toISOString() };
    const ending = {
      done: true,
      done_reason: stop === 'length' ? stop : 'stop',
      prompt_eval_count: usage.input,
      eval_count: usage.output,
    };
    const events = [
      { ...head, ...said(messages[0]), done: false },
      { ...head, ...said(), ...ending },
    ];
    return { body: { ...head, ...said(messages[0]), ...ending }, events };
  },
};

const completions: ReplyWriter = {
  idPrefix: 'cmpl-',
  messagesOf: ({ text }) => [{ text }],
  write({ id, model, messages, stop, usage }) {
    const text = asString(messages[0]?.text) ?? '';
    const choices = [{ index: 0, text, finish_reason: stop === 'length' ? stop : 'stop' }];
    // llama.cpp's clients read `content` and `stop`, and SGLang's read `text`.
    const body = {
      id,
      object: 'text_completion',
      created: 0,
      model,
      choices,
      content: text,
      stop: true,
      text,
      usage: chatUsage(usage),
    };
    return { body, events: [body] };
  },
};

export const replyWriters: Readonly<Record<string, ReplyWriter | undefined>> = {
  anthropic,
  chat,
  responses,
  gemini,
  interactions,
  converse,
  ollama,
  completions,
};
