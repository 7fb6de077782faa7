import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { FoundLog } from '../engine/api';
import { fileSize } from '../wording/sizes';
import type { EngineClient } from './engine-client';
import { workspaceRoots } from './settings';
import { ago, withoutIcons } from './text';

interface LogItem extends vscode.QuickPickItem {
  sources?(): Promise<string[] | undefined> | string[];
}

/** Asks which log to open. The answer is paths for the engine. */
export async function pickLog(engine: EngineClient): Promise<string[] | undefined> {
  const choices = engine.api
    .findLogs(workspaceRoots())
    .catch(engine.report)
    .then((found): LogItem[] => [
      ...(found ?? []).map(itemOf),
      { label: '', kind: vscode.QuickPickItemKind.Separator },
      { label: `$(file) ${t('Choose files…')}`, alwaysShow: true, sources: () => browse('files') },
      { label: `$(folder) ${t('Choose a folder…')}`, alwaysShow: true, sources: () => browse('folder') },
    ]);
  const placeHolder = t('Logs of this workspace, newest first. Type to search.');
  return (await vscode.window.showQuickPick(choices, { placeHolder, matchOnDescription: true }))?.sources?.();
}

function itemOf(log: FoundLog): LogItem {
  const tool = { workspace: undefined, 'claude-code': 'Claude Code', codex: 'Codex' }[log.origin];
  return {
    label: withoutIcons(log.title ?? (tool ? path.basename(log.path) : vscode.workspace.asRelativePath(log.path))),
    description: [tool, ago(log.modified), fileSize(log.size)].filter(Boolean).join(' · '),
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
