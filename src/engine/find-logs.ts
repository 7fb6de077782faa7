import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { FoundLog } from './api';

/** The logs of these workspace folders, newest first. */
export async function findLogs(roots: string[]): Promise<FoundLog[]> {
  const found: FoundLog[] = [];
  for (const root of roots) {
    const folder = join(root, '.cacheblame');
    for (const name of await readdir(folder).catch(() => [])) {
      const path = join(folder, name);
      const stats = name.endsWith('.jsonl') ? await stat(path).catch(() => undefined) : undefined;
      if (stats) found.push({ path, related: [], origin: 'workspace', modified: stats.mtimeMs, size: stats.size });
    }
  }
  return found.sort((a, b) => b.modified - a.modified);
}
