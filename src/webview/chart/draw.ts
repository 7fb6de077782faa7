import { t } from '@vscode/l10n';
import { Mark } from '../../common/marks';
import { money, tokens } from '../../wording/numbers';
import { drawAxis, drawPauses, roundUp } from './draw-axis';
import type { Palette } from './palette';
import { type Bar, isShown, type Lane, type Scene } from './scene';

const MARK_SPACING = 7;

export function draw(context: CanvasRenderingContext2D, scene: Scene, palette: Palette): void {
  const { lanes } = scene;
  const format = scene.unit === 'money' ? money : tokens;
  const ceiling = roundUp(tallest(scene.main));
  context.font = palette.font;
  context.textBaseline = 'middle';
  const rule = (y: number, label: string) => {
    context.fillStyle = palette.grid;
    context.fillRect(scene.left, Math.round(y), scene.right - scene.left, 1);
    context.fillStyle = palette.muted;
    context.textAlign = 'right';
    context.fillText(label, scene.left - 6, y, scene.left - 6);
  };
  if (isShown(lanes.ratio)) {
    rule(lanes.ratio.top, '100%');
    rule(lanes.ratio.bottom, lanes.ratio.bottom - lanes.ratio.top > 14 ? '0%' : '');
  }
  rule(lanes.main.top, ceiling > 0 ? format(ceiling) : '');
  if (ceiling > 0 && lanes.main.bottom - lanes.main.top > 50)
    rule((lanes.main.top + lanes.main.bottom) / 2, format(ceiling / 2));
  rule(lanes.main.bottom, '');
  if (isShown(lanes.side)) {
    rule(lanes.side.bottom, '');
    context.fillText(t('side calls'), scene.left - 3, (lanes.side.top + lanes.side.bottom) / 2, scene.left - 3);
  }
  drawAxis(context, scene, palette);

  context.save();
  context.beginPath();
  context.rect(scene.left, 0, scene.right - scene.left + 4, scene.height);
  context.clip();
  drawBars(context, scene, palette, scene.main, lanes.main, ceiling);
  // Side calls share the main scale, and shrink only if they would not fit.
  const sideCeiling = (ceiling * (lanes.side.bottom - lanes.side.top)) / (lanes.main.bottom - lanes.main.top);
  drawBars(context, scene, palette, scene.side, lanes.side, Math.max(sideCeiling, tallest(scene.side)));
  if (scene.series.showsPauses) drawPauses(context, scene, palette);
  if (isShown(lanes.ratio)) drawRatio(context, scene, palette);
  drawMarks(context, scene, palette);
  context.restore();
}

function tallest(bars: Bar[]): number {
  return bars.reduce(
    (most, { parts, count }) => Math.max(most, (parts[0] + parts[1] + parts[2] + parts[3]) / count),
    0,
  );
}

function drawBars(
  context: CanvasRenderingContext2D,
  scene: Scene,
  palette: Palette,
  bars: Bar[],
  lane: Lane,
  ceiling: number,
): void {
  if (ceiling === 0) return;
  const width = scene.barWidth;
  const scale = (lane.bottom - lane.top) / ceiling;
  // Stripes tell written from read without colour, where a bar is wide enough to show them.
  const fills = [
    palette.read,
    (width >= 5 && stripes(context, palette)) || palette.written,
    palette.uncached,
    palette.output,
  ];
  const heights = new Float64Array(bars.length);
  fills.forEach((fill, part) => {
    context.fillStyle = fill;
    bars.forEach((bar, index) => {
      const below = Math.ceil(heights[index]!);
      heights[index]! += (bar.parts[part]! / bar.count) * scale;
      const top = Math.ceil(heights[index]!);
      if (top === below) return;
      context.globalAlpha = bar.predicted ? 0.6 : 1;
      context.fillRect(bar.x - (width >> 1), lane.bottom - top, width, top - below);
    });
  });
  context.globalAlpha = 1;
}

