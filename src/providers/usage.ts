import { asArray, asCount, asObject, isObject, type JsonObject } from '../common/json';
import type { Usage } from './call';

/**
 * Normalises a usage object. Its shape decides how, never the model's name: a gateway may answer for Claude in
 * OpenAI's shape.
 */
export function usageOf(usage: unknown): Usage | undefined {
  if (!isObject(usage)) return undefined;
  // Every turn comes by here, and `in` is slow to find that a key is absent.
  if (usage.prompt_tokens !== undefined) return openAi(usage, usage.prompt_tokens, usage.prompt_tokens_details);
  if (usage.input_tokens_details !== undefined) return openAi(usage, usage.input_tokens, usage.input_tokens_details);
  if (usage.input_token_details !== undefined) return langChain(usage);
  if (usage.input_tokens !== undefined) return anthropic(usage);
  if ('inputTokens' in usage) return camelCase(usage);
  if ('promptTokenCount' in usage || 'prompt_token_count' in usage || 'total_input_tokens' in usage) {
    return gemini(usage);
  }
  if ('inputTokenCount' in usage) return camelCase({ ...usage, inputTokens: usage.inputTokenCount });
  if ('prompt_n' in usage) return exclusive(usage.prompt_n, asCount(usage.cache_n), 0, largest(usage.predicted_n));
  if ('input' in usage && ('cacheRead' in usage || 'cacheWrite' in usage)) {
    return inclusive(usage.input, asCount(usage.cacheRead), largest(usage.cacheWrite), largest(usage.output));
  }
  return undefined;
}

/** What is billed outside the input and output counts: Gemini's tool prompts, and xAI's reasoning. */
export function unlistedUsage(usage: JsonObject): Usage | undefined {
  const input = asCount(usage.toolUsePromptTokenCount) ?? 0;
  const reasoning = asCount(asObject(usage.completion_tokens_details)?.reasoning_tokens) ?? 0;
  const outside =
    reasoning > 0 && usage.total_tokens === Number(usage.prompt_tokens) + Number(usage.completion_tokens) + reasoning;
  return input > 0 || outside ? build(input, 0, 0, outside ? reasoning : 0) : undefined;
}

/** Aliases are one count, and some gateways leave one of them at zero. */
function largest(...counts: unknown[]): number | undefined {
  let most: number | undefined;
  for (const value of counts) {
    const count = asCount(value);
    if (count !== undefined && (most === undefined || count > most)) most = count;
  }
  return most;
}

function build(input: number, read: number | undefined, write = 0, output = 0, longWrite = 0): Usage {
  const cacheRead = read ?? 0;
  // One is kept for every turn, and a field that is added later takes an object of its own.
  const usage: Usage =
    longWrite > 0
      ? { input, cacheRead, cacheWrite: write, output, longWrite: Math.min(longWrite, write) }
      : { input, cacheRead, cacheWrite: write, output };
  if (read === undefined) usage.readUnreported = true;
  return usage;
}

function exclusive(field: unknown, read?: number, write = 0, output = 0, longWrite = 0): Usage | undefined {
  const uncached = asCount(field);
  return uncached === undefined ? undefined : build(uncached + (read ?? 0) + write, read, write, output, longWrite);
}

function inclusive(field: unknown, read?: number, write = 0, output = 0, longWrite = 0): Usage | undefined {
  const input = asCount(field);
  if (input === undefined) return undefined;
  // OpenRouter reports a Gemini cache that one call both made and used as a read and a write of the same tokens.
  const cached = read === write ? write : (read ?? 0) + write;
  // Parts that exceed the whole show that the field leaves them out, whatever its name.
  return cached > input
    ? exclusive(input, read, write, output, longWrite)
    : build(input, read, write, output, longWrite);
}

function anthropic(usage: JsonObject): Usage | undefined {
  const output = asCount(usage.output_tokens);
  if (usage.cached_input_tokens !== undefined) {
    return inclusive(
      usage.input_tokens,
      asCount(usage.cached_input_tokens),
      asCount(usage.cache_write_input_tokens),
      output,
    );
  }
  const split = asObject(usage.cache_creation);
  const long = asCount(split?.ephemeral_1h_input_tokens) ?? 0;
  const write = asCount(usage.cache_creation_input_tokens) ?? (asCount(split?.ephemeral_5m_input_tokens) ?? 0) + long;
  const read = asCount(usage.cache_read_input_tokens) ?? (write > 0 ? 0 : undefined);
  return exclusive(usage.input_tokens, read, write, output, long);
}

function openAi(usage: JsonObject, input: unknown, detailsField: unknown): Usage | undefined {
  const details = asObject(detailsField);
  const read = largest(
    details?.cached_tokens,
    usage.prompt_cache_hit_tokens,
    usage.cache_read_input_tokens,
    usage.cached_tokens,
    usage.num_cached_tokens,
  );
  const write = largest(
    details?.cache_write_tokens,
    details?.cache_creation_tokens,
    details?.cache_creation_input_tokens,
    details?.created_cache_tokens,
    usage.cache_creation_input_tokens,
  );
  const long = largest(
    asObject(details?.cache_write_tokens_details)?.ttl_12h_tokens,
    asObject(details?.cache_creation_token_details)?.ephemeral_1h_input_tokens,
  );
  return inclusive(input, read, write, asCount(usage.completion_tokens ?? usage.output_tokens), long);
}

function langChain(usage: JsonObject): Usage | undefined {
  const details = asObject(usage.input_token_details);
  const output = asCount(usage.output_tokens);
  return inclusive(usage.input_tokens, asCount(details?.cache_read), asCount(details?.cache_creation), output);
}

/** Bedrock Converse and Nova, and the Vercel AI SDK, which uses the same name for another count. */
function camelCase(usage: JsonObject): Usage | undefined {
  const output = asCount(usage.outputTokens ?? usage.outputTokenCount);
  const details = asObject(usage.inputTokenDetails);
  if (details || 'cachedInputTokens' in usage) {
    const read = largest(details?.cacheReadTokens, usage.cachedInputTokens);
    return inclusive(usage.inputTokens, read, asCount(details?.cacheWriteTokens), output);
  }
  const long = asArray(usage.cacheDetails)
    .map(asObject)
    .find((part) => part?.ttl === '1h');
  // Bedrock leaves a count of zero out.
  const read = largest(usage.cacheReadInputTokens, usage.cacheReadInputTokenCount, 0);
  const write = largest(usage.cacheWriteInputTokens, usage.cacheWriteInputTokenCount);
  return exclusive(usage.inputTokens, read, write, output, asCount(long?.inputTokens));
}

/** Gemini leaves a count of zero out, so a missing read is a miss. Python's SDK dumps the names in snake case. */
function gemini(usage: JsonObject): Usage | undefined {
  const read = largest(usage.cachedContentTokenCount, usage.cached_content_token_count, usage.total_cached_tokens, 0);
  const answer = largest(usage.candidatesTokenCount, usage.candidates_token_count, usage.total_output_tokens) ?? 0;
  const thoughts = largest(usage.thoughtsTokenCount, usage.thoughts_token_count, usage.total_thought_tokens) ?? 0;
  const input = usage.promptTokenCount ?? usage.prompt_token_count ?? usage.total_input_tokens;
  return inclusive(input, read, 0, answer + thoughts);
}
