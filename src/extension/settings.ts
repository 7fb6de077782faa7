import * as vscode from 'vscode';
import { asArray, asObject } from '../common/json';
import type { PriceOverride } from '../engine/api';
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

/** An entry that is not a price is left out; the settings editor marks it. */
export function configuredPrices(): Record<string, PriceOverride> {
  const isPrice = (entry: [string, unknown]): entry is [string, PriceOverride] => {
    const price = asObject(entry[1]) ?? {};
    return [price.input, price.output, ...Object.values(price)].every((usd) => typeof usd === 'number' && usd >= 0);
  };
  // The editor hands out a proxy, which cannot cross to a thread.
  const prices: unknown = JSON.parse(JSON.stringify(configuration().get('prices', {})));
  return Object.fromEntries(Object.entries(asObject(prices) ?? {}).filter(isPrice));
}
