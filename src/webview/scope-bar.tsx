import { t } from '@vscode/l10n';
import { visibleLine } from '../common/visible';
import type { Overview } from '../engine/api';
import { causeName } from '../wording/problems';
import { host } from './connection';
import { ActionLink, Icon, IconButton } from './controls';
import type { Action, FilterField, Snapshot } from './protocol';

/** Says which requests every view is about, and lets the user change that. */
export function ScopeBar({ snapshot, overview }: { snapshot: Snapshot; overview: Overview }) {
  const { filter, names, run, trusted } = snapshot;
  const chips: [FilterField, string | undefined][] = [
    ['conversation', filter.conversation && (names.conversation ?? t('One conversation'))],
    ['model', filter.model === undefined ? undefined : visibleLine(filter.model) || t('unknown')],
    ['cause', filter.cause && causeName(filter.cause)],
  ];
  const newest = overview.runs.at(-1);
  const canReplay = run ? run.recorded : overview.runs.some(({ recorded }) => recorded);
  return (
    <div class="scope" role="group" aria-label={t('Shown requests')}>
      <ScopeButton action="openLog" icon="output" text={names.logs} hint={`${names.logs}\n${t('Open Log…')}`} />
      {overview.runs.length > 1 && (
        <ScopeButton action="chooseRun" icon="history" text={names.run} hint={t('Choose a run')} />
      )}
      {newest?.recorded && newest.id !== run?.id && (
        <ActionLink action="showNewestRun">{t('Show the newest')}</ActionLink>
      )}
      <ScopeButton action="filter" icon="filter" text={t('Filter')} hint={t('Show one conversation, model or cause')} />
      {chips.map(
        ([field, text]) =>
          text && (
            <span class="chip" key={field} title={text}>
              <span>{text}</span>
              <IconButton icon="close" label={t('Remove filter: {0}', text)} onClick={() => host.clearFilter(field)} />
            </span>
          ),
      )}
      {canReplay && (
        <button
          type="button"
          class="button primary small"
          disabled={!trusted}
          title={
            trusted
              ? t('Run the program again against its recorded replies. No model is called.')
              : t('Replay runs your program, so it needs a trusted workspace.')
          }
          onClick={() => void host.run('replay')}
        >
          <Icon name="debug-restart" /> {t('Replay')}
        </button>
      )}
    </div>
  );
}

function ScopeButton({ action, icon, text, hint }: { action: Action; icon: string; text: string; hint: string }) {
  return (
    <button type="button" class={`choice ${action}`} title={hint} onClick={() => void host.run(action)}>
      <Icon name={icon} />
      <span>{text}</span>
    </button>
  );
}
