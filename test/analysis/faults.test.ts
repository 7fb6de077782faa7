import { describe, expect, test } from 'vitest';
import { advice, summary } from '../../src/wording/problems';
import {
  analyse,
  assistant,
  chat,
  claude,
  history,
  mark,
  problems,
  prose,
  SYSTEM,
  Traffic,
  text,
  tool,
  user,
} from '../support/traffic';

const call = (id, name = 'find') => assistant([{ type: 'tool_use', id: `t${id}`, name, input: { id: `A${id}` } }]);
const result = (id, content) => user([{ type: 'tool_result', tool_use_id: `t${id}`, content }]);
const usageOnly = (traffic) => traffic.records.map((record) => ({ ...record, request: undefined }));

/** Each request pastes notes with an indent, which the history then loses. */
const reindented =
  (size, system = SYSTEM) =>
  (turn) => {
    const messages = history(turn, { size: 10 }).map((message, i) =>
      i % 2 ? message : user(`${i === 2 * turn ? '  ' : ''}${prose(`notes ${i}`, size)}`),
    );
    return chat(messages, { system });
  };

describe('small losses', () => {
  test('add up to a fault, and each is a finding', async () => {
    const report = await analyse(new Traffic().each(40, reindented(800)));
    expect(report.problems).toMatchObject([{ cause: 'whitespace', severity: 'fault', requests: 39 }]);
    expect(report.totals.lostTokens / (39 * 800)).toBeCloseTo(1, 1);
  });

  test('raise nothing until they recur', async () => {
    expect(await problems(new Traffic().each(3, reindented(1500)))).toEqual([]);
    expect(await problems(new Traffic().each(4, reindented(1500)))).toEqual(['whitespace x3']);
  });

  test('raise nothing while their sum is small', async () => {
    expect(await problems(new Traffic().each(5, reindented(300)))).toEqual([]);
    expect(await problems(new Traffic().each(11, reindented(300)))).toEqual(['whitespace x10']);
  });

  test('raise nothing where they are a small part of the bill', async () => {
    const behind = (tokens) => problems(new Traffic().each(12, reindented(400, prose('manual', tokens))));
    expect(await behind(40_000)).toEqual([]);
    expect(await behind(18_000)).toEqual(['whitespace x11']);
  });

  test('count from 64 tokens', async () => {
    const losing = (lost) => {
      const billed = (i) => ({
        billed: { input: 1200 + 300 * i, read: i ? 900 + 300 * i - lost : 0, write: 300 + lost },
      });
      const edited = (turn) =>
        history(turn, { size: 150 }).map((one, i) => (i === 2 * turn ? user(`${one.content} `) : one));
      return analyse(new Traffic().each(60, (i) => claude(edited(i), { system: prose('s', 1050) }), billed));
    };
    expect((await losing(45)).findings).toEqual([]);
    expect((await losing(100)).findings.length).toBeGreaterThan(55);
  });
});

describe('moved text', () => {
  const manual = prose('manual', 3000);
  const wrapped = (turn, passage = manual) => {
    const messages = history(turn, { size: 20 });
    return chat(messages.with(-1, user(`${passage}\n${messages.at(-1).content}`)));
  };

  test('counts as lost, though nothing after the change repeats', async () => {
    const [problem] = (await analyse(new Traffic().each(4, (i) => wrapped(i)))).problems;
    expect(problem).toMatchObject({ cause: 'history-edited', severity: 'fault', evidence: { variant: 'moved' } });
    expect(problem.lostTokens / 9000).toBeCloseTo(1, 1);
  });

  test('is not text that is new each time', async () => {
    const traffic = new Traffic().each(8, (i) => wrapped(i, prose(`passage ${i}`, 3000)));
    expect((await analyse(traffic)).problems.filter(({ severity }) => severity === 'fault')).toEqual([]);
  });
});

