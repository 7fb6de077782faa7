/** The environment variables that load the hooks, and that keep a hooked program away from the proxy. */

import path from 'node:path';
import { RECORDER_VARIABLE, REPLAY_VARIABLE, type Variables } from './protocol';

/** A variable that the proxy has changed for programs that have no hook. */
export interface Redirect {
  name: string;
  original: string | undefined;
  proxied: string;
}

/** The start of an assignment before a shell command. An empty value is left alone. */
const ASSIGNMENT =
  /(?=NODE_OPTIONS=|PYTHONPATH=)(?<=(?:^|[;&|\n])\s*(?:(?:export|env|\w+=\S*)\s+)*)(NODE_OPTIONS|PYTHONPATH)=(?=[^\s;&|])(?!""|'')/g;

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

  /**
   * A command such as `NODE_OPTIONS=--no-warnings node app.js`, which many npm scripts have, would unload the hook.
   * Returns the arguments with the hook put in front of such a value, for `sh -c` and for `env`.
   */
  keepingHooks(command: string[]): string[] {
    const [program = '', flag, script] = command;
    const name = path.basename(program);
    if (name === 'env') {
      const end = command.findIndex((argument, at) => at > 0 && !/^\w+=/.test(argument));
      return command.map((argument, at) => {
        const [, variable, value] = (at < end && /^(NODE_OPTIONS|PYTHONPATH)=(.*)/s.exec(argument)) || [];
        return variable ? `${variable}=${this.loading({ [variable]: value })[variable] ?? value}` : argument;
      });
    }
    if (!/^(ba|da|z)?sh$/.test(name) || flag !== '-c' || !script) return command;
    // Past a quote or a here-document, only a shell can tell an assignment from text.
    const plainEnd = script.search(/['"`\\]|<<|$/);
    const kept = script.replace(ASSIGNMENT, (assignment, variable: 'NODE_OPTIONS' | 'PYTHONPATH', at: number) => {
      const quoted = `'${this.additions[variable].replaceAll("'", "'\\''")}'`;
      return at < plainEnd ? assignment + quoted + (variable === 'PYTHONPATH' ? ':' : "' '") : assignment;
    });
    return command.with(2, kept);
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
