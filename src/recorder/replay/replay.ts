import { asArray, type JsonObject } from '../../common/json';
import type { HttpReply, SentRequest } from '../exchange';
import { isForVendor, type Recognised } from '../model-routes';
import type { ReadExchange } from '../read-exchange';
import { sideKeysOf } from '../side-replies';
import type { SocketCall } from '../socket-calls';
import { type LoggedBody, readBody } from '../wire/body';
import { errorBody, framingOf, jsonReply } from '../wire/framing';
import { Matcher } from './matcher';
import { outlineOf } from './outline';
import { describeRequest, type Recording, readRecording } from './recorded-calls';
import { estimateTokens, recordedReply, standIn } from './replies';

/** Answers model calls in place of a provider. */
export class Replay {
  private readonly matcher: Matcher;
  private readonly paths: Set<string>;
  private standIns = 0;
  /** When the latest answered call ended, in the recording's time. A stand-in takes place just after it. */
  private clock: number;

  /** With no log, every call gets a stand-in. Throws an error whose message tells the user what is wrong with a log. */
  static load(logs: readonly string[], command?: readonly string[], workspace?: string): Replay {
    return new Replay(readRecording(logs, command, workspace));
  }

  private constructor(private readonly recording: Recording) {
    this.matcher = new Matcher(recording.calls.map(({ outline }) => outline));
    this.paths = new Set(recording.calls.map(({ path }) => path));
    this.clock = (recording.calls[0]?.start ?? 0) - 1000;
  }

  get runIds(): string[] {
    return [...new Set(this.recording.calls.flatMap(({ runId }) => runId ?? []))];
  }

  get origins(): Set<string> {
    return new Set(this.recording.calls.map(({ origin }) => origin));
  }

  hasCallsAt(pathname: string): boolean {
    return this.paths.has(pathname);
  }

  /** If not, a server on this machine at that path is part of the program, and passes the call on. */
  hasLocalCallsAt(pathname: string): boolean {
    const { calls } = this.recording;
    return calls.length === 0 || calls.some(({ path, wasLocal }) => wasLocal && path === pathname);
  }

  /** Returns nothing for a request that is no model call. `exchange` is absent where there is no call to log. */
  answer(request: SentRequest, call: Recognised): { reply: HttpReply; exchange?: ReadExchange } | undefined {
    const refuse = (message: string, status: number) => ({ reply: jsonReply(errorBody(message), status) });
    if (call.kind === 'unread') return refuse(`Cacheblame cannot replay this call, because ${call.reason}.`, 400);
    if (call.kind === 'count') {
      const tokens = estimateTokens(request.body.length);
      return { reply: jsonReply({ input_tokens: tokens, inputTokens: tokens, totalTokens: tokens }) };
    }
    if (call.kind === 'side' || call.kind === 'store') {
      const reply = this.recording.sideReplies.take(sideKeysOf(request, call.kind));
      if (reply) return { reply };
      if (request.method === 'DELETE' || request.url.pathname.endsWith('/traces/ingest'))
        return { reply: jsonReply({}) };
      // A made-up vector or id could end up in the program's own database, so there is no stand-in.
      const message = `Cacheblame has no recorded reply for this request to ${request.url.pathname}, and a replay sends nothing to a model’s vendor. Record the program again.`;
      return refuse(message, 400);
    }
    if (call.kind === 'fetch') {
      const response = this.recording.fetched.get(call.id);
      return response ? { reply: jsonReply(response) } : refuse('The replayed log did not fetch this response.', 404);
    }
    if (call.kind === 'possible' && !this.hasCallsAt(request.url.pathname))
      return isForVendor(request) ? this.answer(request, { kind: 'store' }) : undefined;
    const exchange = this.exchangeFor(request, call.body, call.prompt);
    return { reply: exchange.response, exchange };
  }

  answerOnSocket({ request, body, prompt }: SocketCall): { messages: string[]; exchange: ReadExchange } {
    const exchange = this.exchangeFor(request, body, prompt);
    const events = asArray(exchange.responseBody?.value) as JsonObject[];
    return { messages: events.map((event) => JSON.stringify({ ...event, stream_id: prompt.stream_id })), exchange };
  }

  private exchangeFor(
    request: SentRequest,
    body: LoggedBody,
    prompt: JsonObject,
  ): ReadExchange & { response: HttpReply } {
    const { api, model, askedForStreamUsage } = describeRequest(prompt, request.url);
    const outline = outlineOf(prompt, request.url, api, model);
    const framing = framingOf(request.url, prompt, api?.name ?? '');
    const asked = { prompt, bytes: body.json.length, api, outline, framing, askedForStreamUsage };
    const recorded = this.recording.calls[this.matcher.take(outline) ?? -1];
    const response = recorded ? recordedReply(recorded, asked) : standIn(asked, ++this.standIns);

    const hasTimes = this.recording.calls[0]?.start !== undefined;
    const start = recorded?.start ?? Math.max(this.clock + 1, hasTimes ? 0 : request.start);
    const end = start + (recorded?.durationMs ?? 0);
    this.clock = Math.max(this.clock, end);
    const replayed = recorded && !recorded.wasStandIn ? 'matched' : 'stand-in';
    return {
      request: { ...request, start },
      requestBody: body,
      response,
      responseBody: readBody(response),
      end,
      replayed,
    };
  }
}
