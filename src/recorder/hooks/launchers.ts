/**
 * A script may replace `PYTHONPATH` or `NODE_OPTIONS`, and so unload the hooks. A launcher has the name of a program
 * such as `python`, and comes first on `PATH`. It puts the hooks back, and then becomes the real program.
 */

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { RECORDER_VARIABLE, type Variables } from './protocol';
import { quote } from './quote';

const PYTHONS = ['python', 'python3', ...[10, 11, 12, 13, 14, 15, 16].map((minor) => `python3.${minor}`)];
/** These start Python by its whole path. Node's tools find `node` on `PATH`. */
const PYTHON_TOOLS = 'pytest uv uvx poetry pipenv pdm hatch uvicorn gunicorn fastapi flask streamlit celery'.split(' ');

export const isRuntime = (program: string) => /^(node|python(3(\.\d+)?)?)$/.test(path.basename(program));

export interface LaunchSettings {
  address: string;
  /** The other variables that a hook reads. */
  flags: Record<string, string>;
  nodeOption: string;
  pythonFolder: string;
  /** The arguments that start a Python whose options would keep it from loading the hook. */
  isolatedPython: string[];
}

/** Returns the folder of the launchers, or nothing where they cannot run. */
export function writeLaunchers(env: Variables, settings: LaunchSettings): string | undefined {
  if (process.platform === 'win32' || os.tmpdir().includes(path.delimiter)) return undefined;
  const folders = env.PATH?.split(path.delimiter) ?? [];
  // A script may ask whether a program is installed, so a missing program gets no launcher.
  const names = ['node', ...PYTHONS, ...PYTHON_TOOLS].filter((name) =>
    folders.some((folder) => fs.existsSync(path.join(folder, name))),
  );
  let folder: string | undefined;
  try {
    folder = fs.mkdtempSync(path.join(path.resolve(os.tmpdir()), 'cacheblame-bin-'));
    for (const name of names) {
      fs.writeFileSync(path.join(folder, name), launcher(name, folder, settings), { mode: 0o700 });
      // The temporary folder may be mounted so that nothing in it can run.
      fs.accessSync(path.join(folder, name), fs.constants.X_OK);
    }
    return folder;
  } catch {
    if (folder) fs.rmSync(folder, { recursive: true, force: true });
    return undefined;
  }
}

/**
 * The launcher first leaves `PATH`, because a version manager's shim would otherwise find it again, without end. It
 * leaves the variables of a recording inside this one alone.
 */
function launcher(name: string, folder: string, settings: LaunchSettings): string {
  const [own, address] = [quote(`:${folder}:`), quote(settings.address)];
  const [option, python] = [quote(settings.nodeOption), quote(settings.pythonFolder)];
  const flags = Object.entries(settings.flags).map(([flag, value]) => ` ${flag}=${quote(value)}`);
  const isolated = `for cacheblame_word; do
    case $cacheblame_word in -[cm] | *.py) break ;; --*) ;; -*[EIS]*) exec ${name} ${settings.isolatedPython.map(quote).join(' ')} "$@" ;; esac
  done`;
  // Unlike dash, Bash passes on variables with names such as `A-B`. With -p, it runs no file of the user's.
  return `#!${fs.existsSync('/bin/bash') ? '/bin/bash -p' : '/bin/sh'}
PATH=:$PATH:
while case $PATH in *${own}*) ;; *) false ;; esac; do PATH=\${PATH%%${own}*}:\${PATH#*${own}}; done
PATH=\${PATH#:}
PATH=\${PATH%:}
[ -n "$${RECORDER_VARIABLE}" ] || ${RECORDER_VARIABLE}=${address}
if [ "$${RECORDER_VARIABLE}" = ${address} ]; then
  case $NODE_OPTIONS in *${option}*) ;; *) NODE_OPTIONS=${option}\${NODE_OPTIONS:+ $NODE_OPTIONS} ;; esac
  case $PYTHONPATH: in ${python}:*) ;; *) PYTHONPATH=${python}\${PYTHONPATH:+:$PYTHONPATH} ;; esac
  export NODE_OPTIONS PYTHONPATH ${RECORDER_VARIABLE}${flags.join('')}
  ${PYTHONS.includes(name) ? isolated : ''}
fi
exec ${name} "$@"
`;
}
