/** The usage objects that frameworks and agents write in place of the API's own. They reuse the APIs' field names. */

import { asCount, asObject, type JsonObject } from '../../common/json';
import type { Usage } from '../call';
import { inclusiveUsage, largest } from '../counts';
import type { Api } from './api';

/** LangChain's OpenAI package names its counts after the service tier: `flex_cache_read`, `flex`. */
const tiers = ['flex', 'priority', 'fast', 'ultrafast', 'scale'];

export const frameworks: Pick<Api, 'usage' | 'readCounts'> = {
  usage(counts) {
    if (counts.prompt_tokens !== undefined) return undefined;
    if (counts.input_token_details !== undefined) return langChainUsage(counts);
    if (counts.cached_input_tokens !== undefined) return codexUsage(counts);
    if (counts.inputTokenDetails !== undefined || counts.cachedInputTokens !== undefined) return aiSdkUsage(counts);
    if (counts.input === undefined || !('cacheRead' in counts || 'cacheWrite' in counts)) return undefined;
    return inclusiveUsage(counts.input, asCount(counts.cacheRead), asCount(counts.cacheWrite), asCount(counts.output));
  },
  readCounts(counts, { outcome }) {
    const details = asObject(counts.input_token_details);
    if (!details) return;
    outcome.serviceTier ??= tierIn(details);
    if (details.ephemeral_5m_input_tokens !== undefined) outcome.splitsWrites = true;
  },
};

function tierIn(details: JsonObject): string | undefined {
  return tiers.find((tier) => tier in details || `${tier}_cache_read` in details);
}

function langChainUsage(counts: JsonObject): Usage | undefined {
  const details = asObject(counts.input_token_details) ?? {};
  const tier = tierIn(details);
  const read = largest(details.cache_read, tier && details[`${tier}_cache_read`]);
  // The Anthropic package sets `cache_creation` to zero when it gives the writes by lifetime.
  const long = asCount(details.ephemeral_1h_input_tokens) ?? 0;
  const byLifetime = (asCount(details.ephemeral_5m_input_tokens) ?? 0) + long;
  const write = largest(details.cache_creation, tier && details[`${tier}_cache_creation`], byLifetime);
  return inclusiveUsage(counts.input_tokens, read, write, asCount(counts.output_tokens), long);
}

function codexUsage(counts: JsonObject): Usage | undefined {
  const [read, write] = [asCount(counts.cached_input_tokens), asCount(counts.cache_write_input_tokens)];
  return inclusiveUsage(counts.input_tokens, read, write, asCount(counts.output_tokens));
}

/** The Vercel AI SDK. */
function aiSdkUsage(counts: JsonObject): Usage | undefined {
  const details = asObject(counts.inputTokenDetails);
  const read = largest(details?.cacheReadTokens, counts.cachedInputTokens);
  return inclusiveUsage(counts.inputTokens, read, asCount(details?.cacheWriteTokens), asCount(counts.outputTokens));
}
