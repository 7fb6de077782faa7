import { asArray, asObject, asString, isObject, type JsonObject, tryParse } from '../common/json';
import { type Block, messageBlocks } from './block';
import type { Usage } from './call';
import { unlistedUsage, usageOf } from './usage';

/** What a response says about its request. */
export interface Outcome {
  id?: string;
  model?: string;
  usage?: Usage;
  /** The first pass over the prompt, where the top-level usage sums several. */
  firstPass?: Usage;
  /** Passes that are billed but left out of the top-level usage. */
  extraPasses?: { model?: string; usage: Usage }[];
  /** The provider's own reason for a miss. */
  missReason?: string;
  upstream?: string;
  serviceTier?: string;
  fast?: boolean;
  regional?: boolean;
  /** The provider ran a tool, such as a web search, and counts its results as input. */
  hostedTools?: boolean;
  failed?: boolean;
}

/** Reads a body, a list of stream events, or the text of either. */
export function outcomeOf(response: unknown): Outcome {
  const outcome: Outcome = {};
  let counts: JsonObject | undefined;
  for (const event of eventsOf(response, true)) {
    const body = bodyOf(event);
    outcome.id ??= asString(body.id ?? body.responseId);
    outcome.model ??= asString(body.model ?? body.modelVersion);
    outcome.upstream ??= asString(body.provider);
    outcome.serviceTier = asString(body.service_tier) ?? outcome.serviceTier;
    outcome.missReason ??= missReasonOf(body);
    if (asArray(body.output).some(isHostedCall)) outcome.hostedTools = true;
    if (body.error || body.type === 'error') outcome.failed = true;
    const given = asObject(
      body.usage ?? body.usageMetadata ?? body.usage_metadata ?? asObject(body.metadata)?.usage ?? body.timings,
    );
    // Anthropic's last event repeats only the counts that changed.
    if (given) counts = counts && event.type === 'message_delta' ? overlay(counts, given) : given;
  }
  outcome.usage = usageOf(counts);
  if (counts) readBilling(counts, outcome);
  return outcome;
}

function bodyOf(event: JsonObject): JsonObject {
  return asObject(event.type === 'message_start' ? event.message : event.response) ?? event;
}

function isHostedCall(item: unknown): boolean {
  return /^(web_search|file_search|code_interpreter|mcp)_call$/.test(asString(asObject(item)?.type) ?? '');
}

function overlay(counts: JsonObject, changes: JsonObject): JsonObject {
  return { ...counts, ...Object.fromEntries(Object.entries(changes).filter(([, count]) => count !== null)) };
}

function missReasonOf(body: JsonObject): string | undefined {
  const reason =
    asObject(asObject(body.diagnostics)?.cache_miss_reason)?.type ?? asObject(body.prompt_cache_diagnostics)?.reason;
  return reason === 'unavailable' || reason === 'previous_message_not_found' ? undefined : asString(reason);
}

function readBilling(counts: JsonObject, outcome: Outcome): void {
  if (counts.speed === 'fast') outcome.fast = true;
  if (counts.inference_geo === 'us') outcome.regional = true;
  outcome.serviceTier ??= asString(counts.service_tier);
  const unlisted = unlistedUsage(counts);
  if (unlisted) outcome.extraPasses = [{ usage: unlisted }];
  for (const pass of asArray(counts.iterations)) {
    const usage = usageOf(pass);
    if (!usage || !isObject(pass)) continue;
    if (pass.type !== 'advisor_message') outcome.firstPass ??= usage;
    if (pass.type === 'compaction' || pass.type === 'advisor_message') {
      (outcome.extraPasses ??= []).push({ model: asString(pass.model), usage });
    }
  }
}

/** The blocks that the model wrote. Of a stream without a whole body, only the text. */
export function replyOf(response: unknown): Block[] {
  let streamed = '';
  for (const event of eventsOf(response, false)) {
    const body = bodyOf(event);
    const choice = asObject(asArray(body.choices ?? body.candidates)[0]);
    const whole = asArray(body.content).length ? [{ role: 'assistant', content: body.content }] : asArray(body.output);
    const message = choice?.message ?? asObject(body.output)?.message;
    if (message || whole.length)
      return (message ? [message] : whole).flatMap((item) => messageBlocks(item, 'assistant'));
    const delta = asObject(choice?.delta ?? event.delta ?? asObject(event.contentBlockDelta)?.delta);
    const parts = asArray(asObject(choice?.content)?.parts)
      .map(asObject)
      .filter((part) => part?.thought !== true);
    streamed += asString(delta?.content ?? delta?.text) ?? parts.map((part) => asString(part?.text) ?? '').join('');
  }
  return messageBlocks(streamed, 'assistant');
}

const usageKey = /"usage(Metadata)?":\s*\{|"error":\s*\{/y;

/** Usage is in the first and the last event that have any, and a long stream's other events are not worth parsing. */
function eventsOf(response: unknown, usageOnly: boolean): JsonObject[] {
  if (isObject(response)) return [response];
  if (typeof response !== 'string') return asArray(response).filter(isObject);
  if (/^\s*[[{]/.test(response)) return eventsOf(tryParse(response), usageOnly);
  const lines = usageOnly ? linesWithUsage(response) : response.split('\n');
  return lines.map((line) => line.startsWith('data:') && tryParse(line.slice(5))).filter(isObject);
}

function linesWithUsage(stream: string): string[] {
  const lineAt = (at: number) => {
    const end = stream.indexOf('\n', at);
    return stream.slice(stream.lastIndexOf('\n', at) + 1, end < 0 ? undefined : end);
  };
  const lines = [lineAt(Math.max(0, stream.indexOf('data:')))];
  const start = stream.indexOf('"message_start"');
  if (start >= 0 && !lines[0]?.includes('"message_start"')) lines.push(lineAt(start));
  for (const key of ['"usage', '"error"']) {
    let at = stream.lastIndexOf(key);
    for (; at > 0; at = stream.lastIndexOf(key, at - 1)) {
      usageKey.lastIndex = at;
      if (usageKey.test(stream)) return [...lines, lineAt(at)];
    }
  }
  return lines;
}
