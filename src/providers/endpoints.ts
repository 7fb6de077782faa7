/** What a call's URL says about who serves it, with what the user has said about that URL. */

/** The program that answers at an endpoint. A `gateway` passes calls on to the model's vendor. */
export type Server = 'llama.cpp' | 'vllm' | 'sglang' | 'ollama' | 'other' | 'gateway';

/** What users can say about an endpoint. docs/providers.md describes each field. */
export interface EndpointSetting {
  server?: Server;
  /** The model whose rules and price apply, where the log has only an alias. */
  model?: string;
  minimumTokens?: number;
  blockTokens?: number;
  lifetimeSeconds?: number;
}

/** By the start of the URL, such as `http://localhost:8080`. */
export type EndpointSettings = Record<string, EndpointSetting>;

/** Where calls go. Calls to the same place share one object, whatever their method or query. */
export interface Endpoint {
  /** Empty where the log has no URL. */
  readonly host: string;
  /** Empty unless the URL names one. */
  readonly port: string;
  /** Azure's deployment, or Vertex's project and location. */
  readonly deployment: string;
  /** The price library's name for the company that runs the host. None for a host that we do not know. */
  readonly operator: string | undefined;
  /** The host is this machine, or is on a private network. */
  readonly isPrivate: boolean;
  /** The operator has promised to keep the call in one region, which costs more for some models. */
  readonly isRegional: boolean;
  readonly isChatCompletions: boolean;
  /** The server, where the user or the log names it. */
  readonly server: Server | undefined;
  readonly setting: EndpointSetting | undefined;
}

/** What one URL says. */
export interface Target {
  endpoint: Endpoint;
  model: string | undefined;
  /** False for token counts, embeddings and the like. */
  isTurn: boolean;
}

/** Each operator, its hosts, and the other names that gateways' logs have for it. */
const operators: [string, RegExp, ...string[]][] = [
  ['anthropic', /(^|\.)anthropic\.com$/],
  ['openai', /(^|\.)(openai|chatgpt)\.com$/],
  ['azure', /\.azure\.(com|us|cn)$|\.microsoft\.com$/, 'azure_ai'],
  ['aws', /(^|\.)bedrock[^.]*\..*(amazonaws\.com|api\.aws)$/, 'bedrock', 'bedrock_converse', 'amazon-bedrock'],
  ['google', /\.googleapis\.com$/, 'gemini', 'vertex_ai', 'vertex_ai_beta', 'google-vertex'],
  ['deepseek', /(^|\.)deepseek\.com$/],
  ['moonshotai', /(^|\.)(moonshot\.(ai|cn)|kimi\.com)$/, 'moonshot'],
  ['alibaba', /\.aliyuncs\.com$/, 'dashscope'],
  ['x-ai', /(^|\.)x\.ai$/, 'xai'],
  ['mistral', /(^|\.)mistral\.ai$/],
  ['openrouter', /(^|\.)openrouter\.ai$/],
  ['groq', /(^|\.)groq\.com$/],
  ['together', /(^|\.)together\.(xyz|ai)$/, 'together_ai'],
  ['fireworks', /(^|\.)fireworks\.ai$/, 'fireworks_ai'],
  ['cerebras', /(^|\.)cerebras\.ai$/],
  ['deepinfra', /(^|\.)deepinfra\.com$/],
];

/** Gateways' names for the servers that users run themselves. */
const serversByProvider = new Map<string, Server>([
  ['ollama', 'ollama'],
  ['ollama_chat', 'ollama'],
  ['vllm', 'vllm'],
  ['hosted_vllm', 'vllm'],
  ['sglang', 'sglang'],
  ['llama.cpp', 'llama.cpp'],
  ['llamafile', 'llama.cpp'],
  ['lm_studio', 'other'],
  ['lmstudio', 'other'],
]);

