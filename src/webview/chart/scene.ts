/** Turns the rows in view into bars. Where they crowd, one bar stands for a column two pixels wide. */

import { Mark } from '../../common/marks';
import { lowerBound } from '../rows';
import type { Series } from './series';
import type { Range } from './zoom';

export type Unit = 'tokens' | 'money';

export interface Lane {
  top: number;
  bottom: number;
}

export interface Bar {
  x: number;
  /** The request that stands for the column: its worst break, or else its last. */
  position: number;
  count: number;
  /** Sums of read, written, uncached and output. */
  parts: [number, number, number, number];
  /** Tokens, over the requests that report their reads. */
  read: number;
  input: number;
  mark: number;
  lost: number;
  predicted: boolean;
}

export interface Scene {
  series: Series;
  range: Range;
  unit: Unit;
  left: number;
  right: number;
  height: number;
  lanes: Record<'ratio' | 'marks' | 'main' | 'side', Lane>;
  /** The positions in view: `first` up to but not including `last`. */
  first: number;
  last: number;
  barWidth: number;
  main: Bar[];
  side: Bar[];
  toPixel(this: void, x: number): number;
}

const GUTTER = 46;
const AXIS_HEIGHT = 18;
/** A lower chart gives all its height to the bars: it has no lane for the hit ratio or for side calls. */
const MIN_HEIGHT_FOR_LANES = 110;
const MIN_BAR_WIDTH = 2;
const MAX_BAR_WIDTH = 44;

export function buildScene(series: Series, range: Range, unit: Unit, width: number, height: number): Scene {
  const [left, right] = [GUTTER, Math.max(GUTTER + 1, width - 4)];
  const scale = (right - left) / (range.end - range.start);
  const slot = series.step * scale;
  const scene: Scene = {
    series,
    range,
    unit,
    left,
    right,
    height,
    lanes: lanesOf(height, series.hasSideLane),
    first: lowerBound(series.x, range.start - series.step / 2),
    last: lowerBound(series.x, range.end + series.step / 2),
    barWidth: Math.min(MAX_BAR_WIDTH, Math.max(MIN_BAR_WIDTH, Math.floor(slot * 0.8))),
    main: [],
    side: [],
    toPixel: (x) => left + (x - range.start) * scale,
  };
  addBars(scene, slot < MIN_BAR_WIDTH ? MIN_BAR_WIDTH : 1);
  return scene;
}

function lanesOf(height: number, hasSideLane: boolean): Scene['lanes'] {
  const floor = height - AXIS_HEIGHT;
  if (height < MIN_HEIGHT_FOR_LANES) {
    const [marks, main] = [
      { top: 0, bottom: 12 },
      { top: 12, bottom: floor },
    ];
    return { ratio: { top: 0, bottom: 0 }, marks, main, side: { top: floor, bottom: floor } };
  }
  const ratio = { top: 7, bottom: 7 + Math.round(Math.min(72, floor * 0.2)) };
  const marks = { top: ratio.bottom + 3, bottom: ratio.bottom + 17 };
  const side = { top: hasSideLane ? floor - Math.round(Math.min(48, floor * 0.13)) : floor, bottom: floor };
  return { ratio, marks, main: { top: marks.bottom, bottom: hasSideLane ? side.top - 7 : floor }, side };
}

export function isShown({ top, bottom }: Lane): boolean {
  return bottom > top;
}

function addBars(scene: Scene, columnWidth: number): void {
  const { series, toPixel } = scene;
  const { input, cacheRead, cacheWrite, readUsd, writeUsd, uncachedUsd, outputUsd, side, mark, lostTokens, predicted } =
    series.rows.columns;
  const inMoney = scene.unit === 'money';
  for (let position = scene.first; position < scene.last; position++) {
    const row = series.row[position]!;
    const lane = isShown(scene.lanes.side) && side[row] === 1 ? scene.side : scene.main;
    const x = Math.floor(toPixel(series.x[position]!) / columnWidth) * columnWidth;
    let bar = lane[lane.length - 1];
    if (bar?.x !== x) {
      bar = { x, position, count: 0, parts: [0, 0, 0, 0], read: 0, input: 0, mark: 0, lost: 0, predicted: true };
      lane.push(bar);
    }
    const [read, written] = [cacheRead[row]! || 0, cacheWrite[row]! || 0];
    bar.count++;
    bar.parts[0] += inMoney ? readUsd[row]! || 0 : read;
    bar.parts[1] += inMoney ? writeUsd[row]! || 0 : written;
    bar.parts[2] += (inMoney ? uncachedUsd[row]! : Math.max(0, input[row]! - read - written)) || 0;
    if (inMoney) bar.parts[3] += outputUsd[row]! || 0;
    if (cacheRead[row]! >= 0) {
      bar.read += read;
      bar.input += input[row]! || 0;
    }
    bar.predicted &&= predicted[row] === 1;
    const lost = lostTokens[row]! || 0;
    if (mark[row]! > bar.mark || (mark[row] === bar.mark && lost >= bar.lost)) {
      bar.mark = mark[row]!;
      bar.lost = lost;
      bar.position = position;
    }
  }
}

/** The bar under the pointer. Where bars are thin, a break close by wins, as it is what the user aims at. */
export function barAt(scene: Scene, x: number, y: number): Bar | undefined {
  const reach = Math.max(8, scene.barWidth * 0.7);
  const inSideLane = y > scene.lanes.main.bottom;
  let best: Bar | undefined;
  let least = Infinity;
  for (const lane of [scene.main, scene.side]) {
    for (const bar of lane) {
      const distance = Math.abs(bar.x + 0.5 - x);
      if (distance > reach) continue;
      const pull = scene.barWidth < 4 && bar.mark >= Mark.note ? bar.mark + 1 : 0;
      const score = distance - pull + ((lane === scene.side) === inSideLane ? 0 : 3);
      if (score < least) [best, least] = [bar, score];
    }
  }
  return best;
}
