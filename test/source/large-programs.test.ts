import { expect, test } from 'vitest';
import { blameIn, blameMarked, edits, hasTools, queryOf, withoutText } from './support';

/** Enough files for blame to look beyond the trace. The call gets its messages from a queue, where the trace ends. */
const CROWD = {
  ...Object.fromEntries(Array.from({ length: 24 }, (_, i) => [`lib/part${i}.ts`, `export const part${i} = ${i};`])),
  'llm/send.ts':
    "import { queue } from 'jobs';\nexport const send = async () => client.messages.create({ model, messages: await queue.receive() });",
};
const RESULT = 'line one of the log\nline two of the log\nline three of the log, which is the last and the longest';
const NUDGE = 'Carry on towards the goal of this thread, and stop only when every step of the plan is done.';
const SOURCES = '<sources>These excerpts come from the pages that the answer above has cited.</sources>';
const truncated = queryOf('history-truncated', '«hello|later»', { path: '/messages/0/content', tier: 'messages' });
/** A query for a note whose place a reply has taken, and that comes again after that reply. */
function renews(note) {
  const query = edits('user', note, 'The batch is in.');
  const at = (i, role, text) => ({ path: `/messages/${i}/content`, tier: 'messages', role, text });
  return { ...query, texts: [at(2, 'assistant', query.after), at(3, 'user', note), at(4, 'user', 'Go on.')] };
}
const called = (name) => ({ 'main.ts': `import { ${name} } from './core/history';\nrun(${name});` });

// In each program, HERE marks the lines that would be right.
test.each<[string, object, object]>([
  [
    'a stub whose own words come after its values',
    edits('tool', RESULT, '[read {"path":"a.log"} 3604 letters withheld]'),
    {
      'core/history.ts':
        'export function shape(messages) {\n  return messages.map((m) =>\n    ({ ...m, role: "tool", content: `[${m.name} ${m.args} ${m.size} letters withheld]` })); // HERE\n}',
      'core/compact.ts':
        'export function pruneOldToolResults(messages) {\n  for (const m of messages.slice(0, -2)) if (m.role === "tool") m.content = CLEARED;\n}\nuse(pruneOldToolResults);',
      ...called('shape'),
    },
  ],
  [
    'a filter that is named as the writer of the lost text is',
    edits('user', NUDGE, ''),
    {
      'goals/prompt.ts': `export function buildContinuationPrompt() {\n  return "${NUDGE}";\n}`,
      'core/history.ts':
        'export function latestContinuation(messages) {\n  const last = messages.findLastIndex(isGoal);\n  return messages.filter((m, i) => i === last || m.role !== "goal"); // HERE\n}',
      ...called('latestContinuation'),
    },
  ],
  [
    'the window of the history, and not that of a screen',
    truncated,
    {
      'core/history.ts':
        'export function recent(messages) {\n  return messages.filter((m) => m.role).slice(-20); // HERE\n}',
      'web/components/thread/Viewport.tsx':
        'export function windowMessages(messages) {\n  return messages.filter((m) => m.role).slice(-50);\n}\nshow(windowMessages);',
      ...called('recent'),
    },
  ],
  [
    'a window in a method with no types',
    truncated,
    {
      'core/context.js':
        'export class Context {\n  recentHistory(messages, most) {\n    return messages.filter((m) => m.role).slice(-most); // HERE\n  }\n}',
    },
  ],
  [
    'the only window of a program, whatever its function is called',
    truncated,
    {
      'core/history.ts':
        'export function buildMessages(messages) {\n  const kept = messages.slice(-32); // HERE\n  return kept.map((m) => m.role);\n}',
      ...called('buildMessages'),
    },
  ],
  [
    'the line that adds a tagged block to recent replies, and not a window',
    edits('assistant', SOURCES, ''),
    {
      'core/history.ts': `export function withSources(messages) {\n  for (const m of messages.slice(-2))\n    m.content += \`${SOURCES}\`; // HERE\n  return messages;\n}`,
      'core/window.ts':
        'export function trimMessages(messages) {\n  while (messages.length > most && messages[0].role) messages.shift();\n}\nuse(trimMessages);',
      ...called('withSources'),
    },
  ],
  [
    'the line that adds a note again after the newest reply',
    renews('[system] The message above comes from a background job, and not from the user.'),
    {
      'core/history.ts':
        "export function wake(messages) {\n  messages.push({ role: 'user', content: '[system] The message above comes from a background job, and not from the user.' }); // HERE\n}",
      ...called('wake'),
    },
  ],
  [
    'the condition under which the new tool is made',
    hasTools(['read'], ['read', 'analyze_photo']),
    {
      'llm/send.ts': CROWD['llm/send.ts'].replace('model,', 'model, tools: await queue.receive(),'),
      'media/photo.ts':
        "export class Photo {\n  name = 'analyze_photo';\n}\nexport function mediaTools(turn) {\n  const tools = [];\n  if (turn.hasMedia) tools.push(new Photo()); // HERE\n  return tools;\n}",
      'core/history.ts': 'export function filterTools(tools) {\n  return tools.filter((tool) => tool.isOn);\n}',
      ...called('filterTools'),
    },
  ],
])('blames %s', async (_, query, files) => {
  const { right, at } = await blameMarked({ ...CROWD, ...files }, query);
  expect(right).toContain(at?.split(' ')[0]);
});

