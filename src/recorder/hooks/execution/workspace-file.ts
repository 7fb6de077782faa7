import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

/** The version of a file that has been saved since the process began, and so may not be what the process loaded. */
const UNKNOWN_VERSION = '0'.repeat(12);

export function isOwnFile(file: string, workspace: string): boolean {
  const parts = path.relative(workspace, file).split(path.sep);
  return parts[0] !== '..' && !path.isAbsolute(parts[0] ?? '') && !parts.includes('node_modules');
}

/** A file of the workspace, as it was when a process first named it. */
export class WorkspaceFile {
  /** Relative to the workspace. */
  readonly name: string;
  readonly version: string;
  readonly text: string;
  readonly lines: string[];

  /** Throws if the file cannot be read. */
  constructor(file: string, workspace: string, processStart: number) {
    const bytes = fs.readFileSync(file);
    const { mtimeMs } = fs.statSync(file);
    const isChanged = processStart < mtimeMs && mtimeMs <= Date.now();
    this.name = path.relative(workspace, file).replaceAll(path.sep, '/');
    this.version = isChanged ? UNKNOWN_VERSION : createHash('sha1').update(bytes).digest('hex').slice(0, 12);
    this.text = bytes.toString();
    this.lines = this.text.split('\n');
  }

  /** Lists lines as `"3-9,14"`. Blank lines and comments do not interrupt a range, which keeps the list short. */
  listLines(numbers: Iterable<number>): string {
    const ranges: [number, number][] = [];
    for (const line of [...new Set(numbers)].sort((a, b) => a - b)) {
      const last = ranges.at(-1);
      if (last && this.lines.slice(last[1], line - 1).every((text) => /^\s*($|#|\/\/)/.test(text))) last[1] = line;
      else ranges.push([line, line]);
    }
    return ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join();
  }
}
