import type { Source } from '../engine/api';
import { skipReason } from '../wording/logs';
import { advice, summary, title } from '../wording/problems';
import type { BlamedReport } from './blamed';
import type { Gate } from './gate';
import { toJson } from './text';

/** The report as docs/cli.md describes it. */
export function jsonReport(report: BlamedReport, gate: Gate | undefined): string {
  const { totals, problems, findings, skipped, conversations, conversationCount, variants, models, logs } = report;
  return toJson({
    totals,
    problems: problems.map((problem) => ({
      ...problem,
      title: title(problem),
      summary: summary(problem),
      advice: advice(problem),
      source: problem.source && relative(problem.source),
      alternatives: problem.alternatives.map(relative),
    })),
    findings: findings.map((finding) => (finding.source ? { ...finding, source: relative(finding.source) } : finding)),
    skipped: skipped.map((skip) => ({ ...skip, message: skipReason(skip.reason) })),
    requests: report.listed ? report.requests : undefined,
    conversations,
    conversationCount,
    variants,
    models,
    logs,
    gate,
  });
}

function relative(source: Source): object {
  return { ...source, path: undefined, computedAt: source.computedAt && { ...source.computedAt, path: undefined } };
}
