/** A call as each tool would log it, given our record of it. `write` serialises, as some put JSON in a string. */

const attribute = ([key, value]) => ({
  key,
  value: typeof value === 'number' ? { intValue: String(value) } : { stringValue: value },
});

export const formats = {
  cacheblame: (record) => record,
  quoted: (record, _usage, write) => ({ ...record, request: write(record.request), response: write(record.response) }),
  trace: ({ timestamp, url, request, response }) => ({
    request: { timestamp: Date.parse(timestamp) / 1000, method: 'POST', url, headers: {}, body: request },
    response: { timestamp: Date.parse(timestamp) / 1000 + 3, status_code: 200, headers: {}, body_raw: response },
    logged_at: timestamp,
  }),
  litellm: ({ timestamp, request: { model, messages, ...model_parameters }, response }, usage) => ({
    id: response.id,
    call_type: 'acompletion',
    status: 'success',
    startTime: Date.parse(timestamp) / 1000,
    endTime: Date.parse(timestamp) / 1000 + 3,
    model,
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    messages,
    response,
    model_parameters,
  }),
  langfuse: ({ timestamp, request, response }, usage, write) => ({
    id: response.id,
    traceId: response.id,
    type: 'GENERATION',
    startTime: timestamp,
    model: request.model,
    input: write({ tools: request.tools, messages: request.messages }),
    output: write(response.choices[0].message),
    usageDetails: { input: usage.input - usage.cacheRead, input_cached_tokens: usage.cacheRead, output: usage.output },
  }),
  otlp({ timestamp, request, response }, usage, write) {
    const attributes = Object.entries({
      'gen_ai.request.model': request.model,
      'gen_ai.tool.definitions': write(request.tools),
      'gen_ai.input.messages': write(request.messages),
      'gen_ai.usage.input_tokens': usage.input,
      'gen_ai.usage.cache_read.input_tokens': usage.cacheRead,
      'gen_ai.usage.output_tokens': usage.output,
    }).map(attribute);
    const startTimeUnixNano = `${Date.parse(timestamp)}000000`;
    const span = { traceId: response.id, spanId: response.id, name: 'chat', startTimeUnixNano, attributes };
    return { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] };
  },
};
