import { hashText } from '../common/hash';
import { asCount, asObject, asString, type JsonObject } from '../common/json';
import type { Call } from '../providers/call';
import { replyId } from './keys';
import { toTime } from './time';
import type { Format } from './types';
import { asId, exchange } from './values';

/** What each custom id has stood for, among the logs that are open together. */
const scopes = new WeakMap<object, Map<string, unknown[]>>();

/** The input and output files of OpenAI's and Anthropic's batch APIs, joined on `custom_id`. */
export const batch: Format = {
  name: 'Batch file',
  recognises: (record) =>
    'custom_id' in record && ['body', 'params', 'response', 'result', 'error'].some((field) => field in record),
  open(file, out, scope) {
    const seen = scopes.get(scope) ?? new Map<string, unknown[]>();
    scopes.set(scope, seen);

    /** Batches reuse ids such as `request-1`, so the nth distinct result joins the nth distinct request. */
    function keyOf(id: string | undefined, side: 'request' | 'result', identity: unknown): string {
      const earlier = seen.get(`${side}:${id}`) ?? [];
      if (!earlier.includes(identity)) seen.set(`${side}:${id}`, [...earlier, identity]);
      return `batch:${earlier.includes(identity) ? earlier.indexOf(identity) : earlier.length}:${id}`;
    }

    return {
      read(record, place) {
        const id = asId(record.custom_id);
        const request = exchange(record.body ?? record.params, undefined)?.request;
        const url = asString(record.url);
        if (url?.includes('embeddings')) return;
        if (request) {
          const key = keyOf(id, 'request', hashText(JSON.stringify(request)));
          out.call({ key, batch: true, url, request }, place);
        } else {
          const call = resultOf(record);
          const key = keyOf(id, 'result', asId(record.id) ?? replyId(call.response) ?? file.path);
          out.call({ key, batch: true, ...call }, place);
        }
      },
    };
  },
};

function resultOf(record: JsonObject): Call {
  const result = asObject(record.result);
  if (result) return result.type === 'succeeded' ? { response: result.message } : { status: 500 };
  const response = asObject(record.response);
  const body = asObject(response?.body);
  if (!body) return { status: 500 };
  return { status: asCount(response?.status_code), time: toTime(body.created ?? body.created_at), response: body };
}
