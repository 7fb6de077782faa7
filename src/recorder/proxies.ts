import { connectTo } from './proxy/connect';
import type { ExchangeLog } from './proxy/forward';
import { listen, type ProxyServer } from './proxy/server';
import { type Environment, upstreamPath, upstreams } from './upstreams';

export interface ProxyOptions {
  log: ExchangeLog & { safeUrl(url: URL): string };
  /** The environment that the program would have had. Its base URLs become the upstreams. */
  env: Environment;
  /** One gateway for every SDK, in place of those base URLs. */
  upstream?: string;
  /** The first upstream's port. Any others get the ports after it. */
  port?: number;
  /** Whether `log.answer` answers the model calls. */
  replaying?: boolean;
}

/** A variable that now points at a proxy. Both addresses are safe to show. */
export interface ProxyRoute {
  variable: string;
  from: string;
  to: string;
}

export interface Proxies {
  /** The variables to set for the program. */
  env: Record<string, string>;
  routes: ProxyRoute[];
  close(): Promise<void>;
}

/** Starts a proxy for each upstream origin, so that no request can choose where it goes. */
export async function startProxies({ log, env, upstream, port, replaying = false }: ProxyOptions): Promise<Proxies> {
  const targets = upstreams(env, upstream);
  const servers = new Map<string, ProxyServer>();
  const proxies: Proxies = {
    env: targets.size > 0 ? bypassProxies(env) : {},
    routes: [],
    async close() {
      await Promise.all([...servers.values()].map((server) => server.close()));
    },
  };
  try {
    for (const [variable, target] of targets) {
      const { origin } = target;
      const pathOf = (asked: string) => upstreamPath(asked, origin, upstream);
      const server =
        servers.get(origin) ??
        (await listen(port ? port + servers.size : 0, {
          origin,
          pathOf,
          send: await connectTo(target, env),
          log,
          replaying,
        }));
      servers.set(origin, server);
      const local = Object.assign(new URL(target), { protocol: 'http:', host: `127.0.0.1:${server.port}` });
      proxies.env[variable] = withoutLastSlash(local.href);
      proxies.routes.push({
        variable,
        from: withoutLastSlash(log.safeUrl(local)),
        to: withoutLastSlash(log.safeUrl(target)),
      });
    }
  } catch (error) {
    await proxies.close();
    throw error;
  }
  return proxies;
}

const withoutLastSlash = (url: string) => url.replace(/\/$/, '');

/** A program that is set to use a proxy would send that proxy its calls to loopback too. */
function bypassProxies(env: Environment): Record<string, string> {
  const proxied = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name));
  const listed = env.no_proxy ?? env.NO_PROXY;
  if (!proxied || listed === '*') return {};
  const hosts = listed ? `${listed},127.0.0.1` : '127.0.0.1';
  return { NO_PROXY: hosts, no_proxy: hosts };
}
