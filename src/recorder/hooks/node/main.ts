/** The entry of the Node hook. `NODE_OPTIONS` loads it before the program, in each process and worker thread. */

import { syncBuiltinESMExports } from 'node:module';
import { HOOK_GLOBAL, type OuterRecording } from '../nesting';
import { RECORDER_VARIABLE, REPLAY_VARIABLE, type Welcome } from '../protocol';
import { Channel } from './channel';
import { watchChildren } from './children';
import { Hook } from './hook';
import { watchHttp } from './http';
import { watchHttp2 } from './http2';
import { watchUndici } from './undici';

function install(address: string): void {
  const hook = new Hook(new Channel(address), Boolean(process.env[REPLAY_VARIABLE]));
  const argv = [process.argv0, ...process.execArgv, ...process.argv.slice(1)];
  const welcome = hook.safely(() =>
    hook.channel.ask<Welcome>({ type: 'hello', pid: process.pid, argv, cwd: process.cwd(), env: { ...process.env } }),
  );
  if (!welcome && !hook.replaying) return;
  Object.assign(process.env, welcome?.env);

  const outer: OuterRecording = {
    replaying: hook.replaying,
    handOver(logPath) {
      hook.paused = true;
      hook.channel.tell({ type: 'nested', logPath });
    },
  };
  Object.defineProperty(globalThis, HOOK_GLOBAL, { value: outer });
  for (const watch of [watchUndici, watchHttp, watchHttp2, watchChildren]) hook.safely(() => watch(hook));
  syncBuiltinESMExports();
}

const address = process.env[RECORDER_VARIABLE];
// Two installations of Cacheblame may both be named in `NODE_OPTIONS`.
if (address && !(HOOK_GLOBAL in globalThis)) install(address);
