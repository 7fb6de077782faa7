import * as vscode from 'vscode';

/** Owns things that must be released, and releases them in reverse order. */
export class Disposables implements vscode.Disposable {
  private readonly owned: vscode.Disposable[] = [];
  private isDisposed = false;

  /** An item that arrives after disposal, from work that was still under way, is released at once. */
  protected own<T extends vscode.Disposable>(item: T): T {
    if (this.isDisposed) item.dispose();
    else this.owned.push(item);
    return item;
  }

  protected emitter<T = void>(): vscode.EventEmitter<T> {
    return this.own(new vscode.EventEmitter<T>());
  }

  dispose(): void {
    this.isDisposed = true;
    for (const item of this.owned.splice(0).reverse()) item.dispose();
  }
}
