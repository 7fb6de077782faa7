/** Makes the reply to a replayed call, in that call's API and framing, whichever the recorded call had. */

import { randomBytes } from 'node:crypto';
import { asObject, asString, isObject, type JsonObject } from '../../common/json';
import type { Api } from '../../providers/apis';
import type { PlainReply, ReplyDraft } from '../../providers/apis/reply-writer';
import { BYTES_PER_TOKEN } from '../../providers/block';
import type { Usage } from '../../providers/call';
import { eventsOf } from '../../providers/events';
import { firstPresent } from '../../providers/field-path';
import { outcomeOf } from '../../providers/response';
import type { HttpReply } from '../exchange';
import { errorBody, type Framing, httpReply, jsonReply, serverSentReply, streamReply } from '../wire/framing';
import type { CallOutline } from './outline';
import type { RecordedCall } from './recorded-calls';
import { standInReply } from './stand-in';

/** A call that waits for its reply. */
export interface AskedCall {
  prompt: JsonObject;
  bytes: number;
  api: Api | undefined;
  outline: CallOutline;
  framing: Framing;
  askedForStreamUsage: boolean;
}

export const estimateTokens = (bytes: number) => Math.ceil(bytes / BYTES_PER_TOKEN);
const newId = () => randomBytes(12).toString('hex');
const cutShort =
  /(stop_?reason|finish_?reason|done_reason|reason)\\?":\s*\\?"(max_tokens|length|max_output_tokens)\\?"/i;

export function recordedReply(recorded: RecordedCall, asked: AskedCall): HttpReply {
  const { response, status } = recorded;
  if (status >= 400) return recordedError(recorded, asked.framing);
  const outcome = outcomeOf(response);
  const isSameApi = recorded.api === asked.api;
  const isStream = !isObject(response);
  // A stream that the program left early has no end, and this time the program may read on.
  const isWhole = !recorded.aborted || outcome.failed === true;
  if (isSameApi && !isStream && asked.framing === 'whole') return jsonReply(response, status);
  if (
    isSameApi &&
    isStream &&
    isWhole &&
    asked.framing !== 'whole' &&
    recorded.askedForStreamUsage === asked.askedForStreamUsage
  ) {
    const asRecorded = typeof response === 'string' && asked.framing === 'server-sent';
    return asRecorded ? serverSentReply(response) : streamReply(eventsOf(response), asked.framing);
  }

  const messages = recorded.api.reply(eventsOf(response));
  const plain = plainReplyOf(messages);
  const own = isSameApi ? messages.filter(isObject) : undefined;
  const stop = plain.calls.length > 0 ? 'tools' : cutShort.test(JSON.stringify(response)) ? 'length' : 'end';
  return writeReply(asked, plain, {
    id: outcome.id,
    usage: outcome.usage,
    stop,
    messages: own?.length ? own : undefined,
  });
}

function recordedError({ response, status }: RecordedCall, framing: Framing): HttpReply {
  const last = Array.isArray(response) ? response.at(-1) : response;
  const body = last ?? errorBody('The recorded call failed here without an answer.');
  if (framing === 'socket') return jsonReply([{ type: 'error', status, ...asObject(body) }], status);
  const reply = typeof body === 'string' ? httpReply('text/plain', body, status) : jsonReply(body, status);
  // The SDKs of Anthropic and OpenAI then retry at once, in place of waiting as they did in the recording.
  return { ...reply, headers: { ...reply.headers, 'retry-after-ms': '1' } };
}

/** `number` counts the stand-ins of this replay. */
export function standIn(asked: AskedCall, number: number): HttpReply {
  const { prompt, api, outline } = asked;
  if (outline.purpose === 'cache') {
    const usageMetadata = { totalTokenCount: estimateTokens(asked.bytes) };
    return jsonReply({ name: `cachedContents/${newId()}`, model: outline.model, usageMetadata });
  }
  const tools = firstPresent(prompt, api?.tools ?? [])?.value;
  const plain = outline.purpose === 'warm-up' ? { text: '', calls: [] } : standInReply(prompt, tools, newId(), number);
  return writeReply(asked, plain, { stop: plain.calls.length > 0 ? 'tools' : 'end' });
}

function writeReply(
  asked: AskedCall,
  plain: PlainReply,
  known: Partial<ReplyDraft> & Pick<ReplyDraft, 'stop'>,
): HttpReply {
  const writer = asked.api?.writer;
  if (!writer)
    return jsonReply(errorBody('Cacheblame cannot write a reply in this API, and a replay calls no model.'), 400);
  const estimate: Usage = {
    input: estimateTokens(asked.bytes),
    cacheRead: 0,
    cacheWrite: 0,
    output: estimateTokens(JSON.stringify(plain).length),
  };
  const draft = {
    id: known.id ?? writer.idPrefix + newId(),
    model: asked.outline.model,
    messages: known.messages ?? writer.messagesOf(plain),
    stop: known.stop,
    usage: known.usage ?? estimate,
  };
  const { body, events } = writer.write(draft, asked.prompt);
  return asked.framing === 'whole' ? jsonReply(body) : streamReply(events, asked.framing);
}

/** Takes the text and the tool calls from the messages of any API. Reasoning is left out, as no other API accepts it. */
function plainReplyOf(messages: readonly unknown[]): PlainReply {
  const parts = messages.flatMap((message) => {
    const { content, parts: inner, tool_calls: calls, type } = asObject(message) ?? {};
    return type === 'reasoning' ? [] : [message, content, inner, calls].flat();
  });
  const calls = parts.filter(isObject).flatMap((part) => {
    const wrapped = asObject(part.function ?? part.toolUse ?? part.functionCall);
    const call = wrapped ?? (part.type === 'tool_use' || part.type === 'function_call' ? part : {});
    if (typeof call.name !== 'string') return [];
    const input = call.input ?? call.arguments ?? call.args ?? {};
    const id = asString(call.call_id ?? call.toolUseId ?? call.id ?? part.id) ?? `call_${newId()}`;
    return [{ id, name: call.name, input: asString(input) ?? JSON.stringify(input) }];
  });
  const texts = parts.map((part) => asString(isObject(part) && !part.thought ? part.text : part) ?? '');
  return { text: texts.join(''), calls };
}
