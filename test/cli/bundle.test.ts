import path from 'node:path';
import { waitForUpdate } from '@pydantic/genai-prices';
import { expect, test } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { scratch } from '../recorder/harness';
import { cliJson, cliPath, conversation, run, steady, write } from './run';

test('the bundle, whose price library loads lazily, prices every model as the source does', async () => {
  const models = new Set((await waitForUpdate()).flatMap((provider) => provider.models.map(({ id }) => id)));
  const usage = {
    input_tokens: 100,
    cache_read_input_tokens: 2000,
    cache_creation_input_tokens: 500,
    output_tokens: 30,
  };
  const cwd = scratch();
  const lines = [...models].map((model, id) =>
    JSON.stringify({ timestamp: 1_790_000_000 + id, response: { id: `r${id}`, model, usage } }),
  );
  write(cwd, 'a.jsonl', lines.join('\n'));

  const engine = await createEngine({ onChange() {} });
  await engine.open([path.join(cwd, 'a.jsonl')], { follow: false });
  const costs = ({ requests }) => requests.map(({ costUsd }) => costUsd);
  const expected = costs(await engine.report({ requests: true }));
  engine.close();
  expect(expected.filter(Boolean).length).toBeGreaterThan(100);
  expect(costs(await cliJson(['report', 'a.jsonl', '--requests'], { cwd }))).toEqual(expected);
});

test.each([
  ['uses the saved bytecode', [], false],
  ['works where V8 rejects that bytecode', ['--no-lazy'], true],
])('the launcher %s', async (_name, flags, rejected) => {
  const probe = `const { script } = require(${JSON.stringify(cliPath)}); console.error(script.cachedDataRejected)`;
  const options = { cwd: scratch(), input: conversation(steady) };
  const { stdout, stderr } = await run(process.execPath, [...flags, '-e', probe, 'report', '-', '--json'], options);
  expect([JSON.parse(stdout).totals.requests, stderr]).toEqual([4, `${rejected}\n`]);
});
