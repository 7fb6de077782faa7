import { randomBytes } from 'node:crypto';
import { createBirpc } from 'birpc';
import * as vscode from 'vscode';
import type { Host, PageActions, PageEvents } from '../webview/protocol';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import type { Snapshots } from './snapshots';
import type { ViewState } from './view-state';

/** What every page of the timeline shares. */
export interface PageContext {
  assets: vscode.Uri;
  engine: EngineClient;
  view: ViewState;
  snapshots: Snapshots;
  actions: PageActions;
}

/** One page of the timeline, in the panel or in a tab. A hidden page is thrown away, and starts afresh when shown. */
export class TimelinePage extends Disposables {
  constructor(frame: vscode.WebviewView | vscode.WebviewPanel, context: PageContext) {
    super();
    const { assets, engine, view, snapshots, actions } = context;
    const { webview } = frame;
    const host: Host = {
      ...actions,
      start: () => ({ bundle: vscode.l10n.bundle ?? {}, snapshot: snapshots.current(), selection: view.selection }),
      rows: async (request) => ({ generation: snapshots.generation, ...(await engine.api.rows(request)) }),
      matching: (filter) => engine.api.matching(filter),
      turn: (target) => engine.api.turn(target.turn, target),
      promptMap: (target) => engine.api.promptMap(target.turn, target),
      source: async ({ turn, problem }) => (await engine.api.blame(turn, problem)).sources[0],
      select: (target) => view.select(target, this),
    };
    const page = createBirpc<PageEvents, Host>(host, {
      post: (message) => webview.postMessage(message).then(undefined, () => {}),
      on: (listener) => this.own(webview.onDidReceiveMessage(listener)),
      eventNames: ['onSnapshot', 'onRows', 'onSelect'],
      onFunctionError: (error) => engine.report(error),
    });
    this.own(engine.onDidChange(() => frame.visible && void page.onRows()));
    this.own(snapshots.onDidChange(() => frame.visible && void page.onSnapshot(snapshots.current())));
    this.own(
      view.onDidSelect(({ origin, restored = false }) => {
        if (frame.visible && origin !== this) void page.onSelect(view.selection, restored);
      }),
    );
    this.own(frame.onDidDispose(() => this.dispose()));
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
    webview.html = html(webview, assets, 'viewColumn' in frame);
    if (!engine.isStarted) engine.start();
  }
}

function html(webview: vscode.Webview, assets: vscode.Uri, isTab: boolean): string {
  const nonce = randomBytes(16).toString('base64');
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}`;
  return `<!doctype html>
<html lang="${vscode.env.language}" class="${isTab ? 'tab' : 'view'}">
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
