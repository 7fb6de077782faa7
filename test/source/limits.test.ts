import { expect, test } from 'vitest';
import { blameIn, edits, queryOf } from './support';

const truncated = (messages, tokens = 8000) => ({
  ...queryOf('history-truncated', '«hello|later»', { path: '/messages/0/content', tier: 'messages' }),
  size: { messages, tokens },
});
const windows = (first, second) => `MOST = ${second}
def ask(log):
    stored = log[-${first}:]
    return client.messages.create(model=M, messages=stored[-MOST:])`;

test.each([
  [200, 8, 9, 4],
  [8, 200, 9, 3],
  [12, 8, 12, 3],
  [12, 8, 8, 4],
])('of windows of %i and %i, a request with %i messages blames line %i', async (first, second, messages, line) => {
  expect((await blameIn({ 'a.py': windows(first, second) }, truncated(messages))).line).toBe(line);
});

const MASTRA = `import { Agent } from '@mastra/core/agent';
import { TokenLimiter, ToolCallFilter } from '@mastra/core/processors';
new Agent({ model, instructions, inputProcessors: [
  new TokenLimiter(30_000),
  new ToolCallFilter(),
] });`;

test('a limit on tokens is blamed only if the request comes near it', async () => {
  expect((await blameIn({ 'a.ts': MASTRA }, truncated(20, 29_000))).line).toBe(4);
  expect((await blameIn({ 'a.ts': MASTRA }, truncated(20, 8000))).line).toBe(5);
});

test('a result that leaves the middle of the history is blamed on a filter, and not on a window', async () => {
  expect((await blameIn({ 'a.ts': MASTRA }, edits('tool', 'free on Friday at nine', ''))).line).toBe(5);
});
