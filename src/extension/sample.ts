import fs from 'node:fs/promises';
import path from 'node:path';
import type * as vscode from 'vscode';
import { recordingsIn } from './log-paths';
import type { PickedLogs } from './open-logs';

/** Copies the sample to the extension's storage, where it can be edited. Earlier edits are kept, unless `afresh`. */
export async function copySample(context: vscode.ExtensionContext, afresh = false): Promise<PickedLogs> {
  const { version } = context.extension.packageJSON as { version: string };
  const sampleRoot = path.join(context.globalStorageUri.fsPath, version, 'sample');
  if (afresh) await fs.rm(sampleRoot, { recursive: true, force: true });
  await fs.cp(context.asAbsolutePath('media/sample'), sampleRoot, { recursive: true, force: false });
  return { sources: [recordingsIn(sampleRoot)], sampleRoot };
}
