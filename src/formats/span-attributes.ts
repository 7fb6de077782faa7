/** The attributes of a span, and the request that they describe. */

import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { LogFile } from '../log/types';
import { omitting } from './omissions';
import { requestFrom } from './summaries';
import { firstOf, isRequestBody, unwrapped, unwrappedPrompt } from './values';

const withoutHidden = omitting(/^__REDACTED__$|\.\.\. ?\[?\(?truncated[^\n]{0,40}$/i);

export function attributesOf(span: JsonObject): JsonObject {
  return isObject(span.attributes) ? span.attributes : pairs(span.attributes);
}

function pairs(list: unknown): JsonObject {
  const entries = asArray(list).filter(isObject);
  return Object.fromEntries(entries.map(({ key, value }) => [key, plain(value)]));
}

/** Takes a value out of OTLP's `{stringValue: …}` and the like. */
function plain(value: unknown): unknown {
  if (!isObject(value)) return value;
  if (isObject(value.arrayValue)) return asArray(value.arrayValue.values).map(plain);
  if (isObject(value.kvlistValue)) return pairs(value.kvlistValue.values);
  return Object.values(value)[0];
}

export function modelOf(attributes: JsonObject): string | undefined {
  return asString(
    firstOf(attributes, 'gen_ai.request.model', 'llm.model_name', 'gen_ai.response.model', 'ai.model.id'),
  );
}

const MESSAGE_LISTS = ['gen_ai.input.messages', 'ai.prompt.messages'];
const PROMPTS = [...MESSAGE_LISTS, 'gen_ai.prompt.0.role', 'llm.input_messages.0.message.role', 'input.value'];

export function hasPrompt(attributes: JsonObject): boolean {
  const prompt = firstOf(attributes, ...PROMPTS);
  return prompt !== undefined && prompt !== '__REDACTED__';
}

/** OpenInference's instrumentation of a provider's SDK keeps the body as it was sent, breakpoints and settings too. */
export function hasWholeBody(attributes: JsonObject, file: LogFile): boolean {
  const isCall = attributes['openinference.span.kind'] === 'LLM' && !firstOf(attributes, ...MESSAGE_LISTS);
  const body = isCall ? unwrappedPrompt(attributes['input.value'], file) : undefined;
  return isRequestBody(body) && typeof body.model === 'string';
}

export function requestOf(attributes: JsonObject, file: LogFile): JsonObject | undefined {
  const model = modelOf(attributes);
  const system = attributes['gen_ai.system_instructions'];
  const tools = firstOf(attributes, 'gen_ai.tool.definitions', 'ai.prompt.tools') ?? flatTools(attributes);
  const from = (input: unknown) => requestFrom({ model, input, system, tools }, file);
  // A span holds 128 attributes unless told otherwise, and flattened messages are the first to be dropped.
  const request =
    from(withoutOptions(firstOf(attributes, ...MESSAGE_LISTS))) ??
    from(asObject(unwrappedPrompt(attributes['input.value'], file))) ??
    from(flatMessages(attributes)) ??
    from(attributes['input.value']);
  return withoutHidden(request, file);
}

/** The AI SDK's `providerOptions` hold breakpoints, which move on every healthy turn. They are no part of the text. */
function withoutOptions(messages: unknown): unknown {
  if (typeof messages !== 'string' || !messages.includes('"providerOptions"')) return messages;
  const strip = (item: unknown): unknown => {
    if (!isObject(item)) return item;
    const { providerOptions: _, ...rest } = item;
    return Array.isArray(rest.content) ? { ...rest, content: rest.content.map(strip) } : rest;
  };
  return asArray(unwrapped(messages)).map(strip);
}

function flatTools(attributes: JsonObject): unknown[] {
  const functions = listAt(attributes, 'llm.request.functions').map((tool) => ({ type: 'function', function: tool }));
  return [...functions, ...listAt(attributes, 'llm.tools').map((tool) => unwrapped(tool['tool.json_schema']))];
}

function flatMessages(attributes: JsonObject): JsonObject[] {
  const openInference = listAt(attributes, 'llm.input_messages').map((item) => under(item, 'message'));
  return [...listAt(attributes, 'gen_ai.prompt'), ...openInference].map((message) => {
    const parts = listAt(message, 'contents').map((part) => under(part, 'message_content'));
    const calls = listAt(message, 'tool_calls');
    return {
      role: message.role,
      content: parts.length > 0 ? parts : message.content,
      ...(calls.length > 0 ? { tool_calls: calls } : {}),
      ...(message.tool_call_id ? { tool_call_id: message.tool_call_id } : {}),
    };
  });
}

/** The fields whose names start with `prefix.`, without it. Their order means nothing, so they are sorted. */
function under(fields: JsonObject, prefix: string): JsonObject {
  const names = Object.keys(fields).filter((name) => name.startsWith(`${prefix}.`));
  return Object.fromEntries(names.sort().map((name) => [name.slice(prefix.length + 1), fields[name]]));
}

/** The list that was flattened to `prefix.N.field`. Empty if any of its items is missing. */
function listAt(fields: JsonObject, prefix: string): JsonObject[] {
  const items = new Map<number, [string, unknown][]>();
  for (const [name, value] of Object.entries(under(fields, prefix))) {
    const [, index, field] = /^(\d+)\.(.+)/.exec(name) ?? [];
    if (field) items.set(Number(index), [...(items.get(Number(index)) ?? []), [field, value]]);
  }
  const list = Array.from({ length: items.size }, (_, index) => items.get(index));
  return list.includes(undefined) ? [] : list.map((entries) => Object.fromEntries(entries ?? []));
}
