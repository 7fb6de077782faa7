import fs from 'node:fs/promises';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { LogLine } from '../engine/api';
import { sourceColumn } from './columns';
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
    const record = await this.engine.api.record(id);
    if (!record)
      throw new Error(t('This request is no longer in its log. The file was emptied, rewritten or deleted.'));
    if (record.isInPlace && (await canOpen(record.file))) await this.showInFile(record);
    else await this.showAlone(record, record.text);
  }

  async showSkipped(skipped: LogLine | undefined): Promise<void> {
    if (!skipped) return;
    const place = { file: skipped.file, line: Math.max(skipped.line, 1) };
    if (await canOpen(place.file)) return this.showInFile(place);
    const text = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: t('Finding line {0}', place.line) },
      () => this.engine.api.readLogLine(place.file, place.line),
    );
    await this.showAlone(place, text);
  }

  private async showInFile({ file, line }: LogLine): Promise<void> {
    const options = { selection: new vscode.Range(line - 1, 0, line - 1, 0), viewColumn: await sourceColumn() };
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), options);
  }

  private async showAlone({ file, line }: LogLine, text: string): Promise<void> {
    // Not named .json: the editor would fetch a schema that the record names.
    const uri = this.documents.add(`${path.basename(file)}:${line}.jsonl`, text, undefined);
    await vscode.window.showTextDocument(uri, { viewColumn: await sourceColumn() });
  }
}

async function canOpen(file: string): Promise<boolean> {
  const stats = await fs.stat(file).catch(() => undefined);
  if (!stats) throw new Error(t('The log no longer exists.'));
  return stats.size <= MAX_OPENED_BYTES && !file.endsWith('.gz');
}
