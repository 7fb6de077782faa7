import { readFileSync, statSync } from 'node:fs';
import { dirname, join, win32 } from 'node:path';
import { asObject, type JsonObject, tryParse } from '../common/json';
import type { LogFile } from '../log/types';

const MAX_BYTES = 256 * 2 ** 20;

/** A JSON file that a log names. Only the log's own folder is looked in, whatever path the log gives. */
export function readSibling(file: LogFile, name: unknown): JsonObject | undefined {
  if (typeof name !== 'string' || !name.endsWith('.json')) return undefined;
  const path = join(dirname(file.path), win32.basename(name));
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_BYTES) return undefined;
    return asObject(tryParse(new TextDecoder().decode(readFileSync(path))));
  } catch {
    return undefined;
  }
}
