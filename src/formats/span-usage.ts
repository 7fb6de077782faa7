/** The token counts of a span, under the many names that libraries give them. */

import { asCount, type JsonObject } from '../common/json';
import type { Usage } from '../providers/call';
import { usageOf } from '../providers/usage';
import { firstOf } from './values';

const names = (genAi: string[], openInference: string[], aiSdk: string[]) => [
  ...genAi.map((name) => `gen_ai.usage.${name}`),
  ...openInference.map((name) => `llm.token_count.${name}`),
  ...aiSdk.map((name) => `ai.usage.${name}`),
];
const INPUT = names(['input_tokens', 'prompt_tokens'], ['prompt'], ['inputTokens', 'promptTokens']);
const OUTPUT = names(['output_tokens', 'completion_tokens'], ['completion'], ['outputTokens', 'completionTokens']);
const READ = names(
  [
    'cache_read.input_tokens',
    'cache_read_input_tokens',
    'cache_read_tokens',
    'cached_tokens',
    'input_tokens.cached',
    'details.cache_read_input_tokens',
    'details.cache_read_tokens',
  ],
  ['prompt_details.cache_read'],
  ['inputTokenDetails.cacheReadTokens', 'cachedInputTokens'],
);
const WRITE = names(
  [
    'cache_creation.input_tokens',
    'cache_creation_input_tokens',
    'cache_write.input_tokens',
    'cache_write_tokens',
    'cache_creation_tokens',
    'input_tokens.cache_write',
    'details.cache_creation_input_tokens',
    'details.cache_write_tokens',
  ],
  ['prompt_details.cache_write'],
  ['inputTokenDetails.cacheWriteTokens'],
);
const LONG_WRITE = 'anthropic.usage.cache_creation.ephemeral_1h_input_tokens';

/** Input should include the cached tokens. `usageOf` notices the libraries that leave them out. */
export function spanUsage(attributes: JsonObject): Usage | undefined {
  const [input, cacheRead, cacheWrite, output] = [INPUT, READ, WRITE, OUTPUT].map((aliases) =>
    asCount(firstOf(attributes, ...aliases)),
  );
  if (!input && !cacheRead && !cacheWrite && !output) return undefined;
  const usage = usageOf({
    input: input ?? 0,
    cacheRead: cacheRead ?? (cacheWrite ? 0 : undefined),
    cacheWrite,
    output,
  });
  const longWrite = asCount(attributes[LONG_WRITE]);
  return usage && longWrite ? { ...usage, longWrite } : usage;
}
