import { lowerBound } from '../rows';
import type { Series } from './series';

/** How much of the axis is in view, and where that ends. With no end it follows the tail; with no zoom, all is in view. */
export type Zoom = { span: number; end?: number } | undefined;

/** A zoom whose end is measured from a request's time, so that it stays on the same bars when earlier requests arrive. */
export type AnchoredZoom = { span: number; end?: number; from?: number } | undefined;

export interface Range {
  start: number;
  end: number;
}

const MIN_STEPS = 6;

export function rangeOf(series: Series, zoom: Zoom): Range {
  const span = Math.min(zoom?.span ?? Infinity, series.max - series.min);
  const end = Math.max(series.min + span, Math.min(zoom?.end ?? Infinity, series.max));
  return { start: end - span, end };
}

export function anchored(series: Series, zoom: Zoom): AnchoredZoom {
  if (zoom?.end === undefined || series.axis === 'time') return zoom;
  const from = series.rows.columns.time[series.row[Math.floor(zoom.end) - 1] ?? -1] ?? NaN;
  return Number.isNaN(from) ? zoom : { span: zoom.span, end: zoom.end - firstPositionAt(series, from), from };
}

export function placed(series: Series, zoom: AnchoredZoom): Zoom {
  if (zoom?.end === undefined || zoom.from === undefined) return zoom;
  return { span: zoom.span, end: zoom.end + firstPositionAt(series, zoom.from) };
}

function firstPositionAt({ rows, row }: Series, time: number): number {
  return lowerBound(row, rows.columns.time.indexOf(time));
}

function zoomOf(series: Series, span: number, end: number): Zoom {
  if (span >= series.max - series.min) return undefined;
  return end >= series.max ? { span } : { span, end: Math.max(end, series.min + span) };
}

/** Scales the view by `factor`, keeping the point `anchor` of the axis in its place. */
export function scaled(series: Series, zoom: Zoom, factor: number, anchor: number): Zoom {
  const { start, end } = rangeOf(series, zoom);
  const span = Math.max((end - start) * factor, Math.min(MIN_STEPS * series.step, end - start));
  return zoomOf(series, span, anchor + ((end - anchor) * span) / (end - start));
}

/** Moves the view by a fraction of its width. */
export function panned(series: Series, zoom: Zoom, fraction: number): Zoom {
  const { start, end } = rangeOf(series, zoom);
  return zoomOf(series, end - start, end + fraction * (end - start));
}

/** The same zoom if the position is in view, or else one with it in the middle. */
export function showing(series: Series, zoom: Zoom, position: number): Zoom {
  const { start, end } = rangeOf(series, zoom);
  const x = series.x[position];
  return x === undefined || (x > start && x < end) ? zoom : zoomOf(series, end - start, x + (end - start) / 2);
}
