import { asObject, asString, type JsonObject } from '../common/json';
import { rememberingLast } from '../common/memo';
import type { RunInfo } from '../common/recorded';
import { apiOf } from './apis';
import type { Call, Usage } from './call';
import type { Billing } from './prices';
import { outcomeOf } from './response';
import { hostOf, modelInUrl, type Route, type Routes } from './route';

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
  extends Pick<
    Call,
    'title' | 'side' | 'compacted' | 'changedSetting' | 'replayed' | 'looseConversation' | 'billedUsd'
  > {
  /** The time that a self-hosted server spent on the prompt tokens that it did not read from its cache. */
  prefillMs?: number;
  /** Why the server removed a part of the input, in the server's own words. */
  droppedInput?: string;
  /** The call only stores a prompt for later calls. It is billed, and has no cache read to judge. */
  createsCache?: boolean;
  firstPass?: Usage;
  extraPasses?: { route: Route; usage: Usage }[];
  missReason?: string;
  hostedTools?: boolean;
  billing?: Billing;
}

const notATurn =
  /[/:](count[-_]?tokens|input_tokens|cachedContents|embeddings|embed|\w*embedContents?|moderations|models)\/?(\?|$)/i;
const usualTiers = new Set([undefined, 'default', 'standard', 'auto', 'on_demand']);

const readUrl = rememberingLast((url: string) => ({
  isTurn: !notATurn.test(url),
  host: hostOf(url),
  modelNamed: modelInUrl(url),
}));

/** The facts of a call and its response's id. Errors, token counts and the like are not turns, and have none. */
export function factsOf(
  call: Call,
  body: JsonObject | undefined,
  routes: Routes,
): { facts: Facts; responseId?: string } | undefined {
  const url = call.url ?? '';
  const { isTurn, host, modelNamed } = readUrl(url);
  if ((call.status ?? 200) >= 400 || !isTurn) return undefined;
  const outcome = call.outcome ?? outcomeOf(call.response);
  const usage = call.replayed ? undefined : (call.usage ?? outcome.usage);
  const api = body && apiOf(body, url);
  if (!usage && (outcome.failed || !api || isCount(call.response))) return undefined;

  const model = call.model ?? asString(body?.model ?? body?.modelId) ?? modelNamed ?? outcome.model ?? '';
  const route = routes.get(model, host, api?.family ?? 'generic', outcome.model || model, outcome.upstream);

  const rare: RareFacts = {};
  if (call.title) rare.title = call.title;
  if (call.looseConversation) rare.looseConversation = true;
  if (call.side) rare.side = true;
  if (call.compacted) rare.compacted = true;
  if (call.changedSetting) rare.changedSetting = call.changedSetting;
  if (call.replayed) rare.replayed = call.replayed;
  if (outcome.hostedTools) rare.hostedTools = true;
  if (outcome.missReason) rare.missReason = outcome.missReason;
  if (usage && outcome.firstPass && outcome.firstPass.input !== usage?.input) rare.firstPass = outcome.firstPass;
  if (usage && outcome.extraPasses) {
    rare.extraPasses = outcome.extraPasses.map((pass) => ({
      usage: pass.usage,
      route: pass.model ? routes.get(pass.model, host, 'claude') : route,
    }));
  }
  const { fast, regional } = outcome;
  const batch = call.batch || outcome.serviceTier === 'batch';
  const serviceTier = batch || usualTiers.has(outcome.serviceTier) ? undefined : outcome.serviceTier;
  if (batch || serviceTier || fast || regional) rare.billing = { batch, serviceTier, fast, regional };

  const { time, endTime, conversation } = call;
  const durationMs = time !== undefined && endTime !== undefined ? endTime - time : undefined;
  const facts = {
    route,
    usage,
    time: time ?? endTime,
    durationMs,
    conversation,
    run: call.run,
    rare: isEmpty(rare) ? undefined : rare,
  };
  return { facts, responseId: outcome.id };
}

function isEmpty(object: object): boolean {
  for (const _ in object) return false;
  return true;
}

/** The answer of a token-count call, logged without its URL. */
function isCount(response: unknown): boolean {
  const body = asObject(response);
  return body !== undefined && ('input_tokens' in body || 'totalTokens' in body || 'inputTokens' in body);
}
