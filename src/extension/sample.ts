import fs from 'node:fs/promises';
import path from 'node:path';
import type * as vscode from 'vscode';
import { recordingsIn } from './log-paths';
import type { PickedLogs } from './open-logs';

/** Copies the sample to the extension's storage, where it can be edited. Edits to an earlier copy are kept. */
export async function copySample(context: vscode.ExtensionContext, version: string): Promise<PickedLogs> {
  const sampleRoot = path.join(context.globalStorageUri.fsPath, version, 'sample');
  await fs.cp(context.asAbsolutePath('media/sample'), sampleRoot, { recursive: true, force: false });
  return { sources: [recordingsIn(sampleRoot)], sampleRoot };
}
