/** A reply in each API's shape: `body` when it is not streamed, and `events` when it is. */
export const replies = {
  anthropic({ id, model, text, input, read, write, longWrite, output }) {
    const usage = {
      input_tokens: input - read - write,
      cache_creation_input_tokens: write,
      cache_read_input_tokens: read,
      cache_creation: { ephemeral_5m_input_tokens: write - longWrite, ephemeral_1h_input_tokens: longWrite },
      output_tokens: output,
    };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model };
    return {
      body: { ...message, content: [{ type: 'text', text }], stop_reason: 'end_turn', usage },
      events: [
        { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
        { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
        { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: output } },
        { type: 'message_stop' },
      ],
    };
  },

  chat({ id, model, text, input, read, write, output }, request) {
    const usage = {
      prompt_tokens: input,
      completion_tokens: output,
      total_tokens: input + output,
      prompt_tokens_details: { cached_tokens: read, cache_write_tokens: write },
    };
    const message = { role: 'assistant', content: text };
    const chunk = { id: `chatcmpl-${id}`, object: 'chat.completion.chunk', model };
    return {
      body: { ...chunk, object: 'chat.completion', choices: [{ index: 0, message, finish_reason: 'stop' }], usage },
      events: [
        { ...chunk, choices: [{ index: 0, delta: message }] },
        { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] },
        ...(request.stream_options?.include_usage ? [{ ...chunk, choices: [], usage }] : []),
        '[DONE]',
      ],
    };
  },

  responses({ id, model, text, input, read, write, output }) {
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: read, cache_write_tokens: write },
      output_tokens: output,
      total_tokens: input + output,
    };
    const response = { id: `resp_${id}`, object: 'response', model };
    const part = { type: 'output_text', text, annotations: [] };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', content: [part] };
    const place = { item_id: message.id, output_index: 0, content_index: 0 };
    const body = { ...response, status: 'completed', output: [message], usage };
    return {
      body,
      events: [
        { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
        { type: 'response.output_item.added', output_index: 0, item: { ...message, content: [] } },
        { type: 'response.content_part.added', ...place, part: { ...part, text: '' } },
        { type: 'response.output_text.delta', ...place, delta: text },
        { type: 'response.output_item.done', output_index: 0, item: message },
        { type: 'response.completed', response: body },
      ],
    };
  },

  gemini({ id, model, text, input, read, output }) {
    const chunk = (part, finishReason, usageMetadata) => ({
      candidates: [{ content: { role: 'model', parts: [{ text: part }] }, finishReason }],
      usageMetadata,
      modelVersion: model,
      responseId: `${id}`,
    });
    const usage = {
      promptTokenCount: input,
      // Gemini leaves a count of zero out.
      cachedContentTokenCount: read || undefined,
      candidatesTokenCount: output,
      totalTokenCount: input + output,
    };
    return {
      body: chunk(text, 'STOP', usage),
      events: [chunk(text, undefined, { promptTokenCount: input }), chunk('', 'STOP', usage)],
    };
  },
};
