// Times Cacheblame against a peer on generated logs, checks its answers, and prints the table of docs/performance.md.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { beside, installCcusage, median, run } from './measure.mjs';
import { allRows, pageRows } from './rows.mjs';
import { generate, workloads } from './workloads.mjs';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    all: { type: 'boolean', default: false },
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    ccusage: { type: 'boolean', default: false },
    against: { type: 'string' },
    keep: { type: 'string' },
  },
});
const node = process.execPath;
const [scale, runs] = [Number(options.scale), Number(options.runs)];

/** Benchmarks of other parts, which print their own figures. */
const OTHERS = ['recorder', 'source', 'cli'];
const known = [...Object.keys(allRows), ...OTHERS];
const chosen = positionals.length > 0 ? positionals : options.all ? known : Object.keys(pageRows);
if (
  !chosen.every((name) => known.includes(name)) ||
  !(scale > 0 && runs >= 1) ||
  !fs.existsSync(beside('../../dist'))
) {
  console.error('Usage: npm run build && npm run bench -- [ROW...] [--all] [--scale N] [--runs N] [--ccusage]');
  console.error(`       [--against CLI] [--keep FOLDER]\nRows: ${known.join(', ')}.`);
  process.exit(2);
}

const folder = path.resolve(options.keep ?? fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-bench-')));
const discard = (target) => options.keep || fs.rmSync(target, { recursive: true, force: true });
process.on('exit', () => discard(folder));
const home = path.join(folder, 'home');
fs.mkdirSync(home, { recursive: true });
const ccusage = options.ccusage && installCcusage(path.join(folder, 'ccusage'));

/** Generates a log, unless it is there. It lies where ccusage looks for transcripts. */
function prepare(name, size) {
  const root = path.join(folder, name, String(size));
  const log = path.join(root, 'projects', 'shop', workloads[name].filePerSession ? '' : 'log.jsonl');
  const answerFile = path.join(root, 'answer.json');
  if (!fs.existsSync(answerFile)) fs.writeFileSync(answerFile, JSON.stringify(generate(name, log, { scale: size })));
  return { root, log, answer: JSON.parse(fs.readFileSync(answerFile, 'utf8')) };
}

const times = (ratio) => `${ratio.toFixed(ratio < 1 ? 2 : 1)}x`;

/** The peer's command, and how to word the ratio of its time to ours. A peer that is not at hand gives way to the loop. */
function peerOf({ peer, workload, command }, log) {
  const faster = (name) => (speed) => `${times(speed)} the speed of ${name}`;
  const longer = (name) => (speed) => `${times(1 / speed)} the time of ${name}`;
  if (peer === 'node') return [[node, '-e', '0'], longer('`node -e 0`')];
  if (peer === 'tenth') return [[node, ...command(prepare(workload, scale / 10).log)], longer('a tenth')];
  if (peer === 'ccusage' && ccusage) return [[ccusage, 'claude', 'daily', '--offline', '--json'], faster('ccusage')];
  if (peer === 'release' && options.against)
    return [[node, options.against, ...command(log).slice(1)], faster('the last release')];
  return [[node, beside('loop.mjs'), log], faster('the loop')];
}

/** Cacheblame and its peer take turns. */
function measure(name, row) {
  const { root, log, answer } = prepare(row.workload, scale);
  const [peer, word] = peerOf(row, log);
  const command = [node, '--require', beside('peak.cjs'), ...row.command(log)];
  let mistakes;
  const pairs = Array.from({ length: row.runs ?? runs }, () => {
    const { ms, peakMb, stdout } = run(command, home);
    mistakes ??= row.check(stdout, answer);
    return { ms, peakMb, speed: run(peer, home, { CLAUDE_CONFIG_DIR: root }).ms / ms };
  });
  const [ms, peakMb, speed] = ['ms', 'peakMb', 'speed'].map((figure) => median(pairs.map((pair) => pair[figure])));
  const size = row.workload === 'ten' ? '' : `${Math.round(answer.bytes / 1e6).toLocaleString('en-US')} MB`;
  const cells = [`\`${name}\``, row.about, size, `${(ms / 1000).toFixed(2)} s`, word(speed), `${peakMb.toFixed(0)} MB`];
  console.log(`| ${cells.join(' | ')} |${mistakes.map((mistake) => ` WRONG: ${mistake}`).join()}`);
  if (mistakes.length > 0) process.exitCode = 1;
}

console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}\n`);
console.log('| Row | Work | Log | Time | Against its peer | Peak memory |\n| --- | --- | --- | --- | --- | --- |');
const rows = chosen.filter((name) => name in allRows);
for (const [index, name] of rows.entries()) {
  const { workload } = allRows[name];
  try {
    measure(name, allRows[name]);
  } catch (error) {
    console.log(`| \`${name}\` | FAILED: ${error.message.slice(0, 500)}`);
    process.exitCode = 1;
  }
  if (allRows[rows[index + 1]]?.workload !== workload) discard(path.join(folder, workload));
}
for (const part of OTHERS.filter((name) => chosen.includes(name))) {
  console.log();
  if (spawnSync(node, [beside(`../${part}/bench.mjs`)], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
