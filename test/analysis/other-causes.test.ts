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

const long = (turn) => history(turn, { size: 1500 });
const nothing = { read: 0, write: 0 };
/** Bills the whole prompt as written, whatever the cache holds. */
const rewritten = (request) => ({ served: { ...request, model: `${request.model} elsewhere` } });

describe('the cache key', () => {
  test.each([
    [{ model: 'claude-opus-4-8' }, 'model-changed'],
    [{ tool_choice: { type: 'any' } }, 'params-changed'],
    [{ thinking: { type: 'enabled', budget_tokens: 2000 } }, 'params-changed'],
  ])('%j is %s', async (change, cause) => {
    expect(await findings(new Traffic().each(3, (i) => claude(long(i), i === 2 ? change : {})))).toEqual([
      `3 ${cause}`,
    ]);
  });

  test('a setting that loses more than its documented tier is still named', async () => {
    const changed = claude(history(1), { output_config: { effort: 'low' } });
    expect(await findings(new Traffic().send(claude(history(0))).send(changed, rewritten(changed)))).toEqual([
      '2 params-changed',
    ]);
  });

  test('the first image resets the messages', async () => {
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'A'.repeat(400) } };
    const request = claude([...long(1), assistant('Show me.'), user([image])]);
    const { findings } = await analyse(
      new Traffic().send(claude(long(1))).send(request, { served: { ...request, thinking: 'other' } }),
    );
    expect(findings).toMatchObject([{ cause: 'params-changed', evidence: { name: 'images' } }]);
  });

  test('beta headers count as a set, and one that comes and goes flaps', async () => {
    const traffic = new Traffic();
    ['a,b', 'b, a', 'a', 'a,b'].forEach((betas, i) => {
      const request = claude(history(i));
      traffic.send(request, { headers: { 'Anthropic-Beta': betas }, ...(betas === 'a' && rewritten(request)) });
    });
    const { findings, problems } = await analyse(traffic);
    expect(findings).toMatchObject([{ line: 3, cause: 'headers-changed', evidence: { before: 'b', after: '' } }]);
    expect(problems[0].flaps).toBe(true);
  });

  test('a new cache key on each request', async () => {
    const traffic = new Traffic().each(3, (i) => chat(history(0, { seed: i }), { prompt_cache_key: `k${i}` }));
    expect(await findings(traffic)).toEqual(['2 cache-key', '3 cache-key']);
  });

  test('another provider behind a gateway', async () => {
    const options = (i) => ({ response: { provider: i ? 'Azure' : 'OpenAI' }, billed: nothing });
    expect(await findings(new Traffic().each(2, (i) => chat(history(i)), options))).toEqual(['2 upstream-changed']);
  });
});

describe('breakpoints', () => {
  const unmarked = (messages, system = SYSTEM) => ({ model: 'claude-sonnet-4-6', system, messages });

  test('none at all, even behind a clock', async () => {
    expect(await findings(new Traffic().each(2, (i) => unmarked(history(i), `At 09:0${i}\n${SYSTEM}`)))).toEqual([
      '2 no-breakpoint',
    ]);
  });

  test('a prefix under the minimum is a note', async () => {
    const request = (i) => claude(history(i), { model: 'claude-haiku-4-5', system: prose('short', 2500) });
    expect(await findings(new Traffic().each(3, request))).toEqual(['2 below-minimum?', '3 below-minimum?']);
  });

  test('a short marked prefix before a long history is a fault', async () => {
    const request = (i) => unmarked(long(i + 1), [text(prose('short', 300), mark)]);
    expect(await findings(new Traffic().each(2, request))).toEqual(['2 below-minimum']);
  });

  test('a marker that stops advancing', async () => {
    const { findings } = await analyse(new Traffic().each(3, (i) => unmarked(long(i), [text(SYSTEM, mark)])));
    expect(findings).toMatchObject([{ line: 3, cause: 'breakpoint-misplaced', evidence: { variant: 'stalled' } }]);
  });

  test('the only marker is on the question', async () => {
    const request = (i) => ({ ...unmarked([user(`Question ${i}?`)]), ...mark });
    expect(await findings(new Traffic().each(2, request))).toEqual(['2 breakpoint-misplaced /messages/0/content 9']);
  });

  test('the only marker is on a changing block after the static one', async () => {
    const request = (i) => unmarked(history(i), [text(SYSTEM), text(`Queue length: ${i}`, mark)]);
    expect(await findings(new Traffic().each(2, request))).toEqual(['2 breakpoint-misplaced /system/1/text 14']);
  });

  test('GPT-5.6 needs a marker to share a prefix', async () => {
    const request = (i) => chat([user(`Question ${i}?`)], { model: 'gpt-5.6-sol' });
    expect(await findings(new Traffic().each(2, request))).toEqual(['2 breakpoint-misplaced /messages/1/content 9']);
  });

  test('too many blocks in one turn', async () => {
    const many = Array.from({ length: 24 }, (_, i) => text(`Part ${i}.`));
    const traffic = new Traffic().send(claude(long(1))).send(claude([...long(1), assistant('Send them.'), user(many)]));
    expect((await analyse(traffic)).findings).toMatchObject([
      { cause: 'lookback-exceeded', evidence: { count: 25, limit: 20 } },
    ]);
  });

  test('too many parallel tool calls, where the provider counts each', async () => {
    const ids = Array.from({ length: 12 }, (_, i) => `t${i}`);
    const calls = assistant(ids.map((id) => ({ type: 'tool_use', id, name: 'find', input: {} })));
    const results = user(ids.map((id) => ({ type: 'tool_result', tool_use_id: id, content: 'ok' })));
    expect(await findings(new Traffic().send(claude(long(1))).send(claude([...long(1), calls, results])))).toEqual([
      '2 lookback-exceeded',
    ]);
  });

  test('a gateway that drops markers', async () => {
    const traffic = new Traffic().each(
      3,
      (i) => claude(history(i)),
      () => ({ billed: nothing }),
    );
    expect(await findings(traffic)).toEqual(['2 cache-ignored', '3 cache-ignored']);
  });

  test('a gateway that reports no cache counts may only be hiding them', async () => {
    const hidden = () => ({ response: { usage: { input_tokens: 4100, output_tokens: 2 } } });
    const { findings, totals } = await analyse(new Traffic().each(2, (i) => claude(history(i)), hidden));
    expect(findings).toMatchObject([{ cause: 'cache-ignored', severity: 'note', wastedUsd: null }]);
    expect(totals).toMatchObject({ hitRatio: null, wastedUsd: null });
  });
});

