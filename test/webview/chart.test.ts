import { expect, test } from 'vitest';
import { barAt, buildScene } from '../../src/webview/chart/scene';
import { buildSeries, nextBreak } from '../../src/webview/chart/series';
import { panned, rangeOf, scaled, showing } from '../../src/webview/chart/zoom';
import { Mark, rowOf, withPage } from '../../src/webview/rows';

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

const seriesOf = (count, rowAt?, filters = {}, axis = 'turns') =>
  buildSeries(withPage(undefined, page(count, rowAt)), filters, axis);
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
  const rowAt = (index) => ({ side: index % 2, conversation: index % 2 });
  expect(sceneOf(seriesOf(6, rowAt)).side).toHaveLength(3);
  expect(sceneOf(seriesOf(6, rowAt, { conversation: 1 })).main).toHaveLength(3);
});

test('by time, a request with no time stands with the one before it', () => {
  const times = [NaN, 1000, NaN, 5000];
  expect([...seriesOf(4, (index) => ({ time: times[index] }), {}, 'time').x]).toEqual([1000, 1000, 1000, 5000]);
  expect(seriesOf(4, undefined, {}, 'time').axis).toBe('turns');
});

test('stepping visits faults, or else notes, and goes round the ends', () => {
  const series = seriesOf(5, (index) => ({ mark: [0, Mark.fault, Mark.note, Mark.fault, 0][index] }));
  expect([
    nextBreak(series, -1, 1),
    nextBreak(series, 1, 1),
    nextBreak(series, 3, 1),
    nextBreak(series, -1, -1),
  ]).toEqual([1, 3, 1, 3]);
  expect(
    nextBreak(
      seriesOf(3, (mark) => ({ mark })),
      -1,
      1,
    ),
  ).toBe(2);
  expect(nextBreak(seriesOf(3), -1, 1)).toBe(-1);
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
