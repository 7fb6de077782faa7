import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Blame, Source, SourceRange } from '../engine/api';
import type { SourcePart, Target } from '../webview/protocol';
import { changedSinceRun, whyBlamed } from '../wording/sources';
import { sourceColumn } from './columns';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import type { LogLines } from './log-lines';
import type { SourceSync } from './source-sync';
import { rangeOf, withoutIcons, withoutLinks } from './text';

/** Opens blamed source beside the diff, and marks the expression. It asks again each time, as files change. */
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

  constructor(
    private readonly engine: EngineClient,
    private readonly sources: SourceSync,
    private readonly logLines: LogLines,
  ) {
    super();
    this.own(
      vscode.workspace.onDidChangeTextDocument((event) => event.contentChanges[0] && this.unmark(event.document)),
    );
  }

  /** The blame in the source as it is at this moment. */
  blame({ turn, problem }: Target): Promise<Blame> {
    this.sources.flush();
    return this.engine.api.blame(turn, problem);
  }

  async show(target: Target, part: SourcePart = 'best'): Promise<void> {
    const blame = await this.blame(target);
    const [best] = blame.sources;
    if (!best) return this.explainNone(blame, target.turn);
    if (part === 'best') return this.showBest(blame);
    if (part === 'candidates') return this.choose(blame.sources, t('Places that may have caused this, best first'));
    await this.open((part === 'computed' ? best.computedAt : best.flow?.[part]) ?? best);
  }

  async showIfFound(target: Target): Promise<void> {
    await this.showBest(await this.blame(target));
  }

  async showBlock(turn: number, block: number): Promise<void> {
    this.sources.flush();
    const blame = await this.engine.api.blameBlock(turn, block);
    await (blame.sources.length > 0 ? this.showBest(blame) : this.explainNone(blame, turn));
  }

  async showBest({ sources, tied }: Blame): Promise<void> {
    if (tied > 1) await this.choose(sources.slice(0, tied), t('These places match equally well. Which one ran?'));
    else if (sources[0]) await this.open(sources[0]);
  }

  /** A mark must not outlive the break that it was for. */
  unmark(document?: vscode.TextDocument): void {
    for (const editor of vscode.window.visibleTextEditors) {
      if (!document || editor.document === document) editor.setDecorations(this.mark, []);
    }
  }

  private async explainNone(blame: Blame, turn: number): Promise<void> {
    const open = t('Open Log Line');
    const message = withoutLinks(changedSinceRun(blame) ?? t('No source in this workspace was found for that text.'));
    if ((await vscode.window.showInformationMessage(message, open)) === open) await this.logLines.showTurn(turn);
  }

  private async choose(sources: Source[], placeHolder: string): Promise<void> {
    const items = sources.map((source) => ({
      label: withoutIcons(`${source.file}:${source.line}`),
      description: withoutIcons(whyBlamed(source) ?? ''),
      detail: withoutIcons(source.preview),
      source,
    }));
    const chosen = await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true });
    if (chosen) await this.open(chosen.source);
  }

  private async open(source: SourceRange): Promise<void> {
    // A cursor on the expression would scroll a narrow editor sideways, and hide the start of every line.
    const lineStart = new vscode.Range(source.line - 1, 0, source.line - 1, 0);
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(source.path), {
      viewColumn: await sourceColumn(),
      selection: lineStart,
      preserveFocus: true,
    });
    this.unmark();
    editor.setDecorations(this.mark, [rangeOf(source)]);
    editor.revealRange(lineStart, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }
}
