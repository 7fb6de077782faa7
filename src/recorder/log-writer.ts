import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

/** A new log in a workspace's `.cacheblame` folder. The file appears with its first line. */
export class LogWriter {
  readonly path: string;
  /** The calls that could not be written, and why the last one could not. */
  lost?: { calls: number; reason: string };
  private mayEndMidLine = false;

  /** Throws if the folder cannot be made, so that nobody pays for a run that records nothing. */
  constructor(workspace: string, subfolder = '') {
    const time = new Date().toISOString().slice(0, 19).replaceAll(':', '-');
    this.path = path.resolve(workspace, '.cacheblame', subfolder, `${time}-${randomBytes(2).toString('hex')}.jsonl`);
    this.makeFolder();
  }

  /** Synchronous, so that lines never interleave and none waits in memory for a kill. Never throws. */
  append(line: () => string | undefined): void {
    try {
      const text = line();
      if (text === undefined) return;
      this.makeFolder();
      fs.appendFileSync(this.path, `${this.mayEndMidLine ? '\n' : ''}${text}\n`, { mode: 0o600 });
      this.mayEndMidLine = false;
    } catch (error) {
      this.mayEndMidLine = true;
      this.lost = {
        calls: (this.lost?.calls ?? 0) + 1,
        reason: error instanceof Error ? error.message : String(error),
      };
    }
  }

  private makeFolder(): void {
    const ignore = path.join(path.dirname(this.path), '.gitignore');
    if (fs.existsSync(ignore)) return;
    fs.mkdirSync(path.dirname(ignore), { recursive: true, mode: 0o700 });
    fs.writeFileSync(ignore, '# Logs hold whole prompts.\n*\n');
  }
}
