/** Dates such as 13/09/2026, as spreadsheets and `toLocaleString` write them. The day or the month may come first. */

export type DateOrder = 'day-first' | 'month-first';

const NUMERIC_DATE = /^(\d\d?)([./-])(\d\d?)\2(\d{4})(?:[,T\s]+(\d\d?:\d\d.*))?$/;

export function isNumericDate(value: unknown): value is string {
  return typeof value === 'string' && NUMERIC_DATE.test(value);
}

/** The order that this date alone proves. No country that writes dots puts the month first. */
export function dateOrder(text: string): DateOrder | undefined {
  const [, first, separator, second] = NUMERIC_DATE.exec(text) ?? [];
  if (Number(second) > 12) return 'month-first';
  return Number(first) > 12 || separator === '.' ? 'day-first' : undefined;
}

/** The time in ms since 1970. Without an order, only a date that reads the same both ways has one. */
export function fromNumericDate(text: string, order: DateOrder | undefined): number | undefined {
  const [, first, , second, year, clock = '00:00'] = NUMERIC_DATE.exec(text) ?? [];
  if (!order && Number(first) !== Number(second)) return undefined;
  const [month, day] = order === 'month-first' ? [first, second] : [second, first];
  const zone = /Z$|UTC|GMT|[+-]\d\d:?\d\d$/.test(clock) ? '' : ' UTC';
  // Loggers put a comma before the milliseconds, and browsers a narrow space before "PM".
  const time = Date.parse(`${year}/${month}/${day} ${clock.replace(',', '.').replace(/\s/g, ' ')}${zone}`);
  return Number.isNaN(time) ? undefined : time;
}
