import { describe, expect, test } from 'vitest';
import {
  analyse,
  assistant,
  chat,
  claude,
  findings,
  history,
  mark,
  prose,
  SYSTEM,
  Traffic,
  text,
  tool,
  user,
} from '../support/traffic';

const two = (build) => findings(new Traffic().each(2, build));
const withSystem = (before, after) => two((i) => claude(history(i), { system: `${i ? after : before}\n${SYSTEM}` }));

describe('the system prompt', () => {
  test.each([
    ['Now: 2027-01-01T09:00:20.123Z.', 'Now: 2027-01-01T09:00:41.907Z.', 'volatile-time', 22],
    ['Today is Friday, January 1, 2027.', 'Today is Saturday, January 2, 2027.', 'volatile-time', 9],
    ['It is 9:59 AM here.', 'It is 10:00 AM here.', 'volatile-time', 6],
    ['ts=1798794020 ok', 'ts=1798794041 ok', 'volatile-time', 11],
    ['现在是2027年1月1日 星期五', '现在是2027年1月2日 星期六', 'volatile-time', 20],
    ['Date: Fri Jan 01 2027 09:00:20 GMT', 'Date: Fri Jan 01 2027 09:00:41 GMT', 'volatile-time', 28],
    ['Run 3f2b8c1e-77aa-4c0e-9d11-0b5e6f7a8c9d.', 'Run c9a1d2e3-1b2c-4d5e-8f90-a1b2c3d4e5f6.', 'volatile-id', 4],
    ['cwd: /tmp/job-kq8zt3xw/src', 'cwd: /tmp/job-mm41pa0e/src', 'volatile-id', 14],
    ['request req_XbTqWmLzKaPe', 'request req_RfGhYuNvBcDs', 'volatile-id', 12],
    ['Plan: basic.', 'Plan: premium.', 'system-changed', 6],
    ['Step 9 of 20.', 'Step 10 of 20.', 'system-changed', 5],
    ['- 2026-03-04: prefers trains', '- 2026-08-19: allergic to nuts', 'system-changed', 8],
    ['名字：甲', '名字：申', 'system-changed', 11],
    ['Mood: 😀', 'Mood: 😁', 'system-changed', 9],
    ['Be brief.', 'Be brief. ', 'whitespace', 9],
    ['Be brief.', 'Be brief.\r', 'whitespace', 9],
    ['Be brief.', 'Be\u00a0brief.', 'whitespace', 2],
    ['caf\u00e9 menu', 'cafe\u0301 menu', 'whitespace', 3],
    ['Config: {"a": 1, "b": 2}', 'Config: {"b": 2, "a": 1}', 'key-order', 10],
  ])('%j becoming %j is %s', async (before, after, cause, byte) => {
    expect(await withSystem(before, after)).toEqual([`2 ${cause} /system/0/text ${byte}`]);
  });

  test('reindented throughout is whitespace', async () => {
    const system = (i) => (i ? SYSTEM.replaceAll('\n', '\r\n') : SYSTEM);
    expect(await two((i) => claude(history(i), { system: system(i) }))).toEqual([
      `2 whitespace /system/0/text ${SYSTEM.indexOf('\n')}`,
    ]);
  });

  test('a clock at its end breaks a marked block', async () => {
    const found = await two((i) => claude(history(i), { system: `${SYSTEM}\nTime: 09:0${i}` }));
    expect(found).toEqual([`2 volatile-time /system/0/text ${SYSTEM.length + 11}`]);
  });

  test('values at both ends are found across unrelated questions', async () => {
    const system = (i) => `Trace a1b2c3d${i}\n${SYSTEM}\nTime: 09:0${i}`;
    expect(await two((i) => chat(history(0, { seed: i }), { system: system(i) }))).toEqual([
      '2 volatile-id /messages/0/content 13',
    ]);
  });

  test('an extra system message shows at its role', async () => {
    const extra = { role: 'system', content: 'Plan mode is on.' };
    const messages = (i) => [...(i ? [extra] : []), ...history(i + 1, { size: 1500 })];
    expect(await two((i) => chat(messages(i)))).toEqual(['2 system-changed /messages/1/role 0']);
  });

  test('a value ahead of a long document in the first message is found', async () => {
    const request = (i) =>
      chat([user(`Received 2027-01-0${i + 1}\n${prose('manual', 5000)}\nQuestion ${i}?`)], { system: 'Answer.' });
    expect(await two(request)).toEqual(['2 volatile-time /messages/1/content 18']);
  });
});

