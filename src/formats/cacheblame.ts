import { asCount, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { RunInfo } from '../common/recorded';
import type { Call } from '../providers/call';
import { withDatesInOrder } from './dated-reader';
import { countsOf, RecordKeys, replyId } from './keys';
import { addRecorded } from './recorded';
import { toTime } from './time';
import type { Format } from './types';
import { asId, mayBeObject, unwrappedPrompt } from './values';

/** Our own record: `{timestamp, durationMs, url, headers, status, conversation, request, response}`. */
export const cacheblame: Format = {
  name: 'Cacheblame',
  recognises: ({ request, response, status, unread }) =>
    typeof unread === 'string' ||
    mayBeObject(request) ||
    (typeof response === 'object' && response !== null) ||
    (typeof response === 'string' && (typeof status === 'number' || /^\s*(?:[[{:]|event:|data:)/.test(response))),
  open(file, out) {
    const keys = new RecordKeys(file);
    const runs = new Map<string, RunInfo>();
    const stored = new Map<string, string>();
    return withDatesInOrder(file, out, {
      read(record, place) {
        if (typeof record.unread === 'string') return out.skip(place.line, 'unread-call');
        const call = callOf(record, asObject(unwrappedPrompt(record.request, file)));
        addRecorded(call, record, runs);
        const id = replyId(call.response);
        // A stored response that is fetched again, or polled until it is done, is still one call.
        const fetched = id && !call.request && call.url?.includes(`/responses/${id}`) ? stored.get(id) : undefined;
        call.key = fetched ?? keys.of(record, place, id, call.time ?? countsOf(call.response));
        if (id?.startsWith('resp_') && call.key) stored.set(id, call.key);
        out.call(call, place);
      },
    });
  },
};

/** The call that our record's fields describe. */
export function callOf(record: JsonObject, request: JsonObject | undefined): Call {
  const time = toTime(record.timestamp);
  const duration = asCount(record.durationMs);
  const neverAnswered = Boolean(record.aborted || record.error) && record.response == null && record.usage == null;
  return {
    key: undefined,
    time,
    endTime: time === undefined || duration === undefined ? undefined : time + duration,
    conversation: asId(record.conversation),
    url: asString(record.url),
    headers: asObject(record.headers),
    status: neverAnswered ? 500 : asCount(record.status),
    model: asString(record.model),
    request,
    response: withUsage(record.response ?? undefined, record.usage),
  };
}

function withUsage(response: unknown, usage: unknown): unknown {
  if (!isObject(usage)) return response;
  return response === undefined || isObject(response) ? { usage, ...response } : response;
}
