/** Each case stands on both sides of one threshold, closer to it than a factor of two. */
import { expect, test } from 'vitest';
import { analyse, chat, claude, findings, history, problems, prose, Traffic, user } from '../support/traffic';

/** Two requests of one conversation, known only by their usage. */
function usagePair(first, second) {
  const line = (second, { size, read = 0 }) => ({
    timestamp: new Date(Date.UTC(2027, 0, 1, 9, 0, second)).toISOString(),
    conversation: 'one',
    model: 'claude-sonnet-4-6',
    usage: {
      input_tokens: 0,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: size - read,
      output_tokens: 1,
    },
  });
  return findings([line(0, { size: first }), line(20, second)]);
}

test.each([
  ['2,000 tokens', 20_000, 1500, 2500],
  ['half of a short prompt', 2000, 800, 1300],
  ['5% of a long prompt', 100_000, 4000, 7000],
])('one loss is a finding from %s', async (_, size, under, over) => {
  expect(await usagePair(size, { size: size + 100, read: size - under })).toEqual([]);
  expect(await usagePair(size, { size: size + 100, read: size - over })).toEqual(['2 unknown?']);
});

test('without prompts, a request under 60% of its parent is a compaction', async () => {
  expect(await usagePair(50_000, { size: 25_000 })).toEqual(['2 compaction?']);
  expect(await usagePair(50_000, { size: 35_000 })).toEqual(['2 unknown?']);
});

test('one loss under 256 tokens is no fault', async () => {
  const losing = (size) => {
    const traffic = new Traffic().each(
      2,
      (i) => chat([user('Go.')], { model: 'deepseek-flash', system: `Time: 09:1${i}\n${prose('s', size)}` }),
      () => ({ url: 'https://api.deepseek.com/chat/completions' }),
    );
    return problems(traffic);
  };
  expect(await losing(190)).toEqual(['volatile-time?small x1']);
  expect(await losing(350)).toEqual(['volatile-time x1']);
});

test('an endpoint never hits after three misses', async () => {
  const { findings: misses } = await analyse(
    new Traffic().each(
      6,
      (i) => chat(history(i)),
      () => ({ billed: { read: 0 } }),
    ),
  );
  expect(misses.map(({ evidence }) => evidence.variant)).toEqual([
    undefined,
    undefined,
    undefined,
    'never-hits',
    'never-hits',
  ]);
});

test('a best-effort cache is predicted to last twice its lifetime', async () => {
  const predicted = async (after) => {
    const traffic = new Traffic().each(
      2,
      (i) => chat(history(i)),
      () => ({ after }),
    );
    return (await analyse(traffic)).requests[1].expectedRead > 0;
  };
  expect([await predicted(45 * 60), await predicted(90 * 60)]).toEqual([true, false]);
});

test('usage is a mock’s if it is at most 1,000 tokens and under an eighth of the prompt', async () => {
  const isMocked = async (input, size) => {
    const traffic = new Traffic().send(claude(history(0), { system: prose('s', size) }), {
      billed: { input, read: 0, write: 0 },
    });
    return (await analyse(traffic)).totals.mockedRequests === 1;
  };
  expect([await isMocked(700, 30_000), await isMocked(1400, 30_000)]).toEqual([true, false]);
  expect([await isMocked(300, 3300), await isMocked(300, 1700)]).toEqual([true, false]);
});

test('a parent is guessed by size among the last 16 requests, up to three times smaller', async () => {
  const conversations = async (...sizes) => {
    const lines = sizes.map((size, i) => ({
      timestamp: 1.8e12 + i * 9000,
      model: 'gpt-4.1',
      usage: { prompt_tokens: size, completion_tokens: 1 },
    }));
    return (await analyse(lines)).conversationCount;
  };
  expect([await conversations(2000, 5000), await conversations(2000, 8000)]).toEqual([1, 2]);
  const between = (count) => conversations(50_000, ...Array.from({ length: count }, (_, i) => 900 - i), 51_000);
  expect([await between(12), await between(20)]).toEqual([13, 22]);
});
