/** Bedrock's Converse API, and Nova's InvokeModel body, which has the same shape. */

import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../common/json';
import { exclusiveUsage, largest } from '../counts';
import { fieldPaths } from '../field-path';
import type { Api } from './api';
import { ifText, objectsIn, parsedInput, type ReplyWriter, uncached } from './reply-writer';
import { appendText, StreamedParts, withParsedJson } from './streamed-parts';

const writer: ReplyWriter = {
  idPrefix: '',
  messagesOf: ({ text, calls }) => {
    const uses = calls.map(({ id, name, input }) => ({ toolUse: { toolUseId: id, name, input: parsedInput(input) } }));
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

export const converse: Api = {
  name: 'converse',
  family: 'generic',
  routes: /\/converse(?:-stream)?/,
  recognises: (body, url) =>
    'toolConfig' in body || 'inferenceConfig' in body || ('messages' in body && /\/converse(-stream)?$/.test(url)),
  tools: fieldPaths('/toolConfig/tools'),
  system: fieldPaths('/system'),
  history: fieldPaths('/messages'),
  modelKey: 'modelId',

  readEvent(body, reading) {
    const metadata = asObject(body.metadata);
    reading.addCounts(asObject(metadata?.usage));
    // Bedrock adds these counts to the last event of any model's own stream.
    reading.counts ??= asObject(body['amazon-bedrock-invocationMetrics']);
    const { serviceTier, performanceConfig } = metadata ?? body;
    const tier = asObject(performanceConfig)?.latency === 'optimized' ? 'optimized' : asObject(serviceTier)?.type;
    if (tier) reading.outcome.serviceTier = asString(tier);
  },
  usage(counts) {
    const input = counts.inputTokens ?? counts.inputTokenCount;
    if (input === undefined) return undefined;
    // Bedrock leaves a count of zero out.
    const read = largest(counts.cacheReadInputTokens, counts.cacheReadInputTokenCount, 0);
    const write = largest(counts.cacheWriteInputTokens, counts.cacheWriteInputTokenCount);
    const output = asCount(counts.outputTokens ?? counts.outputTokenCount);
    const long = asArray(counts.cacheDetails).find((part) => asObject(part)?.ttl === '1h');
    return exclusiveUsage(input, read, write, output, asCount(asObject(long)?.inputTokens));
  },
  readCounts(counts, { outcome }) {
    if (asArray(counts.cacheDetails).length > 0) outcome.splitsWrites = true;
  },
  reply,
  writer,
};

function reply(events: readonly JsonObject[]): unknown[] {
  const parts = new StreamedParts();
  for (const { output, contentBlockStart: start, contentBlockDelta: change } of events) {
    const whole = asObject(output)?.message;
    if (whole) return [whole];
    if (isObject(start)) parts.at(start.contentBlockIndex, asObject(asObject(start.start)?.toolUse));
    if (!isObject(change) || !isObject(change.delta)) continue;
    const part = parts.at(change.contentBlockIndex);
    const reasoning = asObject(change.delta.reasoningContent);
    appendText(part, 'text', change.delta.text);
    appendText(part, 'partialJson', asObject(change.delta.toolUse)?.input);
    appendText(part, 'reasoning', reasoning?.text);
    appendText(part, 'signature', reasoning?.signature);
  }
  const content = parts.list().map((part) => {
    if (part.toolUseId) return { toolUse: withParsedJson(part, 'input') };
    const { reasoning: text, signature } = part;
    return text === undefined ? part : { reasoningContent: { reasoningText: { text, signature } } };
  });
  return content.length > 0 ? [{ role: 'assistant', content }] : [];
}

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
