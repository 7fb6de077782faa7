import { expect, test } from 'vitest';
import { mistakesIn, run } from '../bench/measure.mjs';
import { generate } from '../bench/workloads.mjs';
import { scratch } from '../recorder/harness';
import { cliPath } from './run';

function report(name, scale, ...flags) {
  const folder = scratch();
  const answer = generate(name, `${folder}/log`, { scale });
  const { stdout } = run([process.execPath, ...flags, cliPath, 'report', `${folder}/log`, '--json'], folder);
  return { answer, mistakes: mistakesIn(JSON.parse(stdout), answer) };
}

test.each(['agents', 'chatty', 'gemini', 'litellm', 'langfuse', 'quoted', 'trace', 'transcripts', 'rebuilt', 'chains'])(
  'the benchmark’s %s log has exact totals, every break and no false alarm',
  (name) => {
    const { answer, mistakes } = report(name, 0.03);
    expect(answer.breaks.length).toBeGreaterThan(0);
    expect(mistakes).toEqual([]);
  },
);

test('spans are read in a heap far smaller than their log', () => {
  expect(report('otlp', 0.2, '--max-old-space-size=96').mistakes).toEqual([]);
});
