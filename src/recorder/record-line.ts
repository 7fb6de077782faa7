/** The line that a log holds for a call. docs/logs.md describes its fields. */

import type { RunInfo } from '../common/recorded';
import type { ReadExchange } from './read-exchange';
import { accountOf, keptHeaders } from './secrets/headers';
import { redactRecord, safeUrl } from './secrets/redact';
import { credentialsOf, type Secrets } from './secrets/secrets';
import type { LoggedBody } from './wire/body';

export function recordLine(exchange: ReadExchange, run: RunInfo | undefined, secrets: Secrets): string {
  const { request, response, requestBody, responseBody } = exchange;
  const keys = credentialsOf(request.headers, request.url);
  for (const key of keys) secrets.learn(key);
  const responseHeaders = keptHeaders(response?.headers ?? {});
  const head = JSON.stringify({
    timestamp: new Date(request.start).toISOString(),
    url: safeUrl(request.url, secrets),
    headers: keptHeaders(request.headers),
    status: response?.status,
    responseHeaders: Object.keys(responseHeaders).length > 0 ? responseHeaders : undefined,
    durationMs: Math.max(0, Math.round(exchange.end - request.start)),
    aborted: exchange.aborted || undefined,
    error: exchange.error,
    account: accountOf(request, secrets),
    replayed: exchange.replayed,
    run,
    execution: request.execution,
  });
  const field = (name: string, body?: LoggedBody) => (body ? `,"${name}":${body.json}` : '');
  const line = `${head.slice(0, -1)}${field('request', requestBody)}${field('response', responseBody)}}`;
  const failed = (response?.status ?? 0) >= 400;
  return redactRecord(line, secrets, failed ? keys : []);
}

/** The line for what looked like a model call and was not read. It holds no body. */
export function unreadLine(start: number, url: string, reason: string, run: RunInfo | undefined): string {
  return JSON.stringify({ timestamp: new Date(start).toISOString(), url, unread: reason, run });
}
