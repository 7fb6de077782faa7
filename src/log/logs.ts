import fs from 'node:fs';
import path from 'node:path';
import { tryParse } from '../common/json';
import type { LogFile, LogStatus, RecordSink } from './types';

export interface LogListener {
  open(file: LogFile): RecordSink;
  /** Called after each chunk, and when a status changes. */
  progress(): void;
  /** Everything known has been read. */
  settled(): void;
}

/** Reads files and folders of JSON lines. */
export class Logs {
  private readonly known = new Map<string, LogStatus>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly listener: LogListener) {}

  async open(sources: string[], options: { follow: boolean }): Promise<void> {
    this.close();
    const readers = sources.flatMap(expand).map((file) => this.reader(file));
    const readAll = () => {
      if (readers.map((read) => read()).includes(true)) this.listener.settled();
    };
    for (const read of readers) read();
    this.listener.settled();
    if (options.follow) this.timer = setInterval(readAll, 50);
  }

  cancel(): void {
    clearInterval(this.timer);
  }

  close(): void {
    this.cancel();
    this.known.clear();
  }

  statuses(): LogStatus[] {
    return [...this.known.values()];
  }

  private reader(file: string): () => boolean {
    const status: LogStatus = { path: file, state: 'missing', bytesRead: 0, bytesTotal: 0 };
    this.known.set(file, status);
    let bytes = Buffer.alloc(0);
    let sink: RecordSink | undefined;
    let line = 0;
    return () => {
      if (file === '-' ? sink : (fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) <= bytes.length) return false;
      bytes = fs.readFileSync(file === '-' ? 0 : file);
      sink ??= this.listener.open({
        path: file,
        recordAt: (place) => tryParse(bytes.toString('utf8', place.offset, place.offset + place.length)),
      });
      for (let offset = status.bytesRead; offset < bytes.length; offset = status.bytesRead) {
        const end = bytes.indexOf(10, offset);
        const text = bytes.toString('utf8', offset, end < 0 ? bytes.length : end);
        const value = tryParse(text);
        if (end < 0 && value === undefined) break;
        status.bytesRead = end < 0 ? bytes.length : end + 1;
        line++;
        if (value !== undefined) sink.record(value, { line, offset, length: status.bytesRead - offset });
        else if (text.trim()) sink.skip(line, 'not-json');
      }
      Object.assign(status, { state: 'ready', bytesTotal: bytes.length });
      sink.caughtUp?.();
      this.listener.progress();
      return true;
    };
  }
}

function expand(source: string): string[] {
  if (source === '-') return [source];
  if (!fs.statSync(source, { throwIfNoEntry: false })?.isDirectory()) return [path.resolve(source)];
  const names = fs.readdirSync(source, { recursive: true, encoding: 'utf8' });
  return names
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
    .map((name) => path.resolve(source, name));
}