describe('tools', () => {
  const [a, b, c] = ['find', 'grep', 'list'].map((name) => tool(name));
  const withTools = (before, after) => two((i) => claude(history(i), { tools: i ? after : before }));

  test.each([
    ['swapped', [b, a], '2 tools-reordered /tools/0/name 0'],
    ['added at the end', [a, b, c], '2 tools-changed /tools/2'],
    ['removed', [b], '2 tools-changed /tools/0/name 0'],
    [
      'edited',
      [a, { ...b, description: `${b.description}!` }],
      `2 tools-changed /tools/1/description ${b.description.length}`,
    ],
    [
      'with shuffled properties',
      [tool('find', { limit: { type: 'number' }, id: { type: 'string' } }), b],
      '2 key-order /tools/0/input_schema/properties',
    ],
    [
      'with another property',
      [tool('find', { id: { type: 'string' } }), b],
      '2 tools-changed /tools/0/input_schema/properties',
    ],
  ])('%s', async (_, after, expected) => {
    expect(await withTools([a, b], after)).toEqual([expected]);
  });

  test('Gemini declarations are compared one by one', async () => {
    const declare = ({ name, description }) => ({ name, description: description.repeat(8) });
    const request = (i) => ({
      model: 'gemini-2.5-flash',
      tools: [{ functionDeclarations: (i ? [a, c, b] : [a, b, c]).map(declare) }],
      contents: history(i).map(({ role, content }) => ({
        role: role === 'user' ? role : 'model',
        parts: [{ text: content }],
      })),
    });
    expect(await two(request)).toEqual(['2 tools-reordered /tools/0/functionDeclarations/1/name 0']);
  });
});

