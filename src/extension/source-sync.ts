import path from 'node:path';
import * as vscode from 'vscode';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import type { OpenLogs } from './open-logs';

const MAX_SOURCE_LENGTH = 2 << 20;
const NOT_SOURCE = /[\\/](\.git|\.cacheblame|node_modules)([\\/]|$)|\.(jsonl|ndjson|log)(\.[\d._-]+)?(\.gz)?$/;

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

  constructor(
    private readonly engine: EngineClient,
    private readonly logs: OpenLogs,
  ) {
    super();
    this.own(
      logs.onDidConfigure(() => {
        this.watch();
        for (const document of vscode.workspace.textDocuments) if (document.isDirty) this.sendBuffer(document);
      }),
    );
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => this.sendBuffer(document)));
    this.own(vscode.workspace.onDidCloseTextDocument((document) => this.sendBuffer(document)));
    this.own(vscode.workspace.onDidSaveTextDocument((document) => this.touch(document.uri)));
    // A watcher tells of a rename too, but later than the user's next click.
    this.own(
      vscode.workspace.onDidRenameFiles(({ files }) => {
        for (const { oldUri, newUri } of files) for (const uri of [oldUri, newUri]) this.touch(uri);
      }),
    );
  }

  /** Tells the engine now of the changes on disk that are still being gathered. */
  flush(): void {
    if (this.touched.size === 0) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.engine.api.sourcesChanged([...this.touched]).catch(this.engine.report);
    this.touched.clear();
    this.changed.fire();
  }

  private sendBuffer(document: vscode.TextDocument): void {
    const { engine } = this;
    if (!engine.isStarted || !isSource(document)) return;
    const text = document.isDirty && !document.isClosed ? document.getText() : undefined;
    engine.api.setBuffer(document.uri.fsPath, text).catch(engine.report);
    this.changed.fire();
  }

  private watch(): void {
    this.stopWatching();
    this.watchers = this.logs.roots.map((root) => {
      const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(root, '**'));
      for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete])
        event((uri) => this.touch(uri));
      return watcher;
    });
  }

  private touch(uri: vscode.Uri): void {
    const file = path.normalize(uri.fsPath);
    if (!this.engine.isStarted || NOT_SOURCE.test(file) || this.logs.sources.includes(file)) return;
    this.touched.add(file);
    this.timer ??= setTimeout(() => this.flush(), 100);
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
