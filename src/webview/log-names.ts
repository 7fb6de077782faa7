import { t } from '@vscode/l10n';
import { visibleLine } from '../common/visible';
import type { LogStatus } from '../engine/api';
import { exact } from '../wording/numbers';

export function fileName(path: string): string {
  return visibleLine(path.split(/[\\/]/).at(-1) ?? path);
}

export function logsName(logs: LogStatus[]): string {
  return logs.length === 1 && logs[0] ? fileName(logs[0].path) : t('{0} logs', exact(logs.length));
}