describe('trimming', () => {
  /** Only the newest `kept` results stay whole. */
  const loop = (size, kept) => (turn) => {
    const steps = Array.from({ length: turn }, (_, i) => [
      call(i),
      result(i, i < turn - kept ? 'cleared' : prose(i, size)),
    ]);
    return claude([user('Audit the depot.'), ...steps.flat()], { tools: [tool('find')] });
  };
  const window = (first, turn, size = 400) => claude(history(turn, { size }).slice(2 * first));

  test('that pays is a note which says so, and no waste', async () => {
    const report = await analyse(new Traffic().each(14, loop(6000, 1)));
    expect(report.problems).toMatchObject([{ cause: 'history-edited', noteReason: 'fix-costs-more', wastedUsd: 0 }]);
    expect(advice(report.problems[0])).toMatch(/^This trimming pays\. .* add about \d+%/);
    expect(report.totals).toMatchObject({ wastedUsd: 0, lostTokens: 0 });
  });

  test('that loses more than it removes is a fault', async () => {
    expect(await problems(new Traffic().each(10, loop(1500, 3)))).toEqual(['history-edited x6']);
  });

  test('on every turn of a long conversation is a fault, to be fixed by trimming in bulk', async () => {
    const [problem] = (await analyse(new Traffic().each(150, (i) => window(Math.max(0, i - 5), i)))).problems;
    expect(problem).toMatchObject({ cause: 'history-truncated', severity: 'fault', whatIf: { fix: 'trim-in-bulk' } });
  });

  test('rarely and deeply is by design', async () => {
    const cutting = (every, kept) =>
      problems(new Traffic().each(25, (i) => window(Math.max(0, i - (i % every) - kept), i)));
    expect(await cutting(12, 6)).toEqual(['history-truncated?bulk-trim x2']);
    expect(await cutting(5, 3)).toEqual(['history-truncated?fix-costs-more x4']);
    expect(await problems(new Traffic().each(14, (i) => window(i < 12 ? 0 : 3, i)))).toEqual(['history-truncated x1']);
  });

  test('the last message, with the only breakpoint on it, is fixed by a breakpoint', async () => {
    const request = (turn) => {
      const messages = history(turn, { size: 700 });
      return claude(messages.with(-1, user(`${messages.at(-1).content}\n${prose(`passage ${turn}`, 6000)}`)));
    };
    const [problem] = (await analyse(new Traffic().each(12, request))).problems;
    expect(problem).toMatchObject({ severity: 'fault', whatIf: { fix: 'breakpoint' } });
  });

  test('tool calls out of old exchanges is one problem', async () => {
    const exchange = (i, whole) => [
      user(prose(`q${i}`, 50)),
      ...(whole ? [call(i), result(i, prose(i, 1200))] : []),
      assistant(prose(`a${i}`, 80)),
    ];
    const request = (turn) =>
      claude([
        ...Array.from({ length: turn }, (_, i) => exchange(i, i >= turn - 2)).flat(),
        user(prose(`q${turn}`, 50)),
      ]);
    expect(await problems(new Traffic().each(7, request))).toEqual(['history-edited x4']);
  });

  test.each([45, 70, 400])('with %d tokens of other text in its place is no summary', async (tokens) => {
    const long = (turn) => history(turn, { size: 1500 });
    const traffic = new Traffic()
      .each(5, (i) => claude(long(i)))
      .send(claude([user(prose('filler', tokens)), ...long(5).slice(5)]));
    expect((await analyse(traffic)).findings).toMatchObject([{ cause: 'history-truncated' }]);
  });
});

