/** Sentences about runs, comparisons, accepted problems and what a problem costs in proportion. */

import { t } from '@vscode/l10n';
import { isOpenFault, shownTotals } from '../common/reported';
import { visibleLine } from '../common/visible';
import type { Comparison, ListedProblem, Run, UnconfirmedProblem } from '../engine/api';
import { money, percent, requests } from './numbers';
import { recordedTimes, title } from './problems';

/** A command as a POSIX shell would take it. */
export function commandLine(command: string[]): string {
  const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
  return visibleLine(command.map(quoted).join(' '));
}

/** "47% → 86%, $0.21 → $0.08", on the requests that both runs have. */
export function change(comparison: Comparison): string {
  const { before, after } = comparison.likeForLike ?? comparison;
  const ratios = `${percent(shownTotals(before).hitRatio)} → ${percent(shownTotals(after).hitRatio)}`;
  const { inputCostUsd } = comparison;
  const usd = inputCostUsd ?? { before: before.costUsd, after: after.costUsd };
  const costs = usd.before !== null && usd.after !== null && `${money(usd.before)} → ${money(usd.after)}`;
  if (!inputCostUsd) return costs ? `${ratios}, ${costs}` : ratios;
  return t('{0} (predicted)', costs ? t('{0}, {1} for input', ratios, costs) : ratios);
}

/** "47% → 86%, $0.21 → $0.08. Fixed: Clock in the system prompt. Nothing new." Notes and accepted problems are left out. */
export function comparisonSentence(comparison: Comparison): string {
  const titles = (problems: ListedProblem[]) => [...new Set(problems.filter(isOpenFault).map(title))].join(t('; '));
  const [fixed, remaining, unconfirmed, introduced] = [
    comparison.fixed,
    comparison.remaining,
    comparison.unconfirmed,
    comparison.introduced,
  ].map(titles);
  return [
    `${change(comparison)}.`,
    fixed && t('Fixed: {0}.', fixed),
    remaining && t('Still there: {0}.', remaining),
    unconfirmed && t('Not seen, but not shown to be fixed: {0}.', unconfirmed),
    introduced ? t('New: {0}.', introduced) : t('Nothing new.'),
  ]
    .filter(Boolean)
    .join(' ');
}

export function likeForLikeNote({ likeForLike }: Comparison): string | undefined {
  return (
    likeForLike &&
    t('The runs differ in length, so these figures are for the {0} that both have.', requests(likeForLike.requests))
  );
}

/** Why a problem that has gone is not called fixed. */
export function doubt({ doubt: reason }: UnconfirmedProblem): string {
  if (reason === 'recorded-times') return recordedTimes();
  return reason === 'same-source'
    ? t('The source code is the same in both runs, so this problem can come back.')
    : t('The later run has too few requests that could have shown this problem.');
}

/** For a run that called no provider. */
export function replayNote({ replayOf, standIns }: Run): string | undefined {
  if (!replayOf) return undefined;
  const predicted = t('This run is a replay, so its hits and costs are predicted.');
  if (standIns === 0 || replayOf.length === 0) return predicted;
  return `${predicted} ${t('{0} matched no recorded call and got a stand-in reply, so the program may have taken another path.', requests(standIns))}`;
}

/** "38% of spend · $4.10 per 1,000 requests". Nothing for a problem that costs nothing, or whose cost is unknown. */
export function proportion({ shareOfSpend, usdPer1000Requests, usdPerMonth }: ListedProblem): string | undefined {
  if (!usdPer1000Requests) return undefined;
  const rate =
    usdPerMonth === undefined
      ? t('{0} per 1,000 requests', money(usdPer1000Requests))
      : t('about {0} a month', money(usdPerMonth));
  return shareOfSpend === null ? rate : `${t('{0} of spend', percent(shareOfSpend))} · ${rate}`;
}

export function acceptance({ accepted }: Pick<ListedProblem, 'accepted'>): string | undefined {
  if (!accepted) return undefined;
  const reason = visibleLine(accepted.reason);
  return accepted.by === 'comment'
    ? t('Accepted by a comment: {0}', reason)
    : t('Accepted in cacheblame.json: {0}', reason);
}
