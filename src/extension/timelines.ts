import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { stackTwoGroups, TIMELINE_TAB } from './columns';
import { Disposables } from './disposables';
import { type PageContext, TimelinePage } from './timeline-page';

const VIEW = 'cacheblame.timeline';

/** Shows the timeline as a view, or as an editor tab for more room. */
export class Timelines extends Disposables {
  private view?: vscode.WebviewView;
  private tab?: vscode.WebviewPanel;

  constructor(private readonly context: PageContext) {
    super();
    this.own(
      vscode.window.registerWebviewViewProvider(VIEW, {
        resolveWebviewView: (view) => {
          this.view = view;
          this.own(new TimelinePage(view, context));
          view.onDidDispose(() => this.view === view && (this.view = undefined));
        },
      }),
    );
    this.own(
      vscode.window.registerWebviewPanelSerializer(TIMELINE_TAB, {
        deserializeWebviewPanel: async (tab) => this.adopt(tab),
      }),
    );
  }

  /** Shows the tab if there is one, and the view otherwise. */
  async open(options?: { preserveFocus: boolean }): Promise<void> {
    if (this.tab) this.tab.reveal(undefined, options?.preserveFocus);
    else await vscode.commands.executeCommand(`${VIEW}.focus`, options);
  }

  async openTab(): Promise<void> {
    // The tab is opened for room, which the panel would take away.
    if (this.view?.visible) await vscode.commands.executeCommand('workbench.action.closePanel');
    if (this.tab) return this.tab.reveal();
    if (vscode.window.tabGroups.all.length === 2) await stackTwoGroups();
    this.adopt(vscode.window.createWebviewPanel(TIMELINE_TAB, t('Cache Timeline'), vscode.ViewColumn.One));
  }

  private adopt(tab: vscode.WebviewPanel): void {
    this.tab?.dispose();
    this.tab = tab;
    tab.iconPath = vscode.Uri.joinPath(this.context.assets, '../media/icon.png');
    this.own(new TimelinePage(tab, this.context));
    tab.onDidDispose(() => this.tab === tab && (this.tab = undefined));
  }
}
