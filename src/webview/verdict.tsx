import { t } from '@vscode/l10n';
import type { Overview } from '../engine/api';
import { exact, money, percent, requests, tokens } from '../wording/numbers';
import { Icon } from './controls';

/** Whether the cache is healthy, and the three figures that say how much it matters. */
export function Verdict({ overview }: { overview: Overview }) {
  const { totals } = overview;
  const { icon, sentence } = judge(overview);
  const atLeast = (usd: number | null) => (usd && totals.unpricedRequests > 0 ? `≥ ${money(usd)}` : money(usd));
  return (
    <section class="verdict" aria-label={t('Summary')}>
      <h2>
        <Icon name={icon} />
        {sentence}
      </h2>
      {totals.requests === 0 ? (
        <p class="muted">{t('{0} without usage: reads are predicted.', requests(overview.turns))}</p>
      ) : (
        <dl>
          <Figure value={percent(totals.hitRatio)} name={t('hit ratio')} />
          {totals.wastedUsd === null ? (
            <Figure value={tokens(totals.lostTokens)} name={t('tokens lost')} />
          ) : (
            <Figure value={atLeast(totals.wastedUsd)} name={t('wasted')} />
          )}
          <Figure value={atLeast(totals.costUsd)} name={t('for {0}', requests(totals.requests))} minor />
        </dl>
      )}
    </section>
  );
}

function Figure({ value, name, minor }: { value: string; name: string; minor?: boolean }) {
  return (
    <div class={minor ? 'minor' : undefined}>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </div>
  );
}

function judge({ problems, totals, turns, logs }: Overview): { icon: string; sentence: string } {
  const faults = problems.filter((problem) => problem.severity === 'fault');
  const active = faults.filter((problem) => problem.stoppedFor === undefined).length;
  if (active > 0) {
    return {
      icon: 'warning',
      sentence: active === 1 ? t('1 problem breaks the cache') : t('{0} problems break the cache', exact(active)),
    };
  }
  // One problem is certain as soon as it is read, but that there is none only when all is.
  if (logs.some(({ state }) => state === 'reading' || state === 'cancelled'))
    return { icon: 'info', sentence: t('No verdict yet') };
  if (faults.length > 0) return { icon: 'pass', sentence: t('The breaks have stopped') };
  if (turns === 1) return { icon: 'info', sentence: t('Nothing to compare yet') };
  if (totals.requests === 0) return { icon: 'info', sentence: t('No break is predicted') };
  if (totals.hitRatio === null) return { icon: 'info', sentence: t('Cache reads are not reported') };
  if (problems.some((problem) => problem.cause === 'unknown'))
    return { icon: 'info', sentence: t('Some misses are unexplained') };
  if (problems.length > 0 || totals.hitRatio === 0) return { icon: 'pass', sentence: t('Nothing for you to fix') };
  return { icon: 'pass', sentence: t('The cache is healthy') };
}