describe('time', () => {
  const paused = (after, build) => findings(new Traffic().each(2, build, () => ({ after })));

  test('an expiry is a fault only where a longer lifetime would have bridged it', async () => {
    expect(await paused(400, (i) => claude(history(i)))).toEqual(['2 ttl-expired']);
    expect(await paused(4000, (i) => claude(history(i)))).toEqual(['2 ttl-expired?']);
    expect(await paused(7200, (i) => chat(history(i)))).toEqual(['2 ttl-expired?']);
  });

  test('separate questions further apart than the lifetime', async () => {
    expect(await paused(600, (i) => claude(history(0, { seed: i })))).toEqual(['2 ttl-expired']);
  });

  test('a read keeps the shorter entries on its prefix alive', async () => {
    const traffic = new Traffic().each(
      5,
      (i) => claude(long(i)),
      () => ({ after: 200 }),
    );
    const { findings, requests } = await analyse(traffic.send(claude(long(1).with(-1, user('Back to this.')))));
    expect(findings).toEqual([]);
    expect(requests[5].expectedRead).toBe(requests[1].usage.cacheRead);
  });

  test('a run on another day starts cold', async () => {
    expect(await paused(3 * 86_400, (i) => claude(history(0, { seed: i })))).toEqual([]);
  });

  test('a fan-out on a cold cache', async () => {
    const traffic = new Traffic();
    for (let i = 0; i < 3; i++) {
      const request = claude(history(0, { seed: i }));
      traffic.send(request, { after: 0.3, served: { ...request, model: `claude ${i}` } });
    }
    expect(await findings(traffic)).toEqual(['2 concurrent-cold', '3 concurrent-cold']);
  });

  test('a fan-out whose requests reach the provider in the other order', async () => {
    const overtaken = (gapMs) => {
      const { records } = new Traffic().each(2, (i) => claude(history(0, { seed: i })));
      const timestamp = new Date(Date.parse(records[0].timestamp) - gapMs).toISOString();
      return findings([{ ...records[1], timestamp }, records[0]]);
    };
    expect(await overtaken(150)).toEqual(['2 concurrent-cold?']);
    expect(await overtaken(300)).toEqual(['2 server-side?']);
  });

  test('an intact prefix that misses is the provider’s', async () => {
    expect(
      await findings(
        new Traffic().each(
          3,
          (i) => chat(history(i)),
          (i) => ({ billed: i === 2 ? nothing : {} }),
        ),
      ),
    ).toEqual(['3 server-side?']);
  });

  test('without a cache key, only repeated misses are put down to that', async () => {
    const unkeyed = (i) => chat(history(i), { prompt_cache_key: undefined });
    const traffic = new Traffic().each(5, unkeyed, (i) => ({ billed: i === 2 || i === 4 ? nothing : {} }));
    expect(await findings(traffic)).toEqual(['3 server-side?', '5 cache-key?']);
  });

  test('an endpoint that never hits is pointed out', async () => {
    const { problems } = await analyse(
      new Traffic().each(
        6,
        (i) => chat(history(i)),
        () => ({ billed: nothing }),
      ),
    );
    expect(problems).toMatchObject([{ cause: 'server-side', requests: 5, evidence: { variant: 'never-hits' } }]);
  });
});

