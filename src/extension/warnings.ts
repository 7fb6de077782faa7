import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { paced } from '../common/paced';
import type { Warning } from '../engine/api';
import { warning as sentence } from '../wording/sections';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import { type Faults, isOnLines } from './faults';
import { isEnabled } from './settings';
import { isSource, type SourceSync } from './source-sync';
import { rangeOf } from './text';

/** Warns, in the visible files, of what will break a cache before any request is sent. */
export class Warnings extends Disposables implements vscode.CodeActionProvider {
  private readonly collection = this.own(vscode.languages.createDiagnosticCollection('cacheblame-warnings'));
  private readonly found = new Map<vscode.TextDocument, Warning[]>();

  constructor(
    private readonly engine: EngineClient,
    sources: SourceSync,
    private readonly faults: Faults,
  ) {
    super();
    const providedCodeActionKinds = [vscode.CodeActionKind.QuickFix];
    this.own(vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, this, { providedCodeActionKinds }));
    this.own(vscode.window.onDidChangeVisibleTextEditors(this.check));
    this.own(sources.onDidChange(this.check));
    this.own(faults.onDidChange(this.check));
    this.own(vscode.workspace.onDidCloseTextDocument((document) => this.forget(document)));
    this.own(
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (!event.affectsConfiguration('cacheblame.warnings')) return;
        for (const document of this.found.keys()) this.forget(document);
        this.check();
      }),
    );
  }

  readonly check = paced(
    async () => {
      for (const { document } of vscode.window.visibleTextEditors) {
        if (!isEnabled('warnings') || !isSource(document)) continue;
        const warnings = (await this.engine.api.warnings(document.uri.fsPath).catch(this.engine.report)) ?? [];
        if (document.isClosed) continue;
        this.found.set(document, warnings);
        // A fault on the same expression says all that the warning would, and gives the cost.
        const faults = this.faults.sourcesIn(document).map(rangeOf);
        const isNews = (warning: Warning) =>
          warning.kind === 'reason-missing' || !faults.some((fault) => fault.intersection(rangeOf(warning)));
        this.collection.set(document.uri, warnings.filter(isNews).map(diagnosticOf));
      }
    },
    () => 300,
  );

  provideCodeActions(document: vscode.TextDocument, range: vscode.Range): vscode.CodeAction[] {
    const blamed = this.faults.sourcesIn(document);
    const places = [...(this.found.get(document) ?? []), ...blamed].filter(
      (place) => place.accept && isOnLines(place, range),
    );
    const accept = (places.find((place) => rangeOf(place).intersection(range)) ?? places[0])?.accept;
    if (!accept) return [];
    // The reason is left empty: until the user has typed one, the comment accepts nothing.
    const comment = new vscode.SnippetString().appendText(accept.prefix).appendTabstop(1).appendText(accept.suffix);
    const insertion = vscode.SnippetTextEdit.insert(new vscode.Position(accept.line - 1, accept.column), comment);
    insertion.keepWhitespace = true;
    const action = new vscode.CodeAction(t('Accept as volatile, with a reason'), vscode.CodeActionKind.QuickFix);
    action.edit = new vscode.WorkspaceEdit();
    action.edit.set(document.uri, [insertion]);
    return [action];
  }

  private forget(document: vscode.TextDocument): void {
    if (this.found.delete(document)) this.collection.delete(document.uri);
  }
}

function diagnosticOf(warning: Warning): vscode.Diagnostic {
  const diagnostic = new vscode.Diagnostic(rangeOf(warning), sentence(warning), vscode.DiagnosticSeverity.Warning);
  diagnostic.source = 'Cacheblame';
  return diagnostic;
}
