/** Gemini's Interactions API. */

import { asArray, asCount, asObject, isObject, type JsonObject } from '../../common/json';
import { inclusiveUsage } from '../counts';
import { fieldPaths } from '../field-path';
import type { Api } from './api';
import { ifText, objectsIn, parsedInput, type ReplyWriter } from './reply-writer';
import { appendText, StreamedParts, withParsedJson } from './streamed-parts';

const writer: ReplyWriter = {
  idPrefix: 'v1_',
  messagesOf: ({ text, calls }) => [
    ...ifText(text, { type: 'model_output', content: text }),
    ...calls.map(({ id, name, input }) => ({ type: 'function_call', id, name, arguments: parsedInput(input) })),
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

export const interactions: Api = {
  name: 'interactions',
  family: 'gemini',
  routes: /\/interactions/,
  recognises: (body, url) =>
    'input' in body &&
    ('system_instruction' in body || 'previous_interaction_id' in body || /\/interactions(\?|$)/.test(url)),
  tools: fieldPaths('/tools'),
  system: fieldPaths('/system_instruction'),
  history: fieldPaths('/input'),
  continuedId: (body) => body.previous_interaction_id,

  unwrap: (event) => asObject(event.interaction),
  usage(counts) {
    if (counts.total_input_tokens === undefined) return undefined;
    const output = (asCount(counts.total_output_tokens) ?? 0) + (asCount(counts.total_thought_tokens) ?? 0);
    return inclusiveUsage(counts.total_input_tokens, asCount(counts.total_cached_tokens) ?? 0, 0, output);
  },
  reply,
  writer,
};

function reply(events: readonly JsonObject[]): readonly unknown[] {
  const steps = new StreamedParts();
  for (const event of events) {
    const whole = asArray((asObject(event.interaction) ?? event).steps);
    if (whole.length > 0) return whole.filter((step) => asObject(step)?.type !== 'user_input');
    if (event.event_type === 'step.start') steps.at(event.index, asObject(event.step));
    if (event.event_type !== 'step.delta' || !isObject(event.delta)) continue;
    const step = steps.at(event.index, { type: 'model_output' });
    appendText(step, 'content', event.delta.text);
    appendText(step, 'signature', event.delta.signature);
    appendText(step, 'partialJson', event.delta.arguments);
  }
  return steps.list().map((step) => withParsedJson(step, 'arguments'));
}
