import { asCount, asString } from '../common/json';
import { outcomeOf } from '../providers/response';
import { usageOf } from '../providers/usage';
import { RecordKeys } from './keys';
import { toTime } from './time';
import type { Format } from './types';
import { asId, firstOf, isRequestBody, unwrappedObject, unwrappedPrompt } from './values';

/** The output of Helicone's export tool. */
export const helicone: Format = {
  name: 'Helicone export',
  recognises: (record) => 'request_created_at' in record && 'response_status' in record,
  open(file, out) {
    const keys = new RecordKeys(file, 'of-rows');
    return {
      read(record, place) {
        const model = asString(firstOf(record, 'request_model', 'response_model', 'model'));
        // Helicone's own statuses, for a call that timed out or was blocked, are negative.
        if (Number(record.response_status) < 0 || record.cache_hit === true || model?.includes('embed')) return;
        const request = unwrappedPrompt(record.request_body, file);
        const response = unwrappedObject(record.response_body);
        const time = toTime(record.request_created_at);
        // Helicone takes the cached tokens out of `prompt_tokens` for every provider.
        const columns = {
          input_tokens: record.prompt_tokens,
          cache_read_input_tokens: record.prompt_cache_read_tokens,
          cache_creation_input_tokens: record.prompt_cache_write_tokens,
          output_tokens: record.completion_tokens,
        };
        const session = asId(unwrappedObject(record.request_properties)?.['Helicone-Session-Id']);
        out.call(
          {
            key: keys.of(record, place, asId(record.request_id), time),
            time,
            endTime: toTime(record.response_created_at),
            conversation: isRequestBody(request) ? undefined : session,
            url: asString(record.target_url ?? record.request_path),
            status: asCount(record.response_status),
            model,
            request: isRequestBody(request) ? request : undefined,
            response,
            usage: outcomeOf(response).usage ? undefined : usageOf(columns),
          },
          place,
        );
      },
    };
  },
};
