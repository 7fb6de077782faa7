import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs a command with an empty home folder, and times the whole process. Its output goes through a file. */
export function run([program, ...args], home, env = {}) {
  const outputFile = path.join(home, 'output');
  const fd = fs.openSync(outputFile, 'w');
  const options = {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, ...env },
    stdio: ['ignore', fd, 'pipe', 'pipe'],
  };
  const began = performance.now();
  const { status, error, output } = spawnSync(program, args, options);
  const ms = performance.now() - began;
  fs.closeSync(fd);
  const stdout = fs.readFileSync(outputFile);
  fs.rmSync(outputFile);
  if (status !== 0) throw error ?? new Error(`${[program, ...args].join(' ')} failed:\n${String(output[2])}`);
  return { ms, stdout, peakMb: (Number(String(output[3])) * 1024) / 1e6 };
}

/** What is wrong with a report, given the generator's answer. */
export function mistakesIn(report, { totals, breaks, unclear }) {
  const mistakes = Object.entries(totals)
    .filter(([count, value]) => report.totals[count] !== value)
    .map(([count, value]) => `${count} is ${report.totals[count]}, not ${value}`);
  const placeOf = ({ file, line }) => `${path.basename(file)}:${line}`;
  const found = new Set(report.findings.map(placeOf));
  const missed = breaks.filter((place) => !found.has(place)).length;
  const allowed = new Set([...breaks, ...unclear]);
  const alarms = report.findings.filter(
    (finding) => finding.severity === 'fault' && !allowed.has(placeOf(finding)),
  ).length;
  if (missed > 0) mistakes.push(`${missed} of ${breaks.length} breaks missed`);
  if (alarms > 0) mistakes.push(`${alarms} false alarms`);
  if (report.skipped.length > 0) mistakes.push(`${report.skipped.length} lines skipped`);
  return mistakes;
}

/** Installs the peer into a folder of its own, and gives the path of its native program. */
export function installCcusage(folder) {
  const native = path.join(
    folder,
    'node_modules',
    '@ccusage',
    `ccusage-${process.platform}-${process.arch}`,
    'bin',
    'ccusage',
  );
  if (!fs.existsSync(native)) {
    execFileSync('npm', [
      'install',
      '--prefix',
      folder,
      '--no-audit',
      '--no-fund',
      '--ignore-scripts',
      'ccusage@20.0.24',
    ]);
  }
  fs.chmodSync(native, 0o755);
  return native;
}
