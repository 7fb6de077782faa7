import { asCount, asObject, asString, type JsonObject } from '../common/json';
import type { RunInfo } from '../common/recorded';
import { type Api, apiOf, modelIn } from './apis';
import { type Billing, billingOf } from './billing';
import type { Call, Usage } from './call';
import { headerValue } from './field-path';
import { longWriteShare, withLongWrites } from './long-writes';
import { plainName } from './model-name';
import type { Outcome } from './outcome';
import { outcomeOf } from './response';
import type { Route, Routes } from './route';
import type { CallUrl } from './urls';
import { usageOf } from './usage';

/** What is kept of a call: everything but its text. */
export interface Facts {
  route: Route;
  usage: Usage | undefined;
  /** When it started or, failing that, ended. */
  time: number | undefined;
  durationMs: number | undefined;
  conversation: string | undefined;
  run: RunInfo | undefined;
  /** What few calls have, kept apart so that the rest stay small. */
  rare: RareFacts | undefined;
}

export interface RareFacts
  extends Pick<Call, 'title' | 'side' | 'compacted' | 'changedSetting' | 'replayed' | 'looseConversation'>,
    Pick<
      Outcome,
      'firstPass' | 'missReason' | 'droppedInput' | 'hostedTools' | 'createsCache' | 'prefillMs' | 'billedUsd' | 'free'
    > {
  extraPasses?: { route: Route; usage: Usage }[];
  billing?: Billing;
  /** For a request without its usage: the share of a write that would have the longer lifetime. */
  longWriteShare?: number;
}

/** The facts of a call and its response's id. Errors, redirects, token counts and the like are not turns, and have none. */
export function factsOf(
  call: Call,
  body: JsonObject | undefined,
  routes: Routes,
): { facts: Facts; responseId?: string } | undefined {
  const url = routes.urls.read(call.url, call.provider);
  if ((call.status ?? 200) >= 300 || !url.isTurn) return undefined;
  const outcome = call.outcome ?? outcomeOf(call.response);
  let usage = call.replayed ? undefined : (call.usage ?? outcome.usage ?? usageInHeaders(call.responseHeaders));
  const api = body && apiOf(body, call.url ?? '');
  if (!usage && (outcome.failed || !api || isTokenCount(call.response))) return undefined;
  // A cache's description is also sent when the cache is only looked up.
  if (outcome.createsCache && !body && call.url) return undefined;

  const route = routeOf(call, body, api, outcome, url, routes);
  const rare = notesOf(call, outcome);
  if (usage) {
    const billedUsd = call.billedUsd ?? outcome.billedUsd ?? liteLlmCost(call);
    if (billedUsd !== undefined) rare.billedUsd = billedUsd;
    if (outcome.prefillMs !== undefined) rare.prefillMs = outcome.prefillMs;
    if (outcome.free) rare.free = true;
    if (outcome.firstPass && outcome.firstPass.input !== usage.input) rare.firstPass = outcome.firstPass;
    if (outcome.extraPasses) {
      rare.extraPasses = outcome.extraPasses.map(({ model, usage }) => ({
        usage,
        route: model ? routes.get({ ...route, asked: model }, { ...route, answered: model }) : route,
      }));
    }
  }
  if (!usage || (usage.cacheWrite > 0 && !usage.longWrite && !outcome.splitsWrites)) {
    const share = api ? longWriteShare(body, api, route.rules, usage?.cacheRead === 0) : 0;
    if (usage) usage = withLongWrites(usage, share);
    else if (share > 0) rare.longWriteShare = share;
  }
  const billing = billingOf(call, body, outcome);
  if (billing) rare.billing = billing;

  const { time, endTime, conversation, run } = call;
  const durationMs = time !== undefined && endTime !== undefined ? endTime - time : undefined;
  const facts = { route, usage, time: time ?? endTime, durationMs, conversation, run, rare: orNone(rare) };
  return { facts, responseId: outcome.id };
}

function routeOf(
  call: Call,
  body: JsonObject | undefined,
  api: Api | undefined,
  outcome: Outcome,
  { endpoint, model }: CallUrl,
  routes: Routes,
): Route {
  const { headers, responseHeaders } = call;
  const named = call.model ?? (body && modelIn(body)) ?? model ?? outcome.model ?? '';
  // An explicit cache names its model by a path, and the calls that use the cache do not.
  const asked = outcome.createsCache ? plainName(named) : named;
  const workspace = headerValue(headers, 'anthropic-workspace-id') ?? headerValue(headers, 'openai-organization');
  // Nobody sends a bill for a server of one's own.
  const isGateway = outcome.billedUsd || outcome.upstream || liteLlmCost(call);
  return routes.get(
    {
      asked,
      endpoint,
      family: api?.family ?? 'generic',
      workspace: asString(workspace) ?? '',
      account: call.account ?? '',
    },
    {
      answered: outcome.model || asked,
      upstream: outcome.upstream ?? '',
      deployment: call.deployment ?? asString(responseHeaders?.['x-litellm-model-id']) ?? '',
      server: outcome.server ?? (isGateway ? 'gateway' : undefined),
    },
  );
}

/** LiteLLM gives zero for a model whose price it does not know. */
function liteLlmCost({ responseHeaders }: Call): number | undefined {
  return asCount(responseHeaders?.['x-litellm-response-cost']) || undefined;
}

/** What the log and the response say about where a call belongs, and why it missed. */
function notesOf(call: Call, outcome: Outcome): RareFacts {
  const rare: RareFacts = {};
  if (call.title) rare.title = call.title;
  if (call.looseConversation) rare.looseConversation = true;
  if (call.side) rare.side = true;
  if (call.compacted) rare.compacted = true;
  if (call.changedSetting) rare.changedSetting = call.changedSetting;
  if (call.replayed) rare.replayed = call.replayed;
  if (outcome.hostedTools) rare.hostedTools = true;
  if (outcome.createsCache) rare.createsCache = true;
  // A replayed response tells of the recorded request, and not of this one.
  if (outcome.missReason && !call.replayed) rare.missReason = outcome.missReason;
  if (outcome.droppedInput && !call.replayed) rare.droppedInput = outcome.droppedInput;
  return rare;
}

/** Bedrock's InvokeModel gives the counts in headers, and some of its models have none in their bodies. */
function usageInHeaders(headers: JsonObject | undefined): Usage | undefined {
  if (!headers) return undefined;
  const count = (name: string) => headers[`x-amzn-bedrock-${name}-token-count`];
  return usageOf({
    inputTokens: count('input'),
    outputTokens: count('output'),
    cacheReadInputTokens: count('cache-read-input'),
    cacheWriteInputTokens: count('cache-write-input'),
  });
}

function orNone(rare: RareFacts): RareFacts | undefined {
  for (const _ in rare) return rare;
  return undefined;
}

/** The answer of a token-count call, logged without its URL. */
function isTokenCount(response: unknown): boolean {
  const body = asObject(response);
  return body !== undefined && ('input_tokens' in body || 'totalTokens' in body || 'inputTokens' in body);
}
