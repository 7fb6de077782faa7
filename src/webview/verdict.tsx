import { t } from '@vscode/l10n';
import { shownTotals } from '../common/reported';
import type { Comparison, ListedProblem, Overview } from '../engine/api';
import { duration, exact, money, percent, requests, tokens } from '../wording/numbers';
import { title } from '../wording/problems';
import { change, doubt, likeForLikeNote } from '../wording/runs';
import { Aside, Icon } from './controls';
import { isDoubtful, isToFix } from './problems';
import type { Snapshot } from './protocol';

/** Whether the cache is healthy, the three figures that say how much it matters, and what the last change did. */
export function Verdict({ snapshot, overview }: { snapshot: Snapshot; overview: Overview }) {
  const { totals } = overview;
  const { conversation, model, cause } = snapshot.filter;
  const isNarrowed = [conversation, model, cause].some((value) => value !== undefined);
  // The comparison is of whole runs, so its figures would contradict those of a part.
  const comparison = isNarrowed ? undefined : snapshot.comparison;
  const { icon, sentence } = verdictOn(overview, comparison, isNarrowed);
  const { hitRatio, wastedUsd, costUsd } = shownTotals(totals);
  const about = totals.predicted ? '~' : '';
  const usd = (sum: number | null) => (sum ? (totals.unpricedRequests > 0 ? '≥ ' : about) : '') + money(sum);
  const count = totals.predicted ? overview.turns : totals.requests;
  return (
    <section class="verdict" aria-label={t('Summary')}>
      <h2>
        <Icon name={icon} />
        {sentence}
      </h2>
      {count > 0 && (
        <dl>
          <Figure value={(hitRatio ? about : '') + percent(hitRatio)} name={t('hit ratio')} />
          {wastedUsd !== null ? (
            <Figure value={usd(wastedUsd)} name={t('wasted')} />
          ) : totals.lostMs ? (
            <Figure value={duration(totals.lostMs)} name={t('time lost')} />
          ) : totals.lostTokens === 0 && overview.problems.some(isDoubtful) ? (
            <Figure value={t('unknown')} name={t('wasted')} />
          ) : (
            <Figure value={tokens(totals.lostTokens)} name={t('tokens lost')} />
          )}
          <Figure value={usd(costUsd)} name={t('for {0}', requests(count))} minor />
        </dl>
      )}
      {comparison ? (
        <SinceRunBefore comparison={comparison} />
      ) : (
        totals.predicted && <p class="muted">{t('Figures with ~ are predicted, not billed.')}</p>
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

function SinceRunBefore({ comparison }: { comparison: Comparison }) {
  const titles = (problems: ListedProblem[]) => [...new Set(problems.map(title))].join(t('; '));
  const isFault = ({ severity, accepted }: ListedProblem) => severity === 'fault' && !accepted;
  const [fixed, introduced] = [comparison.fixed, comparison.introduced].map((list) => titles(list.filter(isFault)));
  const hint = [t('The hit ratio and the cost of the run before, and of this run.'), likeForLikeNote(comparison)];
  return (
    <div class="since" role="group" aria-label={t('Since the run before')}>
      <Aside icon="history" title={hint.join(' ').trim()} text={change(comparison)} />
      {fixed && <Aside icon="check" text={`${t('Fixed: {0}.', fixed)} ${introduced ? '' : t('Nothing new.')}`} />}
      {introduced && <Aside icon="warning" text={t('New: {0}.', introduced)} />}
      {comparison.unconfirmed.filter(isFault).map((problem) => (
        <Aside key={problem.id} icon="question" text={`${t('Not seen: {0}.', title(problem))} ${doubt(problem)}`} />
      ))}
    </div>
  );
}

function verdictOn(
  { problems, totals, turns, logs, internalErrors, skipped }: Overview,
  comparison: Comparison | undefined,
  isNarrowed: boolean,
): { icon: string; sentence: string } {
  const toFix = problems.filter(isToFix).length;
  if (toFix > 0) {
    return {
      icon: 'warning',
      sentence: toFix === 1 ? t('1 problem breaks the cache') : t('{0} problems break the cache', exact(toFix)),
    };
  }
  const unsure = (sentence: string) => ({ icon: 'info', sentence });
  const good = (sentence: string) => ({ icon: 'pass', sentence });
  // A problem can be reported at once, but a healthy verdict must wait until every log is read.
  if (logs.some(({ state }) => state === 'reading' || state === 'cancelled')) return unsure(t('No verdict yet'));
  if (turns === 0) return unsure(t('No request fits the filter'));
  if (internalErrors.length > 0 || skipped.some(({ reason }) => UNCHECKED.includes(reason)))
    return unsure(t('Some requests were not checked'));
  if (turns === 1) return unsure(t('Nothing to compare yet'));
  if (comparison?.unconfirmed.some(isToFix)) return unsure(t('No break seen, but no fix is proven'));
  if (totals.requests === 0) return good(t('No break is predicted'));
  if (totals.hitRatio === null) return unsure(t('Cache reads are not reported'));
  if (problems.some(isDoubtful)) return unsure(t('Some counts are doubtful'));
  if (problems.some(({ cause, noteReason }) => cause === 'unknown' || noteReason === 'unexplained'))
    return unsure(t('Some misses are unexplained'));
  if (isNarrowed) return good(t('Nothing to fix in these requests'));
  if (problems.some(({ fixed }) => fixed)) return good(t('Fixed in a later run'));
  return good(problems.length > 0 || totals.hitRatio === 0 ? t('Nothing for you to fix') : t('The cache is healthy'));
}

/** The reasons for which a skipped line is surely a request. */
const UNCHECKED = ['unread-call', 'too-many-requests'];
