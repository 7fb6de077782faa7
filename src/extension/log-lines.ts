import fs from 'node:fs/promises';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { Disposables } from './disposables';
import { Documents } from './documents';
import type { EngineClient } from './engine-client';

const MAX_OPENED_BYTES = 16 << 20;

/** Shows a line of a log: in the log itself, or by itself where the log is too large to open. */
export class LogLines extends Disposables {
  private readonly documents = this.own(new Documents('cacheblame-line'));

  constructor(private readonly engine: EngineClient) {
    super();
  }

  async showTurn(id: number): Promise<void> {
    const turn = await this.engine.api.turn(id);
    if (turn) await this.show(turn);
  }

  async show({ file, line }: { file: string; line: number }): Promise<void> {
    const stats = await fs.stat(file).catch(() => undefined);
    if (!stats) throw new Error(t('The log no longer exists.'));
    const shown = Math.max(line, 1);
    if (stats.size <= MAX_OPENED_BYTES && !file.endsWith('.gz')) {
      const selection = new vscode.Range(shown - 1, 0, shown - 1, 0);
      await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), { selection });
      return;
    }
    const text = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: t('Finding line {0}', shown) },
      () => this.engine.api.readLogLine(file, shown),
    );
    // Not named .json: the editor would fetch a schema that the record names.
    await vscode.window.showTextDocument(this.documents.add(`${path.basename(file)}:${shown}.jsonl`, text, undefined));
  }
}
