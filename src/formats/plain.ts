import { isObject, type JsonObject } from '../common/json';
import type { Place } from '../log/types';
import { usageOf } from '../providers/usage';
import { callOf } from './cacheblame';
import { fileKey, RecordKeys, replyId } from './keys';
import { toTime } from './time';
import type { Format } from './types';
import { isRequestBody, usageIn } from './values';

/** Lines that hold just a request body, a response or a usage object. An answer belongs to the request before it. */
export const plain: Format = {
  name: 'Plain bodies',
  recognises: (record) => {
    if (record.request != null) return false;
    return isRequest(record) || (record.response == null && (isAnswer(record) || isError(record)));
  },
  open(file, out) {
    const keys = new RecordKeys(file);
    let asked: { key: string; place: Place } | undefined;
    return {
      read(record, place) {
        if (isRequest(record)) {
          const call = callOf(record, record);
          call.key = keys.of(record, place, undefined, call.time) ?? `${fileKey(file)}:${place.offset}`;
          asked = call.response === undefined ? { key: call.key, place } : undefined;
          return out.call(call, place);
        }
        const call = callOf(record, undefined);
        call.response = usageIn(record) || !usageOf(record) ? record : { usage: record };
        if (isError(record)) call.status ??= 500;
        const time = call.time ?? toTime(record.created ?? record.created_at ?? record.createTime);
        if (asked) {
          out.call({ ...call, key: asked.key, time: undefined, endTime: time }, asked.place);
        } else {
          out.call({ ...call, time, key: keys.of(record, place, replyId(record), time ?? countsOf(record)) }, place);
        }
        asked = undefined;
      },
    };
  },
};

/** Anthropic's responses have no time. Their counts stand in for it in telling a copy from a mock's repeated id. */
function countsOf(response: JsonObject): string | undefined {
  const usage = replyId(response) === undefined ? undefined : usageOf(usageIn(response));
  return usage && `${usage.input}/${usage.cacheRead}/${usage.output}`;
}

function isRequest(record: JsonObject): boolean {
  return isRequestBody(record);
}

function isAnswer(record: JsonObject): boolean {
  return (
    usageOf(usageIn(record) ?? record) !== undefined ||
    Array.isArray(record.choices ?? record.candidates) ||
    record.object === 'response' ||
    (record.type === 'message' && record.role === 'assistant')
  );
}

function isError({ error }: JsonObject): boolean {
  return isObject(error) && typeof error.message === 'string' && ('type' in error || 'status' in error);
}
