import { expect, test } from 'vitest';
import { Mark } from '../../src/common/marks';
import { barAt, buildScene } from '../../src/webview/chart/scene';
import { buildSeries, numberAt } from '../../src/webview/chart/series';
import { anchored, panned, placed, rangeOf, scaled, showing } from '../../src/webview/chart/zoom';
import { requestNumber, rowOf, withPage } from '../../src/webview/rows';

const blank = {
  id: 0,
  time: NaN,
  lifetimeMs: NaN,
  conversation: 0,
  agent: 0,
  side: 0,
  model: 0,
  input: 100,
  cacheRead: 90,
  cacheWrite: 6,
  output: 1,
  predicted: 0,
  readUsd: NaN,
  writeUsd: NaN,
  uncachedUsd: NaN,
  outputUsd: NaN,
  wastedUsd: NaN,
  lostTokens: 0,
  cause: -1,
  mark: 0,
};

function page(count, rowAt = (_index) => ({}), from = 0) {
  const list = Array.from({ length: count }, (_, index) => ({ ...blank, id: from + index, ...rowAt(from + index) }));
  const columns = Object.fromEntries(
    Object.keys(blank).map((name) => [name, Float64Array.from(list, (row) => row[name])]),
  );
  return { generation: 1, revision: 1, from, total: from + count, columns };
}

const seriesOf = (count, rowAt?, subset = {}, axis = 'turns') =>
  buildSeries(withPage(undefined, page(count, rowAt)), { filter: {}, ...subset }, axis);
const sceneOf = (series) => buildScene(series, rangeOf(series, undefined), 'tokens', 850, 200);

test('a page replaces the rows from its first on', () => {
  const rows = withPage(
    withPage(undefined, page(5)),
    page(1, () => ({ id: 9 }), 2),
  );
  expect([rows.length, rowOf(rows, 9), rowOf(rows, 4)]).toEqual([3, 2, -1]);
});

test('100,000 requests become one bar a column, and a lone break can still be clicked', () => {
  const scene = sceneOf(seriesOf(100_000, (index) => (index === 61_234 ? { mark: Mark.fault, cacheRead: 0 } : {})));
  expect(scene.main).toHaveLength((scene.right - scene.left) / 2);
  expect(scene.main.reduce((sum, bar) => sum + bar.count, 0)).toBe(100_000);
  expect(barAt(scene, scene.toPixel(61_234) + 2, 100)?.position).toBe(61_234);
});

test('an unknown read is left out of the hit ratio, and its tokens are drawn as uncached', () => {
  const [bar] = sceneOf(seriesOf(1, () => ({ cacheRead: NaN, cacheWrite: NaN }))).main;
  expect(bar).toMatchObject({ input: 0, parts: [0, 0, 100, 0] });
});

test('side calls have their own lane, unless only they are shown', () => {
  const rowAt = (index) => ({ side: index % 2 });
  expect(sceneOf(seriesOf(6, rowAt)).side).toHaveLength(3);
  expect(sceneOf(seriesOf(6, rowAt, { shown: Uint32Array.of(1, 3, 5) })).main).toHaveLength(3);
});

test('by time, a request with no time stands with the one before it', () => {
  const times = [NaN, 1000, NaN, 5000];
  expect([...seriesOf(4, (index) => ({ time: times[index] }), {}, 'time').x]).toEqual([1000, 1000, 1000, 5000]);
  expect(seriesOf(4, undefined, {}, 'time').axis).toBe('turns');
});

test('a request is numbered within its run', () => {
  const inRun = Uint32Array.of(1, 3, 5);
  const series = seriesOf(6, undefined, { inRun, shown: Uint32Array.of(3, 5, 6) });
  expect([...series.row].map((_, position) => numberAt(series, position))).toEqual([2, 3]);
  expect(requestNumber(series.subset, 2)).toBeUndefined();
});

test('a filter by cause draws no pauses', () => {
  expect(seriesOf(3, undefined, { filter: { cause: 'volatile-time' } }).showsPauses).toBe(false);
  expect(seriesOf(3, undefined, { filter: { model: 'a' } }).showsPauses).toBe(true);
});

test('a panned view stays on its requests when earlier ones arrive', () => {
  const before = seriesOf(100, (index) => ({ time: 1000 * (index >> 1) }));
  const after = seriesOf(104, (index) => ({ time: 1000 * ((index - 4) >> 1) }));
  const zoom = anchored(before, { span: 20, end: 40.5 });
  expect([placed(before, zoom), placed(after, zoom)]).toEqual([
    { span: 20, end: 40.5 },
    { span: 20, end: 44.5 },
  ]);
});

test('zooming keeps its anchor, and only a view that reaches the end follows the tail', () => {
  const series = seriesOf(100);
  const zoom = scaled(series, undefined, 0.5, 20);
  expect(rangeOf(series, zoom)).toEqual({ start: 10, end: 60 });
  expect(rangeOf(seriesOf(200), zoom).end).toBe(60);
  expect(rangeOf(seriesOf(200), panned(series, zoom, 5)).end).toBe(200);
  expect(rangeOf(series, showing(series, zoom, 0))).toEqual({ start: 0, end: 50 });
  expect(scaled(series, zoom, 3, 20)).toBeUndefined();
});
