/** The environment variables that load the hooks, and that keep a hooked program away from the proxy. */

import path from 'node:path';
import { RECORDER_VARIABLE, REPLAY_VARIABLE, type Variables } from './protocol';

/** A variable that the proxy has changed for programs that have no hook. */
export interface Redirect {
  name: string;
  original: string | undefined;
  proxied: string;
}

export class HookVariables {
  /** What goes in front of the user's own value of each variable. */
  readonly additions: { NODE_OPTIONS: string; PYTHONPATH: string };

  /** `hooksFolder` holds `hook.js` and `python/`. */
  constructor(
    hooksFolder: string,
    private readonly address: string,
    private readonly replaying: boolean,
    private readonly redirects: Redirect[],
  ) {
    const quoted = path.join(hooksFolder, 'hook.js').replace(/["\\]/g, '\\$&');
    this.additions = { NODE_OPTIONS: `--require "${quoted}"`, PYTHONPATH: path.join(hooksFolder, 'python') };
  }

  /** The variables to change so that a process with this environment loads its hook. */
  loading(env: Variables): Record<string, string> {
    const { NODE_OPTIONS: option, PYTHONPATH: folder } = this.additions;
    const changes: Record<string, string> = { [RECORDER_VARIABLE]: this.address };
    if (this.replaying) changes[REPLAY_VARIABLE] = '1';
    // The hook comes first, so that the user's own preloads, and the SDKs that those import, find it in place.
    if (!env.NODE_OPTIONS?.includes(option))
      changes.NODE_OPTIONS = [option, env.NODE_OPTIONS].filter(Boolean).join(' ');
    // An empty entry would stand for the current folder.
    if (env.PYTHONPATH?.split(path.delimiter)[0] !== folder)
      changes.PYTHONPATH = [folder, env.PYTHONPATH].filter(Boolean).join(path.delimiter);
    return changes;
  }

  /** A hooked process gets its own base URLs back, so that its calls go where they would go with no recorder. */
  forHookedProcess(env: Variables): Variables {
    const untouched = this.redirects.filter(({ name, proxied }) => env[name] === proxied);
    return Object.fromEntries(untouched.map(({ name, original }) => [name, original]));
  }

  /** The child of a hooked process may be any kind of program, so it gets both the hooks and the proxy. */
  forChild(env: Variables): Variables {
    const untouched = this.redirects.filter(({ name, original }) => env[name] === original);
    return { ...this.loading(env), ...Object.fromEntries(untouched.map(({ name, proxied }) => [name, proxied])) };
  }

  /** Whether a recorder inside this recording has taken the process for itself. */
  belongsToAnother(env: Variables): boolean {
    return (env[RECORDER_VARIABLE] ?? this.address) !== this.address;
  }
}
