import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { duration, money, percent, requests } from '../wording/numbers';
import { Disposables } from './disposables';
import type { Session } from './session';

const MINUTE = 60_000;
/** An entry that ran out longer ago than this belongs to an old log, and is no news. */
const NEWS_MS = 60 * MINUTE;

/** The newest request's hit ratio, and the time until its cache entry runs out. */
export class StatusBar extends Disposables {
  private readonly item = this.own(vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right));
  private timer?: NodeJS.Timeout;

  constructor(private readonly session: Session) {
    super();
    this.item.name = 'Cacheblame';
    this.item.command = 'cacheblame.openTimeline';
    this.own(session.onDidChange(() => this.render()));
  }

  private render(): void {
    clearTimeout(this.timer);
    const { overview } = this.session;
    if (!overview?.latest) return this.item.hide();
    const { latest, totals } = overview;
    const leftMs = (latest.expiresAt ?? -Infinity) - Date.now();
    const parts = [latest.hitRatio === null ? t('Cache hits unknown') : t('Cache {0}', percent(latest.hitRatio))];
    if (leftMs > 0) {
      // It wakes only when the text has to change, and not at all once the entry has run out.
      const step = leftMs > MINUTE ? MINUTE : 1000;
      parts.push(t('{0} left', duration(Math.floor(leftMs / step) * step || 1000)));
      this.timer = setTimeout(() => this.render(), (leftMs % step) + 1);
    } else if (leftMs > -NEWS_MS) parts.push(t('expired'));
    const text = parts.join(' · ');
    this.item.text = `$(database) ${text}`;
    this.item.accessibilityInformation = { label: `Cacheblame: ${text}`, role: 'button' };
    this.item.tooltip = [
      t('Hit ratio of the newest request: {0}', percent(latest.hitRatio)),
      t(
        'Over {0}: {1}, with {2} wasted',
        requests(overview.turns),
        percent(totals.hitRatio),
        totals.wastedUsd === null ? t('unknown') : money(totals.wastedUsd),
      ),
    ].join('\n');
    this.item.show();
  }

  override dispose(): void {
    clearTimeout(this.timer);
    super.dispose();
  }
}
