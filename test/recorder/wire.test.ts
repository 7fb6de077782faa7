/** Seeded checks of the parsers of streams. With `FUZZ_SECONDS`, each runs for that long, from `FUZZ_SEED`. */
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PerMessageDeflate, Sender } from 'ws';
import { Replay } from '../../src/recorder/replay/replay';
import { redactRecord } from '../../src/recorder/secrets/redact';
import { Secrets } from '../../src/recorder/secrets/secrets';
import { decodeAwsEvents, encodeAwsEvents } from '../../src/recorder/wire/aws-event-stream';
import { websocketReader } from '../../src/recorder/wire/websocket';
import { callLog, scratch } from './harness';

const fuzzMs = Number(process.env.FUZZ_SECONDS ?? 0) * 1000;
const limit = fuzzMs ? { numRuns: Infinity, interruptAfterTimeLimit: fuzzMs } : { numRuns: 150 };
const runs = { seed: Number(process.env.FUZZ_SEED ?? 1), ...limit };
const text = fc.string({ unit: 'binary' });
const asJson = (value) => JSON.parse(JSON.stringify(value));
const events = fc.array(fc.record({ contentBlockDelta: fc.record({ delta: fc.jsonValue({ maxDepth: 3 }), text }) }));
const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });

function damaged(bytes, changes) {
  const copy = Buffer.from(bytes);
  for (const [at, byte] of changes) copy[at % copy.length] = byte;
  return copy;
}

test('AWS events come back as they were sent, and a cut stream gives the events before the cut', () => {
  fc.assert(
    fc.property(events, fc.boolean(), fc.nat(), (sent, asChunks, cut) => {
      const bytes = encodeAwsEvents(sent, asChunks);
      expect(decodeAwsEvents(bytes)).toEqual(asJson(sent));
      const before = decodeAwsEvents(bytes.subarray(0, cut % (bytes.length + 1)));
      expect(before).toEqual(asJson(sent).slice(0, before.length));
    }),
    runs,
  );
});

test('a damaged body of any kind gives whole lines of JSON, and loses no call', () => {
  const kinds = fc.constantFrom('application/vnd.amazon.eventstream', 'text/event-stream', 'application/x-ndjson');
  const { log, write, records } = callLog();
  fc.assert(
    fc.property(
      events,
      damage,
      kinds,
      fc.constantFrom(undefined, 'gzip', 'zstd', 'br'),
      (sent, changes, type, coding) => {
        const lines = sent.map((event) => `${type.startsWith('text') ? 'data: ' : ''}${JSON.stringify(event)}\n`);
        const bytes = type.includes('amazon') ? encodeAwsEvents(sent, false) : Buffer.from(lines.join(''));
        fs.rmSync(log.path, { force: true });
        const replyHeaders = { 'content-type': type, 'content-encoding': coding };
        write('/model/m/converse-stream', { messages: [] }, damaged(bytes, changes), { replyHeaders });
        expect(log.counts.lost).toBeUndefined();
        expect(records().at(-1).request).toEqual({ messages: [] });
      },
    ),
    runs,
  );
});

