/** Puts a reply on the wire in the way that its request asked for. */

import type { JsonObject } from '../../common/json';
import type { HttpReply } from '../exchange';
import { AWS_EVENT_STREAM, encodeAwsEvents } from './aws-event-stream';

/** Every framing but `whole` is a stream of events. */
export type Framing = 'whole' | 'server-sent' | 'json-lines' | 'json-list' | 'aws-events' | 'aws-chunks' | 'socket';

export function framingOf({ pathname, protocol, searchParams }: URL, prompt: JsonObject, api: string): Framing {
  if (protocol.startsWith('ws')) return 'socket';
  if (pathname.endsWith('/converse-stream')) return 'aws-events';
  if (pathname.endsWith('/invoke-with-response-stream')) return 'aws-chunks';
  if (/:streamGenerateContent$/i.test(pathname)) return searchParams.get('alt') === 'sse' ? 'server-sent' : 'json-list';
  if (api === 'ollama') return prompt.stream === false ? 'whole' : 'json-lines';
  return prompt.stream === true || /:streamRawPredict$/i.test(pathname) ? 'server-sent' : 'whole';
}

export function httpReply(type: string, body: string | Buffer, status = 200): HttpReply {
  return { status, headers: { 'content-type': type }, body: typeof body === 'string' ? Buffer.from(body) : body };
}

export const jsonReply = (value: unknown, status?: number) =>
  httpReply('application/json', JSON.stringify(value), status);
export const serverSentReply = (text: string) => httpReply('text/event-stream', text);

/** In a shape from which every SDK shows the message. */
export const errorBody = (message: string) => ({ type: 'error', error: { type: 'api_error', message }, message });

export function streamReply(events: readonly JsonObject[], framing: Framing): HttpReply {
  switch (framing) {
    case 'server-sent':
      return serverSentReply(serverSentText(events));
    case 'json-lines':
      return httpReply('application/x-ndjson', events.map((event) => `${JSON.stringify(event)}\n`).join(''));
    case 'aws-events':
    case 'aws-chunks':
      return httpReply(AWS_EVENT_STREAM, encodeAwsEvents(events, framing === 'aws-chunks'));
    default:
      return jsonReply(events);
  }
}

function serverSentText(events: readonly JsonObject[]): string {
  const lines = events.map((event) => {
    const name = event.type ?? event.event_type;
    return `${typeof name === 'string' ? `event: ${name}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
  });
  // llama.cpp's own route ends with `stop`, and its clients do not expect OpenAI's last line.
  const last = events.at(-1);
  return lines.join('') + (last?.choices && last.stop === undefined ? 'data: [DONE]\n\n' : '');
}
