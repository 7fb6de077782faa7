/** Helpers for putting log text and source positions into the editor's widgets. */

import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { SourceRange } from '../engine/api';
import { duration } from '../wording/numbers';

/** Lenses and quick picks draw `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '$\u200b(');
}

/** Notifications and input boxes draw `[text](address)` as a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}

export function ago(time: number): string {
  return t('{0} ago', duration(Math.max(1000, Date.now() - time)));
}

/** Markdown that shows the text as it is. Punctuation is escaped, so not even a bare address becomes a link. */
export function literal(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, (mark) => `&#${mark.charCodeAt(0)};`).replace(/\s+/g, ' ');
}

export function commandUri(command: string, ...args: unknown[]): vscode.Uri {
  return vscode.Uri.from({ scheme: 'command', path: command, query: encodeURIComponent(JSON.stringify(args)) });
}

export function rangeOf({ line, column, endLine, endColumn }: SourceRange): vscode.Range {
  return new vscode.Range(line - 1, column, endLine - 1, endColumn);
}
