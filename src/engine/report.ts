import { findingOf } from '../analysis/ledger/problems';
import type { Turn } from '../analysis/turn';
import type { Report, ReportedRequest } from './api';
import type { Session } from './session';

/** Without the list of requests, a report names only the costliest conversations. */
const CONVERSATIONS = 20;

export async function reportOf(session: Session, withRequests: boolean): Promise<Report> {
  const { store, money, summary } = session;
  const placeOf = (turn: Turn) => ({
    file: store.index.originOf(turn).file.path,
    line: store.index.originOf(turn).line,
  });
  const { total, list } = summary.conversations(withRequests ? Infinity : CONVERSATIONS);
  const report: Report = {
    logs: session.statuses(),
    totals: summary.totals(),
    problems: summary.problems(),
    variants: summary.variants(),
    models: summary.models(),
    skipped: session.skipped,
    conversations: list,
    conversationCount: total,
    findings: [],
  };
  const requests: ReportedRequest[] = [];
  for (const turn of store.index.turns) {
    if (turn.withdrawn) continue;
    const finding = findingOf(turn, money);
    if (finding) report.findings.push({ turn: turn.id, ...placeOf(turn), ...finding });
    if (!withRequests) continue;
    const { usage, route } = turn.facts;
    const bill = usage && money.bill(turn, usage);
    requests.push({
      ...placeOf(turn),
      conversation: turn.conversation,
      model: route.model,
      usage: usage ?? null,
      expectedRead: turn.expectedRead ?? null,
      ...(turn.pass || !turn.hasPrompt ? undefined : await session.estimates.unanswered(turn)),
      costUsd: bill?.total ?? null,
      uncachedCostUsd: bill?.withoutCache ?? null,
      wastedUsd: money.waste(turn),
    });
  }
  return withRequests ? { ...report, requests } : report;
}
