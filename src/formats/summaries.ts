/** Tracing tools keep a summary of a request. This gives it a provider's shape, so that two can be compared. */

import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { LogFile } from '../log/types';
import { isRequestBody, unwrapped, unwrappedPrompt } from './values';

export interface RequestSummary {
  model: string | undefined;
  /** A list of messages or a whole request, either of which may be JSON in a string. */
  input: unknown;
  system?: unknown;
  tools?: unknown;
}

const ROLES: Record<string, string> = { human: 'user', ai: 'assistant', model: 'assistant' };

/** None where the summary lacks messages, as when it is plain text or JSON that was cut. */
export function requestFrom({ model, ...summary }: RequestSummary, file: LogFile): JsonObject | undefined {
  const input = unwrappedPrompt(summary.input, file);
  const tools = asArray(unwrappedPrompt(summary.tools, file)).map(unwrapped);
  const common = { ...(model ? { model } : {}), ...(tools.length > 0 ? { tools } : {}) };
  if (isObject(input)) return isRequestBody(input) ? { ...common, ...input } : undefined;

  const items = asArray(input).map(unwrapped).filter(isObject);
  if (!items.some((item) => 'role' in item)) return undefined;
  const instructions = unwrapped(summary.system);
  const system = Array.isArray(instructions) ? instructions.map(toPart) : asString(summary.system);
  const opening = system?.length ? [{ role: 'system', content: system }] : [];
  // Items without a role are those of the Responses API.
  if (items.some((item) => !('role' in item) && 'type' in item)) return { ...common, input: [...opening, ...items] };

  // LangChain's integration lists the tools after the messages, where each new turn would seem to replace them.
  const listed = items.filter(isToolDefinition).map(({ content }) => content);
  const history = items.filter((item) => !isToolDefinition(item)).map((item) => file.derived.of(item, toMessage));
  const messages = [...opening, ...history];
  return { ...(listed.length > 0 ? { tools: listed } : {}), ...common, messages };
}

function isToolDefinition({ role, content }: JsonObject): boolean {
  return role === 'tool' && isObject(content) && ('function' in content || 'input_schema' in content);
}

function toMessage(message: JsonObject): JsonObject {
  const stated = asString(message.role) ?? 'user';
  const role = Object.hasOwn(ROLES, stated) ? ROLES[stated] : stated;
  if (Array.isArray(message.parts)) return { role, content: message.parts.map(toPart) };
  return role === stated ? message : { ...message, role };
}

function toPart(part: unknown): unknown {
  if (typeof part === 'string') return { type: 'text', text: part };
  const { type = 'text', text, content } = asObject(part) ?? {};
  return type === 'text' && typeof (text ?? content) === 'string' ? { type, text: text ?? content } : part;
}
