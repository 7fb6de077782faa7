import type { Blame, Engine, ListedProblem, Report, RowPage, Source } from '../engine/api';
import type { Progress } from './progress';
import { ratioOf } from './sparkline';

export interface BlamedProblem extends ListedProblem {
  /** Null without a workspace, or where no line is to blame. */
  source: Source | null;
  /** Other places that fit as well as `source`. */
  alternatives: Source[];
  /** Where its example stands in the log. */
  seenAt?: { file: string; line: number };
}

export interface BlamedReport extends Report {
  /** A workspace was searched for sources. */
  searched: boolean;
  /** The user asked for the list of requests. */
  listed: boolean;
  hasPrompts: boolean;
  /** The hit ratio, with the simulator's prediction standing in for requests that have no usage. */
  hits: { ratio: number | null; predicted: boolean };
  problems: BlamedProblem[];
  findings: (Report['findings'][number] & { source: Source | null })[];
}

/** Once this many findings in a row have the source of their problem, the rest are taken to have it too. */
const AGREEMENTS = 8;
const nobody: Blame = { sources: [], tied: 0 };

/** The engine's report with a place in the log for each problem and, given a workspace, the sources. */
export async function blameReport(
  engine: Engine,
  options: { workspace?: string; requests?: boolean },
  progress: Progress,
): Promise<BlamedReport> {
  const [search, listed] = [options.workspace !== undefined, options.requests === true];
  const report = await engine.report({ requests: listed });
  const problems = new Map<string, BlamedProblem>();
  const findingIn = new Map(report.findings.map((finding) => [finding.turn, finding]));
  for (const problem of report.problems) {
    progress.show(() => `Finding sources: problem ${problems.size + 1} of ${report.problems.length}`);
    const { sources, tied } = search ? await engine.blame(problem.example, problem.id) : nobody;
    const example = findingIn.get(problem.example);
    const seenAt = example && { file: example.file, line: example.line };
    problems.set(problem.id, {
      ...problem,
      source: sources[0] ?? null,
      alternatives: sources.slice(1, tied),
      seenAt,
    });
  }

  const findings: BlamedReport['findings'] = [];
  const agreements = new Map<string, number>();
  for (const finding of report.findings) {
    const shared = problems.get(finding.problem)?.source ?? null;
    const agreed = agreements.get(finding.problem) ?? 0;
    let source = shared;
    if (search && agreed < AGREEMENTS) {
      progress.show(() => `Finding sources: request ${findings.length + 1} of ${report.findings.length}`);
      source = (await engine.blame(finding.turn)).sources[0] ?? null;
      const agrees = source?.path === shared?.path && source?.line === shared?.line;
      agreements.set(finding.problem, agrees ? agreed + 1 : 0);
    }
    findings.push({ ...finding, source });
  }
  return {
    ...report,
    problems: [...problems.values()],
    findings,
    searched: search,
    listed,
    hasPrompts: engine.reading().hasPrompts,
    hits: hitsOf(engine, report),
  };
}

export function allRows(engine: Engine): RowPage {
  return engine.rows({ from: 0, limit: Number.MAX_SAFE_INTEGER });
}

function hitsOf(engine: Engine, { totals }: Report): BlamedReport['hits'] {
  if (totals.requestsWithoutUsage + totals.mockedRequests === 0) return { ratio: totals.hitRatio, predicted: false };
  const { columns } = allRows(engine);
  const ratio = ratioOf(columns, columns.input.keys());
  return { ratio, predicted: ratio !== null && columns.predicted.includes(1) };
}