function stripes(context: CanvasRenderingContext2D, palette: Palette): CanvasPattern | null {
  const size = 6;
  const tile = new OffscreenCanvas(size, size);
  const pen = tile.getContext('2d');
  if (!pen) return null;
  pen.fillStyle = palette.written;
  pen.fillRect(0, 0, size, size);
  pen.fillStyle = palette.surface;
  pen.globalAlpha = 0.28;
  for (let x = 0; x < size; x++) pen.fillRect(x, size - 1 - x, 1, 1);
  return context.createPattern(tile, 'repeat');
}

function drawRatio(context: CanvasRenderingContext2D, scene: Scene, palette: Palette): void {
  const { top, bottom } = scene.lanes.ratio;
  const points = scene.main.flatMap((bar) =>
    bar.input > 0 ? { x: bar.x + 0.5, y: bottom + 0.5 - (bottom - top) * Math.min(1, bar.read / bar.input) } : [],
  );
  context.strokeStyle = context.fillStyle = palette.text;
  if (scene.barWidth <= 2 && points.length > 150) {
    // Upright strokes look the same as a dense line, and are far cheaper to paint than its joins.
    points.forEach(({ x, y }, index) => {
      const before = points[index - 1] ?? { x: x - 1, y };
      context.fillRect(x - 0.5, Math.floor(Math.min(y, before.y)), 1, Math.round(Math.abs(y - before.y)) + 1);
      if (x - before.x > 1) context.fillRect(before.x, Math.floor(before.y), x - before.x, 1);
    });
    return;
  }
  context.lineWidth = 1.25;
  context.lineJoin = 'round';
  context.beginPath();
  points.forEach(({ x, y }, index) => {
    // Across a gap the line holds its level: a slope would show ratios that no request had.
    const before = points[index - 1];
    if (before && x - before.x > 2 * scene.barWidth + 8) context.lineTo(x - scene.barWidth, before.y);
    context.lineTo(x, y);
  });
  context.stroke();
  if (scene.barWidth < 8 && points.length > 1) return;
  for (const { x, y } of points) {
    context.beginPath();
    context.arc(x, y, 2, 0, 2 * Math.PI);
    context.fill();
  }
}

/** A triangle for a fault, a ring for a note, a dot for a small divergence. Where they crowd, the more serious mark is drawn. */
function drawMarks(context: CanvasRenderingContext2D, scene: Scene, palette: Palette): void {
  const y = (scene.lanes.marks.top + scene.lanes.marks.bottom) / 2 - 1;
  // A side call's lesser misses would crowd out the main conversation's. They stay in its tooltip.
  const marked = [
    ...scene.main.filter((bar) => bar.mark > Mark.none),
    ...scene.side.filter((bar) => bar.mark === Mark.fault),
  ];
  const taken = new Uint8Array(scene.right + 2 * MARK_SPACING);
  context.lineWidth = 1.5;
  context.strokeStyle = palette.muted;
  for (const bar of marked.sort((a, b) => b.mark - a.mark || a.x - b.x)) {
    if (taken[bar.x] || (bar.mark === Mark.divergence && scene.barWidth < 3)) continue;
    taken.fill(1, Math.max(0, bar.x - MARK_SPACING), bar.x + MARK_SPACING + 1);
    const x = bar.x + (scene.barWidth % 2) / 2;
    context.fillStyle = bar.mark === Mark.fault ? palette.fault : palette.muted;
    context.beginPath();
    if (bar.mark === Mark.fault) {
      context.moveTo(x - 4.5, y - 3.5);
      context.lineTo(x + 4.5, y - 3.5);
      context.lineTo(x, y + 4.5);
    } else context.arc(x, y, bar.mark === Mark.note ? 3.25 : 1.5, 0, 2 * Math.PI);
    if (bar.mark === Mark.note) context.stroke();
    else context.fill();
  }
}
