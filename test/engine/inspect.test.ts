import { expect, test } from 'vitest';
import { claude, history, open, SYSTEM, Traffic } from '../support/traffic';

/** Six requests, of which the third and the fifth are broken by a clock. */
function broken(traffic = new Traffic(), options = () => ({})) {
  const minutes = [0, 0, 1, 1, 2, 2];
  return traffic.each(6, (i) => claude(history(i), { system: `Time: 09:0${minutes[i]}:00\n${SYSTEM}` }), options);
}

test('stepping visits the faults that fit the filter, and goes round the ends', async () => {
  const engine = await open(broken());
  const steps = [
    [undefined, 1],
    [2, 1],
    [4, 1],
    [3, -1],
    [undefined, -1],
  ];
  expect(steps.map(([from, direction]) => engine.nextBreak(from, direction, {}))).toEqual([2, 4, 2, 2, 4]);
  expect(engine.nextBreak(2, 1, { model: 'another' })).toBeUndefined();
});

test('a chosen pair is described by its own first difference', async () => {
  const engine = await open(broken());
  expect([engine.turn(5).divergence, engine.promptMap(5).divergence]).toEqual([undefined, undefined]);
  const pair = { against: 0 };
  expect(engine.turn(5, pair)).toMatchObject({ finding: undefined, divergence: { path: '/system/0/text', byte: 10 } });
  expect(engine.promptMap(5, pair).divergence).toBeLessThan(10);
  expect(engine.turn(1, pair).divergence).toBeUndefined();
});

test('requests are numbered within their run only when the filter chooses runs', async () => {
  const inRun = (id) => () => ({ run: { id } });
  const engine = await open(broken(broken(new Traffic(), inRun('a')), inRun('b')));
  expect([engine.requestNumber(8, {}), engine.requestNumber(8, { runs: ['b'] })]).toEqual([9, 3]);
  expect([engine.fits(8, { runs: ['a'] }), engine.fits(8, { runs: ['b'] })]).toEqual([false, true]);
});

test('a key names the same request among other logs’ lines, and its record is its own line', async () => {
  const { records } = broken();
  const key = (await open(records.slice(2))).turnKey(1);
  const engine = await open(records);
  const record = engine.record(engine.turnWithKey(key));
  expect([record.line, record.isInPlace, JSON.parse(record.text)]).toEqual([4, true, records[3]]);
});
