import { asString, type JsonObject } from '../../common/json';
import type { Place } from '../../log/types';
import { omitting } from '../omissions';
import { readSibling } from '../siblings';
import { toTime } from '../time';
import type { Format } from '../types';
import { replyKey } from './reply-keys';

const withoutThinking = omitting(/^<REDACTED>$/);
/** Bodies are not written atomically, so the newest lines that lack theirs are tried again as the index grows. */
const MAX_WAITING = 16;

/** The `index.jsonl` of `OTEL_LOG_RAW_API_BODIES=file:DIR`, which names a file for each request and response. */
export const claudeCodeBodies: Format = {
  name: 'Claude Code raw bodies',
  recognises: (record) => 'request_file' in record && 'response_file' in record,
  open(file, out) {
    let waiting: [JsonObject, Place][] = [];

    /** Returns whether both bodies were there. */
    function emit(record: JsonObject, place: Place): boolean {
      const request = withoutThinking(readSibling(file, record.request_file), file);
      const response = withoutThinking(readSibling(file, record.response_file), file);
      if (!request && !response) return false;
      const source = asString(record.query_source) ?? 'sdk';
      const side = !/^(repl_main_thread|sdk)/.test(source);
      const endTime = toTime(record.timestamp);
      out.call(
        {
          key: replyKey(asString(record.message_id ?? response?.id), asString(record.request_id) ?? endTime),
          endTime,
          conversation: request ? undefined : `${asString(record.session_id)}${side ? `/${source}` : ''}`,
          side,
          model: asString(record.model),
          headers: Array.isArray(request?.betas) ? { 'anthropic-beta': request.betas.join(',') } : undefined,
          request,
          response,
        },
        place,
      );
      return request !== undefined && response !== undefined;
    }

    return {
      read(record, place) {
        if (emit(record, place)) return;
        out.skip(place.line, 'missing-body');
        waiting = [...waiting.slice(1 - MAX_WAITING), [record, place]];
      },
      caughtUp() {
        waiting = waiting.filter(([record, place]) => !emit(record, place));
      },
    };
  },
};
