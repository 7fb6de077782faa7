import type { Series } from './series';

/** How much of the axis is in view, and where that ends. With no end it follows the tail; with no zoom, all is in view. */
export type Zoom = { span: number; end?: number } | undefined;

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
