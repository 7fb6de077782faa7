import { t } from '@vscode/l10n';
import type { LogStatus, Overview } from '../engine/api';
import { requests } from '../wording/numbers';
import { fileName } from './file-name';
import { host } from './connection';
import { ActionLink } from './controls';
import { SkippedLines } from './notes';
import type { Action, Snapshot } from './protocol';

/** The view while there is no request to draw. */
export function Welcome({ snapshot }: { snapshot: Snapshot }) {
  const { overview, showing, trusted, isRecording } = snapshot;
  if (!overview || overview.allTurns > 0 || overview.logs.some((log) => log.state === 'reading')) {
    return <p class="welcome loading">{snapshot.failure === undefined && t('Reading…')}</p>;
  }
  const log = overview.logs.findLast(({ state }) => state === 'ready');
  const [heading, text] = wordsFor(snapshot, overview, log);
  const button = (action: Action, label: string, primary = false) => (
    <button type="button" class={primary ? 'button primary' : 'button'} onClick={() => void host.run(action)}>
      {label}
    </button>
  );
  return (
    <section class="welcome">
      <div class="art" aria-hidden="true">
        {['', '', '', 'broken', '', ''].map((kind, index) => (
          <i key={index} class={kind} style={{ height: `${40 + 12 * index}%` }} />
        ))}
      </div>
      <h2>{heading}</h2>
      <p>{text}</p>
      {overview.skippedCount > 0 && <SkippedLines overview={overview} open />}
      <div class="actions">
        {button('openSample', t('Open Sample'), !log && !isRecording)}
        {button('openLog', t('Open Log…'))}
        {trusted && !isRecording && button('record', t('Record in New Terminal'))}
      </div>
      {showing !== 'workspace' && <ActionLink action="closeLog">{t('Back to Workspace Logs')}</ActionLink>}
    </section>
  );
}

function wordsFor({ isRecording }: Snapshot, { failedCalls }: Overview, log: LogStatus | undefined): [string, string] {
  if (failedCalls > 0) {
    return [
      t('No request has succeeded: {0} failed', requests(failedCalls)),
      t('A failed call does not use the cache. Look at your program’s error, and check its API key and model name.'),
    ];
  }
  if (isRecording) return [t('Recording'), t('Start your program in the terminal. Each request appears here at once.')];
  if (log) {
    return [
      t('No requests yet in {0}', fileName(log.path)),
      t('The log is being watched. Each request appears here as it is written.'),
    ];
  }
  return [
    t('Find what breaks your prompt cache'),
    t(
      'Record your program to see each cache miss, its cost, and the line of code behind it. Then fix the line and replay, for free.',
    ),
  ];
}
