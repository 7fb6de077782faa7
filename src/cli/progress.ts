import type { Reading } from '../engine/api';
import { percent } from '../wording/numbers';
import { STDERR, terminalAt } from './output';

const QUIET_MS = 400;
const REDRAW_MS = 100;

/** One line on the terminal's standard error, shown only once the work has run long enough to wonder about. */
export class Progress {
  private due = Date.now() + QUIET_MS;
  private shown = false;

  show(text: () => string): void {
    if (Date.now() < this.due) return;
    const terminal = process.env.TERM === 'dumb' ? undefined : terminalAt(STDERR);
    terminal?.write(`\r${text()}\x1b[K`);
    this.shown = terminal !== undefined;
    this.due = terminal ? Date.now() + REDRAW_MS : Number.POSITIVE_INFINITY;
  }

  clear(): void {
    if (this.shown) process.stderr.write('\r\x1b[K');
    this.shown = false;
  }
}

export function describeReading({ logs, analysed }: Reading): string {
  if (analysed !== undefined) return `Analysing in time order: ${percent(analysed)}`;
  const megabytes = (field: 'bytesRead' | 'bytesTotal') =>
    Math.round(logs.reduce((sum, log) => sum + log[field], 0) / 1e6);
  const [read, total] = [megabytes('bytesRead'), megabytes('bytesTotal')];
  return total > read
    ? `Reading: ${read} of ${total} MB (${Math.floor((100 * read) / total)}%)`
    : `Reading: ${read} MB`;
}
