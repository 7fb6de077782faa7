import { logTrouble } from '../wording/logs';
import { requests } from '../wording/numbers';
import type { BlamedReport } from './blamed';
import { plural } from './text';

export interface GateOptions {
  failOnFault?: boolean;
  minHitRatio?: number;
}

export interface Gate {
  passed: boolean;
  checks: { passed: boolean; message: string }[];
}

/** None unless a gate was asked for. What cannot be checked fails, so that a broken capture never passes. */
export function judge(report: BlamedReport, { failOnFault, minHitRatio }: GateOptions): Gate | undefined {
  if (!failOnFault && minHitRatio === undefined) return undefined;
  const checks: Gate['checks'] = [];
  const unread = report.logs.filter(logTrouble).length + report.skipped.filter(({ line }) => line === 0).length;
  if (unread > 0) checks.push({ passed: false, message: `${plural(unread, 'log')} could not be read` });
  // A stray line holds no request, but one of these may have held the fault.
  const lost = report.skipped.filter(
    ({ line, reason }) => line > 0 && reason !== 'not-json' && reason !== 'not-a-record',
  ).length;
  if (lost > 0) checks.push({ passed: false, message: `${plural(lost, 'line')} could not be read` });
  if (report.totals.requests + report.totals.requestsWithoutUsage === 0) {
    checks.push({ passed: false, message: 'there are no requests to check' });
  } else {
    if (failOnFault) checks.push(checkFaults(report));
    if (minHitRatio !== undefined) checks.push(checkRatio(report, minHitRatio));
  }
  return { passed: checks.every((check) => check.passed), checks };
}

function checkFaults({ findings }: BlamedReport): Gate['checks'][number] {
  const faults = findings.filter((finding) => finding.severity === 'fault');
  const problems = new Set(faults.map((finding) => finding.problem)).size;
  const message = problems > 0 ? `${plural(problems, 'fault')} in ${requests(faults.length)}` : 'no faults';
  return { passed: problems === 0, message };
}

function checkRatio({ hits: { ratio, predicted } }: BlamedReport, minimum: number): Gate['checks'][number] {
  if (ratio === null) return { passed: false, message: 'the hit ratio is unknown' };
  // Rounded down, so that a ratio just short of the minimum never reads as equal to it.
  const [got, wanted] = [Math.floor(ratio * 1000 + 1e-9) / 10, Number((minimum * 100).toPrecision(10))];
  const passed = ratio >= minimum;
  const name = predicted ? 'predicted hit ratio' : 'hit ratio';
  return { passed, message: `the ${name} of ${got}% ${passed ? 'reaches' : 'is under'} ${wanted}%` };
}
