import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { shownTotals } from '../common/reported';
import type { LatestTurn } from '../engine/api';
import { duration, money, percent, requests, tokens } from '../wording/numbers';
import { Disposables } from './disposables';
import type { Results } from './results';

const MINUTE = 60_000;
/** An entry that ran out longer ago than this belongs to an old log, so its expiry is not shown. */
const NEWS_MS = 24 * 60 * MINUTE;

/** The newest request's hit ratio, the time until its cache entry runs out, and the cost of going on after that. */
export class StatusBar extends Disposables {
  private readonly item = this.own(vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right));
  private timer?: NodeJS.Timeout;

  constructor(private readonly results: Results) {
    super();
    this.item.name = 'Cacheblame';
    this.item.command = 'cacheblame.openTimeline';
    this.own(results.onDidChange(() => this.render()));
  }

  private render(): void {
    clearTimeout(this.timer);
    const { overview } = this.results;
    if (!overview?.latest) return this.item.hide();
    const { latest } = overview;
    const { hitRatio, wastedUsd } = shownTotals(overview.totals);
    const overall = t(
      'In the timeline: {0}, with a hit ratio of {1} and {2} wasted.',
      requests(overview.turns),
      percent(hitRatio),
      wastedUsd === null ? t('unknown') : money(wastedUsd),
    );
    // A replay has left nothing in a real cache, so the figure is then that of the timeline.
    const { parts, sentences } = overview.runs.at(-1)?.replayOf
      ? {
          parts: [t('Cache {0}', percent(hitRatio)), ...(overview.totals.predicted ? [t('predicted')] : [])],
          sentences: [],
        }
      : this.live(latest);
    const text = parts.join(' · ');
    this.item.text = `$(database) ${text}`;
    this.item.accessibilityInformation = { label: `Cacheblame: ${text}`, role: 'button' };
    this.item.tooltip = [...sentences, overall].join('\n');
    this.item.show();
  }

  private live({ hitRatio, expiresAt, coldTokens, coldUsd }: LatestTurn): { parts: string[]; sentences: string[] } {
    const parts = [hitRatio === null ? t('Cache hits unknown') : t('Cache {0}', percent(hitRatio))];
    const sentences = [t('Hit ratio of the newest request: {0}', percent(hitRatio))];
    const leftMs = (expiresAt ?? -Infinity) - Date.now();
    // With no countdown beside it, the figure would be taken for that of the whole timeline.
    if (leftMs < -NEWS_MS) return { parts: [...parts, t('newest request')], sentences };
    const extra = coldUsd === null ? t('{0} tokens', tokens(coldTokens)) : money(coldUsd);
    if (leftMs > 0) {
      // The timer fires only when the text has to change, and not at all once the entry has run out.
      const step = leftMs > MINUTE ? MINUTE : 1000;
      parts.push(t('{0} left, then +{1}', duration(Math.floor(leftMs / step) * step || 1000), extra));
      this.timer = setTimeout(() => this.render(), (leftMs % step) + 1);
    } else parts.push(t('expired: +{0} to resume', extra));
    sentences.push(
      coldUsd === null
        ? t('After the cache expires, the next request pays for {0} tokens again.', tokens(coldTokens))
        : t(
            'After the cache expires, the next request pays for {0} tokens again: {1} more.',
            tokens(coldTokens),
            extra,
          ),
    );
    return { parts, sentences };
  }

  override dispose(): void {
    clearTimeout(this.timer);
    super.dispose();
  }
}
