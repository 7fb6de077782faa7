/** Keeps child processes and workers in the recording, also when the program gives them a new environment. */

import childProcess from 'node:child_process';
import workerThreads from 'node:worker_threads';
import type { ChildChanges, Variables } from '../protocol';
import { type Hook, replaceMethod } from './hook';

export function watchChildren(hook: Hook): void {
  const changesTo = (env: Variables, argv?: string[]) =>
    hook.paused ? undefined : hook.channel.ask<ChildChanges>({ type: 'spawn', env, argv });

  // Every asynchronous way to start a process ends in this method.
  hook.before(childProcess.ChildProcess.prototype, 'spawn', (options: { envPairs?: string[]; args?: string[] }) => {
    if (!options.envPairs) return;
    const env: Variables = Object.fromEntries(options.envPairs.map((pair) => pair.split(/(?<=^.[^=]*)=/s, 2)));
    const answer = changesTo(env, options.args);
    options.args = answer?.argv ?? options.args;
    const changes = Object.entries(answer?.env ?? {}).map(([name, value]) => [`${name}=`, value] as const);
    options.envPairs = [
      ...options.envPairs.filter((pair) => !changes.some(([start]) => pair.startsWith(start))),
      ...changes.map(([start, value]) => start + value),
    ];
  });

  for (const name of ['spawnSync', 'execSync', 'execFileSync'])
    replaceMethod(childProcess, name, (proceed, args) => {
      const changed = hook.safely(() => {
        const at = name === 'execSync' || (args[1] && !Array.isArray(args[1])) ? 1 : 2;
        const options = (args[at] ?? {}) as { env?: Variables; shell?: unknown };
        if (typeof options !== 'object') return args;
        const env: Variables = {};
        // Node takes inherited properties too.
        for (const variable in options.env ?? process.env) env[variable] = (options.env ?? process.env)[variable];
        const hasList = at === 2 && Array.isArray(args[1]) && !options.shell;
        const isScript = name === 'execSync' && !options.shell && process.platform !== 'win32';
        const argv = hasList ? [args[0], ...(args[1] as unknown[])] : isScript ? ['sh', '-c', args[0]] : undefined;
        const changes = changesTo(env, argv?.map(String));
        const command = changes?.argv && (hasList ? { 1: changes.argv.slice(1) } : { 0: changes.argv[2] });
        return Object.assign([...args], command, { [at]: { ...options, env: { ...env, ...changes?.env } } });
      });
      return proceed(changed ?? args);
    });

  workerThreads.Worker = new Proxy(workerThreads.Worker, {
    construct(worker, [script, options], newTarget) {
      const env =
        typeof options?.env === 'object' && hook.safely(() => ({ ...options.env, ...changesTo(options.env)?.env }));
      return Reflect.construct(worker, [script, env ? { ...options, env } : options], newTarget);
    },
  });
}
