import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isVendorHost } from '../../src/recorder/model-hosts';
import { Replay } from '../../src/recorder/replay/replay';
import { callLog, scratch } from './harness';

const CHAT = '/v1/chat/completions';
const START = Date.UTC(2026, 0, 1);
const rules = 'Answer from the handbook, and be brief. '.repeat(300);
const user = (content) => ({ role: 'user', content });
const said = (content) => ({ role: 'assistant', content });
const asking = (system, ...messages) => ({ model: 'm', messages: [{ role: 'system', content: system }, ...messages] });
const reply = (message) => ({ id: 'c', choices: [{ message }], usage: { prompt_tokens: 9, completion_tokens: 1 } });

/** Records `[request, reply, options]` triples a minute apart, and returns a replay of them. */
function replayOf(calls) {
  const recorded = callLog({ run: { id: 'first' } });
  calls.forEach(([request, answer, options], at) => {
    const body = typeof answer === 'string' ? reply(said(answer)) : answer;
    recorded.write(CHAT, request, body, { start: START + at * 60_000, duration: 700, ...options });
  });
  const replay = Replay.load([recorded.log.path]);
  const replayed = callLog({ replay });
  const ask = (request) => JSON.parse(replayed.answer(CHAT, request).body).choices[0].message.content;
  return { ...replayed, replay, ask };
}

const questions = ['How do I return a lamp?', 'Is the refund in cash?', '退货需要多久？', 'Who pays for the postage?'];
const history = (turn) => questions.slice(0, turn).flatMap((question, at) => [user(question), said(`Answer ${at}`)]);
const clock = (second) => `The time is 2026-01-01T10:00:${second}Z.`;
const profile = 'The customer is a gold member from Leeds, who prefers short replies and metric units. '.repeat(2);

test.each([
  ['the clock is removed', (turn) => asking(rules, ...history(turn), user(questions[turn]))],
  [
    'text moves to the question',
    (turn) => asking(rules, ...history(turn), user(`${profile}${clock(59)} ${questions[turn]}`)),
  ],
  ['text moves to a last message', (turn) => asking(rules, ...history(turn), user(questions[turn]), user(profile))],
  ['the history is dropped', (turn) => asking(rules, user(questions[turn]))],
  [
    'all else changes',
    (turn) => ({
      ...asking('Be kind.', ...history(turn), user([{ type: 'text', text: questions[turn] }])),
      model: 'n',
    }),
  ],
])('each call finds its reply when %s, in any order', (_change, fixed) => {
  const { ask, log } = replayOf(
    questions.map((question, turn) => [
      asking(clock(turn) + profile + rules, ...history(turn), user(question)),
      `Answer ${turn}`,
    ]),
  );
  expect([2, 0, 3, 1].map((turn) => ask(fixed(turn)))).toEqual(['Answer 2', 'Answer 0', 'Answer 3', 'Answer 1']);
  expect(log.counts).toMatchObject({ recorded: 4, matched: 4, standIns: 0 });
});

test.each([
  ['with no history', () => []],
  ['with its history', history],
])('a prompt that was one message, %s, finds its reply as a system prompt and messages', (_name, before) => {
  const handbook = Array.from(
    { length: 900 },
    (_, at) => `rule${'abcdefghij'[at % 10]}${'klmnopqrst'[at % 7]} applies.`,
  ).join(' ');
  const inOne = (turn) =>
    [clock(turn), handbook, ...before(turn).map(({ content }) => content), questions[turn]].join('\n');
  const { ask } = replayOf(
    questions.map((_, turn) => [{ model: 'm', messages: [user(inOne(turn))] }, `Answer ${turn}`]),
  );
  const answers = questions.map((question, turn) => ask(asking(handbook, ...before(turn), user(question))));
  expect(answers).toEqual(['Answer 0', 'Answer 1', 'Answer 2', 'Answer 3']);
});

