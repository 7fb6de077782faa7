import type { JsonObject } from '../common/json';
import type { Execution, ReplayAnswer, RunInfo } from '../common/recorded';
import type { Usage } from './counts';
import type { Outcome } from './outcome';

export type { Usage };

/** One model call as a log tells it. Every field is optional, because logs differ in what they keep. */
export interface Call {
  /** Calls with one key are one call, in any file: later fields fill in or replace earlier ones. */
  key?: string;
  /** When the call started, in ms since 1970. Leave it out if the log knows only `endTime`. */
  time?: number;
  endTime?: number;
  /** The log's own id for the conversation. A subagent's id differs from its parent's. */
  conversation?: string;
  /** The log may draw a new `conversation` for every call, so a new id does not prove a new conversation. */
  looseConversation?: boolean;
  /** What to call the conversation, such as the start of the user's first message. Only its first call needs one. */
  title?: string;
  /** The log says that this is a subagent or a side call. */
  side?: boolean;
  /** The log says that the history was compacted since this conversation's previous call. */
  compacted?: boolean;
  /** The log says that this setting changed since this conversation's previous call. */
  changedSetting?: string;
  url?: string;
  /** Request headers, with names in any case. */
  headers?: JsonObject;
  /** Response headers, with names in lower case. */
  responseHeaders?: JsonObject;
  /** Who served the call, as a gateway's log names it: `openrouter`, `bedrock`, `hosted_vllm`. For logs with no URL. */
  provider?: string;
  /** A gateway's id for the deployment that it chose. Deployments may not share a cache. */
  deployment?: string;
  status?: number;
  /** The model, for logs whose bodies do not name it. */
  model?: string;
  /** Billed at batch prices, and run in no known order. */
  batch?: boolean;
  /** The service tier, for logs whose bodies do not name it. */
  serviceTier?: string;
  /** What the log says was billed. It wins over the price list. */
  billedUsd?: number;
  /**
   * The request body in a provider's shape. It is not kept: to see it again, the engine hands the same record to a
   * fresh reader of the same format.
   */
  request?: JsonObject;
  /** Builds the body from other lines or files, in place of `request`. The function is kept, so it must hold no text. */
  loadRequest?: () => JsonObject | undefined;
  /** The body without its prompt. If this is given, `loadRequest` is not called until the prompt is needed. */
  outline?: JsonObject;
  /** The body was rebuilt from a summary of the request, so breakpoints, settings and key order are not the wire's. */
  approximate?: boolean;
  /** The response: a body, SSE text, or a list of stream events. */
  response?: unknown;
  /** What the response says, for a reader that may not keep the response itself. */
  outcome?: Outcome;
  /** Replaces the usage in `response`. */
  usage?: Usage;
  run?: RunInfo;
  /** A hash or a name of the workspace, account or deployment. Calls that differ in it may share no cache. */
  account?: string;
  /** Set when a replay answered the call. Nothing was billed, so the usage in `response` does not count. */
  replayed?: ReplayAnswer;
  /** What the program ran before the call. It is not kept: blame reads the record again. */
  execution?: Execution;
}

/**
 * Stands where a log has cut or redacted a string. What follows it in that string is unknown, so it is never a
 * divergence. It is a noncharacter, which no real text holds.
 */
export const OMITTED = '\uFDD0';
