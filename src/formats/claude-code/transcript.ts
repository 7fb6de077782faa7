import { asCount, asObject, asString, isObject, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { outcomeOf } from '../../providers/response';
import { recordAt } from '../envelopes';
import type { SharedState } from '../shared-state';
import type { Skimmed } from '../skim/fields';
import { Skimmer } from '../skim/skimmer';
import { LoggedThread } from '../thread';
import { toTime } from '../time';
import type { Format, LoggedCall, Output, Reader } from '../types';
import { PartReader } from './hashed-parts';
import { replyKey } from './reply-keys';
import { RequestBuilder } from './request-builder';
import { RequestRecords } from './request-records';
import { LineKind, TranscriptLines } from './transcript-lines';

const KINDS = ['type', 'subtype', 'isSidechain', 'message.model'] as const;
const SUBAGENT = ['agentId'] as const;
const INLINE_SUBAGENT = ['uuid', 'parentUuid'] as const;
const REPLY = [
  'sessionId',
  'timestamp',
  'requestId',
  'requestRef',
  'effort',
  'message.id',
  'message.usage',
  'message.diagnostics',
] as const;
/** Only lines that are parsed whole have these: the stream for the SDK, and `cost-state`. */
type WholeLineFields = ['session_id', 'parent_tool_use_id', 'modelUsage'];

type TranscriptLine = Skimmed<typeof KINDS | typeof SUBAGENT | typeof INLINE_SUBAGENT | typeof REPLY | WholeLineFields>;

/** In 1.0.x a subagent's lines are in the main file, and only the tree of ids tells whose they are. */
const isInline = (record: TranscriptLine) => record.isSidechain === true && record.agentId === undefined;

function neededFields(record: JsonObject): readonly string[] | undefined {
  if (
    record.type === 'api-request' ||
    record.type === 'cost-state' ||
    record.subtype === 'compact_boundary' ||
    'session_id' in record
  )
    return undefined;
  return [...SUBAGENT, ...(isInline(record) ? INLINE_SUBAGENT : []), ...(record.type === 'assistant' ? REPLY : [])];
}

/** Claude Code's session files, and the stream that it prints for its SDK. */
export const claudeCode: Format = {
  name: 'Claude Code transcript',
  recognises: (record) =>
    typeof record.type === 'string' &&
    (record.request ?? record.response ?? record.usage) === undefined &&
    ('parentUuid' in record ||
      'leafUuid' in record ||
      ('sessionId' in record && !('startTime' in record)) ||
      ('session_id' in record && 'uuid' in record) ||
      (record.type === 'assistant' && isObject(record.message)) ||
      record.type.startsWith('api-request') ||
      record.type === 'file-history-snapshot'),
  tolerates: (record) => typeof record.type === 'string',
  skimmer: () => new Skimmer({ kinds: KINDS, usageMark: '_tokens', fields: neededFields }),
  open: (file, out, shared) => new TranscriptReader(file, out, shared),
};

/** One reply is a line per content block, each with the usage so far. */
interface ReplyLines {
  call: LoggedCall;
  id: string | undefined;
  requestId: string | undefined;
  input: number;
  output: number;
  explained: boolean;
  /** How many user lines had been read at its latest line. */
  userLines: number;
  /** Its first line, and that line's index. */
  place: Place;
  first: number;
  /** The tokens that the next call can read, unless something breaks. */
  cached: number;
}

interface AgentLines {
  thread: LoggedThread;
  reply?: ReplyLines;
  /** The ids of an inline subagent's latest lines, one of which is the parent of its next. */
  newest?: string[];
}

const MAX_SIBLINGS = 24;
const LINE_KINDS = new Map<unknown, number>([
  ['user', LineKind.user],
  ['api-request', LineKind.request],
  ['api-request-blob', LineKind.blob],
  ['api-request-shape', LineKind.shape],
]);

class TranscriptReader implements Reader {
  private readonly chains = new Map<string, AgentLines>();
  private readonly inlineChains = new Map<string, AgentLines>();
  private latest: { session: unknown; agent: unknown; chain: AgentLines } | undefined;
  private readonly lines: TranscriptLines;
  private readonly requests: RequestRecords;
  private userLines = 0;
  /** The newest reply waits for its other lines, so that it is analysed once. */
  private held: ReplyLines | undefined;
  /** Message ids that turned out to stand for several replies, with the time of the first. */
  private readonly repeatedIds = new Map<string | undefined, number | undefined>();

  constructor(
    private readonly file: LogFile,
    private readonly out: Output,
    shared: SharedState,
  ) {
    this.lines = new TranscriptLines(file);
    this.requests = new RequestRecords(new RequestBuilder(this.lines, new PartReader(file, shared)));
  }

  read(record: TranscriptLine, place: Place): void {
    const { type } = record;

    const inline = isInline(record) ? this.inlineChain(record, place) : undefined;
    if (type === 'assistant') return this.readReply(record, place, inline ?? this.chain(record));
    if (type === 'api-request') this.requests.add(record, this.lines.length);
    else if (type === 'cost-state') this.readTotal(record, place);
    else if (record.subtype === 'compact_boundary') (inline ?? this.chain(record)).thread.compact();
    if (type === 'user') this.userLines++;
    this.lines.add(place, LINE_KINDS.get(type) ?? LineKind.bookkeeping);
  }

  private readTotal({ sessionId, modelUsage }: TranscriptLine, { line }: Place): void {
    const counts = Object.values(asObject(modelUsage) ?? {})
      .filter(isObject)
      .flatMap((model) => [model.inputTokens, model.cacheReadInputTokens, model.cacheCreationInputTokens]);
    const input = counts.reduce((sum: number, count) => sum + (asCount(count) ?? 0), 0);
    const until = this.latest?.chain.reply?.call.endTime ?? Infinity;
    if (typeof sessionId === 'string') this.out.total({ session: sessionId, input, until }, line);
  }

  private chain(record: TranscriptLine): AgentLines {
    const session = record.sessionId ?? record.session_id;
    const agent = record.agentId ?? record.parent_tool_use_id;
    const { latest } = this;
    if (latest && latest.session === session && latest.agent === agent) return latest.chain;
    const id = (asString(session) ?? this.file.key) + (typeof agent === 'string' ? `/${agent}` : '');
    const chain = this.chains.get(id) ?? { thread: new LoggedThread(id, typeof agent === 'string') };
    this.chains.set(id, chain);
    this.latest = { session, agent, chain };
    return chain;
  }

  private inlineChain(record: TranscriptLine, place: Place): AgentLines {
    const uuid = asString(record.uuid) ?? `${this.file.key}:${place.line}`;
    const parent = asString(record.parentUuid);
    const chain: AgentLines = (parent !== undefined && this.inlineChains.get(parent)) || {
      thread: new LoggedThread(uuid, true),
    };
    this.inlineChains.set(uuid, chain);
    if (!chain.newest) chain.thread.hear(asObject(recordAt(this.file, place)?.message)?.content);
    chain.newest ??= [];
    if (chain.newest.push(uuid) > MAX_SIBLINGS) this.inlineChains.delete(chain.newest.shift() as string);
    return chain;
  }

  private readReply(record: TranscriptLine, place: Place, chain: AgentLines): void {
    const { message } = record;
    const usage = asObject(message?.usage);
    const index = this.lines.length;
    if (!message || !usage || message.model === '<synthetic>') return this.lines.add(place, index);

    const id = asString(message.id);
    const requestId = asString(record.requestId);
    const read = asCount(usage.cache_read_input_tokens) ?? 0;
    const cached = read + (asCount(usage.cache_creation_input_tokens) ?? 0);
    const input = cached + (asCount(usage.input_tokens) ?? 0);
    const output = asCount(usage.output_tokens) ?? 0;
    const explained = isObject(message.diagnostics);

    let { reply } = chain;
    if (reply && this.continues(reply, id, requestId, input)) {
      this.lines.add(place, reply.first);
      reply.userLines = this.userLines;
      if (input + output <= reply.input + reply.output && (reply.explained || !explained)) return;
      reply.input = input;
      reply.output = output;
      reply.cached = cached;
      reply.explained ||= explained;
      if (reply !== this.held) reply.call = { ...reply.call };
    } else {
      this.lines.add(place, index);
      const request = this.requests.take(asString(record.requestRef));
      // Looking for a rewind means reading lines again, so it is done only where the counts allow one.
      const mayBeRewind = reply !== undefined && read < reply.cached && !request?.onlyAdds && !isInline(record);
      if (reply && mayBeRewind && this.lines.branchedBefore(reply.first)) chain.thread.branch();
      if (reply && reply.id === id && !this.repeatedIds.has(id)) this.repeatedIds.set(id, reply.call.endTime);
      if (!chain.thread.started && !isInline(record)) this.name(chain.thread);
      chain.thread.set('effort', record.effort);
      chain.thread.set('speed', usage.speed);
      const call = chain.thread.next(this.newCall(record, place, request));
      reply = chain.reply = {
        call,
        id,
        requestId,
        input,
        output,
        explained,
        userLines: this.userLines,
        place,
        first: index,
        cached,
      };
    }
    const { model, diagnostics } = message;
    reply.call.outcome = outcomeOf({ id, model, usage, diagnostics });
    if (reply !== this.held) this.caughtUp();
    this.held = reply;
  }

  caughtUp(): void {
    const { held } = this;
    this.held = undefined;
    if (held) this.out.call(held.call, held.place);
  }

  private name(thread: LoggedThread): void {
    for (const prompt of this.lines.prompts()) if (!prompt.isMeta) thread.hear(asObject(prompt.message)?.content);
  }

  /** Tool results may come between the lines of one reply, but only a new call has a longer prompt after one. */
  private continues(reply: ReplyLines, id: string | undefined, requestId: string | undefined, input: number): boolean {
    if (reply.id !== id || reply.requestId !== requestId) return false;
    if (reply.input === input) return true;
    const named = id !== undefined && requestId !== undefined && /\d/.test(requestId);
    return named || reply.input === 0 || (id !== undefined && reply.userLines === this.userLines && input === 0);
  }

  private newCall(record: TranscriptLine, place: Place, request: LoggedCall | undefined): LoggedCall {
    const [id, requestId] = [asString(record.message?.id), asString(record.requestId)];
    const endTime = toTime(record.timestamp);
    const moment = endTime ?? `${this.file.key}:${place.line}`;
    const repeated =
      this.repeatedIds.size > 0 &&
      this.repeatedIds.has(id) &&
      (endTime === undefined || this.repeatedIds.get(id) !== endTime);
    const key = repeated ? `${id}|${requestId}|${moment}` : replyKey(id, requestId ?? moment);
    const { time, outline, loadRequest, onlyAdds } = request ?? {};
    return { key, time, endTime, outline, loadRequest, onlyAdds };
  }
}
