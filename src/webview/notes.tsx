import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import type { Overview, Totals } from '../engine/api';
import { modelNote, variants } from '../wording/problems';
import { internalError, skipReason, unloggedUsage } from '../wording/logs';
import { duration, exact, money, requests } from '../wording/numbers';
import { replayNote } from '../wording/runs';
import { host } from './connection';
import { ActionLink, Link } from './controls';
import { fileName } from './file-name';
import type { Snapshot, Target } from './protocol';

const MAX_VARIANTS = 10;
const MAX_OF_A_KIND = 3;

/** Patterns across conversations, what the figures rest on, and the totals. */
export function Notes(props: { snapshot: Snapshot; overview: Overview; onSelect(target: Target): void }) {
  const { snapshot, overview } = props;
  const { totals } = overview;
  const models = overview.models.flatMap((model) => modelNote(model) ?? []);
  const unbilled =
    totals.requestsWithoutUsage > 0 &&
    t(
      'The log has no usage for {0}. Their figures are predicted, and their bars are faint.',
      requests(totals.requestsWithoutUsage),
    );
  const caveats = [
    snapshot.showing === 'sample' && t('The sample is generated: no model was called.'),
    (snapshot.run && replayNote(snapshot.run)) ?? unbilled,
    ...overview.unlogged.slice(0, MAX_OF_A_KIND).map(unloggedUsage),
    overview.failedCalls > 0 && t('The figures leave out {0} that failed.', requests(overview.failedCalls)),
    ...models,
    ...overview.internalErrors
      .slice(0, MAX_OF_A_KIND)
      .map((error) => `${fileName(error.file)}:${error.line}: ${internalError(error)}`),
  ];
  return (
    <>
      {overview.variants.length > 0 && (
        <section class="notes" aria-label={t('Across conversations')}>
          <h3>{t('Across conversations')}</h3>
          {overview.variants.slice(0, MAX_VARIANTS).map((split) => (
            <p key={split.agent}>
              {variants(split)}{' '}
              <Link
                onClick={() => {
                  props.onSelect({ turn: split.example });
                  return host.showDiff({ turn: split.example });
                }}
              >
                {t('Show diff')}
              </Link>
            </p>
          ))}
        </section>
      )}
      <section class="notes" aria-label={t('About this log')}>
        <h3>{t('About this log')}</h3>
        <p class="links">
          {snapshot.names.logs}
          {snapshot.showing === 'sample' && (
            <ActionLink action="resetSample">{t('Undo my edits and replays')}</ActionLink>
          )}
          {snapshot.showing !== 'workspace' && <ActionLink action="closeLog">{t('Back to Workspace Logs')}</ActionLink>}
        </p>
        <div class="muted">
          {caveats.map((caveat) => caveat && <p key={caveat}>{caveat}</p>)}
          {totals.unpricedRequests > 0 && (
            <p>
              {t('No price is known for {0}, so the costs leave them out.', requests(totals.unpricedRequests))}{' '}
              <ActionLink action="setPrices">{t('Set prices')}</ActionLink>
            </p>
          )}
        </div>
        {overview.skippedCount > 0 && <SkippedLines overview={overview} />}
        <TotalsTable totals={totals} open={overview.problems.length === 0} />
      </section>
    </>
  );
}

export function SkippedLines({ overview, open = false }: { overview: Overview; open?: boolean }) {
  const { skipped, skippedCount } = overview;
  const [isOpen, setOpen] = useState(open);
  return (
    <details class="skipped" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{t('Skipped: {0}', exact(skippedCount))}</summary>
      {isOpen && (
        <ul>
          {skipped.map(({ file, line, reason }, index) => (
            <li key={index}>
              <Link onClick={() => host.showSkipped(index)}>{fileName(file) + (line > 0 ? `:${line}` : '')}</Link>{' '}
              {skipReason(reason)}
            </li>
          ))}
          {skippedCount > skipped.length && <li>{t('{0} more', exact(skippedCount - skipped.length))}</li>}
        </ul>
      )}
    </details>
  );
}

function TotalsTable({ totals, open }: { totals: Totals; open: boolean }) {
  if (totals.requests === 0) return null;
  const lines = [
    [t('Input tokens'), exact(totals.input)],
    [t('Read from the cache'), totals.hitRatio === null ? t('unknown') : exact(totals.cacheRead)],
    [t('Written to the cache'), exact(totals.cacheWrite)],
    [t('Lost to misses'), exact(totals.lostTokens)],
    ...(totals.lostMs === null ? [] : [[t('Time lost to misses'), duration(totals.lostMs)]]),
    [t('Output tokens'), exact(totals.output)],
    [t('Cost'), money(totals.costUsd)],
    [t('Cost with no cache'), money(totals.uncachedCostUsd)],
  ];
  return (
    <details open={open}>
      <summary>{t('Totals')}</summary>
      <dl class="table">
        {lines.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}
