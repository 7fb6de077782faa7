import { setTimeout as sleep } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { changesKey } from '../common/key-causes';
import type { DiffSide } from '../engine/api';
import type { Target } from '../webview/protocol';
import { causeLabels, explanation, heading, placeLabels, type Shown } from './diff-labels';
import { Disposables } from './disposables';
import { Documents } from './documents';
import type { Session } from './session';
import type { SourceJump } from './source-jump';

const SCHEME = 'cacheblame-prompt';
const CONTEXT_LINES = 2;
const BLAME_WAIT_MS = 1000;

/** Two prompts in the editor's own diff, with the first diverging byte marked and labelled. */
export class DiffView extends Disposables implements vscode.CodeLensProvider, vscode.HoverProvider {
  private readonly lensesChanged = this.emitter();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  private readonly documents = this.own(new Documents<{ shown: Shown; side: DiffSide }>(SCHEME));
  /** Not bold: a diff editor drops any decoration that changes the font. */
  private readonly byteMark = this.own(
    vscode.window.createTextEditorDecorationType({
      color: new vscode.ThemeColor('editor.background'),
      backgroundColor: new vscode.ThemeColor('editorWarning.foreground'),
      outline: '2px solid',
      outlineColor: new vscode.ThemeColor('editorWarning.foreground'),
    }),
  );
  /** Where one side has nothing at the divergence. */
  private readonly gapMark = this.own(
    vscode.window.createTextEditorDecorationType({
      before: { contentText: '┃', color: new vscode.ThemeColor('editorWarning.foreground') },
    }),
  );
  private readonly marked = new WeakSet<vscode.TextEditor>();
  private latest?: Target;
  private prepared?: { key: string; diff: Promise<Shown['diff'] | undefined> };

  constructor(
    private readonly session: Session,
    private readonly jump: SourceJump,
  ) {
    super();
    this.own(vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this));
    this.own(vscode.languages.registerHoverProvider({ scheme: SCHEME }, this));
    this.own(session.onDidConfigure(() => this.lensesChanged.fire()));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.markAll()));
  }

  /** Opens the diff and then, beside it, the source. A later call overtakes an earlier one. */
  async show(target: Target, { whole = false } = {}): Promise<void> {
    this.latest = target;
    const {
      engine: { api, report },
      generation,
    } = this.session;
    const asked = whole ? api.diff(target.turn, target) : this.abridged(target);
    this.prepared = undefined;
    const diff = await asked;
    if (this.latest !== target) return;
    if (!diff) throw new Error(t('There is no diff: the log does not hold both prompts, or no longer does.'));
    const shown: Shown = { target, diff, generation };
    if (target.against === undefined && (diff.divergence || changesKey(diff.finding))) {
      shown.blaming = api.blame(target.turn, target.problem).then((blame) => {
        shown.blame = blame;
        this.lensesChanged.fire();
      }, report);
    }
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
    await shown.blaming;
    if (shown.blame && this.latest === target) await this.jump.showBest(shown.blame);
  }

  prepare(turn: number): void {
    // A failure is reported if the diff is asked for.
    this.abridged({ turn }).catch(() => {});
  }

  private abridged(target: Target): Promise<Shown['diff'] | undefined> {
    const { engine, generation, overview } = this.session;
    const key = [generation, overview?.revision, target.turn, target.problem, target.against].join('\n');
    if (this.prepared?.key !== key) {
      const diff = engine.api.abridgedDiff(t('{0} unchanged lines are left out here'), target.turn, target);
      this.prepared = { key, diff };
    }
    return this.prepared.diff;
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const note = this.documents.noteOf(document.uri);
    if (!note || note.side !== note.shown.diff.after) return [];
    // The editor can miss a refresh that closely follows its first request, so a quick blame is waited for.
    await Promise.race([note.shown.blaming, sleep(BLAME_WAIT_MS)]);
    // Once other logs are open, the labels' turn ids mean other requests, so they lead nowhere.
    const isCurrent = note.shown.generation === this.session.generation;
    // The cause heads the unfolded lines, and the place stands under the byte. The old and new line stay together.
    const { line } = document.positionAt(note.side.start);
    const lensAt = (at: number, command: vscode.Command) =>
      new vscode.CodeLens(
        document.lineAt(Math.max(0, Math.min(at, document.lineCount - 1))).range,
        isCurrent ? command : { ...command, command: '' },
      );
    return [
      ...causeLabels(note.shown).map((command) => lensAt(line - CONTEXT_LINES, command)),
      ...placeLabels(note.shown).map((command) => lensAt(line + 1, command)),
    ];
  }

  /** Not part of the mark, which would then wait for the editor to load its Markdown parser. */
  provideHover(document: vscode.TextDocument, position: vscode.Position): vscode.Hover | undefined {
    const note = this.documents.noteOf(document.uri);
    const range = note && markedIn(document, note.side);
    return note && range?.contains(position) ? new vscode.Hover(explanation(note.shown.diff), range) : undefined;
  }

  private markAll(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const note = this.documents.noteOf(document.uri);
      if (!note || this.marked.has(editor)) continue;
      this.marked.add(editor);
      const range = markedIn(document, note.side);
      editor.setDecorations(range.isEmpty ? this.gapMark : this.byteMark, [range]);
    }
  }
}

function markedIn(document: vscode.TextDocument, { start, end }: DiffSide): vscode.Range {
  return new vscode.Range(document.positionAt(start), document.positionAt(end));
}

function positionIn(text: string, offset: number): vscode.Position {
  const lines = text.slice(0, offset).split('\n');
  return new vscode.Position(lines.length - 1, lines.at(-1)?.length ?? 0);
}
