/** The reports as docs/cli.md describes them. */

import type { BlamedProblem, Comparison, Engine, Page, Source, SourceRange } from '../engine/api';
import { skipReason } from '../wording/logs';
import { masked } from '../wording/masking';
import { advice, summary, title } from '../wording/problems';
import { comparisonSentence } from '../wording/runs';
import { whyBlamed } from '../wording/sources';
import { checkMessage } from './gate';
import type { ShownReport } from './outline';
import { toJson, write } from './output';

/** Lists that grow with the log are printed in pages of this many entries, as no string could hold them. */
const PAGE = 2000;
/** Each page of conversations takes a pass over all requests, so those pages are larger. */
const CONVERSATION_PAGE = 50_000;

export async function printJsonReport(report: ShownReport, engine: Engine, withRequests: boolean): Promise<void> {
  const { totals, problems, skipped, filter, quoted, conversationCount, comparison, gate } = report;
  const requestCount = totals.requests + totals.requestsWithoutUsage;
  write(`{"totals":${toJson(totals)}`);
  await printList('problems', problems.length, ({ from, limit }) =>
    problems.slice(from, from + limit).map(jsonProblem),
  );
  await printList('findings', requestCount, async (page) =>
    (await engine.findings(page, filter)).map((found) => {
      const finding = quoted ? found : masked(found);
      return finding.source ? { ...finding, source: jsonSource(finding.source) } : finding;
    }),
  );
  await printList('skipped', skipped.length, ({ from, limit }) =>
    skipped.slice(from, from + limit).map((skip) => ({ ...skip, message: skipReason(skip.reason) })),
  );
  if (withRequests) await printList('requests', requestCount, (page) => engine.requests(page, filter));
  if (withRequests && conversationCount > report.conversations.length) {
    const conversationsOn = ({ from, limit }: Page) => {
      const { list } = engine.conversations(limit, filter, from);
      return quoted ? list : list.map((conversation) => ({ ...conversation, title: '' }));
    };
    await printList('conversations', conversationCount, conversationsOn, CONVERSATION_PAGE);
  } else write(`,"conversations":${toJson(report.conversations)}`);
  const { variants, models, logs, runs, internalErrors, unlogged, steps } = report;
  const rest = {
    conversationCount,
    variants,
    models,
    logs,
    runs,
    internalErrors,
    unlogged,
    steps,
    comparison: comparison && jsonComparison(report),
    gate: gate && { ...gate, checks: gate.checks.map((check) => ({ ...check, message: checkMessage(check) })) },
  };
  write(`,${toJson(rest).slice(1)}\n`);
}

async function printList(
  name: string,
  count: number,
  entriesOn: (page: Page) => Promise<object[]> | object[],
  limit = PAGE,
): Promise<void> {
  let separator = '';
  write(`,"${name}":[`);
  for (let from = 0; from < count; from += limit) {
    const entries = await entriesOn({ from, limit });
    if (entries.length === 0) continue;
    if (!write(separator + toJson(entries).slice(1, -1))) return;
    separator = ',';
  }
  write(']');
}

export function jsonComparison(report: ShownReport): object {
  const comparison = report.comparison as Comparison;
  const { before, after, fixed, remaining, introduced, unconfirmed, ...rest } = comparison;
  return {
    before,
    after,
    fixed: fixed.map(jsonProblem),
    remaining: remaining.map(jsonProblem),
    introduced: introduced.map(jsonProblem),
    unconfirmed: unconfirmed.map(jsonProblem),
    ...rest,
    summary: comparisonSentence(comparison),
  };
}

function jsonProblem(problem: BlamedProblem): object {
  return {
    ...problem,
    title: title(problem),
    summary: summary(problem),
    advice: advice(problem),
    source: problem.source && jsonSource(problem.source),
    alternatives: problem.alternatives.map(jsonSource),
  };
}

/** Places are given relative to the workspace only, so that a saved report is the same on every machine. */
function jsonSource(source: Source): object {
  const relative = (range: SourceRange) => ({ ...range, path: undefined });
  return {
    ...relative(source),
    computedAt: source.computedAt && relative(source.computedAt),
    flow: source.flow?.map(relative),
    why: whyBlamed(source),
  };
}
