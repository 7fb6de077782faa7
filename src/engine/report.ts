import type { Filter, ListedProblem, Report, ReportedRequest } from './api';
import { listConversations } from './reports/conversations';
import type { Session } from './session';

/** Without the list of requests, a report names only the costliest conversations. */
const CONVERSATIONS = 20;

export async function reportOf(
  session: Session,
  filter: Filter | undefined,
  problems: ListedProblem[],
  withRequests: boolean,
): Promise<Report> {
  const { money } = session;
  const summary = session.summary.filtered(filter);
  const { total, list } = listConversations(summary, withRequests ? Infinity : CONVERSATIONS);
  const report: Report = {
    logs: session.statuses(),
    totals: summary.totals(),
    problems,
    variants: summary.variants(),
    models: summary.models(),
    skipped: session.skipped,
    internalErrors: session.internalErrors,
    conversations: list,
    conversationCount: total,
    findings: [],
  };
  const requests: ReportedRequest[] = [];
  for (const turn of summary.inLogOrder()) {
    const finding = summary.ledger.finding(turn);
    if (finding) report.findings.push({ turn: turn.id, ...summary.logLineOf(turn), ...finding });
    if (!withRequests) continue;
    const { usage, route } = turn.facts;
    const bill = usage && money.bill(turn, usage);
    requests.push({
      ...summary.logLineOf(turn),
      conversation: turn.conversation,
      model: route.model,
      usage: usage ?? null,
      expectedRead: turn.expectedRead ?? null,
      ...(turn.pass || !turn.hasPrompt ? undefined : await session.estimates.unanswered(turn)),
      costUsd: bill?.total ?? null,
      uncachedCostUsd: bill?.withoutCache ?? null,
      wastedUsd: summary.ledger.waste(turn),
    });
  }
  return withRequests ? { ...report, requests } : report;
}
