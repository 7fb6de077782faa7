/** The environment variables that load the hooks, and that keep a hooked program away from the proxies. */

import fs from 'node:fs';
import path from 'node:path';
import { isRuntime, type LaunchSettings, writeLaunchers } from './launchers';
import { type ChildChanges, RECORDER_VARIABLE, REPLAY_VARIABLE, type Variables, type Welcome } from './protocol';
import { quote } from './quote';

/** A variable that has another value for programs that have no hook. */
export interface Redirect {
  name: string;
  original: string | undefined;
  proxied: string;
}

export interface VariableOptions {
  /** Holds `hook.js` and `python/`. */
  hooksFolder: string;
  address: string;
  replaying: boolean;
  redirects: Redirect[];
}

/** The start of an assignment before a shell command. An empty value is left alone. */
const ASSIGNMENT =
  /(?=NODE_OPTIONS=|PYTHONPATH=)(?<=(?:^|[;&|\n])\s*(?:(?:export|env|\w+=\S*)\s+)*)(NODE_OPTIONS|PYTHONPATH)=(?=[^\s;&|])(?!""|'')/g;
/** May be one of the options with which Python ignores `PYTHONPATH` or `sitecustomize`. launch.py finds out. */
const ISOLATING = /^-[A-Za-z]*[EIS]/;

export class HookVariables {
  private readonly settings: LaunchSettings;
  private readonly redirects: Redirect[];
  private readonly launchers: string | undefined;

  constructor(env: Variables, { hooksFolder, address, replaying, redirects }: VariableOptions) {
    const pythonFolder = path.join(hooksFolder, 'python');
    this.redirects = redirects;
    this.settings = {
      address,
      flags: replaying ? { [REPLAY_VARIABLE]: '1' } : {},
      nodeOption: `--require "${path.join(hooksFolder, 'hook.js').replace(/["\\]/g, '\\$&')}"`,
      pythonFolder,
      isolatedPython: ['-E', '-S', path.join(pythonFolder, 'cacheblame_launch.py')],
    };
    this.launchers = writeLaunchers(env, this.settings);
  }

  /** A hooked process gets its own values back, so that its calls go where they would go with no recorder. */
  forHookedProcess(env: Variables): Welcome['env'] {
    const untouched = this.redirects.filter(({ name, proxied }) => env[name] === proxied);
    const own = Object.fromEntries(untouched.map(({ name, original }) => [name, original ?? null]));
    const PATH = this.withoutLaunchers(env.PATH)?.join(path.delimiter);
    return PATH === env.PATH ? own : { ...own, PATH: PATH ?? null };
  }

  /** A child may be any kind of program, so it gets both the hooks and the proxies. */
  forChild(env: Variables, argv?: string[]): ChildChanges {
    const untouched = this.redirects.filter(({ name, original }) => env[name] === original);
    const proxied = Object.fromEntries(untouched.map(({ name, proxied }) => [name, proxied]));
    const wanted = { ...this.loading(env, argv?.[0]), ...proxied };
    return {
      env: Object.fromEntries(Object.entries(wanted).filter(([name, value]) => env[name] !== value)),
      argv: argv && this.keepingHooks(argv, { ...env, ...wanted }),
    };
  }

  /** Whether a recorder inside this recording has taken the process for itself. */
  belongsToAnother(env: Variables): boolean {
    return (env[RECORDER_VARIABLE] ?? this.settings.address) !== this.settings.address;
  }

  removeLaunchers(): void {
    if (this.launchers) fs.rmSync(this.launchers, { recursive: true, force: true });
  }

  /** The variables to change so that a process with this environment loads its hook. */
  private loading(env: Variables, program = ''): Record<string, string> {
    const { address, flags, nodeOption, pythonFolder } = this.settings;
    const changes: Record<string, string> = { [RECORDER_VARIABLE]: address, ...flags };
    // The hook comes first, so that the user's own preloads, and the SDKs that those import, find it in place.
    if (!env.NODE_OPTIONS?.includes(nodeOption))
      changes.NODE_OPTIONS = [nodeOption, env.NODE_OPTIONS].filter(Boolean).join(' ');
    // An empty entry would stand for the current folder.
    if (env.PYTHONPATH?.split(path.delimiter)[0] !== pythonFolder)
      changes.PYTHONPATH = [pythonFolder, env.PYTHONPATH].filter(Boolean).join(path.delimiter);
    // Node and Python need no launcher here, so they start as they would with no recorder.
    const folders = this.withoutLaunchers(env.PATH);
    if (folders && this.launchers)
      changes.PATH = (isRuntime(program) ? folders : [this.launchers, ...folders]).join(path.delimiter);
    return changes;
  }

  private withoutLaunchers(list: string | undefined): string[] | undefined {
    return list?.split(path.delimiter).filter((folder) => folder !== this.launchers);
  }

  /** Rewrites a command that would unload the hook, and that may name its program by a path, past the launchers. */
  private keepingHooks(command: string[], env: Variables): string[] {
    const [program = '', ...args] = command;
    const name = path.basename(program);
    const { nodeOption, pythonFolder, isolatedPython } = this.settings;
    const first = args.find((argument) => ISOLATING.test(argument) || /^-[cm]$|\.py$/.test(argument));
    if (isRuntime(name) && name !== 'node' && ISOLATING.test(first ?? ''))
      return args.includes(isolatedPython[2] as string) ? command : [program, ...isolatedPython, ...args];
    if (name === 'env') return [program, ...this.argumentsOfEnv(args, env)];
    const [flag, script] = args;
    if (!/^(ba|da|z)?sh$/.test(name) || flag !== '-c' || !script) return command;
    // Past a quote or a here-document, only a shell can tell an assignment from text.
    const plainEnd = script.search(/['"`\\]|<<|$/);
    const kept = script.replace(ASSIGNMENT, (assignment, variable: string, at: number) => {
      const addition = variable === 'PYTHONPATH' ? `${pythonFolder}:` : `${nodeOption} `;
      return at < plainEnd ? assignment + quote(addition) : assignment;
    });
    return command.with(2, kept);
  }

  private argumentsOfEnv(args: string[], inherited: Variables): string[] {
    const start = args[0] === '-i' ? 1 : 0;
    const end = args.findIndex((argument, at) => at >= start && !/^\w+=/.test(argument));
    if (end < 0 || args[end]?.startsWith('-')) return args;
    const assigned = args.slice(start, end).map((assignment) => assignment.split(/=(.*)/s, 2));
    const { env, argv = [] } = this.forChild(
      { ...(!start && inherited), ...Object.fromEntries(assigned) },
      args.slice(end),
    );
    return [...args.slice(0, end), ...Object.entries(env).map((pair) => pair.join('=')), ...argv];
  }
}