test('documents that move from after each question to before it leave the matches as they were', () => {
  const words = fc.sample(fc.noBias(fc.stringMatching(/^[a-z]{4,8}$/)), { seed: 1, numRuns: 3000 });
  const documents = [words.slice(0, 1500).join(' '), words.slice(1500).join(' ')];
  const calls = documents.flatMap((document, at) =>
    questions.map((question, turn) => [document, question, `Answer ${at}${turn}`]),
  );
  const { ask } = replayOf(
    calls.map(([document, question, answer]) => [asking(rules, user(`${question}\n${document}`)), answer]),
  );
  const order = [5, 0, 7, 2, 1, 6, 3, 4].map((at) => calls[at]);
  expect(order.map(([document, question]) => ask(asking(rules + document, user(question))))).toEqual(
    order.map((call) => call[2]),
  );
});

test('users who ask the same things at once each get their own replies, with new ids in every prompt', () => {
  const names = Array.from({ length: 30 }, (_, at) => `customer${at}`);
  const request = (name, turn, isFixed) => {
    const note = `You are talking to ${name}. Trace ${crypto.randomUUID()}.`;
    const before = Array.from({ length: turn }, (_, at) => [user('Go on.'), said(`Part ${at} for ${name}`)]).flat();
    const [first, ...rest] = [...before, user('Go on.')];
    return isFixed ? asking(rules, user(`${note} ${first.content}`), ...rest) : asking(note + rules, first, ...rest);
  };
  const calls = names.flatMap((name) => [0, 1, 2].map((turn) => [request(name, turn), `Part ${turn} for ${name}`]));
  fc.assert(
    fc.property(fc.shuffledSubarray([...calls.keys()], { minLength: calls.length }), (order) => {
      const { ask } = replayOf(calls);
      expect(order.map((at) => ask(request(names[Math.floor(at / 3)], at % 3, true)))).toEqual(
        order.map((at) => calls[at][1]),
      );
    }),
    { seed: 1, numRuns: 3 },
  );
});

test('calls that differ only in a random id get their replies in order', () => {
  const ids = fc.sample(fc.noBias(fc.stringMatching(/^[a-z\d]{12}$/)), { seed: 1, numRuns: 600 });
  const request = () => asking(rules, user(`Go on with the next step. Request ${ids.pop()}`));
  const answers = Array.from({ length: 300 }, (_, at) => `Answer ${at}`);
  const { ask } = replayOf(answers.map((answer) => [request(), answer]));
  expect(answers.map(() => ask(request()))).toEqual(answers);
});

test('a tool may give a new result, under a new id', () => {
  const step = (city, id, result) => {
    const call = { id, type: 'function', function: { name: 'weather', arguments: JSON.stringify({ city }) } };
    return asking(
      rules,
      user('Weather?'),
      { role: 'assistant', tool_calls: [call] },
      { role: 'tool', tool_call_id: id, content: result },
    );
  };
  const { ask } = replayOf([
    [step('Oslo', 'call_1', 'rain'), 'In Oslo'],
    [step('Lima', 'call_2', 'sun'), 'In Lima'],
  ]);
  expect([ask(step('Lima', 'id_8', 'rain')), ask(step('Oslo', 'id_9', 'snow'))]).toEqual(['In Lima', 'In Oslo']);
});

test('a new call gets a stand-in, takes no other call’s reply, and is placed after the call before it', () => {
  const { ask, log, records, replay } = replayOf(
    questions.map((question, at) => [asking(rules, user(question)), `Answer ${at}`]),
  );
  expect(ask(asking(rules, user(questions[0])))).toBe('Answer 0');
  expect(ask(asking(rules, user('Translate this poem into French.')))).toContain('stand-in reply 1');
  expect(ask(asking(rules, user(questions[1])))).toBe('Answer 1');
  expect(ask(asking(rules, user(questions[1])))).toContain('stand-in reply 2');
  expect(log.counts).toMatchObject({ matched: 2, standIns: 2 });
  expect(replay.runIds).toEqual(['first']);
  expect(
    records().map(({ timestamp, durationMs, replayed }) => [Date.parse(timestamp) - START, durationMs, replayed]),
  ).toEqual([
    [0, 700, 'matched'],
    [701, 0, 'stand-in'],
    [60_000, 700, 'matched'],
    [60_701, 0, 'stand-in'],
  ]);
});

