import { expect, test } from 'vitest';
import { assistant, chat, findings, history, Traffic, user } from '../support/traffic';

/** Each language takes 12 bytes for its words, so each reply has 6,000 tokens. */
test.each([
  ['English', 'Ship it now.'],
  ['Chinese', '现在发货'],
])('a change at the end of a reply in %s does not explain the loss of the whole reply', async (_, words) => {
  const [reply, model] = [words.repeat(2000), 'deepseek-v4-flash'];
  const causeWith = async (copy) => {
    const traffic = new Traffic().send(chat(history(0), { model }), { reply, billed: { output: 6000 } });
    const read = traffic.records[0].response.usage.prompt_tokens;
    traffic.send(chat([...history(0), assistant(copy), user('More.')], { model }), {
      billed: { input: read + 6020, read },
    });
    return (await findings(traffic)).join();
  };
  expect(await causeWith(`!${reply}`)).toBe('2 history-edited /messages/2/content 0');
  expect(await causeWith(`${reply}!`)).not.toContain('history-edited');
});

test.each([
  ['a doubtful note on the user’s own server', 'qwen3-8b', 'http://127.0.0.1:8080', ['2 history-edited? /messages/2']],
  ['nothing at a vendor, which drops it anyway', 'deepseek-v4-flash', 'https://api.deepseek.com', []],
])('thinking that is left out at a new user turn is %s', async (_, model, origin, expected) => {
  const [reply, url] = ['Ship it now.'.repeat(2000), `${origin}/v1/chat/completions`];
  const choices = [{ message: { ...assistant(reply), reasoning_content: 'Is it ready? Yes.' }, finish_reason: 'stop' }];
  const traffic = new Traffic().send(chat(history(0), { model }), {
    url,
    response: { choices },
    billed: { output: 6010 },
  });
  const read = traffic.records[0].response.usage.prompt_tokens;
  traffic.send(chat([...history(0), assistant(reply), user('More.')], { model }), {
    url,
    billed: { input: read + 6020, read },
  });
  expect(await findings(traffic)).toEqual(expected);
});
