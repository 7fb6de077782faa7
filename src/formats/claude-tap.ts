import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { Call } from '../providers/call';
import { RecordKeys } from './keys';
import { toTime } from './time';
import type { Format } from './types';
import { exchange, usageIn } from './values';

/** claude-tap, a proxy for Claude Code, Codex and other agents. */
export const claudeTap: Format = {
  name: 'claude-tap',
  recognises: ({ request }) => isObject(request) && typeof request.path === 'string',
  open(file, out) {
    const keys = new RecordKeys(file, 'of-rows');
    return {
      read(record, place) {
        const sent = asObject(record.request) ?? {};
        const received = asObject(record.response) ?? {};
        const endTime = toTime(record.timestamp);
        const duration = asCount(record.duration_ms);
        const time = endTime !== undefined && duration !== undefined ? endTime - Math.round(duration) : undefined;
        const url = `${asString(record.upstream_base_url) ?? ''}${asString(sent.path)}`;
        const common = { time, endTime, url, headers: asObject(sent.headers) };

        const calls = socketCalls(sent, received);
        if (calls.length === 0) {
          const events = asArray(received.sse_events).map((event) => asObject(event)?.data ?? event);
          const bodies = exchange(sent.body, usageIn(received.body) || events.length === 0 ? received.body : events);
          const status = asCount(received.status);
          if (bodies) calls.push({ ...bodies, status: status === 101 ? undefined : status });
        }
        const key = keys.of(record, place, asString(record.request_id), endTime);
        for (const [part, call] of calls.entries()) {
          out.call({ ...common, ...call, key: key && `${key}#${part}` }, place, part);
        }
      },
    };
  },
};

/** One WebSocket carries many calls, answered in order. */
function socketCalls(sent: JsonObject, received: JsonObject): Call[] {
  const answers: JsonObject[][] = [];
  let open: JsonObject[] | undefined;
  for (const event of asArray(received.ws_events).filter(isObject)) {
    const type = asString(event.type) ?? '';
    if (type !== 'error' && !type.startsWith('response.')) continue;
    if (!open || type === 'response.created') answers.push((open = []));
    open.push(event);
    if (/^(error|response\.(completed|done|failed|incomplete))$/.test(type)) open = undefined;
  }
  const requests = asArray(sent.ws_events)
    .filter(isObject)
    .filter(({ type }) => type === 'response.create');
  // Without the list of requests, `body` is the last one.
  const requestFor = (index: number) =>
    requests.length > 0 ? requests[index] : index === answers.length - 1 ? asObject(sent.body) : undefined;
  return answers.map((events, index) => {
    const final = asObject(events.at(-1)?.response);
    const call: Call = { request: requestFor(index), response: events };
    if (events.at(-1)?.type === 'error') call.status = asCount(events.at(-1)?.status) ?? 500;
    const time = answers.length > 1 ? toTime(final?.created_at) : undefined;
    return time ? { ...call, time, endTime: toTime(final?.completed_at) } : call;
  });
}