test('a summary that the fix adds does not use up the reply to a question that it quotes', () => {
  const { ask } = replayOf(
    questions.map((question, turn) => [asking(rules, ...history(turn), user(question)), `Answer ${turn}`]),
  );
  const turn = (at) => asking(rules, ...history(at), user(questions[at]));
  expect([ask(turn(0)), ask(turn(1))]).toEqual(['Answer 0', 'Answer 1']);
  expect(ask(asking('You write summaries.', user(`Summarise: ${questions.slice(0, 3).join(' ')}`)))).toContain(
    'stand-in',
  );
  expect([ask(turn(2)), ask(turn(3))]).toEqual(['Answer 2', 'Answer 3']);
});

test('a recorded error comes before its retry, and asks for no wait', () => {
  const request = asking(rules, user('Hello'));
  const { answer, ask } = replayOf([
    [request, { error: 'Overloaded' }, { status: 529 }],
    [request, 'Hi'],
  ]);
  expect(answer(CHAT, request)).toMatchObject({ status: 529, headers: { 'retry-after-ms': '1' } });
  expect(ask(request)).toBe('Hi');
});

test('no prompt is sent on, and other traffic is', () => {
  const { answer, log } = callLog({ replay: Replay.load([]) });
  expect(JSON.parse(answer('/v1/messages/count_tokens', 'x'.repeat(400)).body).input_tokens).toBe(100);
  expect(answer('/v1/threads/thread_1/runs', {}).status).toBe(400);
  expect(answer('/gateway/ask', asking(rules, user('Hello'))).status).toBe(200);
  expect(answer('/api/v10/channels/1/messages', { content: 'Hello' })).toBeUndefined();
  expect(log.counts).toMatchObject({ standIns: 1, unread: [{ reason: 'it uses the Assistants API' }] });
});

test('an embedding is replayed for the same text, and refused where no reply could be kept', () => {
  const recorded = callLog({ env: { A_KEY: 'hush-0123456789abcdef' } });
  const embedding = (input) => ['/v1/embeddings', { model: 'e', input }];
  const vector = JSON.stringify({ data: [{ embedding: [0.5] }] });
  recorded.write(...embedding('lamp'), zlib.gzipSync(vector), { replyHeaders: { 'content-encoding': 'gzip' } });
  recorded.write(...embedding('desk'), { echo: 'hush-0123456789abcdef' });
  recorded.write(CHAT, asking(rules, user('Hello')), reply(said('Hi')));
  expect(recorded.records()).toHaveLength(1);
  const { answer } = callLog({ replay: Replay.load([recorded.log.path]) });
  expect(String(answer(...embedding('lamp')).body)).toBe(vector);
  expect(answer(...embedding('desk')).status).toBe(400);
});

test('a kept reply is dropped when a text in it turns out to be a secret', () => {
  const recorded = callLog();
  const reranking = (query) => ['/v1/rerank', { model: 'r', query }];
  recorded.write(...reranking('desk'), { document: 'hush-0123456789abcdef' });
  recorded.write(...reranking('lamp'), { document: 'A lamp' });
  recorded.write(CHAT, asking(rules, user('Hello')), reply(said('Hi')));
  recorded.log.learnEnvironment({ A_KEY: 'hush-0123456789abcdef' });
  recorded.log.close();
  const { answer } = callLog({ replay: Replay.load([recorded.log.path]) });
  expect([answer(...reranking('desk')).status, answer(...reranking('lamp')).status]).toEqual([400, 200]);
});

test('a stand-in fits the schema or the tool that the request demands', () => {
  const { answer } = callLog({ replay: Replay.load([]) });
  const properties = {
    kind: { enum: ['refund', 'other'] },
    score: { type: 'integer', minimum: 1 },
    tags: { type: 'array', minItems: 1, items: { type: 'string', maxLength: 5 } },
    next: { anyOf: [{ $ref: '#' }, { type: 'null' }] },
    done: { $ref: '#/$defs/flag' },
  };
  const schema = {
    type: 'object',
    properties,
    required: Object.keys(properties),
    $defs: { flag: { type: 'boolean' } },
  };
  const example = { kind: 'refund', score: 1, tags: ['stand'], next: null, done: false };
  const message = (more) => JSON.parse(answer(CHAT, { ...asking(rules), ...more }).body).choices[0].message;
  expect(JSON.parse(message({ response_format: { type: 'json_schema', json_schema: { schema } } }).content)).toEqual(
    example,
  );
  const tools = ['file', 'other'].map((name) => ({ type: 'function', function: { name, parameters: schema } }));
  expect(message({ tools }).tool_calls).toBeUndefined();
  expect(message({ tools, tool_choice: { type: 'function', function: { name: 'file' } } }).tool_calls).toMatchObject([
    { function: { name: 'file', arguments: JSON.stringify(example) } },
  ]);
});

