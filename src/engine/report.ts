import type { Turn } from '../analysis/turn';
import type { Blame } from '../source/types';
import { type ComparedRun, compareRuns } from './reports/compare';
import { checkGate } from './reports/gate';
import { stepOf } from './reports/like-for-like';
import type { SourceAccess } from './reports/source-access';
import type {
  BlamedFinding,
  BlamedProblem,
  Comparison,
  Filter,
  ListedProblem,
  Page,
  Report,
  ReportedRequest,
  ReportRequest,
} from './reports/types';
import type { Session } from './session';

/** Without the list of requests, a report names only the costliest conversations. */
const CONVERSATIONS = 20;
const MOST_STEPS = 2000;
const ALL: Page = { from: 0, limit: Infinity };
const nobody: Blame = { sources: [], tied: 0 };

/** What a report needs from outside the logs. There is no blame without a workspace. */
export interface ReportContext {
  /** By problem id, from the project files. */
  acceptedReasons: ReadonlyMap<string, string>;
  source?: SourceAccess;
  baseline?: ComparedRun;
}

/** Joins a session's figures with what the workspace adds: sources, accepted problems and a baseline. */
export class Reporter {
  constructor(
    private readonly session: Session,
    private readonly context: ReportContext,
  ) {}

  async report({ filter, requests, paged, before, gate }: ReportRequest): Promise<Report> {
    const { session } = this;
    const summary = session.summary.filtered(filter);
    const { total, list } = summary.conversations.list(requests && !paged ? ALL : { from: 0, limit: CONVERSATIONS });
    const runs = summary.runs();
    // A bad line in the log of a run that was left out says nothing about these runs.
    const leftOut = new Set(filter?.runs ? session.summary.runs().flatMap(({ logs }) => logs) : []);
    for (const log of runs.flatMap(({ logs }) => logs)) leftOut.delete(log);
    const report: Report = {
      logs: session.statuses().filter(({ path }) => !leftOut.has(path)),
      runs,
      hasPrompts: session.store.prompts.hasPrompts,
      totals: summary.totals(),
      problems: await this.blamed(filter),
      variants: summary.variants(),
      models: summary.models(),
      skipped: session.skipped.filter(({ file }) => !leftOut.has(file)),
      internalErrors: session.internalErrors.filter(({ file }) => !leftOut.has(file)),
      unlogged: session.unlogged().filter(({ file }) => !leftOut.has(file)),
      conversations: list,
      conversationCount: total,
      findings: paged ? [] : await this.findings(filter, ALL),
    };
    if (requests && !paged) report.requests = await this.requests(filter, ALL);
    if (summary.turns.length <= MOST_STEPS) report.steps = summary.turns.map((turn) => stepOf(turn, summary));
    if (before) report.comparison = await this.compare(before, filter);
    if (gate) report.gate = checkGate(report, gate);
    return report;
  }

  listed(filter: Filter | undefined): ListedProblem[] {
    return this.session.summary
      .filtered(filter)
      .problems()
      .map((problem) => this.withAcceptance(problem));
  }

  async blamed(
    filter: Filter | undefined,
    { limit, id }: { limit?: number; id?: string } = {},
  ): Promise<BlamedProblem[]> {
    const problems = this.session.summary.filtered(filter).problems();
    // Other logs may be opened meanwhile, and their blames must not get these problems.
    const blames = this.context.source?.blames;
    const blamed: BlamedProblem[] = [];
    for (const problem of problems.filter((one) => id === undefined || one.id === id).slice(0, limit))
      blamed.push(this.withBlame(problem, (await blames?.current(problem))?.blame));
    return blamed;
  }

  async compare(before: Filter | 'baseline', after: Filter | undefined): Promise<Comparison> {
    const earlier = before === 'baseline' ? this.context.baseline : this.side(before);
    if (!earlier) throw new Error('No baseline is open.');
    return compareRuns(earlier, { ...this.side(after), problems: await this.blamed(after) });
  }

  /** The problems have no sources, because the code of an earlier run is gone. */
  side(filter: Filter | undefined): ComparedRun & Required<Pick<ComparedRun, 'summary'>> {
    const summary = this.session.summary.filtered(filter);
    const runs = summary.runs();
    const problems = summary.problems().map((problem) => this.withBlame(problem));
    return { run: runs.length === 1 ? runs[0] : undefined, totals: summary.totals(), problems, summary };
  }

  /** The findings among a page of the requests. Each is blamed by itself, as two lines can cause one problem. */
  async findings(filter: Filter | undefined, page: Page): Promise<BlamedFinding[]> {
    const { summary } = this.session;
    const findings: BlamedFinding[] = [];
    for (const turn of this.turnsOn(filter, page)) {
      const finding = summary.ledger.finding(turn);
      if (!finding) continue;
      const source = this.context.source && (await this.context.source.blame(turn.id)).sources[0];
      const { file, line } = summary.logLineOf(turn);
      // On a million findings, a spread here takes much more time and memory.
      findings.push(Object.assign({ turn: turn.id, file, line, source: source ?? null }, finding));
    }
    return findings;
  }

  async requests(filter: Filter | undefined, page: Page): Promise<ReportedRequest[]> {
    const { summary, money, estimates } = this.session;
    const requests: ReportedRequest[] = [];
    for (const turn of this.turnsOn(filter, page)) {
      const { usage, route } = turn.facts;
      const bill = usage && money.bill(turn, usage);
      const { file, line } = summary.logLineOf(turn);
      const request: ReportedRequest = {
        file,
        line,
        conversation: turn.conversation,
        model: route.model,
        usage: usage ?? null,
        expectedRead: turn.expectedRead ?? null,
        costUsd: bill?.total ?? null,
        uncachedCostUsd: bill?.withoutCache ?? null,
        wastedUsd: summary.ledger.waste(turn),
      };
      if (!turn.pass && turn.hasPrompt) Object.assign(request, await estimates.unanswered(turn));
      requests.push(request);
    }
    return requests;
  }

  private turnsOn(filter: Filter | undefined, { from, limit }: Page): Turn[] {
    return this.session.summary
      .filtered(filter)
      .inLogOrder()
      .slice(from, from + limit);
  }

  private withBlame(problem: ListedProblem, { sources, tied, fix, changedFiles } = nobody): BlamedProblem {
    const { summary, store } = this.session;
    return {
      ...this.withAcceptance(problem),
      source: sources[0] ?? null,
      // Only text ties exactly. Where the first place is not sure, the next best are worth a look too.
      alternatives: sources.slice(1, sources[0]?.confidence === 'high' ? tied : Math.max(tied, 5)),
      fix,
      changedFiles,
      seenAt: summary.logLineOf(store.index.turns[problem.example] as Turn),
    };
  }

  private withAcceptance(problem: ListedProblem): ListedProblem {
    const [inComment, inFile] = [
      this.context.source?.blames.commentReason(problem),
      this.context.acceptedReasons.get(problem.id),
    ];
    if (inComment !== undefined) return { ...problem, accepted: { reason: inComment, by: 'comment' } };
    return inFile === undefined ? problem : { ...problem, accepted: { reason: inFile, by: 'project-file' } };
  }
}