test('a call that only counts tokens is not the sender', async () => {
  const files = {
    'limits.py': 'def count_tokens(log):\n    return client.messages.create(model=M, max_tokens=1, messages=log[-2:])',
    'chat.py': 'def ask(log):\n    return post(URL, {"model": M, "messages": log[-8:]})',
  };
  expect(await blameIn(files, { ...truncated, api: 'anthropic' })).toMatchObject({ file: 'chat.py', tied: 1 });
});

test('a request in the tests of an inner Rust module is not the sender', async () => {
  const source =
    'mod imp {\n    fn serve() {}\n    #[cfg(test)]\n    mod tests {\n        fn body() { json!({ "model": "m", "messages": log }); }\n    }\n}\n';
  expect((await blameIn({ 'serve.rs': source }, truncated)).all).toEqual([]);
});

test('where several files may have sent a request with no breakpoint, only a call is offered', async () => {
  const call = 'def ask(log):\n    return client.messages.create(model=M, messages=log)';
  expect(await blameIn({ 'a.py': call, 'b.py': call }, withoutText('no-breakpoint'))).toMatchObject({
    kind: 'call',
    confidence: 'low',
  });
});

test('an agent that takes its model with no key is a sender', async () => {
  const files = { 'agent.py': 'from pydantic_ai import Agent\nagent = Agent(model, **options)' };
  expect((await blameIn(files, withoutText('no-breakpoint'))).at).toMatch(/^agent.py:2/);
});

test('code that is named for the effect, but handles no conversation, is not put before the call', async () => {
  const files = {
    'room/stale-history.ts':
      'export function clearStaleMessages(messages) {\n  for (const [i, event] of messages.entries()) if (i < keep) event.text = redact(event);\n}\nuse(clearStaleMessages);',
  };
  expect(await blameIn({ ...CROWD, ...files }, edits('tool', RESULT, 'A log of three lines'))).toMatchObject({
    kind: 'call',
  });
});

test.each([
  ['us-east5-aiplatform.googleapis.com', 'providers/vertex.py'],
  ['api.anthropic.com', 'providers/anthropic.py'],
])('a request to %s was sent from %s', async (host, file) => {
  const call = 'def ask(log):\n    return client.messages.create(model=M, messages=log[-8:])';
  const files = { 'providers/anthropic.py': call, 'providers/vertex.py': call };
  expect((await blameIn(files, { ...truncated, api: 'anthropic', host })).all).toEqual([`${file}:2 log[-8:]`]);
});

test('a trace that may open no more files goes on in those that are open', async () => {
  const filler = `// ${'x'.repeat(700_000)}\n`;
  const files = {
    'a.ts': `export const first = [];\n${filler}`,
    'b.ts': `export const second = [];\n${filler}`,
    'chat.ts':
      "import { first } from './a';\nimport { second } from './b';\nconst recent = (log) => log.slice(-8);\nclient.messages.create({ model, messages: [...first, ...second, ...recent(all)] });",
  };
  expect((await blameIn(files, truncated)).at).toBe('chat.ts:3 log.slice(-8)');
});

test('a call that reads images is not the sender of a conversation', async () => {
  const call = 'def ask(log):\n    return client.messages.create(model=M, messages=log)';
  expect((await blameIn({ 'a/vision.py': call, 'b/talk.py': call }, truncated)).file).toBe('b/talk.py');
});
