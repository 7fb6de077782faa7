import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { FoundLog } from '../engine/api';
import { duration } from '../wording/numbers';
import { fileSize } from '../wording/sizes';
import type { EngineClient } from './engine-client';
import { withoutIcons } from './text';

interface Choice extends vscode.QuickPickItem {
  sources?(): Promise<string[] | undefined> | string[];
}

/** Asks which log to open. The answer is paths for the engine. */
export async function pickLog(engine: EngineClient): Promise<string[] | undefined> {
  const choices = engine.api
    .findLogs()
    .catch(engine.report)
    .then((found): Choice[] => [
      ...(found ?? []).map(choiceOf),
      { label: '', kind: vscode.QuickPickItemKind.Separator },
      { label: `$(file) ${t('Choose files…')}`, alwaysShow: true, sources: () => browse('files') },
      { label: `$(folder) ${t('Choose a folder…')}`, alwaysShow: true, sources: () => browse('folder') },
    ]);
  const placeHolder = t('Logs of this workspace, newest first');
  return (await vscode.window.showQuickPick(choices, { placeHolder, matchOnDescription: true }))?.sources?.();
}

function choiceOf(log: FoundLog): Choice {
  const tool = { workspace: undefined, 'claude-code': 'Claude Code', codex: 'Codex' }[log.origin];
  const age = t('{0} ago', duration(Math.max(1000, Date.now() - log.modified)));
  return {
    label: withoutIcons(tool ? path.basename(log.path) : vscode.workspace.asRelativePath(log.path)),
    description: [tool, age, fileSize(log.size)].filter(Boolean).join(' · '),
    iconPath: new vscode.ThemeIcon(tool ? 'comment-discussion' : 'output'),
    sources: () => [log.path],
  };
}

async function browse(what: 'files' | 'folder'): Promise<string[] | undefined> {
  const files = what === 'files';
  const uris = await vscode.window.showOpenDialog({
    title: t('Open Log'),
    canSelectFiles: files,
    canSelectMany: files,
    canSelectFolders: !files,
  });
  return uris?.map((uri) => uri.fsPath);
}
