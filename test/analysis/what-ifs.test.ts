import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyse, chat, claude, history, mark, prose, Traffic, text, tool, user } from '../support/traffic';

const gpt56 = (messages, more) => chat(messages, { model: 'gpt-5.6-sol', ...more });
const hour = { type: 'ephemeral', ttl: '1h' };
const tools = ['find', 'grep', 'list', 'read', 'walk', 'open', 'seek'].map((name) => tool(name));

/** Each gives the request of a turn, broken or really fixed, and the providers on which that break exists. */
const breaks = {
  clock: [
    [claude, chat, gpt56],
    ({ build, messages, system, step }, isFixed) =>
      build(messages, { system: `Time: 09:${isFixed ? 10 : 10 + step}\n${system}` }),
  ],
  'tool order': [
    [claude, chat, gpt56],
    ({ build, messages, system, turn }, isFixed) => {
      const shift = isFixed ? 0 : turn % tools.length;
      return build(messages, { system, tools: [...tools.slice(shift), ...tools.slice(0, shift)] });
    },
  ],
  'sliding window': [
    [claude, chat, gpt56],
    ({ build, messages, system, turn }, isFixed) =>
      build(messages.slice(isFixed ? 0 : 2 * Math.max(0, turn - 3)), { system }),
  ],
  'shortened messages': [
    [claude, chat, gpt56],
    ({ build, messages, system }, isFixed) => {
      const isOld = (i) => !isFixed && i % 2 === 0 && i < messages.length - 5;
      return build(
        messages.map((message, i) => (isOld(i) ? user(message.content.slice(0, 80)) : message)),
        { system },
      );
    },
  ],
  'moving document': [
    [chat],
    ({ messages, system }, isFixed) => {
      const manual = prose('manual', 2500);
      if (isFixed) return chat(messages, { system: `${system}\n${manual}` });
      return chat(messages.with(-1, user(`${manual}\n${messages.at(-1).content}`)), { system });
    },
  ],
  'cache key': [
    [chat, gpt56],
    ({ build, messages, system, step }, isFixed) =>
      build(messages, { system, prompt_cache_key: isFixed ? 'shop' : `key ${step}` }),
  ],
  thinking: [
    [claude],
    ({ messages, system, turn }, isFixed) =>
      claude(messages, { system, thinking: { type: 'enabled', budget_tokens: isFixed ? 1024 : 1024 + (turn % 2) } }),
  ],
  'no breakpoint': [
    [claude],
    ({ messages, system }, isFixed) =>
      isFixed ? claude(messages, { system }) : { model: 'claude-sonnet-4-6', system, messages },
  ],
  'stalled breakpoint': [
    [claude],
    ({ messages, system }, isFixed) =>
      claude(messages, { system, cache_control: isFixed ? mark.cache_control : undefined }),
  ],
  expiry: [
    [claude],
    ({ messages, system }, isFixed) =>
      isFixed
        ? claude(messages, { system: [text(system, { cache_control: hour })], cache_control: hour })
        : claude(messages, { system }),
  ],
};

const shapes = fc.record({
  provider: fc.nat(),
  systemTokens: fc.integer({ min: 1500, max: 9000 }),
  size: fc.integer({ min: 500, max: 1500 }),
  turns: fc.integer({ min: 8, max: 11 }),
  most: fc.integer({ min: 1, max: 2 }),
});

test.each(Object.entries(breaks))(
  'the what-if of a %s is within a tenth of the really fixed bill',
  async (name, [providers, request]) => {
    const property = fc.asyncProperty(shapes, async ({ provider, systemTokens, size, turns, most }) => {
      const [build, system] = [providers[provider % providers.length], prose('system', systemTokens)];
      // Without a breakpoint after the static text, a second user of GPT-5.6 would be a second problem.
      const users = build === gpt56 ? 1 : most;
      const run = (isFixed) => {
        const requestAt = (step) => {
          const turn = Math.floor(step / users);
          return request({ build, messages: history(turn, { size, seed: step % users }), system, turn, step }, isFixed);
        };
        return analyse(new Traffic().each(turns * users, requestAt, () => ({ after: name === 'expiry' ? 400 : 12 })));
      };
      const [broken, fixed] = [await run(false), await run(true)];
      const faults = broken.problems.filter(({ severity }) => severity === 'fault');
      expect(faults).toHaveLength(1);
      expect(fixed.problems).toEqual([]);
      const { savedUsd, hitRatioAfter } = faults[0].whatIf;
      expect(Math.abs((broken.totals.costUsd - savedUsd) / fixed.totals.costUsd - 1)).toBeLessThan(0.1);
      expect(Math.abs(hitRatioAfter - fixed.totals.hitRatio)).toBeLessThan(0.05);
    });
    await fc.assert(property, { seed: 20270104, numRuns: 8, endOnFailure: true });
  },
);
