// Writes one generated log and prints its right answer: node test/bench/generate.mjs WORKLOAD FILE [--scale N] [--seed N]
import { parseArgs } from 'node:util';
import { generate, workloads } from './workloads.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: 'string', default: '1' }, seed: { type: 'string', default: '1' } },
});
const [name, target] = positionals;

if (target && name in workloads) {
  const { bytes, totals, breaks } = generate(name, target, { scale: Number(values.scale), seed: Number(values.seed) });
  console.log(JSON.stringify({ bytes, totals, breaks: breaks.length }));
} else {
  console.error('Usage: generate.mjs WORKLOAD FILE [--scale N] [--seed N]\n');
  for (const [id, { about }] of Object.entries(workloads)) console.error(`  ${id.padEnd(12)} ${about}`);
  process.exitCode = 2;
}
