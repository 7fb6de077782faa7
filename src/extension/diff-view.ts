import { setTimeout as sleep } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { changesKey } from '../common/key-causes';
import { paced } from '../common/paced';
import type { DiffSide } from '../engine/api';
import type { Target } from '../webview/protocol';
import { exact } from '../wording/numbers';
import { diffColumn } from './columns';
import { causeLabels, explanation, heading, placeLabels, type OpenDiff } from './diff-labels';
import { Disposables } from './disposables';
import { Documents } from './documents';
import type { EngineClient } from './engine-client';
import type { OpenLogs } from './open-logs';
import type { Results } from './results';
import type { SourceJump } from './source-jump';
import type { SourceSync } from './source-sync';

const SCHEME = 'cacheblame-prompt';
const CONTEXT_LINES = 2;
const BLAME_WAIT_MS = 1000;

/** Two prompts in the editor's own diff, with the first diverging byte marked and labelled. */
export class DiffView extends Disposables implements vscode.CodeLensProvider, vscode.HoverProvider {
  private readonly lensesChanged = this.emitter();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  private readonly documents = this.own(new Documents<{ shown: OpenDiff; side: DiffSide }>(SCHEME));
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
  private prepared?: { key: string; diff: Promise<OpenDiff['diff'] | undefined> };

  constructor(
    private readonly engine: EngineClient,
    private readonly logs: OpenLogs,
    private readonly results: Results,
    sources: SourceSync,
    private readonly jump: SourceJump,
  ) {
    super();
    this.own(vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this));
    this.own(vscode.languages.registerHoverProvider({ scheme: SCHEME }, this));
    this.own(logs.onDidOpen(() => this.lensesChanged.fire()));
    this.own(sources.onDidChange(this.blameVisible));
    this.own(
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.markAll();
        this.blameVisible();
      }),
    );
  }

  /** Opens the diff and then, beside it, the source. A later call overtakes an earlier one. */
  async show(target: Target, { whole = false } = {}): Promise<void> {
    this.latest = target;
    const { api } = this.engine;
    const { generation } = this.logs;
    const asked = whole ? api.diff(target.turn, target) : this.abridged(target);
    this.prepared = undefined;
    const diff = await asked;
    if (!diff) throw new Error(t('There is no diff, because the log does not hold both prompts.'));
    const numberOf = async ({ turn }: DiffSide) => exact((await api.requestNumber(turn, this.results.filter)) ?? 0);
    const [viewColumn, ...numbers] = await Promise.all([diffColumn(), numberOf(diff.before), numberOf(diff.after)]);
    if (this.latest !== target) return;
    const shown: OpenDiff = { target, diff, generation };
    shown.blaming = this.blame(shown);
    const [before, after] = [diff.before, diff.after].map((side, at) =>
      this.documents.add(`${t('Request {0}', numbers[at] ?? '')}.cacheblame-prompt`, side.text, { shown, side }),
    );
    const start = positionIn(diff.after.text, diff.after.start);
    const name = `${heading(diff)} (${numbers.join(' ↔ ')})`;
    this.jump.unmark();
    await vscode.commands.executeCommand('vscode.diff', before, after, name, {
      viewColumn,
      selection: new vscode.Range(start, start),
      preserveFocus: true,
      preview: true,
    });
    this.markAll();
    await shown.blaming;
    if (shown.blame && this.latest === target) await this.jump.showBest(shown.blame);
  }

  /** What a prompt's document shows, unless other logs have been opened since. */
  targetOf(uri: vscode.Uri): Target | undefined {
    const shown = this.documents.noteOf(uri)?.shown;
    return shown?.generation === this.logs.generation ? shown.target : undefined;
  }

  prepare(turn: number): void {
    // A failure is reported if the diff is asked for.
    this.abridged({ turn }).catch(() => {});
  }

  private async blame(shown: OpenDiff): Promise<void> {
    const { target, diff, generation } = shown;
    if (generation !== this.logs.generation || target.against !== undefined) return;
    if (!diff.divergence && !changesKey(diff.finding)) return;
    const blame = await this.jump.blame(target).catch(this.engine.report);
    if (!blame || JSON.stringify(blame) === JSON.stringify(shown.blame)) return;
    shown.blame = blame;
    // A refresh draws every lens anew, and a click at that moment is lost.
    if (shown.isLabelled) this.lensesChanged.fire();
  }

  /** The labels name lines of source, which move as the user edits. */
  private readonly blameVisible = paced(
    async () => {
      const notes = vscode.window.visibleTextEditors.map(({ document }) => this.documents.noteOf(document.uri));
      for (const shown of new Set(notes.map((note) => note?.shown))) if (shown?.blame) await this.blame(shown);
    },
    (tookMs) => Math.max(500, 4 * tookMs),
  );

  private abridged(target: Target): Promise<OpenDiff['diff'] | undefined> {
    const { engine, logs, results } = this;
    const key = [logs.generation, results.overview?.revision, target.turn, target.problem, target.against].join('\n');
    if (this.prepared?.key !== key) {
      const diff = engine.api.abridgedDiff(t('{0} unchanged lines are left out here'), target.turn, target);
      this.prepared = { key, diff };
    }
    return this.prepared.diff;
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const note = this.documents.noteOf(document.uri);
    if (!note || note.side !== note.shown.diff.after) return [];
    // The editor can miss a refresh that closely follows its first request, so the labels wait for a quick blame.
    await Promise.race([note.shown.blaming, sleep(BLAME_WAIT_MS)]);
    note.shown.isLabelled = true;
    // Once other logs are open, the labels' turn ids mean other requests, so they lead nowhere.
    const isCurrent = note.shown.generation === this.logs.generation;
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

  /** The hover is apart from the mark, since a mark with a hover waits for the editor's Markdown parser to load. */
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
