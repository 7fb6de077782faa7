/** One generated reply in each API's stream. Each has 100 tokens of input, of which 80 were read, and 7 of output. */
import { sse } from './support';

const asLines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
const asSse = [sse, (events) => `: hello\r\n\r\n${sse(events, '\r\n')}data: [DONE]\r\n\r\n`];
const ARGUMENTS = '{"usage": {"b": 1}, "a": 2}';
const [ARGS_START, ARGS_END] = [ARGUMENTS.slice(0, 9), ARGUMENTS.slice(9)];
const input = JSON.parse(ARGUMENTS);

const anthropicUsage = { input_tokens: 20, cache_read_input_tokens: 80, output_tokens: 7 };
const anthropicContent = [
  { type: 'thinking', thinking: 'Hm.', signature: 'sig' },
  { type: 'text', text: 'Look up.' },
  { type: 'tool_use', id: 't1', name: 'find', input },
];
const start = (index, block) => ({ type: 'content_block_start', index, content_block: block });
const delta = (index, change) => ({ type: 'content_block_delta', index, delta: change });
const anthropic = {
  events: [
    { type: 'ping' },
    { type: 'message_start', message: { id: 'm', content: [], usage: { ...anthropicUsage, output_tokens: 1 } } },
    start(0, { type: 'thinking', thinking: '' }),
    delta(0, { thinking: 'Hm.' }),
    delta(0, { signature: 'sig' }),
    start(1, { type: 'text', text: '' }),
    delta(1, { text: 'Look' }),
    delta(1, { text: ' up.' }),
    start(2, { type: 'tool_use', id: 't1', name: 'find', input: {} }),
    delta(2, { partial_json: ARGS_START }),
    delta(2, { partial_json: ARGS_END }),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { input_tokens: null, output_tokens: 7 } },
    { type: 'message_stop', 'amazon-bedrock-invocationMetrics': { inputTokenCount: 20, outputTokenCount: 7 } },
  ],
  whole: { content: anthropicContent, usage: anthropicUsage },
  sentBack: [{ role: 'assistant', content: anthropicContent }],
  kinds: ['thinking', 'text', 'call'],
  encodings: asSse,
};

const chatUsage = { prompt_tokens: 100, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 80 } };
const chatMessage = {
  role: 'assistant',
  reasoning_content: 'Hm.',
  content: 'Look up.',
  tool_calls: [{ id: 't1', type: 'function', function: { name: 'find', arguments: ARGUMENTS } }],
};
const chunk = (change) => ({ id: 'c', model: 'm', choices: [{ index: 0, delta: change }], usage: null });
const chat = {
  events: [
    { id: '', model: '', choices: [] },
    chunk({ reasoning_content: 'Hm.' }),
    chunk({ content: 'Look' }),
    chunk({ content: ' up.' }),
    chunk({ tool_calls: [{ index: 0, id: 't1', function: { name: 'find', arguments: ARGS_START } }] }),
    chunk({ tool_calls: [{ index: 0, function: { arguments: ARGS_END } }] }),
    { id: 'c', model: 'm', choices: [], usage: chatUsage },
  ],
  whole: { choices: [{ message: chatMessage }], usage: chatUsage },
  sentBack: [chatMessage],
  kinds: ['thinking', 'text', 'call'],
  encodings: asSse,
};

const responsesUsage = { input_tokens: 100, output_tokens: 7, input_tokens_details: { cached_tokens: 80 } };
const output = [
  { type: 'reasoning', id: 'r', encrypted_content: 'e' },
  { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Look up.' }] },
  { type: 'function_call', call_id: 't1', name: 'find', arguments: ARGUMENTS },
];
const responsesWith = (lastOutput) => ({
  events: [
    { type: 'response.created', response: { id: 'r', output: [], usage: null, error: null } },
    { type: 'response.output_text.delta', delta: 'Look up.' },
    ...output.map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { id: 'r', output: lastOutput, usage: responsesUsage, error: null } },
  ],
  whole: { output, usage: responsesUsage },
  sentBack: output,
  kinds: ['thinking', 'text', 'call'],
  encodings: asSse,
});

const usageMetadata = { promptTokenCount: 100, cachedContentTokenCount: 80, candidatesTokenCount: 7 };
const parts = [{ text: 'Look up.' }, { functionCall: { name: 'find', args: input } }];
const candidate = (some, usage) => ({
  candidates: [{ content: { role: 'model', parts: some } }],
  usageMetadata: usage,
});
const gemini = {
  events: [
    candidate([{ text: 'Look' }], { promptTokenCount: 90 }),
    candidate([{ text: ' up.' }, parts[1]], usageMetadata),
  ],
  whole: candidate(parts, usageMetadata),
  sentBack: [{ role: 'model', parts }],
  kinds: ['text', 'call'],
  encodings: [...asSse, JSON.stringify],
};

