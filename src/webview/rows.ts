import type { RowColumn, RowPage } from '../engine/api';

/** What the `mark` column holds. */
export const Mark = { none: 0, divergence: 1, note: 2, fault: 3 } as const;

/** The page's copy of the timeline's data. A new value shares its arrays with the one before. */
export interface Rows {
  generation: number;
  length: number;
  columns: RowPage['columns'];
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
