import { asCount, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { LogFile, Place } from '../log/types';
import type { Usage } from '../providers/call';
import { usageOf } from '../providers/usage';
import type { Skimmed } from './skim/fields';
import { Skimmer } from './skim/skimmer';
import { LoggedThread } from './thread';
import { toTime } from './time';
import type { Format, Output, Reader } from './types';

const TYPES = new Set<unknown>([
  'session_meta',
  'turn_context',
  'response_item',
  'event_msg',
  'compacted',
  'token_usage_record',
]);

const KINDS = ['type', 'payload.type'] as const;
const EVENT = ['timestamp'] as const;
const TOKEN_COUNT = [...EVENT, 'payload.info'] as const;
type RolloutLine = Skimmed<typeof KINDS | typeof TOKEN_COUNT>;
/** The events that say more than the time. They are parsed whole. */
const TELLING_EVENTS = new Set<unknown>(['task_started', 'user_message', 'thread_settings_applied']);

/** Codex's rollouts. They hold neither the tools nor the request as sent, so they give usage only. */
export const codex: Format = {
  name: 'Codex rollout',
  recognises: (record) => TYPES.has(record.type) && isObject(record.payload),
  tolerates: (record) => typeof record.type === 'string' || 'record_type' in record,
  skimmer: () =>
    new Skimmer({
      kinds: KINDS,
      usageMark: '_tokens',
      fields({ type, payload }) {
        const event = asObject(payload)?.type;
        if (event === 'token_count') return TOKEN_COUNT;
        if (TELLING_EVENTS.has(event)) return undefined;
        return type === 'response_item' || type === 'event_msg' ? EVENT : undefined;
      },
    }),
  open: (file, out) => new RolloutReader(file, out),
};

/** A replay is written in one burst, and no model answers that fast. */
const REPLAY_GAP_MS = 1000;
/** These ids start with the time at which they were made. */
const UUID_V7 = /^[0-9a-f]{8}-[0-9a-f]{4}-7/;

class RolloutReader implements Reader {
  private id: string | undefined;
  private thread: LoggedThread;
  private model: string | undefined;
  private serviceTier: string | undefined;
  /** A fork or a subagent begins with a copy of its parent's lines, under new timestamps. */
  private replaying = false;
  private lastTime: number | undefined;
  private total: Usage | undefined;
  private hasUsageRecords = false;
  /** The last call made from a `token_count`, in case a usage record follows for the same response. */
  private counted: Usage | undefined;

  constructor(
    private readonly file: LogFile,
    private readonly out: Output,
  ) {
    this.thread = new LoggedThread(file.key);
  }

  read(record: RolloutLine, place: Place): void {
    const payload = asObject(record.payload) ?? {};
    const type = record.type === 'event_msg' ? record.payload?.type : record.type;
    const time = toTime(record.timestamp);
    const paused = (time ?? Number.NaN) - (this.lastTime ?? Number.NaN) >= REPLAY_GAP_MS;
    this.lastTime = time ?? this.lastTime;
    if (this.replaying && (paused || this.isOwnTurn(asString(payload.turn_id)))) this.replaying = false;

    if (type === 'session_meta') this.readHeader(payload, paused);
    else if (type === 'token_count') this.readCount(asObject(record.payload?.info), time, place);
    else if (type === 'token_usage_record') this.readUsageRecord(payload, time, place);
    else if (type === 'compacted' || type === 'context_compacted') this.thread.compact();
    else if (type === 'user_message' && !this.replaying) this.thread.hear(payload.message);
    else if (type === 'thread_rolled_back') this.thread.branch();
    else if (type === 'turn_context') this.readContext(payload);
    else if (type === 'thread_settings_applied') this.readSettings(asObject(payload.thread_settings) ?? {});
  }

  /** Codex leaves out a setting that has its default value, so that is a value too. */
  private readContext({ model, effort }: JsonObject): void {
    this.model = asString(model) ?? this.model;
    this.thread.set('reasoning effort', effort ?? 'default');
  }

  private readSettings({ model, reasoning_effort: effort, service_tier: tier }: JsonObject): void {
    this.model = asString(model) ?? this.model;
    // Codex's own name for the priority tier is "fast".
    this.serviceTier = tier === 'fast' ? 'priority' : (asString(tier) ?? 'default');
    this.thread.set('reasoning effort', effort);
    this.thread.set('service tier', this.serviceTier);
  }

  private isOwnTurn(turn = ''): boolean {
    const { id = '' } = this;
    return UUID_V7.test(turn) && UUID_V7.test(id) && turn.slice(0, 13) >= id.slice(0, 13);
  }

  private readHeader(header: JsonObject, paused: boolean): void {
    const id = asString(header.id) ?? this.file.key;
    if (id === this.id) return;
    // Another thread's header is the parent's if it comes at once. Later, it is a second rollout joined to this one.
    if (this.id !== undefined && !paused && (this.replaying || !this.total)) {
      this.replaying = true;
      return;
    }
    const side = 'subagent' in (asObject(header.source) ?? {}) || header.thread_source === 'subagent';
    this.id = id;
    this.thread = new LoggedThread(id, side);
    this.replaying = side || header.forked_from_id != null;
    this.total = this.counted = undefined;
    this.hasUsageRecords = false;
  }

  private readCount(info: JsonObject | undefined, time: number | undefined, place: Place): void {
    if (!info) return;
    const before = this.total;
    const total = toUsage(info.total_token_usage);
    this.total = total ?? before;
    if (this.replaying || this.hasUsageRecords || (total && isSame(total, before))) return;
    const usage = toUsage(info.last_token_usage) ?? (total && since(before, total));
    this.counted = usage;
    this.emit(total ? `${total.input}+${total.output}` : `${time ?? place.line}`, usage, time, place);
  }

  private readUsageRecord(record: JsonObject, time: number | undefined, place: Place): void {
    const owner = asString(record.thread_id);
    if (owner !== undefined && this.id !== undefined ? owner !== this.id : this.replaying) return;
    const usage = toUsage(record.usage);
    const alreadyCounted = !this.hasUsageRecords && usage && isSame(usage, this.counted);
    this.hasUsageRecords = true;
    const id = asString(record.response_id);
    if (!alreadyCounted) this.emit(`${id ?? time}:${usage?.input}`, usage, time, place, id);
  }

  private emit(key: string, usage: Usage | undefined, endTime: number | undefined, place: Place, id?: string): void {
    // After a compaction or an overflow, an event holds only an estimate of the total.
    if (!usage || usage.input + usage.output === 0) return;
    const { model, serviceTier } = this;
    const call = { key: `${this.id ?? endTime}:${key}`, endTime, model, serviceTier, usage, outcome: { id } };
    this.out.call(this.thread.next(call), place);
  }
}

function toUsage(counts: unknown): Usage | undefined {
  if (!isObject(counts)) return undefined;
  if ('input_tokens_details' in counts) return usageOf(counts);
  return usageOf({
    input: counts.input_tokens,
    cacheRead: counts.cached_input_tokens,
    cacheWrite: counts.cache_write_input_tokens,
    output: asCount(counts.output_tokens),
  });
}

function isSame(a: Usage, b: Usage | undefined): boolean {
  return a.input === b?.input && a.cacheRead === b.cacheRead && a.output === b.output;
}

/** One request, from the running sums of versions that give nothing else. */
function since(before: Usage | undefined, total: Usage): Usage {
  if (!before || total.input < before.input) return total;
  const added = (count: 'input' | 'cacheRead' | 'cacheWrite' | 'output') => Math.max(0, total[count] - before[count]);
  return {
    input: added('input'),
    cacheRead: added('cacheRead'),
    cacheWrite: added('cacheWrite'),
    output: added('output'),
  };
}
