import { asObject, isObject, type JsonObject, tryParse } from '../common/json';
import type { LogFile } from '../log/types';

/** Looking into a long string would copy it, so a long prompt is not tested before it is parsed. */
const LONG = 3 << 10;

/** A value that some writers store as JSON in a string. Other text stays as it is. */
export function unwrapped(value: unknown): unknown {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? (tryParse(value) ?? value) : value;
}

export function unwrappedObject(value: unknown): JsonObject | undefined {
  return asObject(unwrapped(value));
}

/** The same for a request or its messages. What they repeat of earlier ones in the logs is not parsed again. */
export function unwrappedPrompt(value: unknown, file: LogFile): unknown {
  if (typeof value !== 'string' || value.length < LONG) return unwrapped(value);
  const parsed = file.parseText(value);
  return typeof parsed === 'object' && parsed !== null ? parsed : value;
}

/** Whether a value is an object, or could be one in a string. It parses no long string. */
export function mayBeObject(value: unknown): boolean {
  return (typeof value === 'string' && value.length >= LONG) || unwrappedObject(value) !== undefined;
}

/** An id, which may be written as a number. Empty text is none. */
export function asId(value: unknown): string | undefined {
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** The first of these fields that has a value. */
export function firstOf(record: JsonObject, ...names: string[]): unknown {
  for (const name of names) if (record[name] != null) return record[name];
  return undefined;
}

/** Whether this has the prompt of some provider's request. */
export function isRequestBody(body: unknown): body is JsonObject {
  if (!isObject(body)) return false;
  if (Array.isArray(body.messages)) return body.messages.some((message) => isObject(message) && 'role' in message);
  if (Array.isArray(body.contents)) return true;
  const prompt = body.input ?? body.contents ?? body.prompt;
  return typeof body.model === 'string' && (typeof prompt === 'string' || Array.isArray(prompt));
}

/** The usage object of a response body. */
export function usageIn(body: unknown): JsonObject | undefined {
  return isObject(body) ? asObject(body.usage ?? body.usageMetadata ?? body.usage_metadata) : undefined;
}

/** The bodies of a proxied call, if it was one to a model: proxies also see model lists, telemetry and logins. */
export function exchange(sent: unknown, response: unknown): { request?: JsonObject; response: unknown } | undefined {
  const body = unwrappedObject(sent);
  // Gemini's Code Assist wraps the request.
  const request = isRequestBody(body?.request) ? { model: body.model, ...body.request } : body;
  if (isRequestBody(request)) return { request, response };
  const streamed = Array.isArray(response) || (typeof response === 'string' && /^(event|data):/.test(response));
  return streamed || usageIn(response) ? { response } : undefined;
}
