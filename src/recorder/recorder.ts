import { LogWriter } from './log-writer';
import { type Proxy, startProxy } from './proxy';
import { recordOf } from './record';
import { secretsInEnvironment } from './secrets';
import { type Environment, upstreams } from './upstreams';

export interface RecorderOptions {
  /** The workspace, in which `.cacheblame` is made. */
  folder: string;
  /** The environment that the program would have had. Its base URLs become the upstreams. */
  env: Environment;
  /** One gateway for every SDK, in place of those base URLs. */
  upstream?: string;
  /** A folder inside `.cacheblame`, for a log that should not count among the workspace's own. */
  subfolder?: string;
}

export interface Recorder {
  /** The variables to set for the program. */
  env: Record<string, string>;
  /** The file appears with the first call. */
  logPath: string;
  /** The calls that went through but could not be logged. */
  lost(): LogWriter['lost'];
  close(): Promise<void>;
}

/** Starts a proxy for each upstream origin, so that no request can choose where it goes. */
export async function startRecorder({ folder, env, upstream, subfolder }: RecorderOptions): Promise<Recorder> {
  const targets = upstreams(env, upstream);
  const log = new LogWriter(folder, subfolder);
  const secrets = secretsInEnvironment(env);
  const proxies = new Map<string, Proxy>();
  const variables = bypassProxies(env);
  for (const [variable, { origin, href }] of targets) {
    const proxy =
      proxies.get(origin) ?? (await startProxy(origin, (call) => log.append(() => recordOf(call, secrets))));
    proxies.set(origin, proxy);
    const local = Object.assign(new URL(href), { protocol: 'http:', host: `127.0.0.1:${proxy.port}` });
    variables[variable] = local.href.replace(/\/$/, '');
  }
  return {
    env: variables,
    logPath: log.path,
    lost: () => log.lost,
    async close() {
      await Promise.all([...proxies.values()].map((proxy) => proxy.close()));
    },
  };
}

/** A program that is set to use a proxy would send that proxy its calls to loopback too. */
function bypassProxies(env: Environment): Record<string, string> {
  const proxied = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name));
  const listed = env.no_proxy ?? env.NO_PROXY;
  if (!proxied || listed === '*') return {};
  const hosts = listed ? `${listed},127.0.0.1` : '127.0.0.1';
  return { NO_PROXY: hosts, no_proxy: hosts };
}