/** Loopback, the private ranges, link-local addresses, and the shared range that Tailscale uses. */
const privateIpv4 =
  /^(0\.\d+|10\.\d+|127\.\d+|192\.168|169\.254|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.\d+\.\d+$/;
const privateIpv6 = /^\[(::1?\]|f[cd][\da-f]{2}:|fe80:)/;
const privateName = /^[^.[]+$|\.(local|localhost|localdomain|lan|home|home\.arpa|corp|svc|ts\.net)$|\.internal(\.|$)/;

const regionalHost = /^\w+\.api\.openai\.com$|^(?!global-).+-aiplatform\.googleapis\.com$|\.rep\.googleapis\.com$/;
const notATurn =
  /[/:](count[-_]?tokens|input_tokens|cachedContents\/[^/]+|embeddings?|embed|\w*embedContents?|moderations|models)\/?$/i;

/** Some logs have a new URL for each call, so the ones that are remembered must be bounded. */
const MOST_TARGETS = 1000;

export class Endpoints {
  private readonly targets = new Map<string, Target>();
  private readonly endpoints = new Map<string, Endpoint>();
  /** The longest URL first, as the most specific setting wins. */
  private readonly settings: { start: string; setting: EndpointSetting }[];

  constructor(settings: EndpointSettings = {}) {
    this.settings = Object.entries(settings)
      .map(([url, setting]) => ({ start: comparable(parseUrl(url)), setting }))
      .sort((a, b) => b.start.length - a.start.length);
  }

  /** `provider` is the log's own name for who served the call. */
  target(url = '', provider?: string): Target {
    const key = provider ? `${provider} ${url}` : url;
    let target = this.targets.get(key);
    if (!target) {
      if (this.targets.size >= MOST_TARGETS) this.targets.clear();
      const address = parseUrl(url);
      const endpoint = this.endpointAt(address, provider?.toLowerCase() ?? '');
      target = { endpoint, model: modelInUrl(address.path), isTurn: !notATurn.test(address.path) };
      this.targets.set(key, target);
    }
    return target;
  }

  private endpointAt(address: Address, provider: string): Endpoint {
    const { host, port, path } = address;
    const url = comparable(address);
    const own = this.settings.find(({ start }) => url.startsWith(start));
    const isPrivate = [privateIpv4, privateIpv6, privateName].some((pattern) => pattern.test(host));
    // LiteLLM calls every server that copies OpenAI's API `openai`, so a name counts only where there is no URL.
    const operator = operators.find(([name, hosts, ...aliases]) =>
      host ? hosts.test(host) : name === provider || aliases.includes(provider),
    )?.[0];
    const endpoint: Endpoint = {
      host,
      port,
      deployment: /\/deployments\/([^/]+)/.exec(path)?.[1] ?? /projects\/[^/]+\/locations\/[^/]+/.exec(path)?.[0] ?? '',
      operator,
      isPrivate,
      isRegional: regionalHost.test(host),
      isChatCompletions: /\/chat\/completions\/?$/.test(path),
      server: own?.setting.server ?? serversByProvider.get(provider),
      setting: own?.setting,
    };
    const key = JSON.stringify(endpoint);
    if (!this.endpoints.has(key)) this.endpoints.set(key, endpoint);
    return this.endpoints.get(key) as Endpoint;
  }
}

interface Address {
  host: string;
  port: string;
  path: string;
}

/** A log may give only a path, or a URL that is not valid. */
function parseUrl(url: string): Address {
  if (!/^\w+:\/\//.test(url) || !URL.canParse(url)) return { host: '', port: '', path: url.replace(/[?#].*/s, '') };
  const { hostname, port, pathname } = new URL(url);
  return { host: hostname, port, path: pathname };
}

/** The scheme is left out, and this machine has one name. The last slash keeps `/v1` from matching `/v10`. */
function comparable({ host, port, path }: Address): string {
  return `${host.replace(/^(127\.0\.0\.1|0\.0\.0\.0|\[::1\])$/, 'localhost')}:${port}${path.replace(/\/?$/, '/')}`;
}

/** Gemini and Bedrock name the model in the URL. */
export function modelInUrl(path: string): string | undefined {
  const model = /\/models\/([^/:]+):/.exec(path)?.[1] ?? /\/model\/(.+)\/(converse|invoke)/.exec(path)?.[1];
  return model?.replace(/%3A/gi, ':').replace(/%2F/gi, '/');
}
