import type { Filter, RowColumn, RowPage } from '../engine/api';

/** The page's copy of the timeline's data. A new value shares its arrays with the one before. */
export interface Rows {
  generation: number;
  length: number;
  columns: RowPage['columns'];
}

/** The indexes of the rows that a filter lets through, in order. Where there is no list, all rows pass. */
export interface Subset {
  filter: Filter;
  shown?: Uint32Array;
  /** The rows of the shown run, whatever else the filter says. */
  inRun?: Uint32Array;
}

/** A request is numbered within its run, so that it has the same number in a replay. */
export function requestNumber({ inRun }: Subset, row: number): number | undefined {
  const at = inRun ? lowerBound(inRun, row) : row;
  return row < 0 || (inRun && inRun[at] !== row) ? undefined : at + 1;
}

/** The first index of a sorted array whose value is at least `value`. */
export function lowerBound(sorted: ArrayLike<number>, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Adds a page, whose rows replace those from its first on. */
export function withPage(rows: Rows | undefined, page: RowPage & { generation: number }): Rows {
  const length = page.from + page.columns.id.length;
  const columns = { ...page.columns };
  for (const name of Object.keys(columns) as RowColumn[]) {
    let column = rows?.columns[name] ?? new Float64Array();
    if (column.length < length) {
      const grown = new Float64Array(Math.max(page.total, 2 * length));
      grown.set(column);
      column = grown;
    }
    column.set(page.columns[name], page.from);
    columns[name] = column;
  }
  return { generation: page.generation, length, columns };
}

export function rowOf(rows: Rows, id: number | undefined): number {
  return id === undefined ? -1 : rows.columns.id.subarray(0, rows.length).indexOf(id);
}

export function valuesAt(rows: Rows, row: number): Record<RowColumn, number> {
  const entries = Object.entries(rows.columns).map(([name, column]) => [name, column[row] ?? NaN]);
  return Object.fromEntries(entries) as Record<RowColumn, number>;
}
