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
