import { expect, test } from 'vitest';
import { chat, claude, history, toLines, Traffic } from '../support/traffic';
import { clock, folderWith } from './loop-support';
import { cli, cliJson } from './run';

/** A broken conversation on 1 January, and a healthy one with another model three days later. */
function twoDays() {
  const traffic = new Traffic().each(6, (turn) => claude(history(turn), { system: clock(turn) }));
  traffic.now += 3 * 86_400_000;
  traffic.each(4, (turn) => chat(history(turn, { seed: 'b' })));
  return { ...folderWith({ 'a.jsonl': toLines(traffic.records) }), env: { TZ: 'Asia/Tokyo' } };
}

test.each([
  [['--model', 'gpt'], 4, 0],
  [['--model', 'claude-sonnet-4-6'], 6, 1],
  [['--conversation', '0'], 6, 1],
  [['--conversation', '#1'], 4, 0],
  [['--since', '2027-01-02'], 4, 0],
  [['--until', '2027-01-01'], 6, 1],
  [['--since', '2027-01-01T18:01', '--until', '2027-01-01T09:02:00Z'], 3, 1],
])('%j keeps %i requests', async (args, count, faults) => {
  const { totals, problems, requests, findings, conversations } = await cliJson(
    ['report', 'a.jsonl', '--requests', ...args],
    twoDays(),
  );
  expect([totals.requests, requests.length, problems.length, conversations.length]).toEqual([count, count, faults, 1]);
  expect(totals.costUsd).toBeCloseTo(
    requests.reduce((sum, { costUsd }) => sum + costUsd, 0),
    9,
  );
  expect(findings.length).toBe(problems[0]?.requests ?? 0);
});

test('a problem is put in proportion to the requests that are shown', async () => {
  const whole = await cliJson(['report', 'a.jsonl'], twoDays());
  const [{ wastedUsd, shareOfSpend, usdPer1000Requests, usdPerMonth }] = whole.problems;
  expect(shareOfSpend).toBeCloseTo(wastedUsd / whole.totals.costUsd, 9);
  expect(usdPer1000Requests).toBeCloseTo(100 * wastedUsd, 9);
  expect(usdPerMonth / wastedUsd).toBeCloseTo(10, 1);
  expect((await cli(['report', 'a.jsonl'], twoDays())).stdout).toMatch(/% of spend · about \$[\d.]+ a month/);
  expect((await cli(['report', 'a.jsonl', '--model', 'claude'], twoDays())).stdout).toContain('per 1,000 requests');
});

test.each([
  [['--model', 'gemini'], 'no model "gemini". They have: claude-sonnet-4-6, gpt-4.1'],
  [['--model', '-4'], 'fits several models'],
  [['--conversation', '7'], 'no conversation "7"'],
  [['--run', 'x'], 'no run "x"'],
  [['--since', '2027-02-31'], 'Give a date such as'],
  [['--since', '2027-02-01'], 'The logs go from 2027-01-01 18:00 to 2027-01-04 18:03.'],
  [['--since', '1h', '--until', '2h'], '--since must be before --until'],
])('%j exits 2', async (args, message) => {
  const result = await cli(['report', 'a.jsonl', ...args], twoDays());
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});
