import fs from 'node:fs/promises';
import path from 'node:path';
import type * as vscode from 'vscode';
import { LOG_FOLDER } from './log-paths';
import type { PickedLogs } from './session';

/** Copies the sample to the extension's storage, where it can be edited. Edits to an earlier copy are kept. */
export async function copySample(context: vscode.ExtensionContext): Promise<PickedLogs> {
  const { version } = context.extension.packageJSON as { version: string };
  const sampleRoot = path.join(context.globalStorageUri.fsPath, version, 'sample');
  await fs.cp(context.asAbsolutePath('media/sample'), sampleRoot, { recursive: true, force: false });
  return { sources: [path.join(sampleRoot, LOG_FOLDER)], sampleRoot };
}
