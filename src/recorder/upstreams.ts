/** Where each SDK would send its calls if nothing were recording. */

export type Environment = Readonly<Record<string, string | undefined>>;

interface Sdk {
  /** The variable that the official SDK reads, then those that frameworks on top of it read. */
  variables: [string, ...string[]];
  standard: string;
  /** Its base path, given that of a gateway, which may be written with or without the version. */
  basePath(path: string): string;
}

const withoutVersion = (path: string) => path.replace(/\/v1(beta)?\/?$/, '');

export const sdks = {
  anthropic: {
    variables: ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_BASE', 'ANTHROPIC_API_URL'],
    standard: 'https://api.anthropic.com',
    basePath: withoutVersion,
  },
  openai: {
    variables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    standard: 'https://api.openai.com/v1',
    basePath: (path) => (path === '/' ? '/v1' : path),
  },
  gemini: {
    variables: ['GOOGLE_GEMINI_BASE_URL'],
    standard: 'https://generativelanguage.googleapis.com',
    basePath: withoutVersion,
  },
} satisfies Record<string, Sdk>;

/** The base URL of one SDK. `override` wins over the environment. */
export function baseUrl(sdk: Sdk, env: Environment, override?: string): URL {
  if (override === undefined) {
    const variable = sdk.variables.find((name) => env[name]?.trim());
    return variable ? parse(env[variable] ?? '', variable) : new URL(sdk.standard);
  }
  const url = parse(override, 'The upstream');
  url.pathname = sdk.basePath(url.pathname);
  return url;
}

/**
 * The upstream of each variable to redirect. An unset variable stays unset unless the user names an upstream, because
 * the program may load another address for it from a `.env` file.
 */
export function upstreams(env: Environment, override?: string): Map<string, URL> {
  const found = new Map<string, URL>();
  for (const sdk of Object.values<Sdk>(sdks)) {
    for (const name of sdk.variables) {
      const isWanted = env[name]?.trim() || name === sdk.variables[0];
      // A value that is no URL is left for the program to deal with, as it may never read that variable.
      const url = override === undefined ? httpUrl(env[name]) : isWanted && baseUrl(sdk, env, override);
      if (url) found.set(name, url);
    }
  }
  return found;
}

/**
 * Anthropic's own SDKs add `/v1` to a base URL, while `@ai-sdk/anthropic` expects it there already. Where the recorder
 * chose the base URL, or the API is Anthropic's own, the version is added for such a client.
 */
export function upstreamPath(asked: string, origin: string, override?: string): string {
  if (override === undefined && origin !== sdks.anthropic.standard) return asked;
  const base = baseUrl(sdks.anthropic, {}, override).pathname.replace(/\/$/, '');
  return asked.startsWith(`${base}/messages`) ? `${base}/v1${asked.slice(base.length)}` : asked;
}

export const isLoopback = ({ hostname }: URL) => /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(hostname);

export function httpUrl(text = ''): URL | undefined {
  return /^\s*https?:/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/** The message leaves the value out, as it may hold a key. */
function parse(text: string, name: string): URL {
  const url = httpUrl(text);
  if (!url) throw new Error(`${name} is not an http or https URL`);
  return url;
}
