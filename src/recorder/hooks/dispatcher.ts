/** Decides what becomes of each request that a hook asks about, so that the hooks need no rules of their own. */

import { tryParse } from '../../common/json';
import type { RunInfo } from '../../common/recorded';
import type { CallLog } from '../call-log';
import { type Exchange, headerOf, type SentRequest } from '../exchange';
import { isCountUrl, isForVendor, isModelUrl, recognise } from '../model-routes';
import type { Replay } from '../replay/replay';
import type { CallSocket } from '../socket-calls';
import { AnswerServers, type Answers } from './answer-server';
import { type CopiedCall, CopiedExchange, type RequestHead } from './copied-call';
import { copySocket } from './copied-socket';
import type { CallEvidence } from './execution/reader';
import { headerMap } from './http1';
import type { Observations } from './observations';
import { OwnServers } from './own-servers';
import type { Instruction, Open } from './protocol';

type Decision = Omit<Instruction, 'copy'> & { call?: CopiedCall };

export interface Caller {
  process: string;
  run: RunInfo;
  evidence: CallEvidence;
}

export class Dispatcher {
  readonly ownServers = new OwnServers();
  /** The recorder's own proxies. They write a call themselves, so a hook's copy of it is not written. */
  readonly proxyOrigins = new Set<string>();
  private readonly proxiedCalls = new Map<CopiedExchange, { run?: RunInfo; evidence: CallEvidence }>();
  /** Once a gateway's own path has taken a model call, later calls to it get their evidence too. */
  private readonly loggedRoutes = new Set<string>();
  private readonly answerServers = new AnswerServers();

  constructor(
    private readonly log: CallLog,
    private readonly replay: Replay | undefined,
    private readonly observations: Observations,
  ) {}

  /** `body` is empty except in a replay, and even then a hook may have only a part of it, or none. */
  async dispatch(open: Open, body: Buffer, { process, run, evidence }: Caller): Promise<Decision> {
    if (!URL.canParse(open.url)) return {};
    const url = new URL(open.url);
    const request: RequestHead = { start: Date.now(), method: open.method, url, headers: headerMap(open.headers), run };
    const isSocket = open.format === 'messages' || /^websocket$/i.test(headerOf(request.headers, 'upgrade') ?? '');
    const isModel = isModelUrl(open.method, url) || this.loggedRoutes.has(url.origin + url.pathname);

    if (this.answerServers.expects(url)) return {};
    const front = isModel && !isSocket ? this.ownServers.calling(process, url) : undefined;
    if (this.proxyOrigins.has(url.origin.replace(/^ws/, 'http')))
      return isModel && !isSocket ? this.accompany(request, open, evidence) : {};
    if (isSocket) url.protocol = url.protocol.replace(/^http/, 'ws');

    const isReplayed = this.replay && (!this.ownServers.serves(url) || this.replay.hasLocalCallsAt(url.pathname));
    const answers = isReplayed ? this.answersFor({ ...request, body }, isSocket, evidence) : undefined;
    if (answers) {
      this.ownServers.ended(front);
      // Evidence takes time, and only a call that is logged needs it.
      const explain = isModel ? !isCountUrl(url) : !isForVendor(request);
      return { divert: await this.answerServers.open(answers, Boolean(open.http2)), explain, urgent: true };
    }
    if (isSocket)
      return isModel ? { call: copySocket(this.openSocket(request, evidence), open.format), explain: true } : {};

    if (!isModel && open.method === 'POST') this.observations.otherHosts.add(url.host);
    // A gateway may take prompts on a path of its own, and only the body can show that.
    if (!isModel && !isForVendor(request) && (open.method !== 'POST' || !mayBeJson(request))) return {};
    const call = new CopiedExchange(request, open.format, (exchange, unsent) => {
      this.ownServers.ended(front);
      const isDropped = unsent || front?.isPassedOn;
      const { recorded } = this.log.counts;
      this.logWith(evidence, exchange.request, (sent) => isDropped || this.log.write({ ...exchange, request: sent }));
      if (unsent) this.noteUnreachable(exchange, isModel);
      else if (isReplayed) this.noteEscape(exchange.request, this.log.counts.recorded > recorded);
    });
    return { call, explain: isModel };
  }

