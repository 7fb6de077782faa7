/** Lays text out for a terminal. Only terminal output imports this file, as its libraries are slow to load. */

import widthOf from 'string-width';
import wrapAnsi from 'wrap-ansi';

export { widthOf };

/** Breaks visible text at spaces. A long word, such as a path, stays whole so that a terminal can link it. */
export function wrap(text: string, width: number): string[] {
  return widthOf(text) <= width ? [text] : wrapAnsi(text, width).split('\n');
}

/** Breaks a line that is too wide at its spaces, and indents the rest of it. */
export function fold(line: string, width: number): string[] {
  if (widthOf(line) <= width) return [line];
  const indent = /^ */.exec(line)![0];
  return wrap(line.trimStart(), width - indent.length - 2).map((part, at) => indent + (at ? '  ' : '') + part);
}

/** Pads the cells so that the columns line up. The first `left` columns are aligned left, and the others right. */
export function table(rows: string[][], left: number): string[] {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(cell));
  const pad = (cell: string, at: number) => {
    const gap = ' '.repeat((widths[at] ?? 0) - widthOf(cell));
    return at < left ? cell + gap : gap + cell;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}
