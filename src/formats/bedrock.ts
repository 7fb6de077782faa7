import { asCount, asObject, asString, type JsonObject } from '../common/json';
import type { Usage } from '../providers/call';
import { outcomeOf } from '../providers/response';
import { usageOf } from '../providers/usage';
import { RecordKeys } from './keys';
import { toTime } from './time';
import type { Format } from './types';
import { isRequestBody, unwrapped, unwrappedPrompt } from './values';

/** Bedrock's model invocation logs. Bodies over 100 KB are stored elsewhere, which leaves usage only. */
export const bedrock: Format = {
  name: 'Bedrock invocation log',
  recognises: (record) => record.schemaType === 'ModelInvocationLog',
  open(file, out) {
    const keys = new RecordKeys(file, 'of-rows');
    return {
      read(record, place) {
        const modelId = asString(record.modelId) ?? '';
        const operation = asString(record.operation) ?? '';
        if (record.errorCode || /embed|rerank/.test(modelId) || operation === 'CountTokens') return;
        const input = asObject(record.input) ?? {};
        const output = asObject(record.output) ?? {};
        const request = unwrappedPrompt(input.inputBodyJson, file);
        const response = unwrapped(output.outputBodyJson);
        const time = toTime(record.timestamp);
        // An ARN ends in the model, unless it is an application's own profile.
        const model = modelId.includes('application-inference-profile') ? undefined : modelId.split('/').at(-1);
        const host = `bedrock-runtime.${asString(record.region) ?? 'us-east-1'}.amazonaws.com`;
        const action = operation.startsWith('Converse') ? 'converse' : 'invoke';
        out.call(
          {
            key: keys.of(record, place, asString(record.requestId), time),
            time,
            url: `https://${host}/model/${encodeURIComponent(model ?? modelId)}/${action}`,
            model: model ?? asString(asObject(response)?.model) ?? modelId,
            request: isRequestBody(request) ? request : undefined,
            response,
            usage: usageBeside(input, output, response),
          },
          place,
        );
      },
    };
  },
};

/** The log's own counts, where the response does not have the same and more. */
function usageBeside(input: JsonObject, output: JsonObject, response: unknown): Usage | undefined {
  const inBody = outcomeOf(response).usage;
  const read = asCount(input.cacheReadInputTokenCount);
  const write = asCount(input.cacheWriteInputTokenCount);
  if (inBody && inBody.cacheRead >= (read ?? 0) && inBody.cacheWrite >= (write ?? 0)) return undefined;
  return usageOf({
    input_tokens: input.inputTokenCount,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: write,
    output_tokens: output.outputTokenCount,
  });
}
