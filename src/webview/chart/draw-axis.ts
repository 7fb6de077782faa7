import { t } from '@vscode/l10n';
import { duration, exact } from '../../wording/numbers';
import { clock } from '../clock';
import type { Palette } from './palette';
import type { Scene } from './scene';
import { numberAt } from './series';

const TIME_LABEL_SPACING = 90;
const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const timeSteps = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
].sort((a, b) => a - b);

/** The next round number: one of `steps` times a power of ten. */
export function roundUp(value: number, steps = [1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10]): number {
  if (value <= 0) return 0;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * (steps.find((step) => step * power >= value) ?? 10);
}

const wholeStep = (least: number) => roundUp(Math.max(1, least), [1, 2, 5, 10]);

export function drawAxis(context: CanvasRenderingContext2D, scene: Scene, palette: Palette): void {
  const { series, range, left, right } = scene;
  const floor = scene.lanes.side.bottom;
  context.fillStyle = palette.muted;
  context.textAlign = 'center';
  for (const { x, label } of ticksOf(scene)) {
    const pixel = scene.toPixel(x);
    if (pixel >= left && pixel + context.measureText(label).width / 2 <= right + 4)
      context.fillText(label, pixel, floor + 11);
  }
  // When zoomed in, a thumb shows which part of the log is in view.
  const share = (range.end - range.start) / (series.max - series.min);
  if (share > 0.999) return;
  const width = Math.max(12, share * (right - left));
  const progress = (range.start - series.min) / (series.max - series.min - (range.end - range.start));
  context.fillStyle = palette.grid;
  context.fillRect(left, scene.height - 2, right - left, 2);
  context.fillStyle = palette.focus;
  context.fillRect(left + progress * (right - left - width), scene.height - 2, width, 2);
}

function ticksOf({ series, range, left, right, first, last }: Scene): { x: number; label: string }[] {
  const spacing = series.axis === 'time' ? TIME_LABEL_SPACING : 14 + 12 * String(series.rows.length).length;
  const least = ((range.end - range.start) * spacing) / (right - left);
  const ticks = [];
  if (series.axis === 'turns') {
    const step = wholeStep(least);
    for (let position = Math.ceil((first + 1) / step) * step - 1; position < last; position += step) {
      ticks.push({ x: series.x[position]!, label: exact(numberAt(series, position)) });
    }
    return ticks;
  }
  const step = timeSteps.find((ms) => ms >= least) ?? wholeStep(least / DAY) * DAY;
  const zone = new Date(range.start).getTimezoneOffset() * MINUTE;
  for (let x = Math.ceil((range.start - zone) / step) * step + zone; x < range.end; x += step) {
    ticks.push({ x, label: clock(x, (x - zone) % DAY === 0 ? 'day' : step < MINUTE ? 'second' : 'minute') });
  }
  return ticks;
}

/** Pauses that outlast the cache and, by time, a band under the bars for as long as an entry is alive. */
export function drawPauses(context: CanvasRenderingContext2D, scene: Scene, palette: Palette): void {
  const { series, toPixel } = scene;
  const { time, lifetimeMs } = series.rows.columns;
  const { top, bottom } = scene.lanes.main;
  const byTime = series.axis === 'time';
  if (!byTime && scene.barWidth < 3) return;
  let [aliveFrom, aliveUntil, previous, labelledUntil] = [NaN, NaN, NaN, -Infinity];
  const drawLifetime = () => {
    if (!byTime || Number.isNaN(aliveUntil)) return;
    const from = Math.max(0, toPixel(aliveFrom));
    context.fillStyle = palette.read;
    context.fillRect(from, bottom + 2, Math.max(1, Math.min(scene.right, toPixel(aliveUntil)) - from), 2);
  };
  const drawPause = (from: number, to: number, idleMs: number) => {
    const label = t('idle {0}', duration(idleMs));
    const half = context.measureText(label).width / 2 + 3;
    const middle = (from + to) / 2;
    context.fillStyle = byTime ? palette.grid : palette.muted;
    context.globalAlpha = byTime ? 0.45 : 1;
    if (byTime) context.fillRect(from, top, to - from, bottom - top);
    else for (let y = top + 14; y < bottom; y += 5) context.fillRect(Math.floor(middle), y, 1, 2);
    context.globalAlpha = 1;
    if (middle - half < labelledUntil || (byTime && to - from < 12)) return;
    labelledUntil = middle + half;
    context.fillStyle = palette.surface;
    context.fillRect(middle - half, top + 1, 2 * half, 12);
    context.fillStyle = palette.muted;
    context.textAlign = 'center';
    context.fillText(label, middle, top + 7.5);
  };
  for (
    let position = Math.max(0, scene.first - 1);
    position < Math.min(scene.last + 1, series.row.length);
    position++
  ) {
    const row = series.row[position]!;
    const now = time[row]!;
    if (now > aliveUntil) {
      drawLifetime();
      const [from, to] = [toPixel(byTime ? aliveUntil : series.x[position - 1]!), toPixel(series.x[position]!)];
      if (to - from >= 2) drawPause(Math.max(from, scene.left), Math.min(to, scene.right), now - previous);
      aliveUntil = NaN;
    }
    if (Number.isNaN(aliveUntil)) [aliveFrom, aliveUntil] = [now, now + lifetimeMs[row]!];
    else if (now + lifetimeMs[row]! > aliveUntil) aliveUntil = now + lifetimeMs[row]!;
    previous = now || previous;
  }
  drawLifetime();
}
