import { asCount, asObject, asString, isObject } from '../common/json';
import { RecordKeys, replyId } from './keys';
import { toTime } from './time';
import type { Format } from './types';
import { asId, unwrappedObject } from './values';

/** Our own record: `{timestamp, url, headers, status, conversation, request, response}`. */
export const cacheblame: Format = {
  name: 'Cacheblame',
  recognises: ({ request, response, usage }) =>
    isObject(usage) ||
    unwrappedObject(request) !== undefined ||
    (typeof response === 'object' && response !== null) ||
    (typeof response === 'string' && /^\s*(?:[[{:]|event:|data:)/.test(response)),
  open(_file, out) {
    const keys = new RecordKeys();
    return {
      read(record, place) {
        const time = toTime(record.timestamp);
        const response = record.response ?? (isObject(record.usage) ? { usage: record.usage } : undefined);
        out.call(
          {
            key: keys.of(record, place, replyId(response), time),
            time,
            conversation: asId(record.conversation),
            url: asString(record.url),
            headers: asObject(record.headers),
            status: asCount(record.status),
            model: asString(record.model),
            request: unwrappedObject(record.request),
            response,
          },
          place,
        );
      },
    };
  },
};
