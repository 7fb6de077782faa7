const options = {
  day: { month: 'short', day: 'numeric' },
  minute: { timeStyle: 'short', hourCycle: 'h23' },
  second: { timeStyle: 'medium', hourCycle: 'h23' },
  full: { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' },
} satisfies Record<string, Intl.DateTimeFormatOptions>;

const formats: Partial<Record<keyof typeof options, Intl.DateTimeFormat>> = {};

/** A local time in the editor's language. Empty where the log has none. */
export function clock(time: number | undefined, precision: keyof typeof options): string {
  if (time === undefined || Number.isNaN(new Date(time).getTime())) return '';
  formats[precision] ??= new Intl.DateTimeFormat(document.documentElement.lang, options[precision]);
  return formats[precision].format(time);
}
