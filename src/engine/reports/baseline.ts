/** Reads what a run is compared with: a report that `--json` saved, or logs. Import this file on demand, because it loads zod. */

import fs from 'node:fs';
import * as z from 'zod/mini';
import { causes } from '../../common/causes';
import { isObject } from '../../common/json';
import { Reporter } from '../report';
import type { Session } from '../session';
import type { ComparedRun } from './compare';
import { readJson } from './project-file';
import { newestRecording } from './runs';
import type { BlamedProblem, ReportTotals, Run } from './types';

const count = z.number().check(z.gte(0));
const figure = z.nullable(z.number());
const figures = { cacheRead: count, hitRatio: figure, costUsd: figure, wastedUsd: figure };

/** The fields that a comparison reads. The others pass through as they were saved. */
const savedReport = z.object({
  totals: z.looseObject({
    ...figures,
    requests: count,
    requestsWithoutUsage: count,
    predicted: z.optional(z.looseObject(figures)),
  }),
  problems: z.array(
    z.looseObject({
      id: z.string(),
      cause: z.enum(causes),
      severity: z.enum(['fault', 'note']),
      evidence: z.looseObject({}),
      requests: count,
      lostTokens: count,
      wastedUsd: figure,
    }),
  ),
  steps: z.optional(
    z.array(
      z.object({
        conversation: count,
        input: count,
        cacheRead: figure,
        cacheWrite: count,
        costUsd: figure,
        wastedUsd: figure,
        scaled: z.optional(z.boolean()),
        problem: z.optional(z.string()),
        lostTokens: z.optional(count),
      }),
    ),
  ),
  runs: z.array(z.looseObject({ id: z.string(), command: z.optional(z.array(z.string())) })),
});

/** Logs are read into `session`, which must be new. Throws a whole sentence for a baseline that cannot be used. */
export async function readBaseline(
  source: string,
  session: Session,
  acceptedReasons: ReadonlyMap<string, string>,
): Promise<ComparedRun> {
  const baseline = startsAsReport(source) ? readSavedReport(source) : await readLogs(source, session, acceptedReasons);
  if (baseline.totals.requests + baseline.totals.requestsWithoutUsage === 0) throw new Error('It holds no requests.');
  return baseline;
}

async function readLogs(
  source: string,
  session: Session,
  acceptedReasons: ReadonlyMap<string, string>,
): Promise<ComparedRun> {
  try {
    await session.open([source], { follow: false });
    const states = session.statuses().map(({ state }) => state);
    if (states.every((state) => state === 'missing')) throw new Error('It does not exist, or it holds no log.');
    if (states.some((state) => state !== 'ready')) throw new Error('It cannot be read.');
    if (session.summary.turns.length === 0 && session.skipped.length > 0)
      throw new Error('It is neither a log nor a report that was saved with --json.');
    const newest = newestRecording(session.summary.runs());
    return new Reporter(session, { acceptedReasons }).side(newest && { runs: [newest.id] });
  } finally {
    session.close();
  }
}

function readSavedReport(file: string): ComparedRun {
  const content = readJson(file);
  if (isObject(content) && !('runs' in content))
    throw new Error('An older version saved it, and its problems have no stable keys. Save it again.');
  const { data, error } = savedReport.safeParse(content);
  if (!data) throw new Error(`It is not a whole report: "${error.issues[0]?.path.join('.')}" is missing or wrong.`);
  // The saved source lines belong to other code, and have no absolute path.
  const problems = data.problems.map((problem) => ({ ...problem, source: null, alternatives: [] }));
  return {
    run: data.runs.length === 1 ? (data.runs[0] as unknown as Run) : undefined,
    totals: data.totals as unknown as ReportTotals,
    steps: data.steps,
    problems: problems as unknown as BlamedProblem[],
  };
}

/** A log can be too large to parse at once, so only the first key is looked at. A formatter may have sorted the keys. */
function startsAsReport(file: string): boolean {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  const start = Buffer.alloc(200);
  const descriptor = fs.openSync(file, 'r');
  fs.readSync(descriptor, start);
  fs.closeSync(descriptor);
  return /^\W*(totals|comparison|conversationCount)"/.test(start.toString('latin1').replaceAll('\0', ''));
}
