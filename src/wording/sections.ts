import { t } from '@vscode/l10n';
import type { Section, Warning } from '../engine/api';
import { money, requests, tokens } from './numbers';

/** "~1.2k tokens · an edit invalidates ~41k ($0.19)". */
export function sectionCost(section: Section): string {
  const size = section.tokens === 1 ? t('~1 token') : t('~{0} tokens', tokens(section.tokens));
  const lost = tokens(section.invalidates);
  if (section.lowerBound) return `${size} · ${t('an edit invalidates at least ~{0}', lost)}`;
  if (section.invalidates === 0) return `${size} · ${t('an edit invalidates nothing cached')}`;
  const edit =
    section.editedLine === undefined ? t('an edit invalidates ~{0}', lost) : t('your edit invalidates ~{0}', lost);
  return `${size} · ${edit}${section.invalidatesUsd === null ? '' : ` (${money(section.invalidatesUsd)})`}`;
}

/** "broke the cache in 38 requests ($7.70)". */
export function sectionBreaks({ breaks }: Section): string | undefined {
  if (!breaks) return undefined;
  const price = breaks.wastedUsd === null ? t('{0} tokens', tokens(breaks.lostTokens)) : money(breaks.wastedUsd);
  return t('broke the cache in {0} ({1})', requests(breaks.requests), price);
}

export function warning({ kind }: Pick<Warning, 'kind'>): string {
  switch (kind) {
    case 'clock':
      return t('A clock reaches an early part of the prompt, so each new value breaks the cache from here on.');
    case 'random':
      return t('A random value reaches an early part of the prompt, so each new one breaks the cache from here on.');
    case 'unordered':
      return t(
        'An unordered collection reaches an early part of the prompt. Sort it, or its order can break the cache.',
      );
    case 'above-boundary':
      return t('This varies, but it is above the declared boundary of the static prompt.');
    case 'reason-missing':
      return t('Give a reason after “cacheblame: volatile” to accept this section.');
  }
}
