import { lowerBound, requestNumber, type Rows, type Subset } from '../rows';

export type Axis = 'turns' | 'time';

/** The rows that pass the filters, placed along the axis. A "position" is an index into its arrays. */
export interface Series {
  rows: Rows;
  subset: Subset;
  axis: Axis;
  row: Uint32Array;
  x: Float64Array;
  /** The ends of the axis, and the usual distance between neighbours. */
  min: number;
  max: number;
  step: number;
  /** Side calls get a lane of their own, unless there is nothing else. */
  hasSideLane: boolean;
  /** A filter by cause hides requests that kept the cache alive, so the gaps that it leaves are not pauses. */
  showsPauses: boolean;
}

/** A short log starts at the left with bars of a usual width, and grows to the right. */
const MIN_SLOTS = 16;

export function buildSeries(rows: Rows, subset: Subset, axis: Axis): Series {
  const { side, time } = rows.columns;
  // The subset may be a moment newer than the rows.
  const row = subset.shown?.subarray(0, lowerBound(subset.shown, rows.length)) ?? new Uint32Array(rows.length);
  const count = row.length;
  let sideCount = 0;
  for (let position = 0; position < count; position++) {
    if (!subset.shown) row[position] = position;
    if (side[row[position]!] === 1) sideCount++;
  }
  const x = new Float64Array(count);
  const hasSideLane = sideCount > 0 && sideCount < count;
  const common = { rows, subset, row, x, hasSideLane, showsPauses: subset.filter.cause === undefined };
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

export function positionOf(series: Series, row: number): number {
  const position = lowerBound(series.row, row);
  return series.row[position] === row ? position : -1;
}

/** The number that users see for the request at a position. */
export function numberAt(series: Series, position: number): number {
  return requestNumber(series.subset, series.row[position] ?? -1) ?? NaN;
}