const line = JSON.stringify({
  url: `https://api.example${CHAT}`,
  request: asking('', user('Hello')),
  response: reply(said('Hi')),
});

function fileWith(content) {
  const file = path.join(scratch(), 'log.jsonl');
  if (content !== undefined) fs.writeFileSync(file, content);
  return file;
}

test.each([
  [undefined, 'there is no such file'],
  ['\n', 'it is empty'],
  [`${line}\nnot JSON\n${line}\n`, 'line 2 is not a JSON record'],
  ['{"type":"assistant","message":{"usage":{"input_tokens":5}}}\n', 'it holds no request together with its reply'],
  [line.replace('{', '{"status":401,'), 'every call in it failed (HTTP 401)'],
  [zlib.gzipSync(line), 'it is compressed'],
  [Buffer.from(`\ufeff${line}`, 'utf16le'), 'it is not UTF-8'],
])('a bad log is refused with its cause: %#', (content, cause) => {
  const file = fileWith(content);
  expect(() => Replay.load([file])).toThrow(`cannot replay ${file}: ${cause}`);
});

test('of a terminal’s runs, the newest one of the same command answers', () => {
  const run = (id, command, text, more) =>
    JSON.stringify({ ...JSON.parse(line), run: { id, command }, response: reply(said(text)), ...more });
  const file = fileWith(
    [
      run('a', ['x'], 'Old'),
      run('b', ['x'], 'No key', { status: 401 }),
      run('b', ['x'], 'New'),
      run('c', ['y'], 'Other'),
    ].join('\n'),
  );
  const replay = Replay.load([file], ['x']);
  expect(replay.runIds).toEqual(['b']);
  expect(String(callLog({ replay }).answer(CHAT, asking('', user('Hello'))).body)).toContain('New');
  expect(Replay.load([file], ['z']).runIds).toEqual(['a', 'b', 'c']);
});

test('a recording of another program is refused', () => {
  const execution = { process: 'p', stack: [{ file: 'agent.py', line: 3 }] };
  const logs = [fileWith(JSON.stringify({ ...JSON.parse(line), run: { id: 'a', command: ['make'] }, execution }))];
  const workspace = scratch();
  expect(() => Replay.load(logs, ['npm', 'start'], workspace)).toThrow('Its calls came from agent.py');
  expect(Replay.load(logs, ['make'], workspace).runIds).toEqual(['a']);
  fs.writeFileSync(path.join(workspace, 'agent.py'), '');
  expect(Replay.load(logs, ['python', 'agent.py'], workspace).runIds).toEqual(['a']);
});

test('a log with a byte order mark, Windows line ends and a cut last line is replayed', () => {
  const { answer } = callLog({ replay: Replay.load([fileWith(`\ufeff${line}\r\n\r\n${line.slice(0, 30)}`)]) });
  expect(JSON.parse(answer(CHAT, asking('', user('Hello'))).body)).toEqual(reply(said('Hi')));
});

test('a vendor’s hosts are known, and a cloud’s other services are not among them', () => {
  const vendors =
    `api.anthropic.com eu.api.openai.com generativelanguage.googleapis.com us-east5-aiplatform.googleapis.com
    bedrock-runtime.us-east-1.amazonaws.com mine.openai.azure.com dashscope-intl.aliyuncs.com openrouter.ai`.split(
      /\s+/,
    );
  const others = ['storage.googleapis.com', 's3.amazonaws.com', 'management.azure.com', 'docs.anthropic.com'];
  expect([...vendors, ...others].filter(isVendorHost)).toEqual(vendors);
});