describe('once and by design', () => {
  const long = (turn) => history(turn, { size: 1200 });
  const start = () =>
    new Traffic().each(3, (i) => claude(long(i), { tools: [tool('find'), tool('transfer_to_billing')] }));

  test('a handoff through a tool', async () => {
    const next = (name) =>
      start().send(claude([...long(2), call(1, name), result(1, 'ok')], { tools: [tool('find'), tool('refund')] }));
    const report = await analyse(next('transfer_to_billing'));
    expect(report.problems).toMatchObject([{ severity: 'note', noteReason: 'handoff', wastedUsd: 0 }]);
    expect(advice(report.problems[0])).toContain('once and by design');
    expect(await problems(next('find'))).toEqual(['tools-changed x1']);
  });

  test('a handoff through a graph, to an agent with its own role and tools', async () => {
    const agent = (role, name) => ({ system: `${role}\n${SYSTEM}`, tools: [tool('find'), tool(name)] });
    const traffic = new Traffic().each(4, (i) =>
      claude(long(i), i < 2 ? agent('Sort each request.', 'sort') : agent('You pay refunds.', 'refund')),
    );
    expect(await problems(traffic)).toEqual(['tools-changed?handoff x1']);
  });

  test('but not a new role and new tools on every step', async () => {
    const step = (i) => ({ system: `${prose(`role ${i}`, 12)}\n${SYSTEM}`, tools: [tool('find'), tool(`step_${i}`)] });
    expect(await problems(new Traffic().each(6, (i) => claude(long(i), step(i))))).toEqual(['tools-changed x5']);
  });

  const overloaded = { status: 529, response: { type: 'error', error: { type: 'overloaded_error' } } };
  function withFallbacks(turns, { fails = true, delay = 1 } = {}) {
    const traffic = new Traffic();
    for (let i = 0; i < 8; i++) {
      const request = claude(long(i));
      if (turns.includes(i) && fails) traffic.fail(request, overloaded);
      traffic.send(turns.includes(i) ? { ...request, model: 'claude-opus-4-8' } : request, {
        after: turns.includes(i) ? delay : 5,
      });
    }
    return traffic;
  }

  test.each([[[3]], [[0]], [[2, 3, 6]]])('a fallback after an error at %j, and the way back', async (turns) => {
    expect(await problems(withFallbacks(turns))).toEqual([expect.stringMatching(/^model-changed\?fallback/)]);
    expect(await problems(withFallbacks(turns, { fails: false }))).toEqual([expect.stringMatching(/^model-changed x/)]);
  });

  test('but not a switch long after an error', async () => {
    expect(await problems(withFallbacks([7], { delay: 90 }))).toEqual(['model-changed?fallback x1']);
    expect(await problems(withFallbacks([7], { delay: 180 }))).toEqual(['model-changed x1']);
  });

  test('a summary in any language, which a call before it wrote', async () => {
    const notes = `Résumé : ${prose('notes', 150)}`;
    const traffic = new Traffic()
      .each(4, (i) => claude(long(i)))
      .send({ model: 'claude-haiku-4-5', messages: [user('Résume ceci.')] }, { reply: notes })
      .send(claude([user(notes), ...long(4).slice(-4)]));
    expect(await problems(traffic)).toEqual(['compaction?summary x1']);
  });

  test('but not a summary that takes one more exchange on each request', async () => {
    const rolling = (i) => [
      user(`Summary of the first ${i + 1} exchanges: ${prose(i, 100)}`),
      ...long(i + 8).slice(-12),
    ];
    const traffic = new Traffic().each(6, (i) => claude(rolling(i)));
    expect(await problems(traffic)).toEqual(['history-truncated x4', 'compaction?summary x1']);
  });

  test('the call that asks for a summary, without the agent’s tools', async () => {
    const traffic = start().send(
      claude([...long(2), assistant('Done.'), user('Write a handoff summary of this session.')]),
    );
    expect(await problems(traffic)).toEqual(['compaction?summary x1']);
  });

  test('a salt for each tenant, but not one that changes within a conversation', async () => {
    const salted = (messages, i) => chat(messages, { model: 'Qwen/Qwen3-32B', cache_salt: `tenant ${i}` });
    const local = (i) => ({
      url: 'http://10.0.0.5:8000/v1/chat/completions',
      billed: { read: 0 },
      response: { id: `r${i}` },
    });
    expect(await problems(new Traffic().each(3, (i) => salted(history(0, { seed: i }), i), local))).toEqual([
      'cache-key?tenants x2',
    ]);
    expect(await problems(new Traffic().each(3, (i) => salted(history(i), i), local))).toEqual(['cache-key x2']);
  });

  test('a cache key for each conversation, even when they start together', async () => {
    const keyed = (turns) =>
      new Traffic().each(3 * turns, (i) =>
        chat(history(Math.floor(i / 3), { seed: i % 3 }), { prompt_cache_key: `c${i % 3}` }),
      );
    expect(await problems(keyed(2))).toEqual(['cache-key?key-per-conversation x2']);
    expect(await problems(keyed(1))).toEqual(['cache-key x2']);
  });
});

