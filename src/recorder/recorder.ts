/** Puts a recording together: the hooks for Node and Python, the proxy for other programs, and the log they share. */

import fs from 'node:fs';
import { type CallCounts, CallLog } from './call-log';
import { Dispatcher } from './hooks/dispatcher';
import { Observations } from './hooks/observations';
import { LiveRuns } from './hooks/runs';
import { HookServer } from './hooks/server';
import { standInKeys, withheldKeys } from './hooks/stand-in-keys';
import { HookVariables } from './hooks/variables';
import { gatewaysOf } from './model-hosts';
import { type ProxyOptions, type ProxyRoute, startProxies } from './proxies';
import { startBarrier } from './proxy/barrier';
import { Replay } from './replay/replay';
import { readEnvFiles } from './secrets/env-files';
import type { Environment } from './upstreams';

export interface RecorderOptions {
  /** The workspace, in which `.cacheblame` is made. */
  folder: string;
  /** The environment that the program would have had. */
  env: Environment;
  /** The program and its arguments. Without one, as in a terminal, each top-level command is a run of its own. */
  command?: string[];
  /** One gateway for every SDK, in place of the base URLs in the environment. */
  upstream?: string;
  /** The proxy's port. */
  port?: number;
  /** The logs whose replies answer the model calls. With an empty list, every call gets a stand-in. */
  replay?: string[];
  /** With `false`, hooks do not watch which lines run. */
  lines?: boolean;
  /** Holds `hook.js` and `python/`. The build puts them beside the bundle. */
  hooksFolder?: string;
  /** Called whenever `counts` has changed. */
  onChange?: () => void;
}

export interface Recorder {
  /** The variables to set for the program. */
  env: Record<string, string>;
  /** The command to start: the one given, changed only where it would unload a hook. */
  command?: string[];
  routes: ProxyRoute[];
  /** The file appears with the first call. */
  logPath: string;
  counts: CallCounts;
  observations: Observations;
  close(): Promise<void>;
}

export async function startRecorder(options: RecorderOptions): Promise<Recorder> {
  const { folder, env, command, upstream, port, hooksFolder = __dirname, onChange } = options;
  const workspace = fs.realpathSync(folder);
  const replay = options.replay && Replay.load(options.replay, command, workspace);
  const replaying = replay !== undefined;
  const runs = new LiveRuns(workspace, command, replay?.runIds);
  // In a terminal, the proxy cannot tell one program from the next, so its calls belong to no run.
  const run = command || port !== undefined ? runs.main.info : undefined;
  const log = new CallLog({ folder, env, run, replay, onChange });
  const observations = new Observations();
  const dispatcher = new Dispatcher(log, replay, observations);

  const proxyLog: ProxyOptions['log'] = {
    write: (exchange) => dispatcher.logProxied(exchange.request, (request) => log.write({ ...exchange, request })),
    answer: (sent) => dispatcher.logProxied(sent, (request) => log.answer(request)),
    openSocket: (opening) => log.openSocket(opening),
    safeUrl: (url) => log.safeUrl(url),
  };
  const proxies = await startProxies({ env, upstream, port, replaying, log: proxyLog });
  for (const { from } of proxies.routes) dispatcher.proxyOrigins.add(new URL(from).origin);

  const environments = replay ? [env, ...readEnvFiles(folder)] : [];
  const barrier =
    replay &&
    (await startBarrier({
      env,
      gateways: gatewaysOf([...replay.origins, upstream ?? ''], environments),
      log: proxyLog,
      onRefusal: (host) => observations.refused.add(host),
    }));
  // With a named upstream, the user wants the calls of hooked programs to go there too.
  const shared = Object.entries(proxies.env).filter(([name]) => upstream !== undefined || env[name] === undefined);
  const keys = options.replay && standInKeys(environments, options.replay.length > 0);
  const forEveryone = { ...keys, ...Object.fromEntries(shared) };
  const hooked: Environment = { ...env, ...forEveryone };
  const unhooked = { ...proxies.env, ...barrier?.env, ...(replay && withheldKeys(env)) };
  const redirects = Object.entries(unhooked).map(([name, proxied]) => ({ name, original: hooked[name], proxied }));

  const server = new HookServer();
  const variables = new HookVariables(env, { hooksFolder, address: server.address, replaying, redirects });
  const close = async () => {
    await Promise.all([server.close(), runs.main.described]);
    dispatcher.close();
    await Promise.all([proxies.close(), barrier?.close()]);
    // A terminal may outlive its recording, and its shell remembers where it found each program.
    if (command || port !== undefined) variables.removeLaunchers();
    log.close();
  };
  const learnEnvironment = (seen: Environment) => log.learnEnvironment(seen);
  await server
    .listen({
      workspace,
      watchLines: options.lines !== false,
      upstream,
      learnEnvironment,
      dispatcher,
      runs,
      variables,
      observations,
    })
    .catch(async (error) => {
      await close();
      throw error;
    });

  const start = variables.forChild(hooked, command);
  return {
    env: { ...forEveryone, ...start.env },
    command: start.argv,
    routes: proxies.routes,
    logPath: log.path,
    counts: log.counts,
    observations,
    close,
  };
}
