/** What a probe's log shows, read from the ordinary report. */

import type { Cause } from '../common/causes';
import type { Report } from '../engine/api';
import type { Experiment } from '../recorder/probe/experiments';
import { exact } from '../wording/numbers';
import { title } from '../wording/problems';

export interface ExperimentResult {
  id: Experiment['id'];
  claim: string;
  result: 'pass' | 'fail' | 'unknown';
  detail: string;
  /** The cause that the analysis gives for a miss. */
  cause?: Cause;
}

export function judgeExperiments(experiments: Experiment[], report: Report): ExperimentResult[] {
  let line = 0;
  const judged = experiments.map((experiment) =>
    judge(
      experiment,
      experiment.prompts.map(() => ++line),
      report,
    ),
  );
  if (judged.some(({ result }, at) => result === 'pass' && !experiments[at]?.miss)) return judged;
  // Where nothing hits, a miss proves nothing.
  return judged.map((outcome, at) =>
    experiments[at]?.miss && outcome.result === 'pass'
      ? { ...outcome, result: 'unknown', detail: 'nothing hits here', cause: undefined }
      : outcome,
  );
}

function judge(
  { id, claim, miss }: Experiment,
  lines: number[],
  { requests = [], findings }: Report,
): ExperimentResult {
  const usages = lines.map((line) => requests.find((request) => request.line === line)?.usage);
  const later = usages.slice(1).map((usage, at) => ({ read: usage?.cacheRead ?? 0, offered: usages[at]?.input ?? 0 }));
  const unreported = requests.every(({ usage }) => !usage || usage.readUnreported);
  if (unreported || !usages.every(Boolean))
    return { id, claim, result: 'unknown', detail: 'the responses have no cache counts' };

  const finding = findings.find(({ line }) => lines.slice(1).includes(line));
  // The analysis is silent where it expects no hit, as for a model that it believes too small to cache this prompt.
  const hit = !finding && later.every(({ read, offered }) => read > offered / 2);
  const reads = later.map(({ read, offered }) => `${exact(read)} of ${exact(offered)}`).join(', then ');
  const detail = `read ${reads}${finding ? ` · ${title(finding)}` : ''}`;
  return { id, claim, result: hit === !miss ? 'pass' : 'fail', detail, cause: finding?.cause };
}

export function verdict(all: ExperimentResult[], { totals }: Report): { caches: boolean | null; summary: string } {
  const failed = (id: ExperimentResult['id']) => all.some((outcome) => outcome.id === id && outcome.result === 'fail');
  if (all.every(({ result }) => result === 'unknown')) {
    return {
      caches: null,
      summary: 'This endpoint reports no cache counts. Only its bill can tell whether it caches.',
    };
  }
  if (totals.cacheRead === 0) {
    const why =
      totals.cacheWrite > 0
        ? 'It bills writes and never reads them, as when each request goes to another account or machine.'
        : 'Nothing was written or read: a gateway may be dropping the cache markers, or hiding the counts.';
    return { caches: false, summary: `This endpoint does not cache. ${why}` };
  }
  if (failed('clock') || failed('tools')) {
    return {
      caches: true,
      summary: 'This endpoint reports hits on a changed prefix, so it rewrites prompts or its counts are not real.',
    };
  }
  if (failed('repeat') || failed('growth')) {
    return {
      caches: true,
      summary: 'This endpoint caches, but missed an intact prefix. Probe again to see whether that was chance.',
    };
  }
  return {
    caches: true,
    summary: `This endpoint caches${failed('expiry') ? ', and keeps an entry for longer than the wait' : ' as it should'}.`,
  };
}
