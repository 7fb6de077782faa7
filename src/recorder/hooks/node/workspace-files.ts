import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** Gives the path of a script from its URL or path, or nothing if the script is not the user's own. */
export type OwnFile = (script: string) => string | undefined;

export function workspaceFiles(workspace: string): OwnFile {
  const prefix = path.join(workspace, path.sep);
  return (script) => {
    if (script.includes('node_modules') && !workspace.includes('node_modules')) return undefined;
    const file = script.startsWith('file:///') ? fileURLToPath(script) : script;
    const isOwn = file.startsWith(prefix) && file !== __filename && !file.includes('node_modules', prefix.length);
    // Node names code from the command line as if it were a file, such as `[eval1]`.
    return isOwn && !file.endsWith(']') ? file : undefined;
  };
}
