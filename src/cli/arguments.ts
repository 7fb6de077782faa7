/** Parses the values of options. */

import { InvalidArgumentError } from 'commander';

const UNIT_MS = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function parseAmount(text: string): number {
  if (!/^\d{1,4}(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Give a number from 0 up.');
  return Number(text);
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a port from 0 to 65535.');
  return Number(text);
}

export function parseRatio(text: string): number {
  const [, number, percent] = /^(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const ratio = Number(number) / (percent ? 100 : 1);
  if (!(ratio <= 1)) throw new InvalidArgumentError('Give a percentage such as 80%, or a fraction such as 0.8.');
  return ratio;
}

/** A time with no zone is local. A date alone stands for the start or the end of that day. */
export function parseTime(text: string, dayEdge: 'start' | 'end'): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)([mhdw])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const [, day, clock] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(text) ?? [];
  const time = Date.parse(`${day}T${clock ?? (dayEdge === 'start' ? '00:00' : '24:00')}`);
  // `Date` takes 31 February for a day in March.
  if (Number.isNaN(time) || !new Date(day as string).toISOString().startsWith(day as string))
    throw new InvalidArgumentError(
      'Give a date such as 2026-12-01, a time such as 2026-12-01T09:30, or an age such as 30m, 24h or 7d.',
    );
  return time;
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
