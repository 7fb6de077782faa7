import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { linesOf } from './lines';

const PRIVATE = 0o600;

/** A new log in a workspace's `.cacheblame` folder. The file appears with its first line. */
export class RecordingFile {
  readonly path: string;
  /** For the hashes in every log of this folder, so that one key has one hash in all runs. */
  readonly salt: string;
  private mayEndMidLine = false;

  /** Throws if the folder cannot be written, so that nobody pays for a run that records nothing. */
  constructor(workspace: string, subfolder = '') {
    const time = new Date().toISOString().slice(0, 19).replaceAll(':', '-');
    this.path = path.resolve(workspace, '.cacheblame', subfolder, `${time}-${randomBytes(2).toString('hex')}.jsonl`);
    this.makeFolder();
    fs.accessSync(path.dirname(this.path), fs.constants.W_OK);
    const saltFile = path.join(path.dirname(this.path), '.salt');
    // Two recordings that start together both append, and both read the first one's salt.
    if (!fs.existsSync(saltFile)) fs.appendFileSync(saltFile, randomBytes(16).toString('hex'), { mode: PRIVATE });
    this.salt = fs.readFileSync(saltFile, 'utf8').slice(0, 32);
  }

  /** Synchronous, so that lines never interleave and none waits in memory for a kill. */
  append(line: string): void {
    const separator = this.mayEndMidLine ? '\n' : '';
    this.mayEndMidLine = true;
    this.makeFolder();
    fs.appendFileSync(this.path, `${separator}${line}\n`, { mode: PRIVATE });
    this.mayEndMidLine = false;
  }

  /** Edits the first `count` lines. The file is replaced only if one of them changes. */
  edit(count: number, editLine: (line: string) => string): void {
    const edited = new Map<number, string>();
    for (const [number, line] of linesOf(this.path)) {
      if (number > count) break;
      const result = editLine(line);
      if (result !== line) edited.set(number, result);
    }
    if (edited.size === 0) return;
    const copy = `${this.path}.tmp`;
    for (const [number, line] of linesOf(this.path)) {
      fs.appendFileSync(copy, `${edited.get(number) ?? line}\n`, { mode: PRIVATE });
    }
    fs.renameSync(copy, this.path);
  }

  private makeFolder(): void {
    const ignore = path.join(path.dirname(this.path), '.gitignore');
    if (fs.existsSync(ignore)) return;
    fs.mkdirSync(path.dirname(ignore), { recursive: true, mode: 0o700 });
    fs.writeFileSync(ignore, '# Logs hold whole prompts.\n*\n');
  }
}
