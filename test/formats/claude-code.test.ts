import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { OMITTED } from '../../src/providers/call';
import { at, claudeUsage, messageId, openLogs, read, START } from './read-log';
import { transcript } from './transcript-lines';

const conversations = (calls) => calls.map((call) => call.conversation);

describe('transcripts', () => {
  test('count a reply once, on its first line, as it grows', () => {
    const { user, reply } = transcript();
    const logs = openLogs();
    const append = logs.log();
    append([{ type: 'mode', mode: 'plan' }, user(), reply(1, [2, 0, 100, 1])]);
    expect(logs.counts()).toEqual([[102, 0, 100, 1]]);
    append([user(), reply(1, [2, 0, 100, 40]), reply(1, [2, 0, 100, 3])]);
    expect(logs.counts()).toEqual([[102, 0, 100, 40]]);
    expect(logs.calls()[0].line).toBe(3);
    expect(logs.skipped).toEqual([]);
  });

  test('leave out local notices and the copies of a subagent’s usage', () => {
    const { user, reply } = transcript();
    const inner = reply(2, [1, 0, 50, 1]);
    const progress = { type: 'progress', parentUuid: null, data: { message: inner } };
    const notice = reply(3, [0, 0, 0, 0], { message: { model: '<synthetic>' } });
    expect(read([progress, user('x', { toolUseResult: { usage: inner.message.usage } }), notice]).calls).toEqual([]);
  });

  test('count a reply that a side question copied under another request id once', () => {
    const { reply } = transcript();
    const line = reply(1, [2, 0, 100, 1]);
    expect(read([line], [{ ...line, requestId: 'req_other', agentId: 'aside' }]).calls).toHaveLength(1);
  });

  test.each([
    ['its own id', 'chatcmpl-0', (n) => `req_${n}`],
    ['no request id', 'chatcmpl-0', () => undefined],
    ['an id like Anthropic’s', messageId(0), () => undefined],
    ['redacted ids', 'REDACTED', () => 'REDACTED'],
  ])('tell apart the replies of a gateway with %s, and still count a copy once', (_, id, requestId) => {
    const { user, reply } = transcript();
    const lines = [1, 2, 3].flatMap((n) => {
      const ids = { message: { id }, requestId: requestId(n) };
      return [user(), reply(n, [n * 10, 0, 0, 1], ids), reply(n, [n * 10, 0, 0, 9], ids)];
    });
    expect(read(lines, lines).counts).toEqual([10, 20, 30].map((input) => [input, 0, 0, 9]));
  });

  test('give subagents their own conversations, in their own files or inline', () => {
    const { user, reply } = transcript();
    const side = (parentUuid, uuid) => ({ isSidechain: true, parentUuid, uuid });
    const inline = [
      reply(1, [1, 0, 9, 1]),
      user('a', side(null, 'a')),
      user('b', side(null, 'b')),
      reply(2, [1, 0, 9, 1], side('a', 'a2')),
      reply(3, [1, 0, 9, 1], side('b', 'b2')),
      reply(4, [1, 9, 9, 1], side('a2', 'a3')),
    ];
    const { calls } = read(inline, [transcript({ agentId: 'x', isSidechain: true }).reply(5, [1, 0, 9, 1])]);
    expect(conversations(calls)).toEqual(['session', 'a', 'b', 'a', 'session/x']);
    expect(calls.map((call) => call.title)).toEqual([undefined, 'a', 'b', undefined, undefined]);
    expect(calls.map((call) => call.side)).toEqual([false, true, true, true, true]);
  });

  test('start a new conversation at a rewind, but not at a miss or a compaction', () => {
    const { user, reply, boundary } = transcript();
    const { calls } = read([
      user(['<system-reminder>', 'Fix it.'].map((text) => ({ type: 'text', text }))),
      reply(1, [1, 0, 100, 1], { effort: 'high' }),
      user(),
      reply(2, [1, 0, 200, 1], { effort: 'low' }),
      user('Again.', { parentUuid: 'u2' }),
      reply(3, [1, 100, 5, 1]),
      boundary(),
      user(),
      reply(4, [1, 0, 50, 1]),
    ]);
    expect(conversations(calls)).toEqual(['session', 'session', 'session#2', 'session#2']);
    expect(calls.map((call) => call.title)).toEqual(['Fix it.', undefined, 'Again.', undefined]);
    expect(calls.map((call) => call.changedSetting ?? call.compacted)).toEqual([undefined, 'effort', undefined, true]);
  });
});

