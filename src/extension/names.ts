import { t } from '@vscode/l10n';
import type { ListedConversation, Run } from '../engine/api';

/** "Run 1", "Run 2 (replay)" or, in a log that names no run, "Version 3". `runs` are all runs, oldest first. */
export function runName(run: Run, runs: Run[]): string {
  const number = runs.filter(({ recorded }) => recorded === run.recorded).findIndex(({ id }) => id === run.id) + 1;
  if (!run.recorded) return t('Version {0}', number);
  return run.replayOf ? t('Run {0} (replay)', number) : t('Run {0}', number);
}

export function conversationName({ title, id }: ListedConversation): string {
  return title || t('Conversation {0}', id + 1);
}
