/** Checks the prices and endpoints that users write, for the CLI and the editor alike. Loads zod, so import it lazily. */

import * as z from 'zod/mini';
import { isObject } from '../common/json';
import type { EndpointSetting, EndpointSettings } from './endpoints';
import type { PriceOverride } from './prices';

const usd = z.number('a number from 0 up, in USD per million tokens').check(z.gte(0));
const wholeNumber = z.int('a whole number from 1 up').check(z.gte(1));
const servers = ['llama.cpp', 'vllm', 'sglang', 'ollama', 'other', 'gateway'] as const;

const price = z.strictObject({
  input: usd,
  output: usd,
  cacheRead: z.optional(usd),
  cacheWrite: z.optional(usd),
  cacheWriteLong: z.optional(usd),
}) satisfies z.ZodMiniType<PriceOverride>;

const endpoint = z.strictObject({
  server: z.optional(z.enum(servers, `one of ${servers.join(', ')}`)),
  model: z.optional(z.string('the name of a model').check(z.minLength(1))),
  minimumTokens: z.optional(wholeNumber),
  blockTokens: z.optional(wholeNumber),
  lifetimeSeconds: z.optional(wholeNumber),
}) satisfies z.ZodMiniType<EndpointSetting>;

/** The valid entries, and a sentence about each mistake in the others. */
export function readPrices(value: unknown): { prices: Record<string, PriceOverride>; errors: string[] } {
  const example = '{"my-model": {"input": 3, "output": 15, "cacheRead": 0.3}}';
  const { entries, errors } = readEntries(value, price, 'price', example);
  return { prices: Object.fromEntries(entries), errors };
}

/** The valid entries, and a sentence about each mistake in the others. */
export function readEndpoints(value: unknown): { endpoints: EndpointSettings; errors: string[] } {
  const example = '{"http://localhost:8080": {"server": "llama.cpp"}}';
  const { entries, errors } = readEntries(value, endpoint, 'endpoint', example);
  const isUrl = (url: string) => /^(https?|wss?):\/\//i.test(url) && URL.canParse(url);
  for (const [url] of entries)
    if (!isUrl(url)) errors.push(`The endpoint "${url}" must be a URL that starts with http:// or https://.`);
  return { endpoints: Object.fromEntries(entries.filter(([url]) => isUrl(url))), errors };
}

function readEntries<Schema extends z.ZodMiniObject>(value: unknown, schema: Schema, noun: string, example: string) {
  const entries: [string, z.output<Schema>][] = [];
  const errors: string[] = [];
  if (value !== undefined && !isObject(value)) errors.push(`The ${noun}s must be an object, such as ${example}.`);
  for (const [name, entry] of Object.entries(isObject(value) ? value : {})) {
    const result = schema.safeParse(entry, { reportInput: true });
    if (result.success) entries.push([name, result.data]);
    for (const issue of result.error?.issues ?? [])
      errors.push(`The ${noun} "${name}" ${describeIssue(issue, Object.keys(schema.shape), example)}.`);
  }
  return { entries, errors };
}

function describeIssue(issue: z.core.$ZodIssue, fields: string[], example: string): string {
  if (issue.code === 'unrecognized_keys')
    return `has the unknown field "${issue.keys.join('", "')}". The fields are ${fields.join(', ')}`;
  const [field] = issue.path;
  if (typeof field !== 'string') return `must be an object, as in ${example}`;
  return issue.input === undefined
    ? `has no "${field}". It must be ${issue.message}`
    : `has ${JSON.stringify(issue.input)} for "${field}". It must be ${issue.message}`;
}
