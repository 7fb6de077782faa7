import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { visibleLine } from '../common/visible';
import type { LogStatus, Reading } from '../engine/api';
import { logTrouble } from '../wording/logs';
import { exact, percent } from '../wording/numbers';
import { fileSize } from '../wording/sizes';
import { ActionLink, Icon } from './controls';
import { fileName } from './file-name';
import type { IgnoredLog, Snapshot } from './protocol';

/** A shorter read is over before a progress bar could be read. */
const LONG_READ_MS = 300;
const MAX_LISTED = 3;

/** What stands between the user and a whole, live view. */
export function Banners({ snapshot }: { snapshot: Snapshot }) {
  const { overview, ignored, unmatched } = snapshot;
  const logs = overview?.logs ?? [];
  const isDeleted = (log: LogStatus) => log.state === 'missing' && log.bytesRead > 0;
  const deleted = logs.filter(isDeleted).map((log) => fileName(log.path));
  const troubled = logs.filter((log) => !isDeleted(log) && (log.state === 'missing' || log.state === 'unreadable'));
  const [projectError] = overview?.projectErrors ?? [];
  const editLogs = snapshot.showing === 'workspace' && (
    <ActionLink action="editLogs">{t('Edit the setting')}</ActionLink>
  );
  if (snapshot.failure !== undefined) {
    return <Banner icon="error">{t('The analysis stopped ({0}). It restarts by itself.', snapshot.failure)}</Banner>;
  }
  return (
    <>
      {logs.some((log) => log.state === 'reading') && <Progress logs={logs} analysed={overview?.analysed} />}
      {logs.some((log) => log.state === 'cancelled') && (
        <Banner icon="debug-pause">
          {t('Reading was cancelled, so this is only part of the log.')}{' '}
          <ActionLink action="readAgain">{t('Read it all')}</ActionLink>
        </Banner>
      )}
      {deleted.length > 0 && (
        <Banner icon="trash">
          {t('Deleted, but still shown: {0}.', listed(deleted))}{' '}
          <ActionLink action="dropDeleted">{t('Drop deleted logs')}</ActionLink>
        </Banner>
      )}
      {troubled.slice(0, MAX_LISTED).map((log) => (
        <Banner key={log.path} icon="warning">
          {t('{0}: {1}. It will be read as soon as it can be.', fileName(log.path), logTrouble(log) ?? '')} {editLogs}
        </Banner>
      ))}
      {troubled.length > MAX_LISTED && (
        <Banner icon="warning">{t('More logs that cannot be read: {0}', exact(troubled.length - MAX_LISTED))}</Banner>
      )}
      {unmatched.length > 0 && (
        <Banner icon="info">
          {t('No log was found in {0}. A log that appears there will be read.', listed(unmatched))} {editLogs}
        </Banner>
      )}
      {ignored.map(({ name, reason }) => (
        <Banner key={name} icon={reason === 'outside' ? 'shield' : 'warning'}>
          {whyIgnored(visibleLine(name), reason)} {editLogs}
        </Banner>
      ))}
      {snapshot.priceErrors[0] && (
        <Banner icon="warning">
          {visibleLine(snapshot.priceErrors[0])} <ActionLink action="setPrices">{t('Edit the setting')}</ActionLink>
        </Banner>
      )}
      {projectError && (
        <Banner icon="warning">
          {`${fileName(projectError.file)}: ${visibleLine(projectError.message)}`}{' '}
          <ActionLink action="editProjectFile">{t('Open the file')}</ActionLink>
        </Banner>
      )}
    </>
  );
}

function listed(names: string[]): string {
  const more = names.length > MAX_LISTED ? ` ${t('and {0} more', exact(names.length - MAX_LISTED))}` : '';
  return visibleLine(names.slice(0, MAX_LISTED).join(t(', '))) + more;
}

function whyIgnored(name: string, reason: IgnoredLog['reason']): string {
  switch (reason) {
    case 'outside':
      return t('{0} is not read, because a workspace’s settings cannot name logs outside it.', name);
    case 'no-folder':
      return t('{0} is not read, because no folder is open. Give its full path.', name);
    case 'unknown-variable':
      return t('{0} is not read, because it has a variable with no value.', name);
  }
}

function Progress({ logs, analysed }: Pick<Reading, 'logs' | 'analysed'>) {
  const [isLong, setLong] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLong(true), LONG_READ_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!isLong) return null;
  const total = logs.reduce((sum, log) => sum + log.bytesTotal, 0);
  const read = logs.reduce((sum, log) => sum + log.bytesRead, 0);
  return (
    <div class="banner">
      <progress aria-label={t('Reading')} value={analysed ?? read / Math.max(1, total)} />
      <span>
        {analysed === undefined
          ? t('Read {0} of {1}', fileSize(read), fileSize(total))
          : t('Analysing in time order: {0}', percent(analysed))}
      </span>
      <ActionLink action="cancel">{t('Cancel')}</ActionLink>
    </div>
  );
}

function Banner({ icon, children }: { icon: string; children: ComponentChildren }) {
  return (
    <div class="banner" role="status">
      <Icon name={icon} />
      <span>{children}</span>
    </div>
  );
}