describe('request records', () => {
  const sha = (json) => createHash('sha256').update(json).digest('hex');
  const marker = { type: 'ephemeral' };
  const shape = { system: [{ type: 'text', text: 'Be brief.' }], tools: [{ name: 'Read' }] };
  const request = (id, fields) => ({
    type: 'api-request',
    id,
    timestamp: at(0.5),
    shapeHash: 's',
    params: { model: 'claude-opus-5-5', betas: ['a', 'b'] },
    cacheControl: [{ path: ['system', 0], value: marker }],
    ...fields,
  });

  function session(typed) {
    const { user, reply } = transcript();
    const answer = '{"content":[{"text":"Reply 1.","type":"text"},{"text":"More.","type":"text"}],"role":"assistant"}';
    const tail = [sha(answer), sha('{"content":"你好","role":"user"}')];
    const cacheControl = [
      ['system', 0],
      ['messages', 2, 'content', 0],
    ].map((path) => ({ path, value: marker }));
    return [
      user('First.'),
      { type: 'api-request-shape', shapeHash: 's', shape },
      { type: 'api-request-blob', hash: 'b', message: { role: 'user', content: 'Context. First.' } },
      request('r1', { keep: 0, tail: ['b'] }),
      reply(1, [1, 0, 100, 1], { requestRef: 'r1' }),
      reply(1, [1, 0, 100, 2], { requestRef: 'r1', message: { content: [{ type: 'text', text: 'More.' }] } }),
      user('A local command.'),
      user(typed),
      request('r2', { base: 'r1', keep: 1, tail, cacheControl }),
      reply(2, [1, 100, 10, 1], { requestRef: 'r2' }),
      request('r3', { base: 'r2', keep: 3, tail: ['b'] }),
      reply(3, [1, 110, 10, 1], { requestRef: 'r3' }),
      request('r4', { base: 'r3', keep: 2, tail: ['b'] }),
      reply(4, [1, 100, 10, 1], { requestRef: 'r4' }),
    ];
  }

  test('give whole requests, which share their unchanged parts', () => {
    const [first, second, third] = read(session('你好')).calls;
    expect(second.time).toBe(START + 500);
    expect(second.request).toEqual({
      model: 'claude-opus-5-5',
      betas: ['a', 'b'],
      system: [{ ...shape.system[0], cache_control: marker }],
      tools: shape.tools,
      messages: [
        { role: 'user', content: 'Context. First.' },
        { role: 'assistant', content: ['Reply 1.', 'More.'].map((text) => ({ type: 'text', text })) },
        { role: 'user', content: [{ type: 'text', text: '你好', cache_control: marker }] },
      ],
    });
    expect(third.request.messages[2]).toEqual({ role: 'user', content: '你好' });
    expect(second.request.messages[0]).toBe(first.request.messages[0]);
    expect(second.request.tools).toBe(first.request.tools);
  });

  test('give the same requests from a list of records on one line', () => {
    const requestsIn = (lines) => read(lines).calls.map((call) => call.request);
    expect(requestsIn([session('你好')])).toEqual(requestsIn(session('你好')));
  });

  test('give the same request after it has left the cache', () => {
    const logs = openLogs();
    logs.log()(session('你好'));
    const calls = logs.calls();
    const large = session('你好').with(2, {
      type: 'api-request-blob',
      hash: 'b',
      message: { content: 'x'.repeat(9e6) },
    });
    for (let file = 0; file < 3; file++) logs.log()(large);
    expect(calls[0].requestAgain().messages[0]).not.toBe(calls[0].request.messages[0]);
    for (const call of calls.toReversed()) expect(call.requestAgain()).toEqual(call.request);
  });

  test('share their messages however many sessions run at once', () => {
    const sessions = Array.from({ length: 30 }, () => read(session('你好')).calls);
    for (const [, second] of sessions) expect(second.requestAgain().messages[1]).toBe(second.request.messages[1]);
  });

  test('fall back to usage for as long as a message does not match its hash', () => {
    const { calls, counts } = read(session('Something else.'));
    expect(calls.map((call) => call.request?.messages.length)).toEqual([1, undefined, undefined, 3]);
    expect(counts[1]).toEqual([111, 100, 10, 1]);
  });
});

describe('raw bodies', () => {
  const entry = (n) => ({
    timestamp: at(n),
    session_id: 'session',
    query_source: 'repl_main_thread',
    request_id: `req_${n}`,
    message_id: messageId(n),
    request_file: `/elsewhere/${n}.request.json`,
    response_file: `${n}.response.json`,
  });

  function folder() {
    const path = mkdtempSync(join(tmpdir(), 'bodies-'));
    onTestFinished(() => rmSync(path, { recursive: true }));
    const messages = [{ role: 'assistant', content: [{ type: 'thinking', thinking: '<REDACTED>' }] }];
    const write = (n) => {
      writeFileSync(join(path, `${n}.request.json`), JSON.stringify({ messages }));
      writeFileSync(join(path, `${n}.response.json`), JSON.stringify({ usage: claudeUsage(1, 0, 9, n) }));
    };
    return { index: join(path, 'index.jsonl'), write };
  }

  test('are read from the index’s folder, and join the transcript’s call', () => {
    const { index, write } = folder();
    write(1);
    const logs = openLogs();
    logs.log()([transcript().reply(1, [1, 0, 9, 1])]);
    logs.log(index)([entry(1)]);
    expect(logs.counts()).toEqual([[10, 0, 9, 1]]);
    expect(logs.calls()[0].requestAgain().messages[0].content[0].thinking).toBe(OMITTED);
  });

  test('are reported when missing, and read once they are there', () => {
    const { index, write } = folder();
    const logs = openLogs();
    const append = logs.log(index);
    append([entry(1)]);
    expect(logs.skipped).toEqual([[1, 'missing-body']]);
    write(1);
    append([]);
    expect(logs.counts()).toEqual([[10, 0, 9, 1]]);
  });
});
