import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Problem, Source } from '../engine/api';
import { advice, cost, summary, title } from '../wording/problems';
import type { Culprits } from './culprits';
import { Disposables } from './disposables';
import type { Session } from './session';
import { commandUri, rangeOf } from './text';

/** Puts each blamed fault in the Problems panel, on its expression, until it stops. */
export class Faults extends Disposables {
  private readonly collection = this.own(vscode.languages.createDiagnosticCollection('cacheblame-faults'));

  constructor(
    private readonly session: Session,
    private readonly culprits: Culprits,
  ) {
    super();
    this.own(session.onDidChange(() => this.publish()));
    this.own(culprits.onDidChange(() => this.publish()));
  }

  private publish(): void {
    const entries: [vscode.Uri, vscode.Diagnostic[] | undefined][] = [];
    // An entry without a list drops the file's earlier diagnostics; later entries for it add up.
    this.collection.forEach((uri) => entries.push([uri, undefined]));
    for (const problem of this.session.overview?.problems ?? []) {
      const source = this.culprits.sourceOf(problem.id);
      if (source && problem.stoppedFor === undefined) {
        entries.push([vscode.Uri.file(source.path), [diagnosticOf(problem, source)]]);
      }
    }
    this.collection.set(entries);
  }
}

function diagnosticOf(problem: Problem, source: Source): vscode.Diagnostic {
  const unsure = source.confidence === 'low';
  const heading = unsure ? t('{0} (possibly from here)', title(problem)) : title(problem);
  const diagnostic = new vscode.Diagnostic(
    rangeOf(source),
    `${heading} · ${cost(problem)}\n${summary(problem)}\n${advice(problem)}`,
    vscode.DiagnosticSeverity[source.accepted ? 'Hint' : unsure ? 'Information' : 'Warning'],
  );
  diagnostic.source = 'Cacheblame';
  diagnostic.code = {
    value: t('Show diff'),
    target: commandUri('cacheblame.showDivergence', { turn: problem.example, problem: problem.id }),
  };
  const origin = source.computedAt;
  if (origin) {
    const location = new vscode.Location(vscode.Uri.file(origin.path), rangeOf(origin));
    diagnostic.relatedInformation = [
      new vscode.DiagnosticRelatedInformation(location, t('The value is computed here.')),
    ];
  }
  return diagnostic;
}
