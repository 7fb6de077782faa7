import { Mark } from '../common/marks';
import type { RowPage } from '../engine/api';

const BARS = '▁▂▃▄▅▆▇█';

export interface Spark {
  /** A bar for the hit ratio, or `?` where that is unknown. */
  bar: string;
  fault: boolean;
}

/**
 * The hit ratio over time in at most `width` cells, each weighted by tokens. Side calls without a fault are left out:
 * most are too small to cache, and would make a healthy log look broken.
 */
export function sparkline({ columns }: RowPage, width: number): Spark[] {
  const all = Array.from(columns.side.keys());
  const main = all.filter((row) => columns.side[row] !== 1 || columns.mark[row] === Mark.fault);
  const rows = main.length > 0 ? main : all;
  const cells = Math.min(rows.length, width);
  const start = (cell: number) => Math.floor((cell * rows.length) / cells);
  return Array.from({ length: cells }, (_, cell) => {
    const inCell = rows.slice(start(cell), start(cell + 1));
    const bar = BARS[Math.min(BARS.length - 1, Math.floor((ratioOf(columns, inCell) ?? Number.NaN) * BARS.length))];
    return { bar: bar ?? '?', fault: inCell.some((row) => columns.mark[row] === Mark.fault) };
  });
}

/** The hit ratio of those rows whose counts are known or predicted. */
export function ratioOf(columns: RowPage['columns'], rows: Iterable<number>): number | null {
  let [input, read] = [0, 0];
  for (const row of rows) {
    const [size = 0, hit = 0] = [columns.input[row], columns.cacheRead[row]];
    if (Number.isNaN(size + hit)) continue;
    input += size;
    read += hit;
  }
  return input > 0 ? read / input : null;
}
