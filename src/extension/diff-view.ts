import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Blame, DiffSide, PromptDiff } from '../engine/api';
import type { Target } from '../webview/protocol';
import { exact, money, tokens } from '../wording/numbers';
import { advice, position, summary, title } from '../wording/problems';
import { likelyPlace, shortPlace } from '../wording/sources';
import { Disposables } from './disposables';
import { Documents } from './documents';
import type { Session } from './session';
import type { SourceJump } from './source-jump';
import { literal, withoutIcons } from './text';

const SCHEME = 'cacheblame-prompt';

/** One opened diff. The blame arrives later, and a comparison of two chosen turns has none. */
interface Shown {
  target: Target;
  diff: PromptDiff;
  blame?: Blame;
}

/** Two prompts in the editor's own diff, with the first diverging byte marked and labelled. */
export class DiffView extends Disposables implements vscode.CodeLensProvider {
  private readonly lensesChanged = this.emitter();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  private readonly documents = this.own(new Documents<{ shown: Shown; side: DiffSide }>(SCHEME));
  private readonly byteMark = this.own(
    vscode.window.createTextEditorDecorationType({
      color: new vscode.ThemeColor('editor.background'),
      backgroundColor: new vscode.ThemeColor('editorWarning.foreground'),
      outline: '2px solid',
      outlineColor: new vscode.ThemeColor('editorWarning.foreground'),
      fontWeight: 'bold',
    }),
  );
  /** Where one side has nothing at the divergence. */
  private readonly gapMark = this.own(
    vscode.window.createTextEditorDecorationType({
      before: { contentText: '▌', color: new vscode.ThemeColor('editorWarning.foreground') },
    }),
  );
  private latest?: Target;

  constructor(
    private readonly session: Session,
    private readonly jump: SourceJump,
  ) {
    super();
    this.own(vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.markAll()));
  }

  /** Opens the diff and then, beside it, the source. A later call overtakes an earlier one. */
  async show(target: Target): Promise<void> {
    this.latest = target;
    const { api } = this.session.engine;
    const diff = await api.diff(target.turn, target);
    if (this.latest !== target) return;
    if (!diff) throw new Error(t('There is no diff: the log does not hold both prompts, or no longer does.'));
    const shown: Shown = { target, diff };
    const [before, after] = [diff.before, diff.after].map((side) =>
      this.documents.add(`${t('Request {0}', side.index + 1)}.cacheblame-prompt`, side.text, { shown, side }),
    );
    const start = positionIn(diff.after.text, diff.after.start);
    const name = `${heading(diff)} (${diff.before.index + 1} ↔ ${diff.after.index + 1})`;
    this.jump.unmark();
    await vscode.commands.executeCommand('vscode.diff', before, after, name, {
      viewColumn: vscode.ViewColumn.One,
      selection: new vscode.Range(start, start),
      preserveFocus: true,
      preview: true,
    });
    this.markAll();
    if (target.against !== undefined || !(diff.divergence ?? diff.finding)) return;
    shown.blame = await api.blame(target.turn, target.problem);
    this.lensesChanged.fire();
    if (this.latest === target) await this.jump.showBest(shown.blame);
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const note = this.documents.noteOf(document.uri);
    if (!note || note.side !== note.shown.diff.after) return [];
    const { range } = document.lineAt(document.positionAt(note.side.start));
    return labels(note.shown).map((command) => new vscode.CodeLens(range, command));
  }

  private markAll(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const note = this.documents.noteOf(document.uri);
      if (!note) continue;
      const range = new vscode.Range(document.positionAt(note.side.start), document.positionAt(note.side.end));
      const hoverMessage = explanation(note.shown.diff);
      editor.setDecorations(range.isEmpty ? this.gapMark : this.byteMark, [{ range, hoverMessage }]);
    }
  }
}

function positionIn(text: string, offset: number): vscode.Position {
  const lines = text.slice(0, offset).split('\n');
  return new vscode.Position(lines.length - 1, lines.at(-1)?.length ?? 0);
}

function heading({ finding, divergence }: PromptDiff): string {
  if (finding) return title(finding);
  return divergence ? t('First difference') : t('Only appended');
}

function facts({ divergence, finding, lostTokens }: PromptDiff): string {
  const price = finding?.wastedUsd ? ` (${money(finding.wastedUsd)})` : '';
  const lost = lostTokens > 0 ? t('{0} tokens lost', tokens(lostTokens)) + price : undefined;
  return [divergence && position(divergence), lost].filter(Boolean).join(' · ');
}

function explanation(diff: PromptDiff): vscode.MarkdownString {
  const sentences = diff.finding ? [summary(diff.finding), advice(diff.finding)] : [];
  const paragraphs = [`**${literal(heading(diff))}**`, ...[facts(diff), ...sentences].map(literal)];
  return new vscode.MarkdownString(paragraphs.join('\n\n'));
}

function labels({ target, diff, blame }: Shown): vscode.Command[] {
  const label = (icon: string, text: string, command = '', ...args: unknown[]): vscode.Command => ({
    title: `$(${icon}) ${withoutIcons(text)}`,
    command,
    arguments: args,
  });
  const cause = label(
    diff.finding?.severity === 'fault' ? 'warning' : 'info',
    [heading(diff), facts(diff)].filter(Boolean).join(' · '),
    'cacheblame.selectTurn',
    target.turn,
  );
  if (!blame) return [cause];
  const [best, ...others] = blame.sources;
  if (!best)
    return [cause, label('json', t('No source found: open the log line'), 'cacheblame.showLogLine', target.turn)];
  const all = [cause];
  if (blame.tied <= 1) {
    all.push(label('code', likelyPlace(best), 'cacheblame.showSource', best));
    const origin = best.computedAt;
    if (origin)
      all.push(label('symbol-variable', t('computed at {0}', shortPlace(origin)), 'cacheblame.showSource', origin));
  }
  if (others.length > 0 && (blame.tied > 1 || best.confidence !== 'high')) {
    all.push(
      label(
        'list-selection',
        t('{0} candidates', exact(blame.sources.length)),
        'cacheblame.chooseSource',
        blame.sources,
      ),
    );
  }
  return all;
}
