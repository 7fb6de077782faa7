/** A call as a hook or the proxy saw it, before anything is recognised or redacted. */

import type { Execution, RunInfo } from '../common/recorded';

/** Header names are in lower case. */
export type HeaderMap = Readonly<Record<string, string | string[] | undefined>>;

/** The body may be as it crossed the wire, or already decompressed with its `content-encoding` header left in. */
export interface HttpMessage {
  headers: HeaderMap;
  body: Buffer;
}

export interface SentRequest extends HttpMessage {
  /** In milliseconds since the epoch. */
  start: number;
  method: string;
  url: URL;
  execution?: Execution;
  /** In place of the log's own run, where several programs write to one log. */
  run?: RunInfo;
}

export interface HttpReply extends HttpMessage {
  status: number;
}

export interface Exchange {
  request: SentRequest;
  /** Absent if no answer began. */
  response?: HttpReply;
  end: number;
  /** One side hung up before the response was whole. */
  aborted?: boolean;
  /** Why no answer began, such as a refused connection. */
  error?: string;
}

export function headerOf(headers: HeaderMap, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value.join(', ') : value;
}
