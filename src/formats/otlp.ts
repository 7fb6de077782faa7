import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import { WeakLast } from '../common/memo';
import type { LogFile, Place } from '../log/types';
import type { Call } from '../providers/call';
import { recordAt } from './envelopes';
import { looksGenerated } from './keys';
import { InnermostCalls } from './nesting';
import { attributesOf, hasPrompt, hasWholeBody, modelOf, requestOf } from './span-attributes';
import { SpanTwins } from './span-twins';
import { spanUsage } from './span-usage';
import { toTime } from './time';
import type { Format } from './types';
import { asId, firstOf } from './values';

const SERVICE_TIERS = ['anthropic', 'openai', 'gen_ai.openai'].map((vendor) => `${vendor}.response.service_tier`);

/** OpenTelemetry spans as JSON, with the attributes of GenAI, OpenInference or the Vercel AI SDK. */
export const otlp: Format = {
  name: 'OTLP spans',
  recognises: (record) => batchesOf(record).some((batch) => scopesOf(batch).length > 0),
  tolerates: (record) => 'resourceMetrics' in record || 'resourceLogs' in record || 'resourceSpans' in record,
  open(file, out) {
    const calls = new InnermostCalls(out);
    const last: LastSpans = new WeakLast();
    const twins = new SpanTwins();
    return {
      read(record, place) {
        for (const [part, { span, library }] of last.get(place, () => spansOf(record)).entries()) {
          const trace = asId(span.traceId ?? span.trace_id) ?? file.key;
          const id = `${trace}:${asId(span.spanId ?? span.span_id) ?? `${place.offset}.${part}`}`;
          const parent = asId(span.parentSpanId ?? span.parent_span_id);
          const attributes = attributesOf(span);
          const found = callOf(span, attributes, trace, id);
          const prompted = hasPrompt(attributes);
          const call = found && {
            ...found,
            key: twins.keyOf(found, { library, trace, parent, hasPrompt: prompted }),
            approximate: !hasWholeBody(attributes, file),
            loadRequest: prompted ? loader(file, place, part, last) : undefined,
          };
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

interface LibrarySpan {
  span: JsonObject;
  library: string;
}

function spansOf(record: JsonObject): LibrarySpan[] {
  const scopes = batchesOf(record).flatMap(scopesOf).filter(isObject);
  return scopes.flatMap(({ spans, scope, instrumentationLibrary }) => {
    const library = asString(asObject(scope ?? instrumentationLibrary)?.name) ?? '';
    return asArray(spans)
      .filter(isObject)
      .map((span) => ({ span, library }));
  });
}

/** The spans of the record that was read last. One record may hold thousands. */
type LastSpans = WeakLast<Place, LibrarySpan[]>;

function loader(file: LogFile, place: Place, part: number, last: LastSpans): Call['loadRequest'] {
  return () => {
    const span = last.get(place, () => spansOf(recordAt(file, place) ?? {}))[part]?.span;
    return span && requestOf(attributesOf(span), file);
  };
}

function callOf(span: JsonObject, attributes: JsonObject, trace: string, id: string) {
  const operation = firstOf(attributes, 'gen_ai.operation.name', 'openinference.span.kind', 'llm.request.type');
  const usage = spanUsage(attributes);
  if (!usage || /embed|rerank/i.test(asString(operation) ?? '')) return undefined;
  const reply = asString(attributes['gen_ai.response.id']);
  const session = asId(firstOf(attributes, 'gen_ai.conversation.id', 'session.id'));
  const agent = asId(attributes['gen_ai.agent.name']);
  const conversation = agent ? `${session ?? trace}/${agent}` : (session ?? trace);
  return {
    // Two instrumentations of one client give sibling spans for one response.
    key: looksGenerated(reply) ? `${trace}:${reply}:${usage.input}:${usage.output}` : id,
    time: toTime(span.startTimeUnixNano ?? span.start_time_unix_nano),
    endTime: toTime(span.endTimeUnixNano ?? span.end_time_unix_nano),
    conversation: hasPrompt(attributes) ? undefined : conversation,
    // Where the program opens no span of its own, each call is a new trace.
    looseConversation: session === undefined,
    url: asString(attributes['url.full']),
    model: modelOf(attributes),
    serviceTier: asString(firstOf(attributes, ...SERVICE_TIERS)),
    usage,
  } satisfies Call;
}
