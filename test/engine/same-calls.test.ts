import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadHash } from '../../src/common/hash';
import { Session } from '../../src/engine/session';
import { at, claudeUsage, messageId } from '../formats/read-log';
import { transcript } from '../formats/transcript-lines';
import { scratch, write } from '../log/support';

await loadHash();

const MODEL = 'claude-sonnet-4-6';
const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const request = (text) => ({ model: MODEL, max_tokens: 9, messages: [{ role: 'user', content: text }] });
const response = (id) => ({ id, model: MODEL, usage: claudeUsage(1, 0, 5000, 4) });

async function open(files, follow = false) {
  const folder = scratch();
  const paths = Object.entries(files).map(([name, content]) =>
    write(folder(name), typeof content === 'string' ? content : jsonLines(content)),
  );
  const session = new Session({}, 0, () => {});
  onTestFinished(() => session.close());
  await session.open(paths, { follow });
  const { index, prompts, timeline } = session.store;
  return { session, paths, index, prompts, turns: timeline.turns };
}

test.each(['transcript', 'recording'])('a call in two kinds of log has the best of each (%s first)', async (first) => {
  const { user, reply } = transcript();
  const lines = [user('Hello'), reply(1, [1, 0, 5000, 4])];
  const start = Date.parse(lines[1].timestamp) - 3000;
  const logs = {
    transcript: lines,
    recording: [{ timestamp: start, durationMs: 3100, request: request('Wire'), response: response(messageId(1)) }],
  };
  const { turns, prompts } = await open({ [first]: logs[first], ...logs });
  expect(turns.map(({ facts }) => [facts.time, facts.conversation])).toEqual([[start, lines[1].sessionId]]);
  expect(prompts.prompt(turns[0]).blocks.map(({ content }) => content)).toEqual(['Wire']);
});

test('the same id on another day is another call', async () => {
  const recording = [{ timestamp: at(86_400), request: request('Wire'), response: response(messageId(1)) }];
  expect((await open({ a: [transcript().reply(1, [1, 0, 5000, 4])], b: recording })).turns).toHaveLength(2);
});

test('a replay is never the call that it replays, and a copy of either is', async () => {
  const record = { timestamp: at(1), request: request('a'), response: response(messageId(1)) };
  const original = [{ ...record, run: { id: 'one' } }];
  const replay = [{ ...record, run: { id: 'two', replayOf: ['one'] }, replayed: 'matched' }];
  const { turns } = await open({ a: original, b: replay, c: original, d: replay });
  expect(turns.map(({ facts }) => [facts.run.id, facts.usage?.input])).toEqual([
    ['one', 5001],
    ['two', undefined],
  ]);
});

test.each([
  ['a copy', ['a', 'a', 'b'], 3],
  ['an earlier copy', ['a', 'a'], 3],
  ['a later copy', ['a', 'a', 'b', 'c'], 4],
  ['another run that starts alike', ['a', 'a', 'c'], 6],
])('without times or ids, %s of three calls makes %j count right', async (_, other, count) => {
  for (const id of ['msg_1', undefined]) {
    const run = (texts) => texts.map((text) => ({ request: request(text), response: response(id) }));
    expect((await open({ one: run(['a', 'a', 'b']), two: run(other) })).turns).toHaveLength(count);
  }
});

test('a document that is written again as it grows counts each call once, and keeps its prompts', async () => {
  const texts = ['a', 'a', 'b', 'c'];
  const document = (count) =>
    JSON.stringify({
      requests: texts.slice(0, count).map((text) => ({ request: request(text), response: response() })),
    });
  const { paths, turns, prompts } = await open({ 'log.json': document(1) }, true);
  for (const count of [2, 3, 4]) {
    fs.writeFileSync(paths[0], document(count));
    await vi.waitFor(() => expect(turns).toHaveLength(count));
  }
  for (const turn of turns) prompts.release(turn);
  expect(turns.map((turn) => prompts.prompt(turn).blocks[0].content)).toEqual(texts);
});

test('a turn’s key holds after a late line and a reload', async () => {
  const record = (timestamp, text) => ({ timestamp, request: request(text), response: response() });
  const records = [record(at(5), 'a'), record(at(5), 'b'), record(undefined, 'c'), record(at(9), 'd')];
  const { paths, turns, index } = await open({ log: records }, true);
  const keys = turns.map((turn) => index.keyOf(turn));
  fs.appendFileSync(paths[0], jsonLines([record(at(1), 'late'), record(at(5), 'late too')]));
  await vi.waitFor(() => expect(turns).toHaveLength(6));
  const reloaded = new Session({}, 0, () => {});
  await reloaded.open(paths, { follow: false });
  for (const one of [index, reloaded.store.index])
    expect(keys.map((key) => one.originOf(one.turnWithKey(key)).line)).toEqual([1, 2, 3, 4]);
  reloaded.close();
});

test('a session’s own total shows what its transcript leaves out', async () => {
  const { user, reply } = transcript();
  const lines = [user('Hello'), reply(1, [1, 0, 5000, 4])];
  const modelUsage = { [MODEL]: { inputTokens: 2, cacheReadInputTokens: 5000, cacheCreationInputTokens: 5700 } };
  const log = [...lines, { type: 'cost-state', sessionId: lines[1].sessionId, modelUsage }, reply(2, [1, 9, 0, 1])];
  const { session, paths } = await open({ log });
  expect(session.unlogged()).toEqual([{ file: paths[0], line: 3, input: 5701, statedInput: 10_702 }]);
});

test('a failed call is kept apart from the turns', async () => {
  const failed = { timestamp: at(1), status: 529, request: request('a'), response: { type: 'error' } };
  const { turns, index } = await open({ log: [failed, { ...failed, url: 'https://a.test/v1/messages/count_tokens' }] });
  expect([turns, index.failures.map(({ route }) => route.model)]).toEqual([[], [MODEL]]);
});