describe('healthy traffic has no finding', () => {
  test('conversations that interleave, two of them opening alike', async () => {
    const traffic = new Traffic();
    const alike = (turn, seed) => history(turn, { seed, size: 800 }).with(0, user('Hello.'));
    for (let turn = 0; turn < 4; turn++)
      for (const seed of ['a', 'b', 'c']) traffic.send(claude(seed === 'c' ? long(turn) : alike(turn, seed)));
    const report = await analyse(traffic);
    expect(report.findings).toEqual([]);
    expect(report.conversations.map(({ turns }) => turns)).toEqual([4, 4, 4]);
  });

  test('a subagent with the same tools, and a title call with the same message', async () => {
    const tools = ['find', 'grep', 'list'].map((name) => tool(name));
    const traffic = new Traffic()
      .send(claude(long(0), { tools }))
      .send({ model: 'claude-haiku-4-5', system: 'Write a title.', messages: long(0) })
      .send(claude(long(1), { tools }))
      .each(2, (i) => claude(history(i, { seed: 'sub' }), { tools, system: prose('researcher', 2000) }))
      .send(claude(long(2), { tools }));
    const report = await analyse(traffic);
    expect(report.findings).toEqual([]);
    expect(report.conversations.map(({ turns, side }) => [turns, side])).toEqual([
      [3, false],
      [2, true],
      [1, true],
    ]);
  });

  test('text that changes after the last breakpoint', async () => {
    const request = (i) => {
      const messages = long(i);
      const last = user([text(messages.at(-1).content, mark), text(`At 09:0${i}. ${prose(i, 2500)}`)]);
      return claude(messages.with(-1, last), { cache_control: undefined });
    };
    expect(await findings(new Traffic().each(4, request))).toEqual([]);
  });

  test('a marker that trails by one turn', async () => {
    const request = (i) =>
      claude(
        history(i + 1, { size: 2500 }).map((message, at) =>
          at === 2 * i ? user([text(message.content, mark)]) : message,
        ),
        { cache_control: undefined },
      );
    expect(await findings(new Traffic().each(4, request))).toEqual([]);
  });

  test('questions with long documents of their own, after worked examples', async () => {
    const examples = history(2).slice(0, 4);
    expect(await findings(new Traffic().each(4, (i) => chat([...examples, user(prose(i, 6000))])))).toEqual([]);
  });

  test('a regenerated answer, a retry and an edited last question', async () => {
    const traffic = new Traffic()
      .each(3, (i) => chat(long(i)))
      .send(chat(long(2)))
      .send(chat(long(1)))
      .send(chat(long(2).with(-1, user('Or rather this?'))));
    expect(await findings(traffic)).toEqual([]);
  });

  test('a title call that takes the history to another model', async () => {
    const title = claude([...long(1), assistant('Done.'), user('Title?')], {
      model: 'claude-opus-4-8',
      system: 'Write a title.',
    });
    expect(
      await findings(
        new Traffic()
          .each(2, (i) => claude(long(i)))
          .send(title)
          .send(claude(long(2))),
      ),
    ).toEqual([]);
  });

  test('a new conversation that asks for a summary of something', async () => {
    const traffic = new Traffic()
      .each(3, (i) => claude(long(i)))
      .send(claude([user(`Write a summary of this report: ${prose('report', 200)}`)]));
    expect(await analyse(traffic)).toMatchObject({ findings: [], conversationCount: 2 });
  });

  test('the same question put to two models', async () => {
    expect(
      await findings(new Traffic().send(claude(long(0))).send(claude(long(0), { model: 'claude-opus-4-8' }))),
    ).toEqual([]);
  });

  test('a user’s details at the end of the system prompt', async () => {
    expect(
      await findings(
        new Traffic().each(3, (i) => chat(history(0, { seed: i }), { system: `${SYSTEM}\nAccount: ${i}` })),
      ),
    ).toEqual([]);
  });

  test('Claude Code’s attribution block', async () => {
    const request = (i) =>
      claude(history(i), { system: [text(`x-anthropic-billing-header: cch=${i}abc`), text(SYSTEM, mark)] });
    const { requests, findings } = await analyse(
      new Traffic().each(2, request, (i) => ({ served: claude(history(i)) })),
    );
    expect(findings).toEqual([]);
    expect(requests[1].expectedRead).toBe(requests[1].usage.cacheRead);
  });
});
