import type { RunInfo } from '../common/recorded';
import type { Exchange, HttpReply, SentRequest } from './exchange';
import { RecordingFile } from './recording-file';
import { isForVendor, recognise, unreadReasonAt } from './model-routes';
import { type ReadExchange, readExchange } from './read-exchange';
import { recordLine, unreadLine } from './record-line';
import type { Replay } from './replay/replay';
import { readEnvFiles } from './secrets/env-files';
import { redactCommand, redactRecord, safeUrl } from './secrets/redact';
import { credentialsOf, Secrets } from './secrets/secrets';
import { cleanSideReplies, saveSideReply, type SideKind, sideKeysOf } from './side-replies';
import { type CallSocket, readSocketCalls, type SocketCall, type SocketOpening } from './socket-calls';
import type { Environment } from './upstreams';
import { errorBody, jsonReply } from './wire/framing';

export interface CallLogOptions {
  /** The workspace, in which `.cacheblame` is made. */
  folder: string;
  /** A folder inside `.cacheblame`, for a log that should not count among the workspace's own. */
  subfolder?: string;
  env: Environment;
  run?: RunInfo;
  replay?: Replay;
  /** Called whenever `counts` has changed. */
  onChange?: () => void;
}

export interface CallCounts {
  /** The calls in the log, failed ones included. */
  recorded: number;
  failed: number;
  /** Such as "HTTP 401 from api.anthropic.com". */
  lastFailure?: string;
  /** What looked like a model call and was not read. A reason completes "It was not read: …". */
  unread: { url: string; reason: string }[];
  /** The calls that could not be written, and why the last one could not. */
  lost?: { calls: number; reason: string };
  /** In a replay, the calls that got a recorded reply, and those that got a stand-in. */
  matched: number;
  standIns: number;
}

const OUR_FAILURE = errorBody('Cacheblame failed to answer this call.');

/** Recognises, redacts and writes the calls that hooks and proxies see. Only the constructor throws. */
export class CallLog {
  readonly counts: CallCounts = { recorded: 0, failed: 0, unread: [], matched: 0, standIns: 0 };
  private readonly file: RecordingFile;
  private readonly secrets: Secrets;
  private readonly sockets = new Set<CallSocket>();
  private lines = 0;
  /** The lines that were written before the newest secret was known, and so may quote it. */
  private linesBeforeSecret = 0;
  /** Which secrets were known when the first side reply was saved. */
  private firstSideRevision?: number;

  constructor(private readonly options: CallLogOptions) {
    this.file = new RecordingFile(options.folder, options.subfolder);
    this.secrets = new Secrets(this.file.salt);
    for (const env of [options.env, ...readEnvFiles(options.folder)]) this.learnEnvironment(env);
  }

  get path(): string {
    return this.file.path;
  }

  learnEnvironment(env: Environment): void {
    this.guard(() => this.secrets.learnEnvironment(env));
  }

  /** An address as the log would show it. */
  safeUrl(url: URL): string {
    return safeUrl(url, this.secrets);
  }

  /** An error's text, without the keys of the call that it answers. */
  safeError(message: string, { headers, url }: SocketOpening): string {
    return this.secrets.scrub(message, credentialsOf(headers, url));
  }

  /** Ignores an exchange that is no model call. */
  write(exchange: Exchange): void {
    this.guard(() => {
      const call = recognise(exchange.request);
      if (call?.kind === 'side' || call?.kind === 'store') return this.writeSideReply(exchange, call.kind);
      const { record, unread } = call ? readExchange(exchange, call) : {};
      if (unread) this.writeUnread(exchange.request, unread);
      if (record) this.writeRecord(record);
      else if (call?.kind === 'possible' && isForVendor(exchange.request)) this.writeSideReply(exchange, 'store');
    });
  }

