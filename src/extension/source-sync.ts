import path from 'node:path';
import * as vscode from 'vscode';
import { Disposables } from './disposables';
import type { Session } from './session';

const MAX_SOURCE_LENGTH = 2 << 20;
const NOT_SOURCE = /[\\/](\.git|\.cacheblame|node_modules)([\\/]|$)|\.(jsonl|ndjson|log)$/;

/** Whether a document may hold a prompt. */
export function isSource(document: vscode.TextDocument): boolean {
  if (document.uri.scheme !== 'file' || NOT_SOURCE.test(document.uri.fsPath)) return false;
  return document.offsetAt(new vscode.Position(document.lineCount, 0)) <= MAX_SOURCE_LENGTH;
}

/** Keeps the engine's view of the source in step with the disk and with unsaved edits. */
export class SourceSync extends Disposables {
  private readonly changed = this.emitter();
  readonly onDidChange = this.changed.event;

  private watchers: vscode.Disposable[] = [];
  private readonly touched = new Set<string>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly session: Session) {
    super();
    this.own(
      session.onDidConfigure(() => {
        this.watch();
        for (const document of vscode.workspace.textDocuments) if (document.isDirty) this.sendBuffer(document);
      }),
    );
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => this.sendBuffer(document)));
    this.own(vscode.workspace.onDidCloseTextDocument((document) => this.sendBuffer(document)));
    this.own(vscode.workspace.onDidSaveTextDocument((document) => this.touch(document.uri)));
  }

  private sendBuffer(document: vscode.TextDocument): void {
    const { engine } = this.session;
    if (!engine.isStarted || !isSource(document)) return;
    const text = document.isDirty && !document.isClosed ? document.getText() : undefined;
    engine.api.setBuffer(document.uri.fsPath, text).catch(engine.report);
    this.changed.fire();
  }

  private watch(): void {
    this.stopWatching();
    this.watchers = this.session.roots.map((root) => {
      const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(root, '**'));
      for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete])
        event((uri) => this.touch(uri));
      return watcher;
    });
  }

  private touch(uri: vscode.Uri): void {
    const file = path.normalize(uri.fsPath);
    const { engine, overview } = this.session;
    if (!engine.isStarted || NOT_SOURCE.test(file) || overview?.logs.some((log) => log.path === file)) return;
    this.touched.add(file);
    this.timer ??= setTimeout(() => {
      engine.api.sourcesChanged([...this.touched]).catch(engine.report);
      this.touched.clear();
      this.timer = undefined;
      this.changed.fire();
    }, 100);
  }

  private stopWatching(): void {
    for (const watcher of this.watchers) watcher.dispose();
  }

  override dispose(): void {
    clearTimeout(this.timer);
    this.stopWatching();
    super.dispose();
  }
}
