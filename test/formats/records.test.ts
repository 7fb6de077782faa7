import { describe, expect, test } from 'vitest';
import { toTime } from '../../src/formats/time';
import { at, chat, chatUsage, messageId, openLogs, read, START } from './read-log';

const record = (second, id, text = 'hi') => ({
  timestamp: at(second),
  request: chat(text),
  response: { id, usage: chatUsage(100, 0, 5) },
});

describe('our record', () => {
  test('gives every field, and the same body again on recall', () => {
    const fields = { url: 'https://api.openai.com/v1/chat/completions', headers: { a: 'b' }, status: 200 };
    const [call] = read([{ ...record(1, 'x'), ...fields, conversation: 7, durationMs: 50 }]).calls;
    expect(call).toMatchObject({
      ...fields,
      time: START + 1000,
      endTime: START + 1050,
      conversation: '7',
      format: 'Cacheblame',
    });
    expect(call.requestAgain()).toEqual(chat('hi'));
  });

  test('needs only one of request, response and usage, and may have any other field', () => {
    const usage = chatUsage(10, 4, 1);
    const extra = { type: 'llm', sessionId: 's' };
    const { counts, skipped } = read([{ request: chat('a'), ...extra }, { response: { usage } }, { usage, ...extra }]);
    expect(counts).toEqual([undefined, [10, 4, 0, 1], [10, 4, 0, 1]]);
    expect(skipped).toEqual([]);
  });

  test('counts a repeated line once', () => {
    const lines = [record(1, messageId(1)), record(2, 'REDACTED')];
    expect(read(lines).calls).toHaveLength(2);
    expect(read([lines[0], lines[0]]).calls).toHaveLength(1);
  });

  test('keeps apart two files whose calls differ only in their text', () => {
    expect(read([record(1, 'msg_1', 'Ann')], [record(1, 'msg_1', 'Bob')]).calls).toHaveLength(2);
  });

  test.each(['REDACTED', undefined, messageId(1)])('keeps apart calls that share the id %s', (id) => {
    expect(read([record(1, id, 'a'), record(1, id, 'b'), record(2, id, 'b')]).calls).toHaveLength(3);
  });
});

describe('plain lines', () => {
  test('pair an answer with the request before it', () => {
    const response = { id: 'r', choices: [], usage: chatUsage(10, 0, 1) };
    const { calls, counts } = read([chat('a'), response, chat('b'), chat('c'), chatUsage(20, 10, 2)]);
    expect(calls.map((call) => call.line)).toEqual([1, 3, 4]);
    expect(counts).toEqual([[10, 0, 0, 1], undefined, [20, 10, 0, 2]]);
    expect(read([chat('a'), response, response]).calls.map((call) => call.line)).toEqual([1, 3]);
  });

  test('drop a request that got an error', () => {
    expect(read([chat('a'), { error: { type: 'overloaded', message: 'Busy' } }]).calls).toEqual([]);
  });

  test('count equal usage objects as so many calls', () => {
    expect(read([chatUsage(10, 0, 1), chatUsage(10, 0, 1)]).calls).toHaveLength(2);
  });
});

describe('odd files', () => {
  test('lose only their stray lines', () => {
    const { calls, skipped } = read(['Requests of Monday', { a: 1 }, record(1, 'a'), 'null', [1], record(2, 'b')]);
    expect(calls.map((call) => call.line)).toEqual([3, 6]);
    expect(skipped).toEqual([
      [1, 'not-json'],
      [2, 'not-a-record'],
      [4, 'not-a-record'],
      [5, 'not-a-record'],
    ]);
  });

  test('get one message if nothing in them is known, however they grow', () => {
    const logs = openLogs();
    const append = logs.log();
    append(['a,b', '1,2', '{"level', { level: 'info', message: 'Started' }]);
    append([{ level: 'info' }]);
    expect(logs.skipped).toEqual([[0, 'unknown-format']]);
  });

  test('have their one document named if it is broken', () => {
    expect(read(['[NaN]']).skipped).toEqual([
      [1, 'not-json'],
      [0, 'unknown-format'],
    ]);
  });

  test('may hold several records on a line, each of which can be recalled', () => {
    const { calls } = read([[record(1, 'a', 'one'), record(1, 'b', 'two')], { data: [record(3, 'c', 'three')] }]);
    expect(calls.map((call) => call.requestAgain())).toEqual(['one', 'two', 'three'].map(chat));
  });
});

test.each([
  '2026-09-01T00:00:00.250Z',
  '2026-09-01T02:00:00.250000+02:00',
  '2026-09-01 00:00:00.250',
  '2026-09-01 00:00:00.25+00',
  '2026-09-01T00:00:00,250',
  START / 1000 + 0.25,
  START + 250,
  (START + 250) * 1e3,
  `${START + 250}000000`,
  `${START / 1000}.25`,
])('reads the timestamp %s', (value) => {
  expect(toTime(value)).toBe(START + 250);
});

test.each([null, '', 'soon', -1, {}])('has no time for %j', (value) => {
  expect(toTime(value)).toBeUndefined();
});