describe('a guess', () => {
  const gemini = (turn, system = prose('manual', 5000)) => ({
    model: 'gemini-2.5-flash',
    systemInstruction: { parts: [{ text: system }] },
    contents: history(turn).map(({ role, content }) => ({
      role: role === 'user' ? role : 'model',
      parts: [{ text: content }],
    })),
  });

  test('of a lifetime hides no visible change', async () => {
    const clocked = (i) => gemini(i, `Time: 1${i}:00\n${prose('manual', 5000)}`);
    expect(await problems(new Traffic().each(3, clocked, () => ({ after: 3600 })))).toEqual(['volatile-time x2']);
  });

  test('of a lifetime is named, and is no waste', async () => {
    const report = await analyse(
      new Traffic().each(
        2,
        (i) => gemini(i),
        () => ({ after: 3600 }),
      ),
    );
    expect(report.problems).toMatchObject([{ cause: 'ttl-expired', severity: 'note', wastedUsd: 0 }]);
    expect(summary(report.problems[0])).toMatch(/may have expired.*lifetime is not known, so it is assumed\.$/);
  });

  test('of a parent has no price', async () => {
    const traffic = new Traffic().each(
      5,
      (i) => claude(history(i, { size: 500 })),
      (i) => ({ after: i > 2 ? 400 : 20 }),
    );
    const report = await analyse(usageOnly(traffic));
    expect(report.problems).toMatchObject([
      { cause: 'ttl-expired', noteReason: 'doubtful', evidence: { assumed: ['parent'] } },
    ]);
    expect(report.totals.wastedUsd).toBeNull();
  });

  test('of an overlap is doubtful without durations', async () => {
    const apart = (after, more, build = claude) =>
      problems(
        new Traffic().each(
          2,
          (i) => build(history(0, { seed: i })),
          (i) => ({ after, served: { ...build(history(0)), model: `${build.name} ${i}` }, ...more }),
        ),
      );
    expect(await apart(0.7)).toEqual(['concurrent-cold x1']);
    expect(await apart(1.5)).toEqual(['concurrent-cold?doubtful x1']);
    expect(await apart(7, { durationMs: 30_000 })).toEqual(['concurrent-cold x1']);
    expect(await apart(7, { durationMs: 3000 })).toEqual(['server-side?unexplained x1']);
    expect(await apart(15, { durationMs: 30_000 })).toEqual(['server-side?unexplained x1']);
    expect(await apart(2, { durationMs: 30_000 }, chat)).toEqual(['concurrent-cold x1']);
    expect(await apart(4, { durationMs: 30_000 }, chat)).toEqual(['server-side?unexplained x1']);
  });

  test('that a gateway’s zeros are true is doubtful', async () => {
    const zeros = (url) =>
      problems(
        new Traffic().each(
          3,
          (i) => claude(history(i)),
          () => ({ url, billed: { read: 0, write: 0 } }),
        ),
      );
    expect(await zeros('https://gateway.example.com/v1/messages')).toEqual(['cache-ignored?doubtful x2']);
    expect(await zeros('https://api.anthropic.com/v1/messages')).toEqual(['cache-ignored x2']);
  });
});

