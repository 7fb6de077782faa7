import { expect, onTestFinished, test } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { chat, claude, history, SYSTEM, text, toLines, Traffic, user } from '../support/traffic';
import { prose, workspaceOf } from './support';

const RULES = prose(400);
const turns = (from) =>
  [0, 1, 2].map((i) => [i % 2 ? 'assistant' : 'user', `${from + i}: ${prose(200, from + i + 2)}`]);
const plain = (from) => turns(from).map(([role, content]) => ({ role, content }));

/** For each API: its URL, a request whose history starts at a message, the usage of a miss, and the SDK's call. */
const APIS = {
  anthropic: [
    'https://api.anthropic.com/v1/messages',
    (from) => ({
      model: 'claude-sonnet-4-6',
      cache_control: { type: 'ephemeral' },
      system: RULES,
      messages: plain(from),
    }),
    { usage: { input_tokens: 1, cache_creation_input_tokens: 14_000, cache_read_input_tokens: 0, output_tokens: 9 } },
    'messages.create(model=M, messages=',
  ],
  chat: [
    'https://api.openai.com/v1/chat/completions',
    (from) => ({ model: 'gpt-4.1', messages: [{ role: 'system', content: RULES }, ...plain(from)] }),
    { usage: { prompt_tokens: 14_000, prompt_tokens_details: { cached_tokens: 0 }, completion_tokens: 9 } },
    'chat.completions.create(model=M, messages=',
  ],
  responses: [
    'https://api.openai.com/v1/responses',
    (from) => ({ model: 'gpt-4.1', instructions: RULES, input: plain(from) }),
    { usage: { input_tokens: 14_000, input_tokens_details: { cached_tokens: 0 }, output_tokens: 9 } },
    'responses.create(model=M, input=',
  ],
  bedrock: [
    'https://bedrock-runtime.eu-west-1.amazonaws.com/model/anthropic.claude-sonnet-4-6/converse',
    (from) => ({
      inferenceConfig: { maxTokens: 9 },
      system: [{ text: RULES }],
      messages: turns(from).map(([role, text], i) => ({
        role,
        content: [{ text }, ...(i === 2 ? [{ cachePoint: { type: 'default' } }] : [])],
      })),
    }),
    { usage: { inputTokens: 1, cacheWriteInputTokens: 14_000, cacheReadInputTokens: 0, outputTokens: 9 } },
    'converse(modelId=M, messages=',
  ],
  gemini: [
    'https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent',
    (from) => ({
      systemInstruction: { parts: [{ text: RULES }] },
      contents: turns(from).map(([role, text]) => ({ role: role === 'user' ? role : 'model', parts: [{ text }] })),
    }),
    { usageMetadata: { promptTokenCount: 14_000, cachedContentTokenCount: 0, candidatesTokenCount: 9 } },
    'models.generate_content(model=M, contents=',
  ],
} as const;

test.each(Object.keys(APIS))('a request to the %s API is traced from that API’s call', async (api) => {
  const [url, request, response] = APIS[api];
  const log = [0, 2, 4].map((from) =>
    JSON.stringify({
      timestamp: new Date(1e12 + from * 1000),
      conversation: 'c',
      url,
      request: request(from),
      response,
    }),
  );
  const programs = Object.values(APIS).map(([, , , call], i) => [`p${i}.py`, `client.${call}log[-3:])`]);
  const { root, at } = workspaceOf({ ...Object.fromEntries(programs), 'calls.jsonl': `${log.join('\n')}\n` });
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => engine.close());
  engine.configure({ roots: [root], prices: {} });
  await engine.open([at('calls.jsonl')], { follow: false });
  const { example, id } = engine.overview().problems.find(({ cause }) => cause === 'history-truncated')!;
  const { sources } = await engine.blame(example, id);
  expect(sources.map(({ file }) => file)).toEqual([`p${Object.keys(APIS).indexOf(api)}.py`]);
});

/** The first source of a log's first problem. */
async function firstSource(traffic, files) {
  const { root, at } = workspaceOf({ ...files, 'calls.jsonl': toLines(traffic.records) });
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => engine.close());
  engine.configure({ roots: [root], prices: {} });
  await engine.open([at('calls.jsonl')], { follow: false });
  const { example, id, cause } = engine.overview().problems[0];
  const [source] = (await engine.blame(example, id)).sources;
  return `${cause} ${source?.file}:${source?.line}`;
}

