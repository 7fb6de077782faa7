import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FactsList, NEVER_PACKED } from '../../src/analysis/facts-list';
import { NumberList } from '../../src/common/number-list';
import { makeUsage } from '../../src/providers/counts';

const orNone = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const count = fc.oneof(fc.nat(), fc.maxSafeNat(), fc.double({ min: 0, max: 1e6, noNaN: true }));

test('a list of numbers gives back what was set, whether or not it fits in 32 bits', () => {
  const index = fc.oneof(fc.nat(200), fc.nat(40_000));
  const property = fc.property(fc.array(fc.tuple(index, orNone(count))), (changes) => {
    const list = new NumberList();
    for (const [at, number] of changes) list.set(at, number);
    const wanted = new Map(changes);
    for (const at of [...wanted.keys(), 0, 63, 64, 16_384, 39_999]) expect(list.get(at)).toBe(wanted.get(at));
  });
  fc.assert(property, { seed: 1 });
});

test('the facts of an old turn come back as they were given', () => {
  const given = fc.record({
    route: fc.constantFrom({ model: 'one' }, { model: 'other' }),
    usage: orNone(fc.tuple(count, orNone(count), count, count, count).map((counts) => makeUsage(...counts))),
    time: orNone(fc.maxSafeNat()),
    durationMs: orNone(count),
    conversation: fc.constantFrom(undefined, 'a', 'b'),
    run: fc.constantFrom(undefined, { id: 'run' }),
    rare: fc.constantFrom(undefined, { side: true }),
  });
  const all = fc.sample(given, { seed: 1, numRuns: 3000 });
  const list = new FactsList();
  const first = NEVER_PACKED - 100;
  for (const [id, one] of all.entries()) list.set(first + id, one, 7);
  for (const [id, one] of all.entries()) {
    expect(list.get(first + id)).toEqual(one);
    expect(list.orderOf(first + id)).toBe(one.time ?? 7);
  }
});
