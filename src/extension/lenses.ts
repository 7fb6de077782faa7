import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { paced } from '../common/paced';
import type { Section, SentSource } from '../engine/api';
import { money, tokens } from '../wording/numbers';
import { sectionBreaks, sectionCost } from '../wording/sections';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import type { Results } from './results';
import { isEnabled } from './settings';
import { isSource, type SourceSync } from './source-sync';
import { commandUri, literal } from './text';

const ASKED_MS = 5000;
/** The key under which the texts of edited files are kept, as they were before the edit, and for how many files. */
const [SENT_KEY, MAX_SENT] = ['sentSources', 8];

/** A lens above each prompt section, and the hover that explains it when it is clicked. */
export class LensProvider extends Disposables implements vscode.CodeLensProvider, vscode.HoverProvider {
  private readonly changed = this.emitter();
  readonly onDidChangeCodeLenses = this.changed.event;

  /** Set by a click on a lens, for the hover that follows. */
  private asked?: { uri: string; section: Section; until: number };

  constructor(
    private readonly engine: EngineClient,
    private readonly results: Results,
    sources: SourceSync,
    private readonly state: vscode.Memento,
  ) {
    super();
    const refresh = paced(
      async () => this.changed.fire(),
      () => 1000,
    );
    this.own(vscode.languages.registerCodeLensProvider({ scheme: 'file' }, this));
    this.own(vscode.languages.registerHoverProvider({ scheme: 'file' }, this));
    this.own(results.onDidChange(() => results.isReading || refresh()));
    this.own(sources.onDidChange(refresh));
    this.own(
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('cacheblame') && refresh()),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    if (!isEnabled('lenses') || !isSource(document)) return [];
    const { api, report } = this.engine;
    const path = document.uri.fsPath;
    const sections = (await api.sections(path, this.results.filter, this.sentSources.get(path)).catch(report)) ?? [];
    if (sections.some(({ editedLine }) => editedLine !== undefined)) this.keepSentSource(path).catch(report);
    return sections.flatMap((section) => {
      const lens = (title: string, command: string, ...args: unknown[]) =>
        new vscode.CodeLens(lineOf(section), { title, command, arguments: args });
      const cost = lens(sectionCost(section), 'cacheblame.explainSection', document.uri, section);
      const { breaks } = section;
      if (!breaks) return [cost];
      const target = { turn: breaks.example, problem: breaks.id };
      return [cost, lens(`$(warning)\u00a0${sectionBreaks(section)}`, 'cacheblame.showDiff', target)];
    });
  }

  private get sentSources(): Map<string, SentSource> {
    return new Map(this.state.get<[string, SentSource][]>(SENT_KEY));
  }

  /** Once an edit is saved, only the engine has the earlier text, and a reload of the window ends the engine. */
  private async keepSentSource(path: string): Promise<void> {
    const sent = await this.engine.api.sentSource(path);
    if (!sent || sent.requests === this.sentSources.get(path)?.requests) return;
    const others = [...this.sentSources].filter(([other]) => other !== path);
    await this.state.update(SENT_KEY, [[path, sent], ...others].slice(0, MAX_SENT));
  }

  async explain(uri: vscode.Uri, section: Section): Promise<void> {
    const viewColumn = vscode.window.visibleTextEditors.find(
      (editor) => editor.document.uri.toString() === uri.toString(),
    )?.viewColumn;
    await vscode.window.showTextDocument(uri, { viewColumn, selection: lineOf(section) });
    this.asked = { uri: uri.toString(), section, until: Date.now() + ASKED_MS };
    // A hover that has the focus stays open while the mouse moves to its link.
    await vscode.commands.executeCommand('editor.action.showHover', { focus: 'autoFocusImmediately' });
  }

  provideHover(document: vscode.TextDocument, position: vscode.Position): vscode.Hover | undefined {
    const { asked } = this;
    if (asked?.uri !== document.uri.toString() || Date.now() > asked.until) return undefined;
    if (!lineOf(asked.section).contains(position)) return undefined;
    const markdown = new vscode.MarkdownString(reasons(asked.section).map(literal).join('\n\n'));
    if (asked.section.turn !== undefined) {
      const link = commandUri('cacheblame.selectTurn', { turn: asked.section.turn }).toString(true);
      markdown.appendMarkdown(`\n\n[${t('Show that request in the timeline')}](${link})`);
      markdown.isTrusted = { enabledCommands: ['cacheblame.selectTurn'] };
    }
    return new vscode.Hover(markdown);
  }
}

function lineOf({ startLine }: Section): vscode.Range {
  return new vscode.Range(startLine - 1, 0, startLine - 1, 0);
}

function reasons(section: Section): string[] {
  const size = t('This section puts about {0} tokens into the prompt.', tokens(section.tokens));
  const lost = tokens(section.invalidates);
  if (section.lowerBound) {
    return [
      size,
      t(
        'No open log has this text. So only the {0} tokens in the source are counted here. An edit would also invalidate the tools and messages that follow it.',
        lost,
      ),
    ];
  }
  if (section.invalidates === 0)
    return [size, t('It comes after the last cached part of the prompt, so an edit costs nothing extra.')];
  const where = section.editedLine === undefined ? t('An edit here') : t('Your edit on line {0}', section.editedLine);
  return [
    size,
    t(
      'The cache matches a prompt from its start. {0} invalidates this part of the prompt and all that follows it. That is about {1} tokens in the newest request.',
      where,
      lost,
    ),
    ...(section.invalidatesUsd === null
      ? []
      : [t('Each running conversation then pays about {0} more, once.', money(section.invalidatesUsd))]),
  ];
}
