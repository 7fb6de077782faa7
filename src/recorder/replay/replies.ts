/** Makes the reply to a replayed call, in that call's API and framing, whichever the recorded call had. */

import { randomBytes } from 'node:crypto';
import { asObject, asString, isObject, type JsonObject } from '../../common/json';
import type { Api } from '../../providers/apis';
import { BYTES_PER_TOKEN } from '../../providers/block';
import type { Usage } from '../../providers/call';
import { eventsOf } from '../../providers/events';
import { firstPresent } from '../../providers/field-path';
import { outcomeOf, replyOf } from '../../providers/response';
import type { HttpReply } from '../exchange';
import { errorBody, type Framing, httpReply, jsonReply, serverSentReply, streamReply } from '../wire/framing';
import type { CallOutline } from './outline';
import type { RecordedCall } from './recorded-calls';
import { type PlainReply, type ReplyDraft, replyWriters } from './reply-writers';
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
  const isSameApi = recorded.api === asked.api?.name;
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

  const plain = plainReplyOf(response);
  const own = isSameApi ? asked.api?.reply(eventsOf(response)).filter(isObject) : undefined;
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
  const writer = replyWriters[asked.api?.name ?? ''];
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

function plainReplyOf(response: unknown): PlainReply {
  const blocks = replyOf(response);
  const calls = blocks.flatMap(({ kind, content }) => {
    const outer = kind === 'call' ? asObject(content) : undefined;
    const call = asObject(outer?.function ?? outer?.toolUse ?? outer?.functionCall) ?? outer;
    if (!outer || typeof call?.name !== 'string') return [];
    const input = call.input ?? call.arguments ?? call.args ?? {};
    const id = asString(call.call_id ?? call.toolUseId ?? call.id ?? outer.id) ?? `call_${newId()}`;
    return [{ id, name: call.name, input: asString(input) ?? JSON.stringify(input) }];
  });
  return { text: blocks.map(({ kind, content }) => (kind === 'text' ? asString(content) : '')).join(''), calls };
}