const interactionUsage = { total_input_tokens: 100, total_cached_tokens: 80, total_output_tokens: 7 };
const steps = [
  { type: 'model_output', content: [{ type: 'text', text: 'Look up.' }] },
  { type: 'function_call', id: 't1', name: 'find', arguments: input },
];
const interactions = {
  events: [
    { event_type: 'interaction.created', interaction: { id: 'i' } },
    { event_type: 'step.start', index: 0, step: { type: 'model_output' } },
    { event_type: 'step.delta', index: 0, delta: { type: 'text', text: 'Look up.' } },
    { event_type: 'step.start', index: 1, step: { ...steps[1], arguments: {} } },
    { event_type: 'step.delta', index: 1, delta: { type: 'arguments_delta', arguments: ARGUMENTS } },
    { event_type: 'interaction.completed', interaction: { id: 'i', usage: interactionUsage } },
  ],
  whole: { steps, usage: interactionUsage },
  sentBack: steps,
  kinds: ['text', 'call'],
  encodings: asSse,
};

const converseUsage = { inputTokens: 20, cacheReadInputTokens: 80, outputTokens: 7 };
const converseMessage = {
  role: 'assistant',
  content: [
    { reasoningContent: { reasoningText: { text: 'Hm.', signature: 'sig' } } },
    { text: 'Look up.' },
    { toolUse: { toolUseId: 't1', name: 'find', input } },
  ],
};
const blockDelta = (contentBlockIndex, change) => ({ contentBlockDelta: { contentBlockIndex, delta: change } });
const converse = {
  events: [
    { messageStart: { role: 'assistant' } },
    blockDelta(0, { reasoningContent: { text: 'Hm.' } }),
    blockDelta(0, { reasoningContent: { signature: 'sig' } }),
    blockDelta(1, { text: 'Look up.' }),
    { contentBlockStart: { contentBlockIndex: 2, start: { toolUse: { toolUseId: 't1', name: 'find' } } } },
    blockDelta(2, { toolUse: { input: ARGS_START } }),
    blockDelta(2, { toolUse: { input: ARGS_END } }),
    { metadata: { usage: converseUsage } },
  ],
  whole: { output: { message: converseMessage }, usage: converseUsage },
  sentBack: [converseMessage],
  kinds: ['thinking', 'text', 'call'],
  encodings: [JSON.stringify],
};

const ollamaCounts = { done: true, prompt_eval_count: 100, prompt_eval_cached_count: 80, eval_count: 7 };
const ollamaCalls = [{ function: { name: 'find', arguments: input } }];
const ollamaMessage = { role: 'assistant', thinking: 'Hm.', content: 'Look up.', tool_calls: ollamaCalls };
const ollama = {
  events: [
    { done: false, message: { thinking: 'Hm.', content: '' } },
    { done: false, message: { content: 'Look up.', tool_calls: ollamaCalls } },
    { ...ollamaCounts, message: { content: '' } },
  ],
  whole: { ...ollamaCounts, message: ollamaMessage },
  sentBack: [ollamaMessage],
  kinds: ['thinking', 'text', 'call'],
  encodings: [asLines],
};

const text = (events, whole) => ({ events, whole, sentBack: ['Look up.'], kinds: ['text'], encodings: asSse });
const timings = { prompt_n: 20, cache_n: 80, predicted_n: 7 };
const info = (count) => ({ prompt_tokens: 100, cached_tokens: 80, completion_tokens: count });

export const streams = {
  Anthropic: anthropic,
  'Chat Completions': chat,
  Responses: responsesWith(output),
  'Responses, whose last event has no output': responsesWith([]),
  Gemini: gemini,
  Interactions: interactions,
  Converse: converse,
  Ollama: ollama,
  Completions: text([{ choices: [{ text: 'Look' }] }, { choices: [{ text: ' up.' }], usage: chatUsage }]),
  'llama.cpp': text([{ content: 'Look' }, { content: ' up.', timings }], { content: 'Look up.', timings }),
  SGLang: text([
    { text: 'Look', meta_info: info(1) },
    { text: 'Look up.', meta_info: info(7) },
  ]),
};