describe('a reply that comes back changed', () => {
  const sheet = prose('sheet', 2500).replaceAll('\n', ' ');
  const toolCall = (args) => ({
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'c1', type: 'function', function: { name: 'save', arguments: args } }],
  });
  function replayed(sent, received = toolCall(JSON.stringify({ path: 'a', sheet }))) {
    const local = (input, read, more) => ({
      url: 'http://localhost:8080/v1/chat/completions',
      billed: { input, read, output: 2520 },
      ...more,
    });
    const request = (messages) => chat(messages, { model: 'qwen3-32b.gguf' });
    const timings = { cache_n: 4070, prompt_n: 2530, prompt_ms: 5060 };
    return analyse(
      new Traffic()
        .send(request(history(0)), local(4070, 0, { response: { choices: [{ message: received }] } }))
        .send(
          request([...history(0), sent, { role: 'tool', tool_call_id: 'c1', content: 'ok' }]),
          local(6600, 4070, { response: { timings } }),
        ),
    );
  }
  const path = '/messages/2/tool_calls/0/function/arguments';

  test.each([
    ['sorted', JSON.stringify({ sheet, path: 'a' })],
    ['respaced', `{"path": "a", "sheet": "${sheet}"}`],
  ])('with its arguments %s', async (_, args) => {
    const { findings, totals } = await replayed(toolCall(args));
    expect(totals.lostMs / (2 * totals.lostTokens)).toBeCloseTo(1, 2);
    expect(findings).toMatchObject([{ cause: 'history-edited', path, evidence: { variant: 'reply' } }]);
  });

  test('without its reasoning', async () => {
    const sent = toolCall(JSON.stringify({ sheet }));
    const { findings } = await replayed(sent, { ...sent, reasoning_content: 'Save the sheet.' });
    expect(findings).toMatchObject([{ cause: 'history-edited', evidence: { variant: 'thinking' } }]);
  });

  test('and not one that comes back as it was', async () => {
    expect((await replayed(toolCall(JSON.stringify({ path: 'a', sheet })))).findings).toEqual([]);
  });
});

test('an inserted item is described as inserted', async () => {
  const long = (turn) => history(turn, { size: 1500 });
  const traffic = new Traffic()
    .each(3, (i) => chat(long(i)))
    .send(chat(long(3).toSpliced(1, 0, user('Mind the pallets.'))));
  const [problem] = (await analyse(traffic)).problems;
  expect(summary(problem)).toBe('“Mind the pallets.” was inserted before messages that had already been sent.');
});

describe('a list that changes is one problem', () => {
  const causes = async (traffic) => (await analyse(traffic)).problems.map(({ cause, requests }) => [cause, requests]);
  const entry = (id) => `## ${id}\n${prose(id, 1500)}`;

  test('whose new entry has an id, and goes first', async () => {
    const ids = ['EP3104', 'EP3011', 'EP2987', 'EP2850'];
    const system = (i) =>
      `${SYSTEM}\n${ids
        .slice(0, i + 1)
        .reverse()
        .map(entry)
        .join('\n')}`;
    const traffic = new Traffic().each(4, (i) => chat(history(i, { size: 1500 }), { system: system(i) }));
    expect(await causes(traffic)).toEqual([['system-changed', 3]]);
  });

  test('whose order first differs at another entry each time', async () => {
    const orders = ['a b c', 'b a c', 'b c a', 'c b a', 'c a b'];
    const system = (i) =>
      `${SYSTEM}\n${orders[i]
        .split(' ')
        .map((id) => entry(id.repeat(4)))
        .join('\n')}`;
    const traffic = new Traffic().each(5, (i) => chat(history(i, { size: 1500 }), { system: system(i) }));
    expect(await causes(traffic)).toEqual([['system-changed', 4]]);
  });

  test('that gives a parameter its values', async () => {
    const open = (i) => ['RX-204', 'RX-207', 'RX-211', 'RX-215', 'RX-219'].slice(i);
    const traffic = new Traffic().each(4, (i) =>
      claude(history(i), { tools: [tool('dispense', { id: { type: 'string', enum: open(i) } })] }),
    );
    expect(await causes(traffic)).toEqual([['tools-changed', 3]]);
  });

  test('from which a filter takes the oldest call, and later another', async () => {
    const step = (id) => [call(id), result(id, prose(`result ${id}`, 2500))];
    const kept = [
      [1, 2],
      [2, 3],
      [2, 3, 4, 5],
      [2, 3, 4, 5, 6, 7],
      [2, 3, 4, 6, 7, 8],
    ];
    const traffic = new Traffic().each(5, (i) => claude([user('Find the part.'), ...kept[i].flatMap(step)]));
    expect((await causes(traffic)).map(([, requests]) => requests)).toEqual([2]);
  });
});

