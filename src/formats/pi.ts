import { asCount, asObject, asString, isObject, type JsonObject } from '../common/json';
import { makeUsage, type Usage } from '../providers/counts';
import type { Skimmed } from './skim/fields';
import { Skimmer } from './skim/skimmer';
import { LoggedThread } from './thread';
import { toTime } from './time';
import type { Format } from './types';

const KINDS = ['type', 'message.role', 'message.provider', 'message.model'] as const;
const ENTRY = ['id', 'parentId'] as const;
const REPLY = ['timestamp', 'message.timestamp', 'message.usage', 'message.responseId'] as const;
/** Only lines that are parsed whole have the last two. */
type PiEntry = Skimmed<typeof KINDS | typeof ENTRY | typeof REPLY | ['thinkingLevel', 'message.content']>;

const EVENTS = new Set<unknown>(['model_change', 'thinking_level_change', 'compaction']);

/** Sessions of pi, and of OpenClaw, which is built on it. Usage only. */
export const pi: Format = {
  name: 'pi or OpenClaw session',
  recognises: (record) =>
    (record.type === 'message' && isObject(record.message)) ||
    (record.type === 'session' && 'id' in record) ||
    (EVENTS.has(record.type) && 'timestamp' in record),
  tolerates: (record) => typeof record.type === 'string',
  skimmer: () =>
    new Skimmer({
      kinds: KINDS,
      usageMark: 'Read":',
      fields({ type, message }) {
        const role = asObject(message)?.role;
        if (type !== 'message' || role === 'user') return undefined;
        return role === 'assistant' ? [...ENTRY, ...REPLY] : ENTRY;
      },
    }),
  open(file, out) {
    let thread = new LoggedThread(file.key);
    /** From version 2 on, entries form a tree. Each has the number of calls that the file had made up to it. */
    const callsUpTo = new Map<unknown, number>();
    let calls = 0;

    return {
      read(entry: PiEntry, place) {
        const { type } = entry;
        if (type === 'session') thread = new LoggedThread(asString(entry.id) ?? file.key);
        else if (type === 'compaction') thread.compact();
        thread.set('thinking level', entry.thinkingLevel);

        let upTo = entry.parentId === null ? 0 : (callsUpTo.get(entry.parentId) ?? calls);
        const { message } = entry;
        const usage = message?.role === 'assistant' ? piUsage(message) : undefined;
        if (upTo < calls && (usage || message?.role === 'user')) thread.branch();
        if (message?.role === 'user') thread.hear(message.content);
        if (message && usage) {
          upTo = ++calls;
          const time = toTime(message.timestamp);
          const endTime = toTime(entry.timestamp);
          // A fork copies entries into a new file with their times.
          const key = `pi:${time ?? endTime ?? `${file.key}:${place.line}`}:${usage.input}:${usage.output}`;
          const outcome = { id: asString(message.responseId) };
          out.call(thread.next({ key, time, endTime, model: asString(message.model), usage, outcome }), place);
        }
        if (typeof entry.id === 'string') callsUpTo.set(entry.id, upTo);
      },
    };
  },
};

/** The usage of an assistant message in pi's shape. None if it is all zero, as it is for a failure or a notice. */
export function piUsage({ usage, provider }: JsonObject): Usage | undefined {
  if (!isObject(usage)) return undefined;
  const [stated, cacheRead, cacheWrite, output] = [usage.input, usage.cacheRead, usage.cacheWrite, usage.output].map(
    (count) => asCount(count) ?? 0,
  ) as [number, number, number, number];
  // Some versions left Google's cached tokens inside `input`. The total, which is Google's own, tells which.
  const total = asCount(usage.totalTokens) ?? 0;
  const google = provider === 'google' || provider === 'google-vertex';
  const inside = google && stated >= cacheRead && total < stated + cacheRead + output;
  const input = stated + (inside ? 0 : cacheRead) + cacheWrite;
  if (input + output === 0) return undefined;
  return makeUsage(input, cacheRead, cacheWrite, output, asCount(usage.cacheWrite1h));
}
