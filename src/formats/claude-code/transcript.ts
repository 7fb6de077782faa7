import { asCount, asObject, asString, isObject, type JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { outcomeOf } from '../../providers/response';
import { recordAt } from '../envelopes';
import type { SharedState } from '../shared-state';
import type { Skimmed } from '../skim/fields';
import { Skimmer } from '../skim/skimmer';
import { Thread } from '../thread';
import { toTime } from '../time';
import type { Format, LoggedCall, Output, Reader } from '../types';
import { RecentLines } from './recent-lines';
import { replyKey } from './reply-keys';
import { RequestRecords } from './request-records';

const KINDS = ['type', 'subtype', 'isSidechain', 'message.model'] as const;
const BLOB = ['hash'] as const;
const SHAPE = ['shapeHash'] as const;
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

type TranscriptLine = Skimmed<
  typeof KINDS | typeof BLOB | typeof SHAPE | typeof SUBAGENT | typeof INLINE_SUBAGENT | typeof REPLY | WholeLineFields
>;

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
  if (record.type === 'api-request-blob') return BLOB;
  if (record.type === 'api-request-shape') return SHAPE;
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
  skimmer: () => new Skimmer({ kinds: KINDS, usageKey: 'input_tokens', fields: neededFields }),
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
  /** Its first line. */
  place: Place;
  /** The tokens that the next call can read, unless something breaks. */
  cached: number;
}

interface AgentLines {
  thread: Thread;
  reply?: ReplyLines;
  /** The ids of an inline subagent's latest lines, one of which is the parent of its next. */
  newest?: string[];
}

const MAX_SIBLINGS = 24;

class TranscriptReader implements Reader {
  private readonly chains = new Map<string, AgentLines>();
  private readonly inlineChains = new Map<string, AgentLines>();
  private latest: { session: unknown; agent: unknown; chain: AgentLines } | undefined;
  private readonly lines: RecentLines;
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
    this.lines = new RecentLines(file);
    this.requests = new RequestRecords(file, this.lines, shared);
  }

  read(record: TranscriptLine, place: Place): void {
    const { type } = record;

    const inline = isInline(record) ? this.inlineChain(record, place) : undefined;
    if (type === 'assistant') return this.readReply(record, place, inline ?? this.chain(record));
    if (type === 'api-request') this.requests.addRequest(record, place);
    else if (type === 'api-request-blob') this.requests.addBlob(record.hash, place);
    else if (type === 'api-request-shape') this.requests.addShape(record.shapeHash, place);
    else if (type === 'cost-state') this.readTotal(record, place);
    else if (record.subtype === 'compact_boundary') (inline ?? this.chain(record)).thread.compact();
    if (type === 'user') this.userLines++;
    this.lines.add(place, type === 'user' ? 'user' : undefined);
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
    const chain = this.chains.get(id) ?? { thread: new Thread(id, typeof agent === 'string') };
    this.chains.set(id, chain);
    this.latest = { session, agent, chain };
    return chain;
  }

  private inlineChain(record: TranscriptLine, place: Place): AgentLines {
    const uuid = asString(record.uuid) ?? `${this.file.key}:${place.line}`;
    const parent = asString(record.parentUuid);
    const chain: AgentLines = (parent !== undefined && this.inlineChains.get(parent)) || {
      thread: new Thread(uuid, true),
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
    if (!message || !usage || message.model === '<synthetic>') return this.lines.add(place, place);

    const id = asString(message.id);
    const requestId = asString(record.requestId);
    const read = asCount(usage.cache_read_input_tokens) ?? 0;
    const cached = read + (asCount(usage.cache_creation_input_tokens) ?? 0);
    const input = cached + (asCount(usage.input_tokens) ?? 0);
    const output = asCount(usage.output_tokens) ?? 0;
    const explained = isObject(message.diagnostics);

    let { reply } = chain;
    if (reply && this.continues(reply, id, requestId, input)) {
      this.lines.add(place, reply.place);
      reply.userLines = this.userLines;
      if (input + output <= reply.input + reply.output && (reply.explained || !explained)) return;
      reply.input = input;
      reply.output = output;
      reply.cached = cached;
      reply.explained ||= explained;
      if (reply !== this.held) reply.call = { ...reply.call };
    } else {
      this.lines.add(place, place);
      const broke = reply !== undefined && read < reply.cached;
      if (reply && broke && !isInline(record) && this.lines.branchedBefore(reply.place)) chain.thread.branch();
      if (reply && reply.id === id && !this.repeatedIds.has(id)) this.repeatedIds.set(id, reply.call.endTime);
      if (!chain.thread.started && !isInline(record)) this.name(chain.thread);
      chain.thread.set('effort', record.effort);
      chain.thread.set('speed', usage.speed);
      const call = chain.thread.next(this.newCall(record, id, requestId, place));
      reply = chain.reply = { call, id, requestId, input, output, explained, userLines: this.userLines, place, cached };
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

  private name(thread: Thread): void {
    for (const prompt of this.lines.prompts()) if (!prompt.isMeta) thread.hear(asObject(prompt.message)?.content);
  }

  /** Tool results may come between the lines of one reply, but only a new call has a longer prompt after one. */
  private continues(reply: ReplyLines, id: string | undefined, requestId: string | undefined, input: number): boolean {
    if (reply.id !== id || reply.requestId !== requestId) return false;
    if (reply.input === input) return true;
    const named = id !== undefined && requestId !== undefined && /\d/.test(requestId);
    return named || reply.input === 0 || (id !== undefined && reply.userLines === this.userLines && input === 0);
  }

  private newCall(
    record: TranscriptLine,
    id: string | undefined,
    requestId: string | undefined,
    place: Place,
  ): LoggedCall {
    const endTime = toTime(record.timestamp);
    const moment = endTime ?? `${this.file.key}:${place.line}`;
    const repeated =
      this.repeatedIds.size > 0 &&
      this.repeatedIds.has(id) &&
      (endTime === undefined || this.repeatedIds.get(id) !== endTime);
    const key = repeated ? `${id}|${requestId}|${moment}` : replyKey(id, requestId ?? moment);
    const call: LoggedCall = {
      key,
      endTime,
      conversation: undefined,
      side: undefined,
      compacted: undefined,
      changedSetting: undefined,
      title: undefined,
      outcome: undefined,
    };
    const request = this.requests.take(asString(record.requestRef));
    return request ? Object.assign(call, request) : call;
  }
}
