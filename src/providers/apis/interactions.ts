/** Gemini's Interactions API. */

import { asArray, asCount, asObject, isObject, type JsonObject } from '../../common/json';
import { inclusiveUsage } from '../counts';
import { fieldPaths } from '../field-path';
import type { Api } from './api';
import { appendText, StreamedParts, withParsedJson } from './streamed-parts';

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