describe('the history', () => {
  const long = (turn) => history(turn, { size: 1200 });
  const edited = (edit, build = chat) =>
    findings(new Traffic().each(4, (i) => build(i === 3 ? edit(long(i)) : long(i))));
  const call = (id, input) => assistant([{ type: 'tool_use', id, name: 'find', input }]);
  const result = (id, content) => user([{ type: 'tool_result', tool_use_id: id, content }]);

  test('a rewritten message', async () => {
    expect(await edited((messages) => messages.with(2, user('[cleared]')))).toEqual([
      '4 history-edited /messages/3/content 0',
    ]);
  });

  test('a window that slides', async () => {
    expect(await edited((messages) => messages.slice(2))).toEqual([
      expect.stringMatching(/^4 history-truncated \/messages\/1\/content/),
    ]);
  });

  test('a window that keeps the task', async () => {
    expect(await edited((messages) => messages.toSpliced(1, 2))).toEqual([
      expect.stringMatching(/^4 history-truncated \/messages\/2\/content/),
    ]);
  });

  test('a window with a notice in place of what it dropped', async () => {
    const found = await edited((messages) => [user('[older messages omitted]'), ...messages.slice(3)]);
    expect(found).toEqual(['4 history-truncated /messages/1/content 0']);
  });

  test.each([
    ['alone', (summary) => [summary]],
    ['before the newest messages', (summary, messages) => [summary, ...messages.slice(-2)]],
    ['with an acknowledgement', (summary, messages) => [summary, assistant('Understood.'), messages.at(-1)]],
  ])('a summary %s is compaction', async (_, compact) => {
    const summary = user(`Summary of the conversation:\n${prose('summary', 200)}`);
    expect(await edited((messages) => compact(summary, messages), claude)).toEqual([
      '4 compaction? /messages/0/content 0',
    ]);
  });

  test('a summary that is the last reply needs no keyword', async () => {
    const notes = prose('notes', 200);
    const traffic = new Traffic()
      .each(
        3,
        (i) => claude(long(i)),
        () => ({ reply: notes }),
      )
      .send(claude([user(`<notes>${notes}</notes>`)]));
    expect(await findings(traffic)).toEqual(['4 compaction? /messages/0/content 0']);
  });

  test('context that only the newest message carries', async () => {
    const request = (i) => {
      const messages = history(i, { size: 2500 });
      return claude(messages.with(-1, user(`<env>ok</env>\n${messages.at(-1).content}`)));
    };
    expect(await findings(new Traffic().each(3, request))).toEqual([
      '2 history-edited /messages/0/content 0',
      '3 history-edited /messages/2/content 0',
    ]);
  });

  test('tool arguments with their keys in another order', async () => {
    const messages = (input) => [user('Find it.'), call('t1', input), result('t1', prose('found', 3000))];
    const traffic = new Traffic()
      .send(claude(messages({ a: 1, b: 2 })))
      .send(claude([...messages({ b: 2, a: 1 }), assistant('Here.'), user('More.')]));
    expect(await findings(traffic)).toEqual(['2 key-order /messages/1/content/0/input']);
  });

  test('tool arguments serialised with other spacing', async () => {
    const messages = (args) => [
      user('Find it.'),
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: 'c1', type: 'function', function: { name: 'find', arguments: args } }],
      },
      { role: 'tool', tool_call_id: 'c1', content: prose('found', 3000) },
    ];
    const traffic = new Traffic()
      .send(chat(messages('{"a":1}')))
      .send(chat([...messages('{"a": 1}'), assistant('Here.'), user('More.')]));
    expect(await findings(traffic)).toEqual(['2 whitespace /messages/2/tool_calls/0/function/arguments 5']);
  });

  test('thinking that the app drops', async () => {
    const thought = { type: 'thinking', thinking: prose('thought', 100), signature: 's' };
    const messages = (blocks) => [
      user('Find it.'),
      assistant([...blocks, ...call('t1', {}).content]),
      result('t1', prose('found', 3000)),
    ];
    const traffic = new Traffic()
      .send(claude(messages([thought])))
      .send(claude([...messages([]), assistant('Here.'), user('More.')]));
    expect(await findings(traffic)).toEqual(['2 history-edited /messages/1/content/0']);
  });

  test('a reply that comes back in other words loses what was cached as it was generated', async () => {
    const reply = prose('long reply', 3000);
    const model = 'deepseek-v4-flash';
    const traffic = new Traffic()
      .send(chat(history(0), { model }), { reply: `\n${reply}` })
      .send(chat([...history(0), assistant(reply), user('More.')], { model }));
    expect(await findings(traffic)).toEqual(['2 history-edited /messages/2/content 0']);
  });

  test('a marked reminder that is dropped on the next turn is a misplaced breakpoint', async () => {
    const request = (i) => {
      const messages = history(i, { size: 2500 });
      const last = user([text(messages.at(-1).content), text(`Reminder ${i}.`, mark)]);
      return claude(messages.with(-1, last), { cache_control: undefined });
    };
    expect(await findings(new Traffic().each(3, request))).toEqual([
      '2 breakpoint-misplaced /messages/0/content',
      '3 breakpoint-misplaced /messages/2/content',
    ]);
  });
});

describe('what is quoted', () => {
  const evidence = async (build) => (await analyse(new Traffic().each(2, build))).findings[0].evidence;
  const inSystem = (...texts) => evidence((i) => claude(history(i), { system: `${texts[i]}\n${SYSTEM}` }));

  test('Unicode forms, by their code points', async () => {
    expect(await inSystem('caf\u00e9', 'cafe\u0301')).toMatchObject({ before: '⟨U+00E9⟩', after: '⟨U+0065⟩⟨U+0301⟩' });
  });

  test('a list in another order', async () => {
    expect(await inSystem('- berth\n- manifest', '- manifest\n- berth')).toMatchObject({ variant: 'reordered' });
  });

  test('every tool that was added', async () => {
    const tools = ['find', 'grep', 'list'].map((name) => tool(name));
    expect(await evidence((i) => claude(history(i), { tools: tools.slice(0, 1 + 2 * i) }))).toMatchObject({
      name: 'grep, list',
      count: 2,
    });
  });

  test('a setting, by the name that the request gave it', async () => {
    const served = (i) => ({ served: chat(history(i), { prompt_cache_key: i }) });
    const traffic = new Traffic().each(
      2,
      (i) => chat(history(i), i ? { response_format: { type: 'json_object' } } : {}),
      served,
    );
    expect((await analyse(traffic)).findings[0].evidence.name).toBe('response_format');
  });
});
