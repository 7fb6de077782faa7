/** The entry of the Node hook. `NODE_OPTIONS` loads it before the program, in each process and worker thread. */

import { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import { HOOK_GLOBAL, type OuterRecording } from '../nesting';
import { type Hello, type Loaded, RECORDER_VARIABLE, REPLAY_VARIABLE, type Welcome } from '../protocol';
import { Channel } from './channel';
import { watchChildren } from './children';
import { Coverage } from './coverage';
import { Hook } from './hook';
import type { ExecutionWatcher } from './watched-call';
import { watchHttp } from './http';
import { watchHttp2 } from './http2';
import { watchLoaders } from './loaders';
import { watchServers } from './servers';
import { Stacks } from './stacks';
import { watchUndici } from './undici';
import { workspaceFiles } from './workspace-files';

function install(address: string): void {
  const hook = new Hook(new Channel(address), Boolean(process.env[REPLAY_VARIABLE]));
  const welcome = hook.safely(() => hook.channel.ask<Welcome>(hello()));
  if (!welcome && !hook.replaying) return;
  for (const [name, value] of Object.entries(welcome?.env ?? {})) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }

  const outer: OuterRecording = {
    replaying: hook.replaying,
    upstream: welcome?.upstream,
    handOver(logPath) {
      hook.paused = true;
      hook.channel.tell({ type: 'nested', logPath });
    },
  };
  Object.defineProperty(globalThis, HOOK_GLOBAL, { value: outer });
  for (const watch of [watchUndici, watchHttp, watchHttp2, watchChildren, watchServers]) hook.safely(() => watch(hook));
  syncBuiltinESMExports();
  if (welcome) hook.watcher = hook.safely(() => watchExecution(hook, welcome));
}

function hello(): Hello {
  const { pid, argv0, execArgv, argv, env } = process;
  const command = [path.basename(argv0), ...execArgv, ...argv.slice(1)];
  return { type: 'hello', pid, argv: command, cwd: process.cwd(), entry: argv[1] ?? '', env: { ...env } };
}

function watchExecution(hook: Hook, { workspace, watchLines, hasLoader }: Welcome): ExecutionWatcher {
  const ownFile = workspaceFiles(workspace);
  const [stacks, coverage] = [new Stacks(ownFile), new Coverage(hook, ownFile)];
  const start = () => {
    stacks.followPromises();
    coverage.start();
  };
  if (watchLines) start();
  if (hasLoader) {
    coverage.yieldToOthers();
    watchLoaders(hook, ownFile, (file, read) => {
      if (coverage.canStart && hook.channel.ask<Loaded>({ type: 'loading', file })?.watchLines) start();
      coverage.loaded(file, read);
    });
  }
  return { takeStack: () => stacks.take(), takeLines: () => coverage.take() };
}

const address = process.env[RECORDER_VARIABLE];
// Two installations of Cacheblame may both be named in `NODE_OPTIONS`.
if (address && !(HOOK_GLOBAL in globalThis)) install(address);
