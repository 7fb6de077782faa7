import { asCount, asObject, asString, type JsonObject } from '../common/json';
import type { LogFile } from '../log/types';
import type { Call, Usage } from '../providers/call';
import { usageOf } from '../providers/usage';
import { InnermostCalls } from './nesting';
import { requestFrom } from './summaries';
import { toTime } from './time';
import type { Format } from './types';
import { asId, firstOf, unwrappedObject, usageIn } from './values';

/** Langfuse's observations, from a table export, a trace download, its API or a blob export in snake case. */
export const langfuse: Format = {
  name: 'Langfuse',
  recognises: (record) =>
    record.type === 'GENERATION' ||
    (typeof record.type === 'string' &&
      (('startTime' in record && 'traceId' in record) || ('start_time' in record && 'trace_id' in record))),
  open(file, out) {
    const calls = new InnermostCalls(out);
    return {
      read(observation, place) {
        const trace = asId(observation.traceId ?? observation.trace_id) ?? file.key;
        const id = `${trace}:${asId(observation.id) ?? place.offset}`;
        const parent = asId(observation.parentObservationId ?? observation.parent_observation_id);
        const call = observation.type === 'GENERATION' ? callOf(observation, id) : undefined;
        if (call) call.request = requestOf(observation, file);
        if (call && !call.request) call.conversation = asId(observation.sessionId ?? observation.session_id) ?? trace;
        calls.add(id, parent && `${trace}:${parent}`, call?.usage || call?.request ? call : undefined, place);
      },
    };
  },
};

function modelOf(observation: JsonObject): string | undefined {
  return asString(firstOf(observation, 'model', 'provided_model_name', 'providedModelName'));
}

function callOf(observation: JsonObject, key: string): Call | undefined {
  const usage = usageFrom(observation);
  const model = modelOf(observation);
  if ((!usage && observation.level === 'ERROR') || model?.includes('embed')) return undefined;
  const time = toTime(observation.startTime ?? observation.start_time);
  return { key, time, endTime: toTime(observation.endTime ?? observation.end_time), model, approximate: true, usage };
}

/** The attributes of the span that an observation was made from. */
function attributesOf(observation: JsonObject): JsonObject {
  return unwrappedObject(unwrappedObject(observation.metadata)?.attributes) ?? {};
}

function requestOf(observation: JsonObject, file: LogFile): JsonObject | undefined {
  // A Responses reply repeats the instructions and tools, which the input lacks.
  const reply = unwrappedObject(observation.output);
  const attributes = attributesOf(observation);
  return requestFrom(
    {
      model: modelOf(observation),
      input: observation.input,
      system: reply?.instructions ?? attributes['gen_ai.system_instructions'],
      tools: reply?.tools ?? attributes['gen_ai.tool.definitions'],
    },
    file,
  );
}

const COUNTS = {
  total: /^total/,
  input: /^(input|prompt)(_?tokens?(_count)?)?$/,
  output: /^(output|completion|candidates)(_?tokens?(_count)?)?$/,
  longWrite: /1h/,
  shortWrite: /5m/,
  write: /cache.*(creation|write)/,
  read: /cache(?!.*miss)/,
  moreOutput: /output|completion|reasoning|thought/,
  moreInput: /input/,
};
type Count = keyof typeof COUNTS;

/** The names are free-form. Each count is meant to leave out the others, but not every integration does so. */
function usageFrom(observation: JsonObject): Usage | undefined {
  const details = ['usageDetails', 'usage_details', 'providedUsageDetails', 'provided_usage_details', 'usage']
    .map((name) => unwrappedObject(observation[name]) ?? {})
    .find((counts) => Object.values(counts).some(asCount));
  if (!details) return undefined;
  if (asObject(details.prompt_tokens_details ?? details.input_tokens_details)) return usageOf(details);

  const counts: Partial<Record<Count, number>> = {};
  for (const [name, value] of Object.entries(details)) {
    const kind = (Object.keys(COUNTS) as Count[]).find((count) => COUNTS[count].test(name.toLowerCase()));
    const count = asCount(value);
    if (!kind || count === undefined) continue;
    counts[kind] = kind.startsWith('more') ? (counts[kind] ?? 0) + count : Math.max(counts[kind] ?? 0, count);
  }
  const {
    total,
    input = 0,
    output = 0,
    longWrite = 0,
    shortWrite = 0,
    read = 0,
    moreInput = 0,
    moreOutput = 0,
  } = counts;
  const write = Math.max(counts.write ?? 0, longWrite + shortWrite);
  const inputs = [input + read + write + moreInput, input + moreInput, input].filter((sum) => sum >= read + write);
  // The total, or the provider's own figure if it was kept, shows which counts are inside others.
  const stated = statedInput(observation);
  const readings = (inputs.some((sum) => sum === stated) ? [stated as number] : inputs).flatMap((whole) =>
    [output + moreOutput, output].map((all) => ({ input: whole, output: all })),
  );
  const reading = readings.find((sums) => sums.input + sums.output === total) ?? readings[0];
  const cacheRead = counts.read ?? (write > 0 ? 0 : undefined);
  const usage = usageOf({ ...reading, cacheRead, cacheWrite: write });
  return usage && longWrite > 0 ? { ...usage, longWrite } : usage;
}

function statedInput(observation: JsonObject): number | undefined {
  const reported = usageOf(usageIn(unwrappedObject(observation.output)));
  return reported?.input ?? asCount(attributesOf(observation)['llm.token_count.prompt']);
}
