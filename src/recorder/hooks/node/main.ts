/** The entry of the Node hook. `NODE_OPTIONS` loads it before the program, in each process and worker thread. */

import { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import { HOOK_GLOBAL, type OuterRecording } from '../nesting';
import { type Hello, RECORDER_VARIABLE, REPLAY_VARIABLE, type Welcome } from '../protocol';
import { Channel } from './channel';
import { watchChildren } from './children';
import { watchCoverage } from './coverage';
import { Hook } from './hook';
import type { ExecutionWatcher } from './watched-call';
import { watchHttp } from './http';
import { watchHttp2 } from './http2';
import { watchServers } from './servers';
import { Stacks } from './stacks';
import { watchUndici } from './undici';
import { workspaceFiles } from './workspace-files';

/**
 * V8 needs several milliseconds to report the lines. A real call hides that time, and a replayed one does not. Blame
 * checks only a problem's first breaks, so the first calls are enough.
 */
const CALLS_WITH_LINES_IN_REPLAY = 30;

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
  if (welcome) hook.watcher = hook.safely(() => watchExecution(welcome, hook.replaying));
}

function hello(): Hello {
  const { pid, argv0, execArgv, argv, env } = process;
  const command = [path.basename(argv0), ...execArgv, ...argv.slice(1)];
  return { type: 'hello', pid, argv: command, cwd: process.cwd(), entry: argv[1] ?? '', env: { ...env } };
}

function watchExecution({ workspace, watchLines }: Welcome, replaying: boolean): ExecutionWatcher {
  const ownFile = workspaceFiles(workspace);
  const stacks = new Stacks(ownFile);
  if (watchLines) stacks.followPromises();
  const takeScripts = watchLines
    ? watchCoverage(ownFile, replaying ? CALLS_WITH_LINES_IN_REPLAY : Infinity)
    : undefined;
  return { takeStack: () => stacks.take(), takeScripts };
}

const address = process.env[RECORDER_VARIABLE];
// Two installations of Cacheblame may both be named in `NODE_OPTIONS`.
if (address && !(HOOK_GLOBAL in globalThis)) install(address);
