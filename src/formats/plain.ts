import { isObject, type JsonObject } from '../common/json';
import type { Place } from '../log/types';
import { BYTES_PER_TOKEN } from '../providers/block';
import type { Usage } from '../providers/call';
import { outcomeOf } from '../providers/response';
import { usageOf } from '../providers/usage';
import { callOf } from './cacheblame';
import { withDatesInOrder } from './dated-reader';
import { countsOf, RecordKeys, replyId } from './keys';
import { toTime } from './time';
import type { Format } from './types';
import { isRequestBody, usageIn } from './values';

/** Lines that hold just a request body, a response or a usage object. An answer belongs to a request before it. */
export const plain: Format = {
  name: 'Plain bodies',
  recognises: (record) => {
    if (record.request != null) return false;
    return (record.response == null && (isAnswer(record) || isError(record))) || isRequestBody(record);
  },
  open(file, out) {
    const keys = new RecordKeys(file);
    const unanswered = new Unanswered();
    return withDatesInOrder(file, out, {
      read(record, place) {
        const asks: boolean = isRequestBody(record);
        if (asks) {
          const call = callOf(record, record);
          // A response from llama.cpp repeats its prompt, so one line is both the request and the answer.
          if (call.response === undefined && outcomeOf(record).usage) call.response = record;
          call.key = keys.ofPlace(record, place);
          if (call.response === undefined) unanswered.add({ key: call.key, place });
          return out.call(call, place);
        }
        const call = callOf(record, undefined);
        call.response = usageIn(record) || !usageOf(record) ? record : { usage: record };
        if (isError(record)) call.status ??= 500;
        const time = call.time ?? toTime(record.created ?? record.created_at ?? record.createTime);
        const asked = unanswered.take(reportedUsage(record)?.input);
        if (asked) {
          out.call({ ...call, key: asked.key, time: undefined, endTime: time }, asked.place);
        } else {
          out.call({ ...call, time, key: keys.of(record, place, replyId(record), time ?? countsOf(record)) }, place);
        }
      },
    });
  },
};

/** The requests that wait for an answer. Of several, an answer goes to the one whose size fits its count best. */
class Unanswered {
  private waiting: { key: string; place: Place }[] = [];
  private bytesPerToken = BYTES_PER_TOKEN;

  add(request: { key: string; place: Place }): void {
    this.waiting = [request, ...this.waiting.slice(0, 31)];
  }

  take(tokens: number | undefined): { key: string; place: Place } | undefined {
    const misfit = ({ place }: { place: Place }) =>
      tokens ? Math.abs(Math.log(place.length / tokens / this.bytesPerToken)) : 0;
    const [best] = this.waiting.toSorted((a, b) => misfit(a) - misfit(b));
    if (best && tokens) this.bytesPerToken = best.place.length / tokens;
    this.waiting = this.waiting.filter((request) => request !== best);
    return best;
  }
}

/** The counts of a bare usage object, or of a response from any API. */
function reportedUsage(record: JsonObject): Usage | undefined {
  return usageOf(usageIn(record) ?? record) ?? outcomeOf(record).usage;
}

function isAnswer(record: JsonObject): boolean {
  return (
    reportedUsage(record) !== undefined ||
    Array.isArray(record.choices ?? record.candidates) ||
    record.object === 'response' ||
    (record.type === 'message' && record.role === 'assistant')
  );
}

function isError({ error }: JsonObject): boolean {
  return isObject(error) && typeof error.message === 'string' && ('type' in error || 'status' in error);
}