test('a replay answers in any API from a recorded reply of any shape', () => {
  const names = [
    'content',
    'choices',
    'message',
    'delta',
    'output',
    'candidates',
    'parts',
    'steps',
    'tool_calls',
    'type',
  ];
  names.push(
    'function',
    'name',
    'text',
    'input',
    'toolUse',
    'item',
    'response',
    'id',
    'usage',
    'error',
    'done',
    'schema',
  );
  const { shape } = fc.letrec((tie) => ({
    shape: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(null, 1, true, 'text', 'tool_use', 'message', 'function_call', 'content_block_delta'),
      fc.array(tie('shape'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom(...names), tie('shape'), { maxKeys: 4 }),
    ),
  }));
  const route = fc.constantFrom(
    ...['messages', 'chat/completions', 'responses', 'interactions', 'completions'].map((end) => `/v1/${end}`),
    '/api/chat',
    '/model/m/converse',
    '/model/m/converse-stream',
    '/v1/models/m:streamGenerateContent',
  );
  const promptAt = (path, more) => ({
    model: 'm',
    [/Content/.test(path) ? 'contents' : /responses|inter|1.comp/.test(path) ? 'input' : 'messages']: ['Hi', more],
  });
  const [recorded, replayed] = [callLog(), { folder: scratch() }];
  fc.assert(
    fc.property(route, route, shape, shape, fc.boolean(), (before, after, response, odd, stream) => {
      const url = `https://api.example${before}`;
      fs.writeFileSync(
        recorded.log.path,
        JSON.stringify({ url, request: promptAt(before, odd), response: response ?? {} }),
      );
      const { log, answer } = callLog({ ...replayed, replay: Replay.load([recorded.log.path]) });
      for (const more of [{}, { tools: odd, tool_choice: 'required', format: odd }]) {
        expect(answer(after, { ...promptAt(after, odd), stream, ...more }).status).toBe(200);
      }
      expect(log.counts.lost).toBeUndefined();
      fs.rmSync(log.path);
    }),
    runs,
  );
});

/** The frames that the `ws` library sends for these messages, each in two fragments with a ping between them. */
async function framesOf(messages, mask, compress) {
  const chunks = [];
  const write = (bytes, done) => chunks.push(Buffer.from(bytes)) && done?.();
  const deflate = new PerMessageDeflate({ threshold: 0 });
  deflate.params = {};
  const sender = new Sender({ write, cork() {}, uncork() {} }, compress ? { 'permessage-deflate': deflate } : {});
  const send = (bytes, fin) => new Promise((sent) => sender.send(bytes, { mask, compress, fin, binary: false }, sent));
  for (const bytes of messages.map((message) => Buffer.from(message))) {
    await send(bytes.subarray(0, 3), false);
    sender.ping('', mask);
    await send(bytes.subarray(3), true);
  }
  deflate.cleanup();
  return Buffer.concat(chunks);
}

test('WebSocket messages are read however the bytes arrive, and damage never throws', async () => {
  const message = fc.tuple(text, fc.constantFrom(1, 1, 30, 9000)).map(([unit, times]) => unit.repeat(times));
  const [messages, step] = [fc.array(message, { maxLength: 4 }), fc.constantFrom(1, 7, 1000, 1e6)];
  await fc.assert(
    fc.asyncProperty(
      messages,
      fc.boolean(),
      fc.boolean(),
      step,
      damage,
      async (sent, mask, compress, size, changes) => {
        const bytes = await framesOf(sent, mask, compress);
        const read = [];
        const reader = websocketReader((one) => read.push(one));
        for (let at = 0; at < bytes.length; at += size) reader.write(bytes.subarray(at, at + size));
        expect(read).toEqual(sent);
        websocketReader(() => {}).write(damaged(bytes, changes));
      },
    ),
    runs,
  );
});

test('a key is never left in a stream, wherever it is cut, and a second redaction changes nothing', () => {
  const key = 'hush"-é-0123456789abcdef';
  const secrets = new Secrets('salt');
  secrets.learn(key);
  fc.assert(
    fc.property(text, text, fc.integer({ min: 1, max: 30 }), (before, after, size) => {
      const pieces = `${before} ${key}${after}`.match(new RegExp(`[^]{1,${size}}`, 'gu'));
      const response = pieces
        .map((piece) => `: it's "odd\ndata: ${JSON.stringify({ delta: { text: piece } })}\n\n`)
        .join('');
      const line = redactRecord(JSON.stringify({ request: { input: key }, response }), secrets);
      const logged = JSON.parse(line)
        .response.split('\n')
        .filter((one) => one.startsWith('data'));
      const said = logged.map((one) => JSON.parse(one.slice(5)).delta.text).join('');
      expect(said).toBe(`${before} ${JSON.parse(line).request.input}${after}`);
      expect(line).not.toContain('hush');
      expect(redactRecord(line, secrets)).toBe(line);
    }),
    runs,
  );
});
