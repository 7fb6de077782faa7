/** What the name of a file says of the requests that its code sends. */

import type { ApiName, BlameQuery } from '../types';

const FIT = { ownApi: 2, otherApi: -4, ownService: 4, otherService: -4 };

const VENDORS: [name: RegExp, apis: ApiName[]][] = [
  [/anthropic|claude/i, ['anthropic', 'bedrock']],
  [/gemini|google|vertex/i, ['gemini']],
  [/bedrock/i, ['bedrock']],
  [/responses|codex/i, ['responses']],
  [/openai|azure|openrouter|ollama/i, ['chat', 'responses']],
];
/** These services use another vendor's API, so only the host shows which service got a request. */
const SERVICES: [name: RegExp, host: RegExp][] = [
  [/vertex/i, /aiplatform\./],
  [/bedrock/i, /bedrock/],
  [/azure|foundry/i, /\.azure\./],
  [/copilot/i, /githubcopilot\./],
  [/openrouter/i, /openrouter\./],
  [/deepseek/i, /deepseek\./],
  [/mistral/i, /mistral\./],
  [/groq/i, /groq\./],
  [/qwen|dashscope/i, /aliyuncs\.|qwen\./],
  [/moonshot|kimi/i, /moonshot\.|kimi\./],
  [/minimax/i, /minimax/],
];
const VENDOR_HOST = /^api\.(?:anthropic|openai)\.com$|^generativelanguage\./;

/**
 * Below zero for a file that is named for other requests. Clients for OpenAI's API are used with every vendor's models,
 * so the request's API and host decide, and not its model.
 */
export function vendorFit(file: string, { api, host = '' }: Pick<BlameQuery, 'api' | 'host'>): number {
  const name = file.split('/').slice(-2).join('/');
  const services = SERVICES.filter(([pattern]) => pattern.test(name));
  if (services.some(([, own]) => own.test(host))) return FIT.ownApi + FIT.ownService;
  // A gateway or a local server may stand in for any service.
  if (services.length > 0 && (VENDOR_HOST.test(host) || SERVICES.some(([, own]) => own.test(host))))
    return FIT.otherService;
  const named = VENDORS.filter(([pattern]) => pattern.test(name));
  if (api === undefined || named.length === 0) return 0;
  return named.some(([, apis]) => apis.includes(api)) ? FIT.ownApi : FIT.otherApi;
}
