import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { Disposables } from './disposables';

const KEPT = 16;

/** Read-only documents that exist only in memory, so that prompts are never written to disk. */
export class Documents<Note = undefined> extends Disposables implements vscode.TextDocumentContentProvider {
  private readonly entries = new Map<string, { text: string; note: Note }>();
  private count = 0;
  /** Keeps these addresses apart from those of tabs restored from an earlier window. */
  private readonly window = Date.now().toString(36);

  constructor(private readonly scheme: string) {
    super();
    this.own(vscode.workspace.registerTextDocumentContentProvider(scheme, this));
  }

  add(name: string, text: string, note: Note): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: this.scheme, path: name, query: `${this.window}-${this.count++}` });
    this.entries.set(uri.query, { text, note });
    const open = new Set(vscode.workspace.textDocuments.map((document) => document.uri.query));
    for (const key of [...this.entries.keys()].slice(0, -KEPT)) if (!open.has(key)) this.entries.delete(key);
    return uri;
  }

  noteOf(uri: vscode.Uri): Note | undefined {
    return uri.scheme === this.scheme ? this.entries.get(uri.query)?.note : undefined;
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.entries.get(uri.query)?.text ?? t('This text is no longer in memory. Open it again from the timeline.');
  }
}
