import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../common/json';
import { WeakLast } from '../common/memo';
import type { LogFile, Place } from '../log/types';
import type { Call, Usage } from '../providers/call';
import { usageOf } from '../providers/usage';
import { recordAt } from './envelopes';
import { fileKey, looksGenerated } from './keys';
import { InnermostCalls } from './nesting';
import { attributesOf, hasPrompt, modelOf, requestOf } from './span-attributes';
import { toTime } from './time';
import type { Format } from './types';
import { asId, firstOf } from './values';

/** OpenTelemetry spans as JSON, with GenAI or OpenInference attributes. */
export const otlp: Format = {
  name: 'OTLP spans',
  recognises: (record) => batchesOf(record).some((batch) => scopesOf(batch).length > 0),
  tolerates: (record) => 'resourceMetrics' in record || 'resourceLogs' in record || 'resourceSpans' in record,
  open(file, out) {
    const calls = new InnermostCalls(out);
    return {
      read(record, place) {
        for (const [part, span] of last.get(place, () => spansOf(record)).entries()) {
          const trace = asId(span.traceId ?? span.trace_id) ?? fileKey(file);
          const id = `${trace}:${asId(span.spanId ?? span.span_id) ?? `${place.offset}.${part}`}`;
          const parent = asId(span.parentSpanId ?? span.parent_span_id);
          const attributes = attributesOf(span);
          const call = callOf(span, attributes, trace, id);
          if (call && hasPrompt(attributes)) call.loadRequest = loader(file, place, part);
          calls.add(id, parent && `${trace}:${parent}`, call, place, part);
        }
      },
    };
  },
};

/** Tempo has `batches`, and Protocol Buffers' JSON may keep the names in snake case. */
function batchesOf(record: JsonObject): readonly unknown[] {
  return asArray(
    record.resourceSpans ?? record.batches ?? record.resource_spans ?? asObject(record.trace)?.resourceSpans,
  );
}

function scopesOf(batch: unknown): readonly unknown[] {
  return isObject(batch) ? asArray(firstOf(batch, 'scopeSpans', 'instrumentationLibrarySpans', 'scope_spans')) : [];
}

function spansOf(record: JsonObject): JsonObject[] {
  const scopes = batchesOf(record).flatMap(scopesOf);
  return scopes.flatMap((scope) => asArray(asObject(scope)?.spans)).filter(isObject);
}

/** The spans last read. One record may hold thousands. */
const last = new WeakLast<Place, JsonObject[]>();

function loader(file: LogFile, place: Place, part: number): Call['loadRequest'] {
  return () => {
    const span = last.get(place, () => spansOf(recordAt(file, place) ?? {}))[part];
    return span && requestOf(attributesOf(span));
  };
}

function callOf(span: JsonObject, attributes: JsonObject, trace: string, id: string): Call | undefined {
  const operation = firstOf(attributes, 'gen_ai.operation.name', 'openinference.span.kind', 'llm.request.type');
  const usage = usageFrom(attributes);
  if (!usage || /embed|rerank/i.test(asString(operation) ?? '')) return undefined;
  const reply = asString(attributes['gen_ai.response.id']);
  const session = asId(firstOf(attributes, 'gen_ai.conversation.id', 'session.id')) ?? trace;
  const agent = asId(attributes['gen_ai.agent.name']);
  return {
    // Two instrumentations of one client give sibling spans for one response.
    key: looksGenerated(reply) ? `${trace}:${reply}:${usage.input}:${usage.output}` : id,
    time: toTime(span.startTimeUnixNano ?? span.start_time_unix_nano),
    endTime: toTime(span.endTimeUnixNano ?? span.end_time_unix_nano),
    conversation: hasPrompt(attributes) ? undefined : agent ? `${session}/${agent}` : session,
    model: modelOf(attributes),
    approximate: true,
    usage,
  };
}

const names = (genAi: string[], openInference: string[]) => [
  ...genAi.map((name) => `gen_ai.usage.${name}`),
  ...openInference.map((name) => `llm.token_count.${name}`),
];
const INPUT = names(['input_tokens', 'prompt_tokens'], ['prompt']);
const OUTPUT = names(['output_tokens', 'completion_tokens'], ['completion']);
const READ = names(
  [
    'cache_read.input_tokens',
    'cache_read_input_tokens',
    'cache_read_tokens',
    'cached_tokens',
    'input_tokens.cached',
    'details.cache_read_input_tokens',
    'details.cache_read_tokens',
  ],
  ['prompt_details.cache_read'],
);
const WRITE = names(
  [
    'cache_creation.input_tokens',
    'cache_creation_input_tokens',
    'cache_write.input_tokens',
    'cache_write_tokens',
    'cache_creation_tokens',
    'input_tokens.cache_write',
    'details.cache_creation_input_tokens',
    'details.cache_write_tokens',
  ],
  ['prompt_details.cache_write'],
);

/** Input should include the cached tokens. `usageOf` notices the emitters that leave them out. */
function usageFrom(attributes: JsonObject): Usage | undefined {
  const [input, cacheRead, cacheWrite, output] = [INPUT, READ, WRITE, OUTPUT].map((aliases) =>
    asCount(firstOf(attributes, ...aliases)),
  );
  if (!input && !cacheRead && !cacheWrite && !output) return undefined;
  return usageOf({ input: input ?? 0, cacheRead: cacheRead ?? (cacheWrite ? 0 : undefined), cacheWrite, output });
}
