/** Says which run a process belongs to. */

import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { RunInfo } from '../../common/recorded';
import { type Hello, RUN_VARIABLE } from './protocol';
import { describeSource } from './source-version';

export interface LiveRun {
  info: RunInfo;
  /** Resolves when `info` has its commit and source version. They are worked out while the program starts. */
  described: Promise<void>;
}

/** A program's first call waits no longer for a slow disk. Its record then has no source version. */
const LONGEST_WAIT_MS = 5000;

export class LiveRuns {
  private readonly byId = new Map<string, LiveRun>();
  private readonly byProcessGroup = new Map<number, LiveRun>();
  /** The run of the recorded command. Without a command, the run of the calls that no hook saw. */
  readonly main: LiveRun;

  /** With no command, as in a terminal, each top-level command is a run of its own. */
  constructor(
    private readonly workspace: string,
    private readonly command: string[] | undefined,
    private readonly replayOf: string[] | undefined,
  ) {
    this.main = this.start(command, command && process.cwd());
  }

  of({ pid, argv, cwd, env }: Hello): LiveRun {
    const inherited = this.command ? this.main : this.byId.get(env[RUN_VARIABLE] ?? '');
    if (inherited) return inherited;
    // A shell gives each command line a process group, which also holds the programs that a script or `make` starts.
    const group = processGroupOf(pid);
    const leader = group && group !== processGroupOf(process.pid) ? group : pid;
    const run = this.byProcessGroup.get(leader) ?? this.start((leader !== pid && commandOf(leader)) || argv, cwd);
    this.byProcessGroup.set(leader, run);
    return run;
  }

  private start(command: string[] | undefined, cwd: string | undefined): LiveRun {
    const info: RunInfo = {
      id: randomBytes(4).toString('hex'),
      started: new Date().toISOString(),
      command,
      folder: cwd && (path.relative(this.workspace, cwd).replaceAll(path.sep, '/') || '.'),
      replayOf: this.replayOf,
    };
    // The program starts first. Without a command, the source may change at any time, so no version is given.
    const describe = async () => void Object.assign(info, await describeSource(this.workspace));
    const described = command
      ? Promise.race([setImmediate().then(describe), setTimeout(LONGEST_WAIT_MS, undefined, { ref: false })])
      : Promise.resolve();
    const run = { info, described };
    this.byId.set(info.id, run);
    return run;
  }
}

function processGroupOf(pid: number): number | undefined {
  try {
    if (process.platform === 'linux')
      return Number(/.*\) \S \d+ (\d+)/s.exec(fs.readFileSync(`/proc/${pid}/stat`, 'latin1'))?.[1]);
    return Number(execFileSync('ps', ['-o', 'pgid=', '-p', String(pid)], { encoding: 'utf8', stdio: 'pipe' }));
  } catch {
    return undefined;
  }
}

/** Only Linux keeps the arguments apart. Elsewhere, the run is named after its first Node or Python process. */
function commandOf(pid: number): string[] | undefined {
  try {
    return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').slice(0, -1);
  } catch {
    return undefined;
  }
}
