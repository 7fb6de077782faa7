import { randomBytes } from 'node:crypto';
import { type BirpcReturn, createBirpc } from 'birpc';
import * as vscode from 'vscode';
import type { Host, PageEvents, Snapshot } from '../webview/protocol';
import type { Culprits } from './culprits';
import { Disposables } from './disposables';
import type { Session } from './session';

const VIEW = 'cacheblame.timeline';
const MAX_CONVERSATIONS = 200;

type Page = BirpcReturn<PageEvents, Host>;
export type PageActions = Pick<Host, Extract<keyof Host, `show${string}`> | 'prepareDivergence' | 'run'>;

/** Hosts the timeline's page. The page pulls its data, so a hidden one costs nothing. */
export class TimelineView extends Disposables implements vscode.WebviewViewProvider {
  private view?: vscode.WebviewView;
  private page?: Page;
  private isReady = false;
  private whenReady?: (page: Page) => Promise<void>;

  constructor(
    private readonly assets: vscode.Uri,
    private readonly session: Session,
    private readonly culprits: Culprits,
    private readonly actions: PageActions,
  ) {
    super();
    this.own(vscode.window.registerWebviewViewProvider(VIEW, this));
    this.own(session.engine.onDidChange(() => this.view?.visible && void this.page?.onRows()));
    this.own(session.onDidChange(() => this.publish()));
    this.own(culprits.onDidChange(() => this.publish()));
  }

  async open(options?: { preserveFocus: boolean }): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`, options);
  }

  /** Shows the page, and passes it an event as soon as it can take one. */
  async tell(event: (page: Page) => Promise<void>): Promise<void> {
    if (this.page && this.isReady) return event(this.page);
    this.whenReady = event;
    await this.open();
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const page = createBirpc<PageEvents, Host>(this.host(), {
      post: (message) => webview.postMessage(message),
      on: (listener) => webview.onDidReceiveMessage(listener),
      eventNames: ['onSnapshot', 'onRows', 'onSelect', 'onStep'],
      onFunctionError: (error) => this.session.engine.report(error),
    });
    this.view = view;
    this.page = page;
    // A hidden page is thrown away, and starts afresh when it is shown again.
    view.onDidChangeVisibility(() => {
      this.isReady &&= view.visible;
    });
    view.onDidDispose(() => {
      if (this.view === view) this.view = this.page = undefined;
      this.isReady = false;
    });
    webview.options = { enableScripts: true, localResourceRoots: [this.assets] };
    webview.html = this.html(webview);
    if (!this.session.engine.isStarted) this.session.engine.start();
    this.publish();
  }

  private host(): Host {
    const { session } = this;
    const { engine } = session;
    return {
      ...this.actions,
      start: () => ({
        bundle: vscode.l10n.bundle ?? {},
        snapshot: this.snapshot(),
      }),
      ready: () => {
        this.isReady = true;
        if (this.page) void this.whenReady?.(this.page);
        this.whenReady = undefined;
      },
      rows: async (request) => ({ generation: session.generation, ...(await engine.api.rows(request)) }),
      conversations: () => engine.api.conversations(MAX_CONVERSATIONS),
      turn: (id) => engine.api.turn(id),
      promptMap: (id) => engine.api.promptMap(id),
      blame: ({ turn, problem }) => engine.api.blame(turn, problem),
    };
  }

  private publish(): void {
    if (this.view?.visible) void this.page?.onSnapshot(this.snapshot());
  }

  private snapshot(): Snapshot {
    const { sources, generation, overview, failure, refused, picked } = this.session;
    return {
      key: sources.join('\n'),
      generation,
      overview,
      failure,
      refused,
      sources: this.culprits.all(),
      showing: picked ? (picked.sampleRoot ? 'sample' : 'picked') : 'workspace',
      canRecord: vscode.workspace.isTrusted,
    };
  }

  private html(webview: vscode.Webview): string {
    const nonce = randomBytes(16).toString('base64');
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.assets, name)).toString();
    const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}`;
    return `<!doctype html>
<html lang="${vscode.env.language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Cacheblame</title>
<link rel="stylesheet" href="${asset('webview.css')}">
</head>
<body><script nonce="${nonce}" src="${asset('webview.js')}"></script></body>
</html>`;
  }
}
