import { dateOrder, isNumericDate, fromNumericDate } from './dates';

const NUMBER = /^\d+(\.\d+)?(e\+?\d+)?$/i;
const ZONELESS = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?$/;

/**
 * A timestamp in ms since 1970. A number's unit is told from its size, which is unambiguous from 1973 on.
 * Text without a zone is UTC, as databases write it, so that a log reads the same on every machine.
 */
export function toTime(value: unknown): number | undefined {
  if (typeof value === 'number') return fromNumber(value);
  if (typeof value !== 'string') return undefined;
  const isUtc = value.endsWith('Z');
  if (!isUtc && NUMBER.test(value)) return fromNumber(Number(value));
  if (!isUtc && isNumericDate(value)) return fromNumericDate(value, dateOrder(value));
  const time = Date.parse(isUtc ? value : withZone(value));
  return Number.isNaN(time) ? undefined : time;
}

function withZone(text: string): string {
  return ZONELESS.test(text) ? `${text.replace(',', '.')}Z` : text;
}

function fromNumber(value: number): number | undefined {
  if (!(value >= 0 && value < 1e20)) return undefined;
  if (value < 1e11) return Math.round(value * 1e3);
  if (value < 1e14) return Math.round(value);
  return Math.round(value / (value < 1e17 ? 1e3 : 1e6));
}
