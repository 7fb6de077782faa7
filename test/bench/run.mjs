// npm run bench -- [WORKLOAD...] [--scale N] [--runs N] [--ccusage] [--keep FOLDER]
// Times `cacheblame report --json` against a peer on generated logs, and checks its answers. See docs/performance.md.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { beside, installCcusage, median, mistakesIn, run } from './measure.mjs';
import { generate, workloads } from './workloads.mjs';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    ccusage: { type: 'boolean', default: false },
    keep: { type: 'string' },
  },
});
const node = process.execPath;
const cli = beside('../../dist/cli.js');
const [scale, runs] = [Number(options.scale), Number(options.runs)];

/** For each, a workload whose size is that of the thing named. */
const GROWTH = { requests: 'agents', conversations: 'small', files: 'transcripts', turns: 'turns' };
/** Benchmarks of other parts, which print their own figures. */
const OTHERS = ['recorder', 'source'];
const known = [...Object.keys(workloads), 'growth', ...OTHERS];
const chosen = positionals.length > 0 ? positionals : known;
if (!chosen.every((name) => known.includes(name)) || !(scale > 0 && runs >= 1) || !fs.existsSync(cli)) {
  console.error(
    `Run "npm run build", then "npm run bench -- [WORKLOAD...] [--scale N] [--runs N] [--ccusage] [--keep FOLDER]".`,
  );
  console.error(`Workloads: ${known.join(', ')}.`);
  process.exit(2);
}

const folder = path.resolve(options.keep ?? fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-bench-')));
const discard = (target) => options.keep || fs.rmSync(target, { recursive: true, force: true });
process.on('exit', () => discard(folder));
const home = path.join(folder, 'home');
fs.mkdirSync(home, { recursive: true });
const ccusage = options.ccusage && installCcusage(path.join(folder, 'ccusage'));

/** Generates a log, unless it was kept. It lies where ccusage looks for transcripts. */
function prepare(name, size) {
  const root = path.join(folder, `${name}-${size}`);
  const log = path.join(root, 'projects', 'shop', workloads[name].filePerSession ? '' : 'log.jsonl');
  const answerFile = path.join(root, 'answer.json');
  if (!fs.existsSync(answerFile)) fs.writeFileSync(answerFile, JSON.stringify(generate(name, log, { scale: size })));
  return { root, log, answer: JSON.parse(fs.readFileSync(answerFile, 'utf8')) };
}

/** One untimed run warms the file cache and gives the answer and the memory. Then the two take turns. */
function measure(name, size, { paired }) {
  const { root, log, answer } = prepare(name, size);
  const report = [cli, 'report', log, '--json', ...(workloads[name].workspace ? ['--workspace', beside('../..')] : [])];
  const wanted = workloads[name].peer;
  const peer = wanted === 'node' || (wanted === 'ccusage' && ccusage) ? wanted : 'loop';
  const command = {
    node: [node, '-e', '0'],
    ccusage: [ccusage, 'claude', 'daily', '--offline', '--json'],
    loop: [node, beside('loop.mjs'), log],
  }[peer];

  const { stdout, peakMb } = run([node, '--require', beside('peak.cjs'), ...report], home);
  const mistakes = mistakesIn(JSON.parse(stdout), answer);
  if (mistakes.length > 0) process.exitCode = 1;
  const pairs = Array.from({ length: peer === 'node' ? runs * 7 : runs }, () => ({
    ours: run([node, ...report], home).ms,
    theirs: paired ? run(command, home, { CLAUDE_CONFIG_DIR: root }).ms : 0,
  }));
  discard(root);
  const [ours, theirs] = ['ours', 'theirs'].map((side) => median(pairs.map((pair) => pair[side])));
  const speed = median(pairs.map((pair) => pair.theirs / pair.ours));
  const verdict = mistakes.length > 0 ? `WRONG: ${mistakes.join('; ')}` : `right, ${answer.breaks.length} breaks`;
  return { answer, peer, ours, theirs, speed, peakMb, verdict };
}

const row = (first, ...cells) =>
  console.log(
    first.padEnd(14) +
      cells
        .slice(0, -1)
        .map((cell) => String(cell).padStart(11))
        .join('') +
      `  ${cells.at(-1)}`,
  );

function compare(name) {
  const { answer, peer, ours, theirs, speed, peakMb, verdict } = measure(name, scale, { paired: true });
  const ratio = peer === 'node' ? `${(1 / speed).toFixed(2)}x time` : `${speed.toFixed(2)}x`;
  const size = (answer.bytes / 1e6).toFixed(1);
  row(name, size, answer.totals.requests, ours.toFixed(0), peer, theirs.toFixed(0), ratio, peakMb.toFixed(0), verdict);
}

function growth() {
  console.log();
  row('ten times the', 'ms before', 'ms after', 'time', 'MB before', 'MB after', 'answer');
  for (const [what, name] of Object.entries(GROWTH)) {
    const [small, large] = [scale / 10, scale].map((size) => measure(name, size, { paired: false }));
    const ratio = `${(large.ours / small.ours).toFixed(1)}x`;
    const verdict = small.verdict.startsWith('WRONG') ? small.verdict : large.verdict;
    row(
      what,
      small.ours.toFixed(0),
      large.ours.toFixed(0),
      ratio,
      small.peakMb.toFixed(0),
      large.peakMb.toFixed(0),
      verdict,
    );
  }
}

console.log(
  `Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, median of ${runs} pairs\n`,
);
row('workload', 'MB', 'requests', 'ms', 'peer', 'peer ms', 'speed', 'peak MB', 'answer');
for (const name of chosen) if (name in workloads) compare(name);
if (chosen.includes('growth')) growth();
for (const part of OTHERS.filter((name) => chosen.includes(name))) {
  console.log();
  if (spawnSync(node, [beside(`../${part}/bench.mjs`)], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
