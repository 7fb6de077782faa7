import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Blame, SourceRange } from '../engine/api';
import { Disposables } from './disposables';
import type { LogLines } from './log-lines';
import { rangeOf, withoutIcons } from './text';

/** Opens blamed source beside the diff, and marks the expression. */
export class SourceJump extends Disposables {
  private readonly mark = this.own(
    vscode.window.createTextEditorDecorationType({
      backgroundColor: new vscode.ThemeColor('editor.findMatchHighlightBackground'),
      border: '1px solid',
      borderColor: new vscode.ThemeColor('editorWarning.foreground'),
      borderRadius: '2px',
      overviewRulerColor: new vscode.ThemeColor('editorWarning.foreground'),
    }),
  );

  constructor(private readonly logLines: LogLines) {
    super();
    this.own(
      vscode.workspace.onDidChangeTextDocument((event) => event.contentChanges[0] && this.unmark(event.document)),
    );
  }

  /** For a request for the source alone, where finding none has to be said. */
  async showOrExplain(blame: Blame, turn: number): Promise<void> {
    if (blame.sources.length > 0) return this.showBest(blame);
    const open = t('Open Log Line');
    const message = t('No source in this workspace was found for that text.');
    if ((await vscode.window.showInformationMessage(message, open)) === open) await this.logLines.showTurn(turn);
  }

  async showBest({ sources, tied }: Blame): Promise<void> {
    if (tied > 1) await this.choose(sources.slice(0, tied), t('These places match equally well. Which one ran?'));
    else if (sources[0]) await this.show(sources[0]);
  }

  async choose(sources: Blame['sources'], placeHolder: string): Promise<void> {
    const items = sources.map((source) => ({
      label: withoutIcons(`${source.file}:${source.line}`),
      detail: withoutIcons(source.preview),
      source,
    }));
    const chosen = await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true });
    if (chosen) await this.show(chosen.source);
  }

  async show(source: SourceRange): Promise<void> {
    const range = rangeOf(source);
    const hasDiff = vscode.window.tabGroups.all[0]?.activeTab?.input instanceof vscode.TabInputTextDiff;
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(source.path), {
      viewColumn: hasDiff ? vscode.ViewColumn.Two : vscode.ViewColumn.Active,
      selection: new vscode.Range(range.start, range.start),
      preserveFocus: true,
    });
    this.unmark();
    editor.setDecorations(this.mark, [range]);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  /** A mark must not outlive the break that it was for. */
  unmark(document?: vscode.TextDocument): void {
    for (const editor of vscode.window.visibleTextEditors) {
      if (!document || editor.document === document) editor.setDecorations(this.mark, []);
    }
  }
}
