import { Mark, type Rows } from '../rows';

export type Axis = 'turns' | 'time';

/** Each is a value of the column of the same name. */
export interface Filters {
  conversation?: number;
  model?: number;
  cause?: number;
}

/** The rows that pass the filters, placed along the axis. A "position" is an index into its arrays. */
export interface Series {
  rows: Rows;
  axis: Axis;
  row: Uint32Array;
  x: Float64Array;
  /** The ends of the axis, and the usual distance between neighbours. */
  min: number;
  max: number;
  step: number;
  /** Side calls get a lane of their own, unless there is nothing else. */
  hasSideLane: boolean;
}

/** A short log starts at the left with bars of a usual width, and grows to the right. */
const MIN_SLOTS = 16;

export function buildSeries(rows: Rows, filters: Filters, axis: Axis): Series {
  const { conversation, model, cause, side, time } = rows.columns;
  const passing = new Uint32Array(rows.length);
  let count = 0;
  let sideCount = 0;
  for (let row = 0; row < rows.length; row++) {
    if (filters.conversation !== undefined && conversation[row] !== filters.conversation) continue;
    if (filters.model !== undefined && model[row] !== filters.model) continue;
    if (filters.cause !== undefined && cause[row] !== filters.cause) continue;
    passing[count++] = row;
    if (side[row] === 1) sideCount++;
  }
  const row = passing.subarray(0, count);
  const x = new Float64Array(count);
  const common = { rows, row, x, hasSideLane: sideCount > 0 && sideCount < count };
  const firstTimed = axis === 'time' ? row.find((index) => !Number.isNaN(time[index])) : undefined;
  if (firstTimed === undefined) {
    for (let position = 0; position < count; position++) x[position] = position + 0.5;
    return { ...common, axis: 'turns', min: 0, max: Math.max(count, MIN_SLOTS), step: 1 };
  }
  const first = time[firstTimed]!;
  let last = first;
  for (let position = 0; position < count; position++) {
    // A request with no time stands with the one before it.
    if (time[row[position]!]! > last) last = time[row[position]!]!;
    x[position] = last;
  }
  const step = usualGap(x);
  const margin = Math.max(step, (last - first) / 50);
  return { ...common, axis, min: first - margin, max: last + margin, step };
}

/** The lower quartile of a sample of the gaps, so that few bars overlap. */
function usualGap(x: Float64Array): number {
  const gaps: number[] = [];
  for (let at = 1; at < x.length; at += Math.ceil(x.length / 200))
    if (x[at]! > x[at - 1]!) gaps.push(x[at]! - x[at - 1]!);
  return gaps.sort((a, b) => a - b)[gaps.length >> 2] ?? 1000;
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

export function positionOf(series: Series, row: number): number {
  const position = lowerBound(series.row, row);
  return series.row[position] === row ? position : -1;
}

/** The next fault in that direction or, with no faults, the next note. It goes round the ends; -1 if there is none. */
export function nextBreak(series: Series, from: number, direction: 1 | -1): number {
  const count = series.row.length;
  const start = from < 0 && direction < 0 ? count : from;
  for (const wanted of [Mark.fault, Mark.note]) {
    for (let steps = 1; steps <= count; steps++) {
      const position = (start + steps * direction + count) % count;
      if (series.rows.columns.mark[series.row[position]!] === wanted) return position;
    }
  }
  return -1;
}
