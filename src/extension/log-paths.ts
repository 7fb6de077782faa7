import os from 'node:os';
import path from 'node:path';

/** Where recordings go, and where logs are tailed with no set-up. */
export const LOG_FOLDER = '.cacheblame';

/** What the settings name for one workspace folder or, with no folder open, for none. */
export interface NamedLogs {
  root?: string;
  byUser: string[];
  byWorkspace: string[];
}

/** A workspace's settings come with its files, so they may not reach outside it. */
export function resolveLogs(named: NamedLogs[]): { sources: string[]; refused: string[] } {
  const roots = named.flatMap(({ root }) => root ?? []);
  const sources = new Set<string>();
  const refused = new Set<string>();
  for (const { root, byUser, byWorkspace } of named) {
    for (const name of [...byUser, ...byWorkspace]) {
      const expanded = name.replace(/^~(?=$|[\\/])/, os.homedir);
      if (!root && !path.isAbsolute(expanded)) continue;
      const source = path.resolve(root ?? '', expanded);
      // A glob can climb out through its braces, which resolving does not see.
      const inside = roots.some((folder) => isInside(folder, source)) && !/[{,(|]\.\.[,})|\\/]/.test(source);
      if (inside || byUser.includes(name)) sources.add(source);
      else refused.add(name);
    }
  }
  return { sources: [...sources], refused: [...refused] };
}

export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}
