/** Decides what becomes of each request that a hook asks about, so that the hooks need no rules of their own. */

import { tryParse } from '../../common/json';
import type { RunInfo } from '../../common/recorded';
import { headerOf, type SentRequest } from '../exchange';
import { isModelUrl, recognise } from '../model-routes';
import type { CallSink } from '../proxy/forward';
import { AnswerServers, type Answers } from './answer-server';
import { type CopiedCall, CopiedExchange, type RequestHead, type TakeExecution } from './copied-call';
import { copySocket } from './copied-socket';
import { headerMap } from './http1';
import type { Observations } from './observations';
import type { Instruction, Open } from './protocol';

type Decision = Omit<Instruction, 'copy'> & { call?: CopiedCall };

export class Dispatcher {
  /** The recorder's own proxies. They write a call themselves, so a hook's copy of it is not written. */
  readonly proxyOrigins = new Set<string>();
  private readonly proxiedCalls = new Set<CopiedExchange>();
  private readonly answerServers = new AnswerServers();

  constructor(
    private readonly log: CallSink,
    private readonly replaying: boolean,
    private readonly observations: Observations,
  ) {}

  /** `body` is empty except in a replay, and even then a hook may have only a part of it, or none. */
  async dispatch(open: Open, body: Buffer, run: RunInfo, takeExecution: TakeExecution): Promise<Decision> {
    if (!URL.canParse(open.url)) return {};
    const url = new URL(open.url);
    const request: RequestHead = { start: Date.now(), method: open.method, url, headers: headerMap(open.headers), run };
    const isSocket = open.format === 'messages' || /^websocket$/i.test(headerOf(request.headers, 'upgrade') ?? '');
    const isModel = isModelUrl(open.method, url);

    if (this.answerServers.expects(url)) return {};
    if (this.proxyOrigins.has(url.origin.replace(/^ws/, 'http')))
      return isModel && !isSocket ? this.accompany(request, open, takeExecution) : {};
    if (isSocket) url.protocol = url.protocol.replace(/^http/, 'ws');

    const answers = this.replaying ? this.answersFor({ ...request, body }, isSocket, takeExecution) : undefined;
    if (answers) return { divert: await this.answerServers.open(answers, Boolean(open.http2)), explain: true };
    if (isSocket)
      return isModel
        ? { call: copySocket(this.log.openSocket(request), open.format, takeExecution), explain: true }
        : {};

    if (!isModel && open.method === 'POST') this.observations.otherHosts.add(url.host);
    // A gateway may take prompts on a path of its own, and only the body can show that.
    if (!isModel && (open.method !== 'POST' || !mayBeJson(request))) return {};
    const call = new CopiedExchange(request, open.format, takeExecution, (exchange, unsent) => {
      const kind = (unsent || this.replaying) && recognise(exchange.request)?.kind;
      if (unsent && (isModel || kind)) this.observations.unreachable.set(url.host, exchange.error ?? 'no connection');
      if (unsent) return;
      if (kind && kind !== 'possible') this.observations.escaped.add(url.host);
      this.log.write(exchange);
    });
    return { call, explain: isModel };
  }

  /** Adds what only a hook knows to a call that a proxy has seen. */
  withHookFacts(request: SentRequest): SentRequest {
    const call = [...this.proxiedCalls].find((candidate) => candidate.requestBody().equals(request.body));
    if (!call) return request;
    this.proxiedCalls.delete(call);
    return { ...request, run: call.run, execution: call.takeExecution() };
  }

  close(): void {
    this.answerServers.close();
  }

  private accompany(request: RequestHead, open: Open, takeExecution: TakeExecution): Decision {
    const call: CopiedExchange = new CopiedExchange(request, open.format, takeExecution, () =>
      // The proxy may learn only a moment later that the program has hung up.
      setTimeout(() => this.proxiedCalls.delete(call), 100).unref(),
    );
    this.proxiedCalls.add(call);
    return { call, explain: true };
  }

  /** Returns nothing for a request that a replay sends on, such as one from the program's own tools. */
  private answersFor(request: SentRequest, isSocket: boolean, takeExecution: TakeExecution): Answers | undefined {
    const answers: Answers = {
      reply: (body) => this.log.answer({ ...request, body, execution: takeExecution() }),
      socket: () => {
        const socket = this.log.openSocket(request);
        return { ...socket, sent: (text) => socket.sent(text, takeExecution()) };
      },
    };
    if (isSocket || (mayBeJson(request) && !hasWholeBody(request)))
      return isModelUrl(request.method, request.url) ? answers : undefined;
    const kind = recognise(request)?.kind;
    if (kind !== 'possible') return kind && answers;
    // Other services use this path too, so only the replay can tell whether it has an answer.
    const reply = this.log.answer(request);
    return reply && { ...answers, reply: () => reply };
  }
}

function mayBeJson({ headers }: RequestHead): boolean {
  return /json|^text\/plain|^$/i.test(headerOf(headers, 'content-type') ?? '');
}

function hasWholeBody({ method, headers, body }: SentRequest): boolean {
  const length = headerOf(headers, 'content-length');
  if (method === 'GET') return true;
  return length === undefined ? tryParse(body.toString()) !== undefined : Number(length) === body.length;
}
