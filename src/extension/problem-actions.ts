import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { BlamedProblem, Run } from '../engine/api';
import { fixRequest } from '../wording/fix-request';
import { title } from '../wording/problems';
import type { EngineClient } from './engine-client';
import { rootOf } from './log-paths';
import type { OpenLogs } from './open-logs';
import { repliesFor } from './replay';
import type { Results } from './results';

/** What the user can do with a problem, besides looking at it. Each takes the problem's id. */
export class ProblemActions {
  constructor(
    private readonly engine: EngineClient,
    private readonly logs: OpenLogs,
    private readonly results: Results,
  ) {}

  /** The shown run or, where several are shown, the newest that has the problem. */
  runOf(id: string): Run | undefined {
    const { run, overview, hidden } = this.results;
    const problem = [...(overview?.problems ?? []), ...hidden].find((each) => each.id === id);
    return run ?? overview?.runs.findLast((each) => problem?.runs.includes(each.id));
  }

  async copyFixRequest(id: string): Promise<void> {
    const problem = await this.blamed(id);
    const run = this.runOf(id);
    const logs = run ? repliesFor(run, this.results.overview?.runs ?? []) : [];
    const relative = logs.map((log) => path.relative(rootOf(log, this.logs.roots) ?? '', log));
    await vscode.env.clipboard.writeText(fixRequest(problem, run && { ...run, logs: relative }));
  }

  async copyFix(id: string): Promise<void> {
    const code = this.results.places[id]?.fix?.code;
    if (code) await vscode.env.clipboard.writeText(code);
  }

  async accept(id: string): Promise<void> {
    const reason = await vscode.window.showInputBox({
      title: t('Accept “{0}”', title(await this.blamed(id))),
      prompt: t('The problem stays visible, but it no longer fails a check. Your reason is saved in cacheblame.json.'),
      placeHolder: t('Why is this miss acceptable?'),
      validateInput: (text) => (text.trim() ? undefined : t('Give a reason.')),
    });
    if (reason) await this.engine.api.accept(id, reason.trim());
  }

  async unaccept(id: string): Promise<void> {
    await this.engine.api.accept(id, undefined);
  }

  private async blamed(id: string): Promise<BlamedProblem> {
    const [problem] = await this.engine.api.blamedProblems({ runs: this.results.filter.runs }, { id });
    if (!problem) throw new Error(t('This problem is no longer in the open logs.'));
    return problem;
  }
}