describe('text that is never cached', () => {
  const responses = (turn, instructions) => ({
    model: 'gpt-6.2-sol',
    instructions,
    input: history(turn, { size: 600 }),
  });
  const billed = (turn) => ({
    billed: {
      input: 4600 + 1200 * turn,
      read: turn > 1 ? 1200 * turn - 600 : 0,
      write: turn ? 1200 + 600 * (turn === 1) : 0,
    },
  });

  test('is a fault when it repeats', async () => {
    const { problems: found } = await analyse(new Traffic().each(5, (i) => responses(i, SYSTEM), billed));
    expect(found).toMatchObject([{ cause: 'never-cached', severity: 'fault', path: '/instructions', requests: 4 }]);
  });

  test('and none when it is new each time', async () => {
    const found = await problems(new Traffic().each(5, (i) => responses(i, prose(i, 4000)), billed));
    expect(found.filter((problem) => !problem.includes('?'))).toEqual([]);
  });
});

describe('problem ids', () => {
  const [top, bottom] = [prose('top', 2000), prose('bottom', 2000)];
  const twoClocks = (a, b, [first, second] = ['Now', 'Last sync']) =>
    `${first}: 09:${10 + a}\n${top}\n${second}: 11:${10 + b}\n${bottom}`;
  const ids = async (traffic) => (await analyse(traffic)).problems.map(({ id }) => id);

  test.each([[['Now', 'Last sync']], [['Time', 'Time']]])(
    'tell two clocks in one string apart, after %j',
    async (labels) => {
      const system = (i) => twoClocks(Math.min(i, 4), Math.max(0, i - 4), labels);
      expect(await problems(new Traffic().each(8, (i) => chat(history(i), { system: system(i) })))).toEqual([
        'volatile-time x4',
        'volatile-time x3',
      ]);
    },
  );

  test('take changes of free text for one place, unless static text lies between them', async () => {
    const notes = (gap) => (i) =>
      chat(history(i), {
        system: `Mood: ${['calm', 'warm', 'dry'][Math.floor(i / 2)]}\n${prose('gap', gap)}\nTopic: ${['tea', 'rye', 'oats', 'figs'][Math.floor((i + 1) / 2)]}\n${SYSTEM}`,
      });
    expect(await problems(new Traffic().each(6, notes(100)))).toEqual(['system-changed x5']);
    expect((await problems(new Traffic().each(6, notes(220)))).sort()).toEqual([
      'system-changed x2',
      'system-changed x3',
    ]);
  });

  test('are the same with other requests around, other values, and another problem fixed', async () => {
    const [clock, hidden] = await ids(new Traffic().each(3, (i) => claude(history(i), { system: twoClocks(i, i) })));
    expect(clock).toMatch(/^volatile-time-[0-9a-f]{8}$/);
    const withTitle = new Traffic().send(claude([user('Title?')], { system: [text('Write a title.', mark)] }));
    expect(
      await ids(withTitle.each(5, (i) => claude(history(i, { seed: 'b' }), { system: twoClocks(i + 20, 0) }))),
    ).toEqual([clock]);
    expect(await ids(new Traffic().each(3, (i) => claude(history(i), { system: twoClocks(0, i) })))).toEqual([hidden]);
  });
});