test('a program that opens its prompt as Claude Code does is still blamed', async () => {
  const opening = 'You are Claude Code, a tool for programmers.';
  const traffic = new Traffic().each(5, (i) =>
    claude(history(i + 2, { size: 900 }).slice(-7), { system: `${opening}\n${SYSTEM}` }),
  );
  const call = 'client.messages.create(model=M, system=RULES, messages=log[-7:])';
  expect(await firstSource(traffic, { 'a.py': `RULES = "${opening}"\n${call}` })).toBe('history-truncated a.py:2');
  expect(await firstSource(traffic, { 'a.py': call })).toBe('history-truncated undefined:undefined');
});

test('an image that a caption replaces in the newest message is an edit, also with one breakpoint', async () => {
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } };
  const request = (turn) => {
    const messages = history(turn).map((message, i, all) =>
      i % 2 ? message : user([i === all.length - 1 ? image : text('(photo already seen)'), text(message.content)]),
    );
    return claude(messages, { system: [text(SYSTEM)] });
  };
  const source = `def wire(part):\n    return {"text": "(photo already seen)"} if part.is_old else part\nclient.messages.create(model=M, messages=[{"content": wire(part)} for part in log])`;
  expect(await firstSource(new Traffic().each(4, request), { 'a.py': source })).toBe('history-edited a.py:2');
});

test('a reply that comes back without its reasoning leads to the line that keeps the reply', async () => {
  const messages = [{ role: 'system', content: RULES }];
  const records = [0, 1, 2].map((i) => {
    messages.push({ role: 'user', content: `Question ${i}` });
    const request = { model: 'qwen3-8b', messages: [...messages] };
    const reply = { role: 'assistant', content: prose(300, i + 2) };
    messages.push(reply);
    const cached = i === 0 ? 0 : 5000 + 3600 * (i - 1);
    return {
      timestamp: new Date(1e12 + i * 60_000),
      url: 'http://127.0.0.1:8080/v1/chat/completions',
      request,
      response: {
        choices: [{ message: { ...reply, reasoning_content: 'Look at the ledger first.' } }],
        usage: {
          prompt_tokens: 5000 + 3600 * i,
          completion_tokens: 3600,
          prompt_tokens_details: { cached_tokens: cached },
        },
        timings: { cache_n: cached, prompt_n: i === 0 ? 5000 : 3600, prompt_ms: 7000 },
      },
    };
  });
  const source = `log = []\nreply = client.chat.completions.create(model=M, messages=log)\nlog.append({"role": "assistant", "content": reply.text})`;
  expect(await firstSource({ records }, { 'a.py': source })).toBe('history-edited a.py:3');
});

test.each([
  ['shuffled', (i) => [0, 1, 2, 3].map((n) => (n + i) % 4), 'random.shuffle(notes)'],
  ['put before the known ones', (i) => [4, 3, 2, 1, 0].slice(3 - i), 'notes = fresh + known'],
])('messages that are %s for each call lead to that line', async (_, order, code) => {
  const traffic = new Traffic().each(4, (i) => chat(order(i).map((n) => user(prose(400, n + 2)))));
  const source = `def ask(notes, fresh, known):\n    ${code}\n    client.chat.completions.create(model=M, messages=notes)`;
  expect(await firstSource(traffic, { 'a.py': source })).toBe('history-edited a.py:2');
});

test('the stub for an image in a tool’s result leads to its writer', async () => {
  const stub = '[screenshot left out, as it shows an older state of the desktop]';
  const step = (id, isOld) => [
    { type: 'function_call', call_id: `call_${id}`, name: 'look', arguments: '{}' },
    {
      type: 'function_call_output',
      call_id: `call_${id}`,
      output: [
        isOld
          ? { type: 'input_text', text: stub }
          : { type: 'input_image', image_url: `data:image/png;base64,${id}AAA` },
      ],
    },
    { role: 'assistant', content: prose(300, id + 1) },
  ];
  const request = (turn) => ({
    model: 'gpt-4.1',
    instructions: SYSTEM,
    input: [user('Go.'), ...Array.from({ length: turn + 2 }, (_, id) => step(id, id < turn)).flat()],
  });
  const files = {
    'stubs.py': `def elide(item):\n    item["output"] = "${stub}"`,
    'a.py': 'client.responses.create(model=M, input=log)',
  };
  expect(await firstSource(new Traffic().each(4, request), files)).toBe('history-edited stubs.py:2');
});
