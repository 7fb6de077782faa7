/** The hosts that serve models. A replay lets no request that it cannot read go to one of them. */

import { type Environment, httpUrl, isLoopback, sdks } from './upstreams';

/** Only hosts that serve nothing but a model API. A cloud's other services may be a program's tools. */
const VENDOR_HOSTS = [
  /(^|\.)api\.(anthropic\.com|openai\.com|x\.ai|deepseek\.com|moonshot\.(ai|cn)|kimi\.com|mistral\.ai|cohere\.(com|ai))$/,
  /^api\.(groq\.com|together\.(xyz|ai)|fireworks\.ai|cerebras\.ai|deepinfra\.com|perplexity\.ai|z\.ai|minimax\.io)$/,
  /^(chatgpt\.com|openrouter\.ai|ai-gateway\.vercel\.sh|gateway\.ai\.cloudflare\.com|router\.huggingface\.co)$/,
  /(^generativelanguage|^cloudcode-pa|(^|-)aiplatform(\.\w+\.rep)?)\.googleapis\.com$/,
  /^bedrock-(runtime|agent-runtime|mantle)(-fips)?\..+\.(amazonaws\.com|api\.aws)$/,
  /\.(openai|services\.ai|inference\.ai|models\.ai)\.azure\.(com|us|cn)$/,
  /^dashscope[\w-]*\.aliyuncs\.com$/,
];
const ADDRESS_VARIABLES = [...Object.values(sdks).flatMap(({ variables }) => variables), 'AZURE_OPENAI_ENDPOINT'];

export const isVendorHost = (hostname: string) => VENDOR_HOSTS.some((hosts) => hosts.test(hostname));

/** The gateways of this program: where its recorded calls went, and what its base URL variables name. */
export function gatewaysOf(recorded: Iterable<string>, environments: Environment[]): URL[] {
  const named = environments.flatMap((env) => ADDRESS_VARIABLES.map((name) => env[name]));
  return [...recorded, ...named].flatMap((address) => httpUrl(address) ?? []).filter((url) => !isLoopback(url));
}
