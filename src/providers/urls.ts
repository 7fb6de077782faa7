/** Reads who serves a call from its URL, with what the user has said about that URL. */

import { type Endpoint, type EndpointSetting, type EndpointSettings, modelInUrl, type Server } from './endpoints';
import { operatorOf } from './models';

/** What one URL says. */
export interface CallUrl {
  endpoint: Endpoint;
  model: string | undefined;
  /** False for token counts, embeddings and the like. */
  isTurn: boolean;
}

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
const MOST_URLS = 1000;

export class CallUrls {
  private readonly known = new Map<string, CallUrl>();
  private last: { key: string; callUrl: CallUrl } | undefined;
  private readonly endpoints = new Map<string, Endpoint>();
  /** The longest URL first, as the most specific setting wins. */
  private readonly settings: { start: string; setting: EndpointSetting }[];

  constructor(settings: EndpointSettings = {}) {
    this.settings = Object.entries(settings)
      .map(([url, setting]) => ({ start: comparable(parseUrl(url)), setting }))
      .sort((a, b) => b.start.length - a.start.length);
  }

  /** `provider` is the log's own name for who served the call. */
  read(url = '', provider?: string): CallUrl {
    const key = provider ? `${provider} ${url}` : url;
    // Each call brings a new string, which is quicker to compare than to hash.
    if (this.last?.key === key) return this.last.callUrl;
    let callUrl = this.known.get(key);
    if (!callUrl) {
      if (this.known.size >= MOST_URLS) this.known.clear();
      const address = parseUrl(url);
      const endpoint = this.endpointAt(address, provider?.toLowerCase() ?? '');
      callUrl = { endpoint, model: modelInUrl(address.path), isTurn: !notATurn.test(address.path) };
      this.known.set(key, callUrl);
    }
    this.last = { key, callUrl };
    return callUrl;
  }

  private endpointAt(address: UrlParts, provider: string): Endpoint {
    const { host, port, path } = address;
    const url = comparable(address);
    const own = this.settings.find(({ start }) => url.startsWith(start));
    const isPrivate = [privateIpv4, privateIpv6, privateName].some((pattern) => pattern.test(host));
    const deployment =
      /\/deployments\/([^/]+)/.exec(path)?.[1] ?? /projects\/[^/]+\/locations\/[^/]+/.exec(path)?.[0] ?? '';
    // Only the clouds have such paths, so a private address that takes them passes calls on.
    const relaysToCloud = isPrivate && (deployment !== '' || modelInUrl(path) !== undefined);
    const endpoint: Endpoint = {
      host,
      port,
      deployment,
      operator: operatorOf(host, provider),
      isPrivate,
      isRegional: regionalHost.test(host),
      isChatCompletions: /\/chat\/completions\/?$/.test(path),
      server: own?.setting.server ?? serversByProvider.get(provider) ?? (relaysToCloud ? 'gateway' : undefined),
      setting: own?.setting,
    };
    const key = JSON.stringify(endpoint);
    if (!this.endpoints.has(key)) this.endpoints.set(key, endpoint);
    return this.endpoints.get(key) as Endpoint;
  }
}

interface UrlParts {
  host: string;
  port: string;
  path: string;
}

/** A log may give only a path, or a URL that is not valid. */
function parseUrl(url: string): UrlParts {
  if (!/^\w+:\/\//.test(url) || !URL.canParse(url)) return { host: '', port: '', path: url.replace(/[?#].*/s, '') };
  const { hostname, port, pathname } = new URL(url);
  return { host: hostname, port, path: pathname };
}

/** The scheme is left out, and this machine has one name. The last slash keeps `/v1` from matching `/v10`. */
function comparable({ host, port, path }: UrlParts): string {
  return `${host.replace(/^(127\.0\.0\.1|0\.0\.0\.0|\[::1\])$/, 'localhost')}:${port}${path.replace(/\/?$/, '/')}`;
}
