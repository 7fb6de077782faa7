/** Finds the calls on a WebSocket of the Responses API: each `response.create` message, with the events that answer it. */

import { asObject, type JsonObject, tryParse } from '../common/json';
import type { Execution } from '../common/recorded';
import type { SentRequest } from './exchange';
import type { ReadExchange } from './read-exchange';
import { bodyOf, bodyOfText, type LoggedBody } from './wire/body';

export type SocketOpening = Pick<SentRequest, 'url' | 'headers' | 'run'>;

/** Takes a socket's text messages, in order. */
export interface CallSocket {
  /** In a replay, returns the messages that answer this one. */
  sent(text: string, execution?: Execution): string[] | undefined;
  received(text: string): void;
  closed(): void;
}

export interface SocketCall {
  request: SentRequest;
  body: LoggedBody;
  prompt: JsonObject;
}

const lastEvent = /^(response\.(completed|failed|incomplete|cancelled)|error)$/;

export function readSocketCalls(
  opening: SocketOpening,
  onCall: (exchange: ReadExchange) => void,
  answer?: (call: SocketCall) => string[],
): CallSocket {
  const open: (SocketCall & { events: JsonObject[] })[] = [];

  const finish = ({ request, body, events }: (typeof open)[number], aborted: boolean) => {
    const failure = events.find(({ type }) => type === 'error');
    const status = failure ? Number(failure.status) || 500 : 200;
    const answered = events.length > 0;
    onCall({
      request,
      requestBody: body,
      response: answered ? { status, headers: {}, body: Buffer.alloc(0) } : undefined,
      responseBody: answered ? bodyOf(events) : undefined,
      end: Date.now(),
      aborted,
    });
  };

  return {
    sent(text, execution) {
      const body = bodyOfText(text);
      const prompt = asObject(body.value);
      if (prompt?.type !== 'response.create') return answer && [];
      const request = { ...opening, start: Date.now(), method: 'POST', body: Buffer.from(text), execution };
      if (answer) return answer({ request, body, prompt });
      open.push({ request, body, prompt, events: [] });
      return undefined;
    },
    received(text) {
      const event = asObject(tryParse(text));
      // Calls with one `stream_id`, or with none, are answered in the order in which they were sent.
      const call = open.find(({ prompt }) => prompt.stream_id === event?.stream_id) ?? open[0];
      if (!event || !call) return;
      call.events.push(event);
      if (!lastEvent.test(String(event.type))) return;
      open.splice(open.indexOf(call), 1);
      finish(call, false);
    },
    closed() {
      for (const call of open.splice(0)) finish(call, true);
    },
  };
}
