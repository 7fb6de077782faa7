/** Verdicts that rest on one provider's rule. */
import { expect, test } from 'vitest';
import { summary } from '../../src/wording/problems';
import { analyse, chat, claude, history, problems, prose, Traffic, text, user } from '../support/traffic';

const long = (turn) => history(turn, { size: 1500 });

test('Gemini 4 leaves the end of the parent unread when a request adds little', async () => {
  const run = (model) => {
    const request = (turn) => ({
      model,
      systemInstruction: { parts: [{ text: prose('manual', 9000) }] },
      contents: history(turn).map(({ role, content }) => ({
        role: role === 'user' ? role : 'model',
        parts: [{ text: content }],
      })),
    });
    const url = `https://generativelanguage.googleapis.com/v1beta/models/${model}:generateContent`;
    return problems(
      new Traffic().each(3, request, (i) => ({ url, billed: { input: 9100 + 120 * i, read: i ? 6900 + 120 * i : 0 } })),
    );
  };
  expect(await run('gemini-4-carbon')).toEqual([]);
  expect(await run('gemini-3-pro')).toEqual([expect.stringMatching(/^server-side/)]);
});

test('reasoning that OpenAI says it removed is the cause of the miss', async () => {
  const removed = { input_transformations: [{ action: 'removed', reason: 'safety_identifier_changed' }] };
  const traffic = new Traffic().each(
    3,
    (i) => ({ model: 'gpt-5.6-sol', input: long(i) }),
    (i) => (i === 2 ? { response: removed, billed: { read: 1500, write: 6000 } } : {}),
  );
  const [problem] = (await analyse(traffic)).problems;
  expect(problem).toMatchObject({ cause: 'history-edited', evidence: { variant: 'server-dropped' } });
  expect(summary(problem)).toContain('safety_identifier_changed');
});

test('Anthropic’s OpenAI-compatible endpoint never caches, so breakpoints are not the advice', async () => {
  const sent = new Traffic().each(
    3,
    (i) => chat(history(i)),
    () => ({ billed: { read: 0 } }),
  );
  const records = sent.records.map(({ request, response, ...line }) => ({
    ...line,
    url: 'https://api.anthropic.com/v1/chat/completions',
    request: { model: 'claude-sonnet-4-6', messages: request.messages },
    response: { ...response, model: 'claude-sonnet-4-6' },
  }));
  expect((await analyse(records)).problems).toMatchObject([
    { cause: 'never-cached', severity: 'fault', evidence: { variant: 'endpoint' } },
  ]);
});

test('a setting that may not be in the key explains a billed miss, and predicts none', async () => {
  const traffic = new Traffic().each(
    3,
    (i) => claude(long(i), i === 2 ? { speed: 'fast' } : {}),
    (i) => (i === 2 ? { billed: { read: 0 } } : {}),
  );
  expect((await analyse(traffic)).problems).toMatchObject([
    { cause: 'params-changed', evidence: { name: 'speed', assumed: ['key'] } },
  ]);
  expect(await problems(traffic.records.map((line) => ({ ...line, response: undefined })))).toEqual([]);
});

test('a change in the system prompt that the bill shows the provider to ignore is not blamed', async () => {
  const attributed = (i) => {
    const request = claude(long(i));
    return { ...request, system: [text(`x-anthropic-billing-header: cch=${i}f3a9c`), ...request.system] };
  };
  const url = 'https://gateway.example.com/v1/messages';
  const edited = (request) => ({ ...request, messages: request.messages.with(2, user(prose('edited', 1500))) });
  const traffic = new Traffic().each(3, attributed, (i) => ({ url, served: claude(long(i)) }));
  traffic.send(edited(attributed(3)), { url, served: edited(claude(long(3))) });
  expect(await problems(traffic)).toEqual(['history-edited x1']);
});

test('a stock phrase does not join two conversations', async () => {
  const opening = user('Hello, is anybody there?');
  const traffic = new Traffic()
    .send(claude([user(prose('first', 50)), opening]))
    .send(claude([user(prose('second', 50)), opening, ...history(1, { seed: 'b' }).slice(1)]));
  expect((await analyse(traffic)).conversationCount).toBe(2);
});
