/** Traces whose outer spans repeat or sum the usage of the calls inside them. */
import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { analyse, scratchFile, toLines } from '../support/traffic';

const generation = (id, parentObservationId, usageDetails, model = 'gpt-4.1') => ({
  id,
  parentObservationId,
  type: 'GENERATION',
  traceId: 't',
  startTime: '2027-01-01T09:00:00Z',
  model,
  usageDetails,
});

test('a span that was counted gives way to the calls that are later logged inside it', async () => {
  const file = scratchFile();
  fs.writeFileSync(file, toLines([generation('agent', null, { input: 3000, output: 30 }, 'my-agent')]));
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => engine.close());
  await engine.open([file], { follow: true });
  expect(engine.overview().totals).toMatchObject({ requests: 1, input: 3000 });

  const inner = [1000, 2000].map((input) => generation(`call ${input}`, 'agent', { input, output: 15 }));
  fs.appendFileSync(file, toLines(inner));
  await vi.waitFor(() => expect(engine.overview().totals.requests).toBe(2), 5000);
  expect(engine.overview()).toMatchObject({ totals: { input: 3000, output: 30 }, models: [{ name: 'gpt-4.1' }] });
});

test('a read that only the outer span reports does not make the missing ones zeros', async () => {
  const outer = generation('outer', null, { input: 1000, input_cached_tokens: 3000, output: 1 });
  const inner = generation('inner', 'outer', { input: 4000, output: 1 });
  expect((await analyse([outer, inner])).totals).toMatchObject({ requests: 1, hitRatio: null });
  expect((await analyse([outer, inner, { ...outer, id: 'other' }])).totals.hitRatio).toBe(3000 / 8000);
});
