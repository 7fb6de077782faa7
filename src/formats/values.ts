import { asObject, isObject, type JsonObject } from '../common/json';
import { parseQuoted } from '../log/quoted';

/** A value that some writers store as JSON in a string. Other text stays as it is. */
export function unwrapped(value: unknown): unknown {
  return typeof value === 'string' ? (parseQuoted(value) ?? value) : value;
}

export function unwrappedObject(value: unknown): JsonObject | undefined {
  return asObject(unwrapped(value));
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
