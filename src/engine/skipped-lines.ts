import type { LogFile, SkipReason } from '../log/types';
import type { Skipped } from './api';

/** The lines that were left out, under the names and numbers that they have now. */
export class SkippedLines {
  private readonly byFile = new Map<LogFile, { edition: number | undefined; lines: Omit<Skipped, 'file'>[] }>();

  add(file: LogFile, line: number, reason: SkipReason): void {
    const known = this.byFile.get(file);
    if (known && known.edition === file.edition) known.lines.push({ line, reason });
    else this.byFile.set(file, { edition: file.edition, lines: [{ line, reason }] });
  }

  remove(file: LogFile, reason: SkipReason): void {
    const known = this.byFile.get(file);
    if (known) known.lines = known.lines.filter((skipped) => skipped.reason !== reason);
  }

  /** A file that was deleted or written again no longer has its old lines. */
  list(): Skipped[] {
    return [...this.byFile].flatMap(([file, { edition, lines }]) =>
      edition !== undefined && edition === file.edition ? lines.map((line) => ({ file: file.path, ...line })) : [],
    );
  }
}
