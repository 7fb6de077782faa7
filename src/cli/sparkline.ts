import type { RowPage } from '../engine/api';

const BARS = '▁▂▃▄▅▆▇█';
const FAULT = 3;

export interface Spark {
  /** A bar for the hit ratio, or `?` where that is unknown. */
  bar: string;
  fault: boolean;
}

/** The hit ratio over time in at most `width` cells, each weighted by tokens. */
export function sparkline({ columns }: RowPage, width: number): Spark[] {
  const rows = columns.input.length;
  const cells = Math.min(rows, width);
  return Array.from({ length: cells }, (_, cell) => {
    let [input, read, fault] = [0, 0, false];
    for (let row = Math.floor((cell * rows) / cells); row < Math.floor(((cell + 1) * rows) / cells); row++) {
      const [size = 0, hit = 0] = [columns.input[row], columns.cacheRead[row]];
      fault ||= columns.mark[row] === FAULT;
      if (Number.isNaN(size + hit)) continue;
      input += size;
      read += hit;
    }
    return { bar: BARS[Math.min(BARS.length - 1, Math.floor((read / input) * BARS.length))] ?? '?', fault };
  });
}
