/**
 * Each API's spelling of a conversation. A block is a tool `{name, text, schema}`, the system text `{text}`, or a message
 * `{kind: 'ask' | 'call' | 'result', text, callId, name, image}`. `step` is the granularity of an automatic cache.
 */

const cache = (marked) => (marked ? { type: 'ephemeral' } : undefined);

function anthropicContent({ kind, text, callId, name, image }, marked) {
  const cache_control = cache(marked);
  const picture = image && { type: 'image', source: { type: 'base64', media_type: 'image/png', data: image } };
  if (kind === 'ask') return [...(picture ? [picture] : []), { type: 'text', text, cache_control }];
  if (kind === 'call') {
    return [
      { type: 'text', text },
      { type: 'tool_use', id: callId, name, input: { path: callId } },
    ];
  }
  const content = picture ? [{ type: 'text', text }, picture] : text;
  return [{ type: 'tool_result', tool_use_id: callId, content, cache_control }];
}

export const anthropicUsage = ({ input, cacheRead, cacheWrite, output }) => ({
  input_tokens: input - cacheRead - cacheWrite,
  cache_creation_input_tokens: cacheWrite,
  cache_read_input_tokens: cacheRead,
  output_tokens: output,
});

/** The server-sent events that deliver an Anthropic reply, a few words at a time. */
export function streamed({ content: [{ text }, call], usage, ...message }) {
  const delta = (index, piece) => ({ type: 'content_block_delta', index, delta: piece });
  return [
    { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    ...text.match(/[^]{1,16}/gu).map((piece) => delta(0, { type: 'text_delta', text: piece })),
    { type: 'content_block_stop', index: 0 },
    { type: 'content_block_start', index: 1, content_block: { ...call, input: {} } },
    delta(1, { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }),
    { type: 'content_block_stop', index: 1 },
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: usage.output_tokens } },
    { type: 'message_stop' },
  ]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join('');
}

const anthropic = {
  url: 'https://api.anthropic.com/v1/messages',
  model: 'claude-sonnet-4-6',
  minimum: 1024,
  tool: ({ name, text, schema }, marked) => ({
    name,
    description: text,
    input_schema: schema,
    cache_control: cache(marked),
  }),
  system: ({ text }) => [{ type: 'text', text, cache_control: cache(true) }],
  message: (block, marked) => [
    { role: block.kind === 'call' ? 'assistant' : 'user', content: anthropicContent(block, marked) },
  ],
  request: (model, tools, system, messages) => ({ model, max_tokens: 8192, tools, system, messages }),
  response: (model, id, reply, usage) => ({
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: anthropicContent(reply),
    stop_reason: 'tool_use',
    usage: anthropicUsage(usage),
  }),
};

const argumentsOf = ({ callId }) => JSON.stringify({ path: callId });

const chat = {
  url: 'https://api.openai.com/v1/chat/completions',
  model: 'gpt-5.1',
  minimum: 1024,
  step: 128,
  tool: ({ name, text, schema }) => ({ type: 'function', function: { name, description: text, parameters: schema } }),
  system: ({ text }) => ({ role: 'system', content: text }),
  message(block) {
    const { kind, text, callId, name } = block;
    if (kind === 'ask') return [{ role: 'user', content: text }];
    if (kind === 'call') {
      const call = { id: callId, type: 'function', function: { name, arguments: argumentsOf(block) } };
      return [{ role: 'assistant', content: text, tool_calls: [call] }];
    }
    return [{ role: 'tool', tool_call_id: callId, content: text }];
  },
  request: (model, tools, system, messages) => ({ model, messages: [system, ...messages], tools }),
  response: (model, id, reply, { input, cacheRead, output }) => ({
    id: `chatcmpl-${id}`,
    object: 'chat.completion',
    model,
    choices: [{ index: 0, message: chat.message(reply)[0], finish_reason: 'tool_calls' }],
    usage: { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: { cached_tokens: cacheRead } },
  }),
};

const responses = {
  ...chat,
  url: 'https://api.openai.com/v1/responses',
  tool: ({ name, text, schema }) => ({ type: 'function', name, description: text, parameters: schema }),
  system: ({ text }) => text,
  message(block) {
    const { kind, text, callId, name } = block;
    if (kind === 'ask') return [{ type: 'message', role: 'user', content: [{ type: 'input_text', text }] }];
    if (kind === 'result') return [{ type: 'function_call_output', call_id: callId, output: text }];
    return [
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] },
      { type: 'function_call', call_id: callId, name, arguments: argumentsOf(block) },
    ];
  },
  request: (model, tools, instructions, input) => ({ model, instructions, input, tools, store: false }),
  response: (model, id, reply, { input, cacheRead, output }) => ({
    id: `resp_${id}`,
    object: 'response',
    model,
    status: 'completed',
    output: responses.message(reply),
    usage: { input_tokens: input, input_tokens_details: { cached_tokens: cacheRead }, output_tokens: output },
  }),
};

const gemini = {
  url: 'https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:generateContent',
  model: 'gemini-2.5-pro',
  minimum: 2048,
  step: 256,
  systemFirst: true,
  tool: ({ name, text, schema }) => ({ name, description: text, parameters: schema }),
  system: ({ text }) => ({ parts: [{ text }] }),
  message({ kind, text, callId, name }) {
    if (kind === 'ask') return [{ role: 'user', parts: [{ text }] }];
    if (kind === 'call')
      return [{ role: 'model', parts: [{ text }, { functionCall: { name, args: { path: callId } } }] }];
    return [{ role: 'user', parts: [{ functionResponse: { name, response: { output: text } } }] }];
  },
  request: (_model, tools, systemInstruction, contents) => ({
    systemInstruction,
    tools: [{ functionDeclarations: tools }],
    contents,
  }),
  response: (model, id, reply, { input, cacheRead, output }) => ({
    candidates: [{ content: gemini.message(reply)[0], finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: input, cachedContentTokenCount: cacheRead, candidatesTokenCount: output },
    modelVersion: model,
    responseId: id,
  }),
};

export const apis = { anthropic, chat, responses, gemini };
