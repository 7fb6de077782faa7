/** APIs whose prompt is one text: OpenAI's Completions, llama.cpp's `/completion` and SGLang's `/generate`. */

import { asArray, asCount, asObject, asString, type JsonObject } from '../../common/json';
import { exclusiveUsage } from '../counts';
import { fieldPaths } from '../field-path';
import type { Api } from './api';
import { chatUsage, type ReplyWriter } from './reply-writer';

const writer: ReplyWriter = {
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

export const completions: Api = {
  name: 'completions',
  family: 'generic',
  routes: /\/completions?|\/infill|\/generate/,
  recognises: (body, url) =>
    typeof body.prompt === 'string' ||
    typeof body.input_prefix === 'string' ||
    (Array.isArray(body.prompt) && /\/completions?(\?|$)/.test(url)) ||
    (typeof body.text === 'string' && 'sampling_params' in body),
  tools: [],
  // llama.cpp's `/infill` puts other files before the text that it completes.
  system: fieldPaths('/input_extra'),
  history: fieldPaths('/input_prefix', '/prompt', '/text'),

  readEvent(body, reading) {
    const { outcome } = reading;
    // llama.cpp adds its timings to chat responses too, and a stream may have no other counts.
    const timings = asObject(body.timings);
    if (timings?.prompt_n !== undefined) {
      reading.addCounts(timings);
      outcome.server = 'llama.cpp';
      outcome.prefillMs = asCount(timings.prompt_ms);
    }
    // SGLang's counts have the names that Chat Completions gives them.
    const info = asObject(body.meta_info);
    if (info?.prompt_tokens !== undefined) {
      reading.addCounts(info);
      outcome.server = 'sglang';
      outcome.id ??= asString(info.id);
    }
  },
  countsKeys: ['timings', 'meta_info'],
  usage: (counts) =>
    counts.prompt_n === undefined
      ? undefined
      : exclusiveUsage(counts.prompt_n, asCount(counts.cache_n), 0, asCount(counts.predicted_n)),
  reply(events) {
    // SGLang repeats all the text so far in each event.
    const text = asString(events.findLast((event) => event.meta_info)?.text) ?? events.map(textIn).join('');
    return text ? [text] : [];
  },
  writer,
};

function textIn(event: JsonObject): string {
  return asString(asObject(asArray(event.choices)[0])?.text ?? event.content) ?? '';
}
