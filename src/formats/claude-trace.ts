import { asCount, asObject, asString, isObject } from '../common/json';
import { RecordKeys, replyId } from './keys';
import { toTime } from './time';
import type { Format } from './types';
import { exchange } from './values';

/** claude-trace, which logs every `fetch` of Claude Code. */
export const claudeTrace: Format = {
  name: 'claude-trace',
  recognises: ({ request, logged_at }) =>
    isObject(request) && typeof request.url === 'string' && (logged_at !== undefined || 'body' in request),
  open(file, out) {
    const keys = new RecordKeys(file);
    return {
      read(record, place) {
        const sent = asObject(record.request) ?? {};
        const received = asObject(record.response) ?? {};
        const bodies = exchange(sent.body, received.body ?? received.body_raw);
        if (!bodies) return;
        const time = toTime(sent.timestamp);
        out.call(
          {
            key: keys.of(record, place, replyId(bodies.response), time),
            time,
            endTime: toTime(received.timestamp),
            url: asString(sent.url),
            headers: asObject(sent.headers),
            status: asCount(received.status_code ?? received.status),
            ...bodies,
          },
          place,
        );
      },
    };
  },
};
