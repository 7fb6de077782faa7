import { expect, test } from 'vitest';
import { claudeUsage, read } from './read-log';

const timesOf = (...timestamps) => {
  const { calls, skipped } = read(timestamps.map((timestamp) => ({ timestamp, usage: claudeUsage(3, 0, 5000, 1) })));
  return { times: calls.map(({ time }) => time && new Date(time).toISOString().slice(0, 16)), skipped };
};

test.each([
  ['13/09/2026 10:00:00', '2026-09-13T10:00'],
  ['9/13/2026, 2:30:00\u202fPM', '2026-09-13T14:30'],
  ['03.04.2026 08:15', '2026-04-03T08:15'],
  ['13-09-2026 10:00:00,250', '2026-09-13T10:00'],
  ['13/09/2026 10:00:00 +02:00', '2026-09-13T08:00'],
  ['04/04/2026 10:00', '2026-04-04T10:00'],
])('%s has one meaning', (text, time) => {
  expect(timesOf(text)).toEqual({ times: [time], skipped: [] });
});

test('a later or an earlier line shows the order of day and month', () => {
  expect(timesOf('12/09/2026 23:50', '13/09/2026 00:10', '01/10/2026 09:00')).toEqual({
    times: ['2026-09-12T23:50', '2026-09-13T00:10', '2026-10-01T09:00'],
    skipped: [],
  });
});

test('dates that stay ambiguous are named once, and their requests still count', () => {
  expect(timesOf('03/04/2026 10:00', '03/04/2026 10:20')).toEqual({
    times: [undefined, undefined],
    skipped: [[1, 'ambiguous-date']],
  });
});
