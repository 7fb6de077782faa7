import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { Place } from '../log/types';
import type { Call } from '../providers/call';
import { usageOf } from '../providers/usage';
import { looksGenerated } from './keys';
import { LoggedThread } from './thread';
import { toTime } from './time';
import type { Format } from './types';
import { asId } from './values';

/** Gemini CLI's chats: a line for each change, or in older versions one document. Usage only. */
export const geminiCli: Format = {
  name: 'Gemini CLI chat',
  recognises: (record) =>
    ('projectHash' in record && 'sessionId' in record) ||
    record.type === 'gemini' ||
    '$set' in record ||
    '$rewindTo' in record,
  tolerates: (record) => typeof record.type === 'string' || Object.keys(record).some((key) => key.startsWith('$')),
  open(file, out) {
    let session = file.key;
    let thread = new LoggedThread(session);
    /** A message is written again whenever it changes, and whenever the history is restated. */
    const calls = new Map<string, Call>();
    let latest: string | undefined;

    function readMessage(message: JsonObject, place: Place, part: number): void {
      const tokens = message.type === 'gemini' ? asObject(message.tokens) : undefined;
      const output = (asCount(tokens?.output) ?? 0) + (asCount(tokens?.thoughts) ?? 0);
      const usage = usageOf({ input: tokens?.input, cacheRead: tokens?.cached ?? 0, output });
      if (!usage) return;
      const id = asId(message.id) ?? `${place.line}.${part}`;
      const known = calls.get(id);
      if (known?.usage && known.usage.input + known.usage.output >= usage.input + usage.output) return;
      const key = looksGenerated(id) ? id : `${session}:${id}`;
      const first = known ?? thread.next({ key, endTime: toTime(message.timestamp), model: asString(message.model) });
      const call = { ...first, usage };
      if (!known) latest = id;
      calls.set(id, call);
      out.call(call, place, part);
    }

    return {
      read(record, place) {
        if (typeof record.sessionId === 'string' && 'projectHash' in record && record.sessionId !== session) {
          session = record.sessionId;
          thread = new LoggedThread(session, record.kind === 'subagent');
          latest = undefined;
        }
        if ('$rewindTo' in record) thread.branch();
        const history = (asObject(record.$set) ?? record).messages;
        if (record.type === 'user') thread.hear(record.content);
        if (history === undefined) return readMessage(record, place, 0);
        const messages = asArray(history).filter(isObject);
        // Compression leaves no mark of its own, but restates the history under new ids.
        if (latest !== undefined && !messages.some(({ id }) => id === latest)) thread.compact();
        for (const [part, message] of messages.entries()) {
          if (message.type === 'user' && !record.$set) thread.hear(message.content);
          readMessage(message, place, part);
        }
      },
    };
  },
};
