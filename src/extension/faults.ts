import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { ListedProblem, Source, SourceRange } from '../engine/api';
import { advice, cost, summary, title } from '../wording/problems';
import { acceptance } from '../wording/runs';
import { lastChange, whyBlamed } from '../wording/sources';
import { Disposables } from './disposables';
import type { Results } from './results';
import { commandUri, rangeOf } from './text';

/** Puts each blamed fault of the shown requests in the Problems panel, on its expression, until it is fixed. */
export class Faults extends Disposables implements vscode.CodeActionProvider {
  private readonly collection = this.own(vscode.languages.createDiagnosticCollection('cacheblame-faults'));

  private readonly changed = this.emitter();
  readonly onDidChange = this.changed.event;
  private published = '';

  constructor(private readonly results: Results) {
    super();
    const providedCodeActionKinds = [vscode.CodeActionKind.QuickFix];
    this.own(vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, this, { providedCodeActionKinds }));
    this.own(results.onDidChange(() => this.publish()));
  }

  private blamed(): { problem: ListedProblem; source: Source }[] {
    const { overview, places } = this.results;
    return (overview?.problems ?? []).flatMap((problem) => {
      const source = places[problem.id]?.source;
      // The call that sent a request is not at fault itself.
      const isFault = problem.severity === 'fault' && !problem.fixed && source?.kind !== 'call';
      return source && isFault ? { problem, source } : [];
    });
  }

  sourcesIn(document: vscode.TextDocument): Source[] {
    return this.blamed().flatMap(({ source }) => (source.path === document.uri.fsPath ? source : []));
  }

  provideCodeActions(document: vscode.TextDocument, range: vscode.Range): vscode.CodeAction[] {
    const here = this.blamed().find(({ source }) => source.path === document.uri.fsPath && isOnLines(source, range));
    if (!here) return [];
    const action = new vscode.CodeAction(t('Copy a fix request for a coding agent'), vscode.CodeActionKind.QuickFix);
    action.command = { title: action.title, command: 'cacheblame.copyFixRequest', arguments: [here.problem.id] };
    return [action];
  }

  private publish(): void {
    const blamed = this.blamed();
    // Setting the same diagnostics again would redraw the Problems panel under the user's pointer.
    if (JSON.stringify(blamed) === this.published) return;
    this.published = JSON.stringify(blamed);
    const entries: [vscode.Uri, vscode.Diagnostic[] | undefined][] = [];
    // An entry without a list drops the file's earlier diagnostics; later entries for it add up.
    this.collection.forEach((uri) => entries.push([uri, undefined]));
    for (const { problem, source } of blamed)
      entries.push([vscode.Uri.file(source.path), [diagnosticOf(problem, source)]]);
    this.collection.set(entries);
    this.changed.fire();
  }
}

/** A jump leaves the cursor at the start of the line, so an action is offered anywhere on the expression's lines. */
export function isOnLines({ line, endLine }: SourceRange, range: vscode.Range): boolean {
  return range.start.line < endLine && range.end.line >= line - 1;
}

function diagnosticOf(problem: ListedProblem, source: Source): vscode.Diagnostic {
  const unsure = source.confidence === 'low';
  const heading = unsure ? t('{0} (possibly from here)', title(problem)) : title(problem);
  const lines = [summary(problem), acceptance(problem) ?? advice(problem), whyBlamed(source), lastChange(source)];
  const diagnostic = new vscode.Diagnostic(
    rangeOf(source),
    [`${heading} · ${cost(problem)}`, ...lines].filter(Boolean).join('\n'),
    vscode.DiagnosticSeverity[problem.accepted || source.accepted ? 'Hint' : unsure ? 'Information' : 'Warning'],
  );
  diagnostic.source = 'Cacheblame';
  diagnostic.code = {
    value: t('Show diff'),
    target: commandUri('cacheblame.showDiff', { turn: problem.example, problem: problem.id }),
  };
  const related = (place: SourceRange, text: string) =>
    new vscode.DiagnosticRelatedInformation(new vscode.Location(vscode.Uri.file(place.path), rangeOf(place)), text);
  const { computedAt, flow = [] } = source;
  diagnostic.relatedInformation = [
    ...(computedAt ? [related(computedAt, t('The value is computed here.'))] : []),
    ...flow.map((step) =>
      related(step, step === flow.at(-1) ? t('It is sent to the model here.') : t('It passes through here.')),
    ),
  ];
  return diagnostic;
}
