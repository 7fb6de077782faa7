import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { visibleLine } from '../common/visible';
import type { Reading } from '../engine/api';
import { logTrouble } from '../wording/logs';
import { exact, percent } from '../wording/numbers';
import { fileSize } from '../wording/sizes';
import { ActionLink, Icon } from './controls';
import { fileName } from './log-names';
import type { Snapshot } from './protocol';

/** A shorter read is over before a progress bar could be read. */
const LONG_READ_MS = 300;
const MAX_TROUBLES = 3;

/** What stands between the user and a whole, live view. */
export function Banners({ snapshot }: { snapshot: Snapshot }) {
  const logs = snapshot.overview?.logs ?? [];
  const troubled = logs.filter((log) => log.state === 'missing' || log.state === 'unreadable');
  if (snapshot.failure !== undefined) {
    return <Banner icon="error">{t('The analysis stopped ({0}). It restarts by itself.', snapshot.failure)}</Banner>;
  }
  return (
    <>
      {logs.some((log) => log.state === 'reading') && <Progress logs={logs} analysed={snapshot.overview?.analysed} />}
      {logs.some((log) => log.state === 'cancelled') && (
        <Banner icon="debug-pause">
          {t('Reading was cancelled, so this is only part of the log.')}{' '}
          <ActionLink action="readAgain">{t('Read it all')}</ActionLink>
        </Banner>
      )}
      {troubled.slice(0, MAX_TROUBLES).map((log) => (
        <Banner key={log.path} icon="warning">
          {t('{0}: {1}. It will be read as soon as it can be.', fileName(log.path), logTrouble(log) ?? '')}
        </Banner>
      ))}
      {troubled.length > MAX_TROUBLES && (
        <Banner icon="warning">{t('More logs that cannot be read: {0}', exact(troubled.length - MAX_TROUBLES))}</Banner>
      )}
      {snapshot.refused.length > 0 && (
        <Banner icon="shield">
          {t(
            'Not read, as a workspace’s settings cannot name logs outside it: {0}',
            visibleLine(snapshot.refused.join(', ')),
          )}{' '}
          <ActionLink action="openLog">{t('Open Log…')}</ActionLink>
        </Banner>
      )}
    </>
  );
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
