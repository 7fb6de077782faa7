/** Ollama's own API. */

import { asArray, asCount, asObject, type JsonObject } from '../../common/json';
import { inclusiveUsage } from '../counts';
import { fieldPaths } from '../field-path';
import type { Api } from './api';
import { parsedInput, type ReplyWriter } from './reply-writer';
import { appendText } from './streamed-parts';

const NANOSECONDS_PER_MS = 1e6;

const writer: ReplyWriter = {
  idPrefix: '',
  messagesOf: ({ text, calls }) => [
    {
      content: text,
      tool_calls: calls.map(({ name, input }) => ({ function: { name, arguments: parsedInput(input) } })),
    },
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

export const ollama: Api = {
  name: 'ollama',
  family: 'generic',
  routes: /\/api\/(?:chat|generate)/,
  // Many web apps have an `/api/chat` of their own, which names no model.
  recognises: (body, url) =>
    /\/api\/(chat|generate)(\?|$)/.test(url) && 'model' in body && ('messages' in body || 'prompt' in body),
  tools: fieldPaths('/tools'),
  system: fieldPaths('/system'),
  history: fieldPaths('/messages', '/prompt'),

  readEvent(body, reading) {
    if (body.prompt_eval_count !== undefined && body.embeddings === undefined) reading.addCounts(body);
  },
  // Older versions count the whole prompt, and do not say how much of it was cached.
  usage: (counts) =>
    counts.prompt_eval_count === undefined
      ? undefined
      : inclusiveUsage(
          counts.prompt_eval_count,
          asCount(counts.prompt_eval_cached_count),
          0,
          asCount(counts.eval_count),
        ),
  readCounts(counts, { outcome }) {
    outcome.server = 'ollama';
    const nanoseconds = asCount(counts.prompt_eval_duration);
    if (nanoseconds !== undefined) outcome.prefillMs = nanoseconds / NANOSECONDS_PER_MS;
  },
  reply,
  writer,
};

function reply(events: readonly JsonObject[]): unknown[] {
  const pieces = events
    .filter(({ done }) => typeof done === 'boolean')
    .map((event) => asObject(event.message) ?? { content: event.response, thinking: event.thinking });
  const message = { role: 'assistant', tool_calls: pieces.flatMap((piece) => asArray(piece.tool_calls)) };
  for (const piece of pieces) for (const key of ['content', 'thinking']) appendText(message, key, piece[key]);
  return pieces.length > 0 ? [message] : [];
}
