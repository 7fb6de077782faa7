import { asObject, asString, type JsonObject } from '../common/json';
import type { Call } from './call';
import { fieldPaths, firstPresent } from './field-path';
import type { Outcome } from './outcome';

/** What a price depends on besides the model and the endpoint. */
export interface Billing {
  batch?: boolean;
  /** None for the standard tier. */
  serviceTier?: string;
  /** Anthropic's fast mode. */
  fast?: boolean;
  /** The request asked to stay in one region. */
  regional?: boolean;
}

const standardTiers = new Set(['', 'default', 'standard', 'standard_only', 'auto', 'on_demand', 'unspecified']);
const askedTier = fieldPaths('/service_tier', '/serviceTier/type', '/serviceTier', '/config/serviceTier');

/** None for a call at the standard price. */
export function billingOf(call: Call, body: JsonObject | undefined, outcome: Outcome): Billing | undefined {
  // The tier that served a call may be lower than the one that it asked for.
  const named =
    outcome.serviceTier ??
    call.serviceTier ??
    asString(call.responseHeaders?.['x-amzn-bedrock-service-tier'] ?? (body && firstPresent(body, askedTier)?.value));
  // OpenAI's background responses cost less with a longer completion window, which we treat as a tier.
  const window = asString(asObject(body?.background_options)?.completion_window);
  const tier = window && window !== 'soonest' ? window : (named?.toLowerCase() ?? '');
  const batch = call.batch || tier === 'batch';
  const serviceTier = batch || standardTiers.has(tier) ? undefined : tier;
  const { fast, regional } = outcome;
  return batch || serviceTier || fast || regional ? { batch, serviceTier, fast, regional } : undefined;
}
