import { t } from '@vscode/l10n';

/** 950, 1.2k, 41k, 1.6M. */
export function tokens(count: number): string {
  if (Number.isNaN(count)) return t('unknown');
  let value = Math.round(count);
  for (const unit of ['', 'k', 'M']) {
    if (value < 999.5) return `${value < 9.95 ? Number(value.toFixed(1)) : Math.round(value)}${unit}`;
    value /= 1000;
  }
  return `${Number(value.toFixed(1))}B`;
}

/** 41,230. Written by hand, as the first use of `Intl` costs more than a small report does. */
export function exact(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** $7.70, $0.004, or "unpriced": a missing price never reads as free. */
export function money(usd: number | null): string {
  if (usd === null || Number.isNaN(usd)) return t('unpriced');
  if (usd < 0) return `-${money(-usd)}`;
  if (usd > 0 && usd < 0.0005) return '<$0.001';
  if (usd > 0 && usd < 0.0095) return `$${usd.toFixed(3)}`;
  return usd >= 999.995 ? `$${exact(usd)}` : `$${usd.toFixed(2)}`;
}

/** A ratio as a percentage. Only all and none read as 100% and 0%. */
export function percent(ratio: number | null): string {
  if (ratio === null || Number.isNaN(ratio)) return t('unknown');
  if (ratio > 0 && ratio < 0.005) return '<1%';
  return `${ratio < 1 ? Math.min(99, Math.round(ratio * 100)) : 100}%`;
}

/** 40 ms, 12 s, 5 min, 7 min 11 s, 3 h 20 min, 2 d. */
export function duration(ms: number): string {
  if (ms < 999.5) return t('{0} ms', Math.round(ms));
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return t('{0} s', seconds);
  if (seconds < 600 && seconds % 60) return t('{0} min {1} s', Math.floor(seconds / 60), seconds % 60);
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return t('{0} min', minutes);
  if (minutes < 600 && minutes % 60) return t('{0} h {1} min', Math.floor(minutes / 60), minutes % 60);
  const hours = Math.round(minutes / 60);
  return hours < 48 ? t('{0} h', hours) : t('{0} d', Math.round(hours / 24));
}

export function requests(count: number): string {
  return count === 1 ? t('1 request') : t('{0} requests', exact(count));
}
