import os from 'node:os';
import path from 'node:path';
import type { IgnoredLog } from '../webview/protocol';

/** Where recordings go, and where logs are tailed with no set-up. */
export const LOG_FOLDER = '.cacheblame';

/** What the settings name for one workspace folder or, with no folder open, for none. */
export interface NamedLogs {
  root?: string;
  byUser: string[];
  byWorkspace: string[];
}

/** The glob for a folder's recordings. */
export function recordingsIn(root: string): string {
  return path.join(root, LOG_FOLDER, '*.jsonl');
}

/** Makes absolute sources of the settings. A workspace's settings come with its files, so they may not reach outside it. */
export function resolveLogs(named: NamedLogs[]): { sources: string[]; ignored: IgnoredLog[] } {
  const roots = named.flatMap(({ root }) => root ?? []);
  const sources = new Set<string>();
  const ignored = new Map<string, IgnoredLog['reason']>();
  for (const { root, byUser, byWorkspace } of named) {
    for (const name of [...byUser, ...byWorkspace]) {
      const excludes = name.startsWith('!');
      const expanded = expand(name.slice(excludes ? 1 : 0), root, roots);
      const source = path.resolve(root ?? '', expanded);
      // A glob can climb out through its braces, which resolving does not see.
      const inside = roots.some((folder) => isInside(folder, source)) && !/[{,(|]\.\.[,})|\\/]/.test(source);
      if (!root && !path.isAbsolute(expanded)) ignored.set(name, 'no-folder');
      else if (/\$\{.*\}/.test(expanded)) ignored.set(name, 'unknown-variable');
      else if (excludes) sources.add(`!${source}`);
      else if (inside || byUser.includes(name)) sources.add(source);
      else ignored.set(name, 'outside');
    }
  }
  return { sources: [...sources], ignored: [...ignored].map(([name, reason]) => ({ name, reason })) };
}

/** Fills in `~` and the editor's usual variables. One that has no value stays as it is. */
function expand(name: string, root: string | undefined, roots: string[]): string {
  return name.replace(/^~(?=$|[\\/])/, os.homedir).replace(/\$\{(\w+)(?::([^}]*))?\}/g, (whole, kind, argument) => {
    const folder = argument === undefined ? root : roots.find((each) => path.basename(each) === argument);
    const values: Record<string, string | undefined> = {
      workspaceFolder: folder,
      userHome: os.homedir(),
      env: process.env[String(argument)],
    };
    return Object.hasOwn(values, String(kind)) ? (values[String(kind)] ?? whole) : whole;
  });
}

export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** The workspace folder that holds a file, or else the first. */
export function rootOf(file: string, roots: string[]): string | undefined {
  return roots.find((root) => isInside(root, file)) ?? roots[0];
}