  /** Adds what only a hook knows to a call that a proxy has seen. */
  logProxied<Result>(request: SentRequest, log: (request: SentRequest) => Result): Result {
    for (const [call, { run, evidence }] of this.proxiedCalls) {
      if (!call.requestBody().equals(request.body)) continue;
      this.proxiedCalls.delete(call);
      return this.logWith(evidence, { ...request, run }, log);
    }
    return log(request);
  }

  close(): void {
    this.answerServers.close();
  }

  private noteUnreachable({ request, error = 'no connection' }: Exchange, isModel: boolean): void {
    if (isModel || isCall(request)) this.observations.unreachable.set(request.url.host, error);
  }

  /** A replay has sent this request on, and only now are its whole body and its reply known. */
  private noteEscape(request: SentRequest, wasLogged: boolean): void {
    if (wasLogged || (isCall(request) && recognise(request)?.kind !== 'possible'))
      this.observations.escaped.add(request.url.host);
  }

  private logWith<Result>(evidence: CallEvidence, request: SentRequest, log: (request: SentRequest) => Result): Result {
    const { recorded } = this.log.counts;
    const result = log({ ...request, execution: evidence.take() });
    if (this.log.counts.recorded === recorded) evidence.giveBack();
    else this.loggedRoutes.add(request.url.origin + request.url.pathname);
    return result;
  }

  private openSocket(request: RequestHead, evidence: CallEvidence): CallSocket {
    const socket = this.log.openSocket(request);
    return { ...socket, sent: (text) => socket.sent(text, evidence.take()) };
  }

  /** Keeps a hook's copy of a call to one of our proxies, only to find its evidence when the proxy logs the call. */
  private accompany(request: RequestHead, open: Open, evidence: CallEvidence): Decision {
    const call: CopiedExchange = new CopiedExchange(request, open.format, () =>
      // The proxy may learn only a moment later that the program has hung up.
      setTimeout(() => this.proxiedCalls.delete(call), 100).unref(),
    );
    this.proxiedCalls.set(call, { run: request.run, evidence });
    return { call, explain: true, urgent: true };
  }

  /** Returns nothing for a request that a replay sends on, such as one from the program's own tools. */
  private answersFor(request: SentRequest, isSocket: boolean, evidence: CallEvidence): Answers | undefined {
    const answers: Answers = {
      reply: (body) => this.logWith(evidence, { ...request, body }, (sent) => this.log.answer(sent)),
      socket: () => this.openSocket(request, evidence),
    };
    // A server of the run is a mock, or else a gateway whose own request a hook sees.
    if (isForVendor(request) && !this.ownServers.serves(request.url)) return answers;
    if (isSocket || (mayBeJson(request) && !hasWholeBody(request))) {
      const wasRecorded = request.method === 'POST' && this.replay?.hasCallsAt(request.url.pathname);
      return wasRecorded || isModelUrl(request.method, request.url) || isCall(request) ? answers : undefined;
    }
    const kind = recognise(request)?.kind;
    if (kind === 'store') return undefined;
    if (kind !== 'possible') return kind && answers;
    // Other services use this path too, so only the replay can tell whether it has an answer.
    const reply = this.log.answer(request);
    return reply && { ...answers, reply: () => reply };
  }
}

const isCall = (request: SentRequest) => (recognise(request)?.kind ?? 'store') !== 'store';

function mayBeJson({ headers }: RequestHead): boolean {
  return /json|^text\/plain|^$/i.test(headerOf(headers, 'content-type') ?? '');
}

function hasWholeBody({ method, headers, body }: SentRequest): boolean {
  const length = headerOf(headers, 'content-length');
  if (method === 'GET') return true;
  return length === undefined ? tryParse(body.toString()) !== undefined : Number(length) === body.length;
}
