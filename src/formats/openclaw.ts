import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { LogFile, Place } from '../log/types';
import type { Call } from '../providers/call';
import { omitting } from './omissions';
import { piUsage } from './pi';
import { requestFrom } from './summaries';
import { toTime } from './time';
import type { Format } from './types';
import { asId, isRequestBody } from './values';

const withoutSecrets = omitting(/<redacted>|__OPENCLAW_REDACTED__/);

/** OpenClaw's payload log and cache trace. Each is shared by all sessions, and logs usage apart from requests. */
export const openClaw: Format = {
  name: 'OpenClaw trace',
  recognises: (record) => typeof record.stage === 'string' && 'ts' in record,
  open(file, out) {
    /** The latest call of each run, and how many messages it sent. */
    const waiting = new Map<string, { key: string; place: Place; sent: number }>();

    return {
      read(record, place) {
        const { stage } = record;
        const run = `${asId(record.sessionId)}:${asId(record.runId)}`;
        const time = toTime(record.ts);
        const model = asString(record.modelId);
        const key = `${run}:${time}:${place.length}`;
        const conversation = asId(record.sessionId);
        const messages = asArray(record.messages).filter(isObject);
        const asked = waiting.get(run);

        if (stage === 'usage') {
          // This is the usage of the run's last reply alone. After an error, that may be an earlier run's.
          const usage = record.error ? undefined : piUsage(record);
          const call: Call = asked ? { key: asked.key } : { key, conversation, model };
          if (usage) out.call({ ...call, endTime: time, usage }, asked?.place ?? place);
          waiting.delete(run);
        } else if (asked && (stage === 'stream:context' || stage === 'session:after')) {
          // The reply, with its usage, is in the history that the next stage lists.
          const reply = stage === 'session:after' ? messages.findLast(isReply) : messages[asked.sent];
          const usage = reply && isReply(reply) && messages.length > asked.sent ? piUsage(reply) : undefined;
          if (usage) out.call({ key: asked.key, usage }, asked.place);
          waiting.delete(run);
        }

        const approximate = stage === 'stream:context';
        const request = approximate ? contextOf(record, messages, file) : stage === 'request' && record.payload;
        if (!isRequestBody(request)) return;
        waiting.set(run, { key, place, sent: messages.length });
        out.call({ key, time, conversation, model, request: withoutSecrets(request, file), approximate }, place);
      },
    };
  },
};

const isReply = (message: JsonObject) => message.role === 'assistant';

/** Messages in pi's shape carry times, usage and display details, none of which is sent. */
function contextOf(record: JsonObject, messages: JsonObject[], file: LogFile): JsonObject | undefined {
  const input = messages.map(({ role, content }) => ({ role: role === 'toolResult' ? 'tool' : role, content }));
  const model = asString(record.modelId ?? asObject(record.model)?.id);
  return requestFrom({ model, input, system: record.system }, file);
}