  /** In a replay, logs a model call and returns its reply. Returns nothing for a request that should be sent on. */
  answer(request: SentRequest): HttpReply | undefined {
    const { replay } = this.options;
    if (!replay) return undefined;
    // If our own code fails, the request must still not be sent on.
    let reply: HttpReply | undefined = jsonReply(OUR_FAILURE, 400);
    this.guard(() => {
      const call = recognise(request);
      const answer = call && replay.answer(request, call);
      reply = answer?.reply;
      if (call?.kind === 'unread') this.writeUnread(request, call.reason);
      else if (call?.kind === 'side' || call?.kind === 'store')
        this.writeSideReply({ request, response: reply }, call.kind);
      else if (answer?.exchange) this.writeRecord(answer.exchange);
    });
    return reply;
  }

  openSocket(opening: SocketOpening): CallSocket {
    const { replay } = this.options;
    const reason = unreadReasonAt(opening.url.pathname);
    if (reason) this.guard(() => this.writeUnread({ ...opening, start: Date.now() }, reason));
    if (reason) return { sent: () => replay && [], received() {}, closed() {} };
    const answerWith = (replay: Replay) => (call: SocketCall) => {
      let messages = [JSON.stringify(OUR_FAILURE)];
      this.guard(() => {
        const answered = replay.answerOnSocket(call);
        messages = answered.messages;
        this.writeRecord(answered.exchange);
      });
      return messages;
    };
    const socket = readSocketCalls(
      opening,
      (exchange) => this.guard(() => this.writeRecord(exchange)),
      replay && answerWith(replay),
    );
    this.sockets.add(socket);
    const closed = () => {
      this.sockets.delete(socket);
      socket.closed();
    };
    return { ...socket, closed };
  }

  /** Logs the calls in flight on sockets, and takes secrets that were learned late out of the earlier lines. */
  close(): void {
    for (const socket of this.sockets) socket.closed();
    const count = this.linesBeforeSecret;
    if (count > 0) this.guard(() => this.file.edit(count, (line) => redactRecord(line, this.secrets)));
    this.linesBeforeSecret = 0;
    if ((this.firstSideRevision ?? Infinity) < this.secrets.revision)
      this.guard(() => cleanSideReplies(this.path, this.secrets));
  }

  private writeRecord(exchange: ReadExchange): void {
    const { request, response, error, replayed } = exchange;
    this.append(recordLine(exchange, this.runOf(request), this.secrets));
    this.counts.recorded++;
    if (replayed) this.counts[replayed === 'matched' ? 'matched' : 'standIns']++;
    if (error !== undefined || (response?.status ?? 0) >= 400) {
      this.counts.failed++;
      this.counts.lastFailure = `${response ? `HTTP ${response.status}` : this.safeError(error ?? '', request)} from ${request.url.host}`;
    }
    this.options.onChange?.();
  }

  private writeSideReply({ request, response, aborted }: Omit<Exchange, 'end'>, kind: SideKind): void {
    if (!response || response.status >= 300 || aborted) return;
    this.firstSideRevision ??= this.secrets.revision;
    saveSideReply(this.path, sideKeysOf(request, kind), response, this.secrets);
  }

  private writeUnread(request: SocketOpening & { start: number }, reason: string): void {
    const url = this.safeUrl(request.url);
    this.counts.unread.push({ url, reason });
    this.append(unreadLine(request.start, url, reason, this.runOf(request)));
    this.options.onChange?.();
  }

  private append(line: string): void {
    this.file.append(line);
    this.lines++;
  }

  private runOf({ run = this.options.run }: SocketOpening): RunInfo | undefined {
    return run?.command ? { ...run, command: redactCommand(run.command, this.secrets) } : run;
  }

  /** A failure to log never fails a call. It is counted, so that a gate cannot pass on a log with holes. */
  private guard(step: () => void): void {
    const [lines, revision] = [this.lines, this.secrets.revision];
    try {
      step();
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      this.counts.lost = { calls: (this.counts.lost?.calls ?? 0) + 1, reason };
      this.options.onChange?.();
    }
    if (this.secrets.revision !== revision) this.linesBeforeSecret = lines;
  }
}
