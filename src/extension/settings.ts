import * as vscode from 'vscode';
import { asArray } from '../common/json';
import { type NamedLogs, resolveLogs } from './log-paths';

const configuration = (scope?: vscode.Uri) => vscode.workspace.getConfiguration('cacheblame', scope);

export function workspaceRoots(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => (uri.scheme === 'file' ? uri.fsPath : []));
}

export function isEnabled(feature: 'lenses' | 'warnings'): boolean {
  return configuration().get(feature, true);
}

export function configuredLogs(): ReturnType<typeof resolveLogs> {
  const roots = workspaceRoots();
  return resolveLogs(roots.length > 0 ? roots.map(namedLogs) : [namedLogs(undefined)]);
}

function namedLogs(root: string | undefined): NamedLogs {
  const values = configuration(root ? vscode.Uri.file(root) : undefined).inspect('logs');
  const names = (value: unknown) => asArray(value).filter((name): name is string => typeof name === 'string' && !!name);
  return {
    root,
    byUser: names(values?.globalValue),
    byWorkspace: vscode.workspace.isTrusted ? names(values?.workspaceFolderValue ?? values?.workspaceValue) : [],
  };
}

/** The setting as the user wrote it, unless it is empty. */
export function configuredPrices(): unknown {
  // The editor hands out a proxy, which cannot cross to a thread.
  const text = JSON.stringify(configuration().get('prices', {}));
  return text === '{}' ? undefined : JSON.parse(text);
}
