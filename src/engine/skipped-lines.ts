import type { LogFile, SkipReason } from '../log/types';
import type { Skipped } from './api';

/** The lines that were left out, under the names and numbers that they have now. */
export class SkippedLines {
  private readonly byFile = new Map<LogFile, { edition: number | undefined; lines: Skipped[] }>();

  add(file: LogFile, line: number, reason: SkipReason): void {
    const skipped = { file: file.path, line, reason };
    const known = this.byFile.get(file);
    if (known && known.edition === file.edition) known.lines.push(skipped);
    else this.byFile.set(file, { edition: file.edition, lines: [skipped] });
  }

  remove(file: LogFile, reason: SkipReason): void {
    const known = this.byFile.get(file);
    if (known) known.lines = known.lines.filter((skipped) => skipped.reason !== reason);
  }

  /** A file that was deleted or written again no longer has its old lines. */
  list(): Skipped[] {
    const present = [...this.byFile].filter(([file, { edition }]) => edition !== undefined && edition === file.edition);
    for (const [file, { lines }] of present) for (const skipped of lines) skipped.file = file.path;
    return present.flatMap(([, { lines }]) => lines);
  }
}
