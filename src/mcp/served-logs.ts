import fs from 'node:fs';
import { openLogs, type SessionOptions, startEngine } from '../cli/session';
import type { Engine } from '../engine/api';
import { PROJECT_FILE } from '../engine/reports/project-file';

/** Keeps the logs of the last question open, because the next question is usually about the same logs. */
export class ServedLogs {
  private current: { version: string | undefined; engine: Engine } | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: SessionOptions) {}

  /** Questions take turns, as another question could replace the engine. */
  use<T>(logs: string[], answer: (engine: Engine) => Promise<T>): Promise<T> {
    const result = this.queue.then(async () => answer(await this.open(logs)));
    this.queue = result.catch(() => undefined);
    return result;
  }

  private async open(logs: string[]): Promise<Engine> {
    const version = versionOf([...logs, ...this.settingsFiles]);
    if (this.current && version !== undefined && version === this.current.version) {
      // An agent edits the code between its questions.
      this.current.engine.sourcesChanged();
      return this.current.engine;
    }
    this.current?.engine.close();
    const { engine } = await startEngine(this.options);
    this.current = { version: undefined, engine };
    await openLogs(engine, logs);
    this.current.version = version;
    return engine;
  }

  private get settingsFiles(): string[] {
    return [PROJECT_FILE, this.options.prices ?? ''].filter((file) => fs.existsSync(file));
  }
}

/** None for a folder or a glob, which could have gained a file. */
function versionOf(files: string[]): string | undefined {
  const stats = files.map((file) => fs.statSync(file, { throwIfNoEntry: false }));
  if (!stats.every((one) => one?.isFile())) return undefined;
  return JSON.stringify([files, stats.map((one) => [one?.size, one?.mtimeMs])]);
}
