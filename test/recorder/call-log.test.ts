import fs from 'node:fs';
import zlib from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { AWS_EVENT_STREAM, encodeAwsEvents } from '../../src/recorder/wire/aws-event-stream';
import { callLog } from './harness';

const messages = [{ role: 'user', content: 'Hello' }];
const chat = { model: 'm', messages };
const contents = [{ parts: [{ text: 'Hello' }] }];
const counted = { usage: { prompt_tokens: 9, completion_tokens: 1 } };
const vertex = '/v1/projects/p/locations/global/publishers';

test.each([
  ['/v1/messages?beta=true', chat],
  ['/v1/chat/completions', chat],
  ['/openai/deployments/mine/chat/completions?api-version=2025-01-01', { messages }],
  ['/openai/v1/responses', { model: 'm', input: 'Hello' }],
  ['/v1/responses', { prompt: { id: 'pmpt_1' }, input: 'Hello' }],
  ['/generate', { text: 'Hello', sampling_params: {} }],
  ['/v1/responses/compact', { model: 'm', input: messages }],
  ['/v1/completions', { model: 'm', prompt: 'Hello' }],
  ['/completion', { prompt: 'Hello' }],
  ['/api/chat', chat],
  ['/api/generate', { model: 'm', prompt: 'Hello' }],
  ['/model/anthropic.claude-v1%3A0/converse', { messages }],
  ['/model/anthropic.claude-v1%3A0/converse-stream', { messages }],
  ['/model/m/invoke', { anthropic_version: 'bedrock-2023-05-31', messages }],
  ['/model/m/invoke-with-response-stream', { anthropic_version: 'bedrock-2023-05-31', messages }],
  [`${vertex}/anthropic/models/claude:streamRawPredict`, { anthropic_version: 'vertex-2023-10-16', messages }],
  [`${vertex}/google/models/gemini:streamGenerateContent?alt=sse`, { contents }],
  ['/v1internal:generateContent', { model: 'm', request: { contents } }],
  ['/v1beta/cachedContents', { model: 'models/m', contents }],
  ['/v1beta/interactions', { model: 'm', input: 'Hello' }],
])('a call to %s is logged, even if it fails', (url, request) => {
  const { log, write, records } = callLog();
  write(url, request, { error: 'no' }, { status: 401 });
  expect(records()).toMatchObject([{ url: `https://api.example${url}`, request, status: 401 }]);
  expect(log.counts).toMatchObject({ recorded: 1, failed: 1, lastFailure: 'HTTP 401 from api.example', unread: [] });
});

test.each([
  ['/api/v10/channels/1/messages', { content: 'Hello' }],
  ['/messages?sessionId=1', { jsonrpc: '2.0', method: 'tools/call' }],
  ['/v1/messages', 'To=1&Body=Hello'],
  ['/api/chat', { id: 'a', messages }],
  ['/api/chat', { model: 'm', messages: [{ role: 'user', parts: [] }] }],
  ['/api/tasks/1/completion', { prompt: 'Done?' }],
  ['/apply-template', chat],
  ['/chain/invoke', { input: 'Hello' }],
  ['/model/amazon.titan-embed/invoke', { inputText: 'Hello' }],
  ['/v1/embeddings', { model: 'm', input: 'Hello' }],
  ['/v1/messages/count_tokens', chat],
  [`${vertex}/anthropic/models/count-tokens:rawPredict`, chat],
  ['/v1/threads/thread_1/messages', { role: 'user', content: 'Hello' }],
  ['/v1/traces/ingest', { data: [chat] }],
])('a request to %s is no model call', (url, request) => {
  const { log, write } = callLog();
  write(url, request, { ok: true });
  expect(fs.existsSync(log.path)).toBe(false);
});

test('on a route that is shared or unknown, token counts in the reply show a model call', () => {
  const { write, records } = callLog();
  write('/gateway/ask', chat, counted);
  write('/api/chat', { messages }, counted);
  write('/v1/responses/resp_1', '', { id: 'resp_1', ...counted }, { method: 'GET' });
  expect(records()).toMatchObject([{ request: chat }, { request: { messages } }, { response: { id: 'resp_1' } }]);
});

test.each([
  ['/gateway/ask', chat, {}, 'its API is not one'],
  ['/v1/chat/completions', Buffer.of(200, 0, 1), { headers: { 'content-encoding': 'lz4' } }, 'encoding (lz4)'],
  ['/v1/chat/completions', 'model=m', {}, 'not JSON'],
  ['/google.ai.generativelanguage.v1beta.GenerativeService/GenerateContent', Buffer.of(0), {}, 'gRPC'],
  ['/v1/threads/thread_1/runs', { assistant_id: 'a' }, {}, 'Assistants'],
  ['/v3/ai/language-model', { prompt: messages }, {}, 'Vercel'],
])('what looks like a model call and is not read is named: %s', (url, request, options, reason) => {
  const onChange = vi.fn();
  const { log, write, records } = callLog({ onChange });
  write(url, request, { text: 'Hi' }, options);
  const unread = expect.stringContaining(reason);
  expect(records()).toEqual([{ timestamp: expect.any(String), url: `https://api.example${url}`, unread }]);
  expect(log.counts).toMatchObject({ recorded: 0, unread: [{ reason: unread }] });
  expect(onChange).toHaveBeenCalledOnce();
});

test('the half of a call that can be read is kept, and the other half is named', () => {
  const { write, records } = callLog();
  const opaque = { 'content-encoding': 'lz4' };
  write('/v1/messages', Buffer.of(200), counted, { headers: opaque });
  write('/v1/messages', chat, Buffer.of(200), { replyHeaders: opaque });
  expect(records()).toMatchObject([
    { unread: expect.stringContaining('its request') },
    { response: counted },
    { unread: expect.stringContaining('its reply') },
    { request: chat },
  ]);
});

/** `long`, compressed by Node 22, as Node 20 cannot. */
const zstd = Buffer.from(
  '28b52ffd20ff250200c4037b226d6f64656c223a226d222c226d65737361676573223a5b7b22726f6c65223a2275736572222c22636f6e74656e74223a2248656c6c6f227d5d7d0100080455a0',
  'hex',
);
const long = { model: 'm', messages: [{ role: 'user', content: 'Hello'.repeat(40) }] };
const plain = JSON.stringify(long);

test.each([
  ['zstd', zstd],
  ['deflate', zlib.deflateRawSync(plain)],
  ['gzip, br', zlib.brotliCompressSync(zlib.gzipSync(plain))],
  ['br', Buffer.from(plain)],
])('bodies marked as %s are plain in the log', (coding, bytes) => {
  const { write, records } = callLog();
  const headers = { 'content-encoding': coding };
  write('/v1/messages', bytes, bytes, { headers, replyHeaders: headers });
  expect(records()).toMatchObject([{ request: long, response: long }]);
});

test('Bedrock’s and Ollama’s streams are logged as lists of events, even when cut short', () => {
  const { write, records } = callLog();
  const events = [{ messageStart: { role: 'assistant' } }, { error: { type: 'throttlingException', message: '慢' } }];
  const chunks = [{ type: 'message_start' }, { type: 'message_stop' }];
  const options = { replyHeaders: { 'content-type': AWS_EVENT_STREAM } };
  write('/model/m/converse-stream', { messages }, encodeAwsEvents(events, false), options);
  write('/model/m/invoke-with-response-stream', { messages }, encodeAwsEvents(chunks, true).subarray(0, -1), options);
  write('/api/chat', chat, '{"done":false}\n{"done":true}\n{"do');
  expect(records().map(({ response }) => response)).toEqual([events, [chunks[0]], [{ done: false }, { done: true }]]);
});

test('a client that hangs up after the last event has aborted nothing', () => {
  const { write, records } = callLog();
  for (const last of ['[DONE]', '{"type":"message_stop"}', '{"type":"ping"}']) {
    write('/v1/messages', chat, `data: {}\n\nevent: last\ndata: ${last}\n\n`, { aborted: true });
  }
  expect(records().map(({ aborted }) => aborted)).toEqual([undefined, undefined, true]);
});

test('a socket’s calls are kept apart by their lane, and one that is cut off is logged too', () => {
  const { log, records } = callLog();
  const socket = log.openSocket({ url: new URL('wss://api.example/v1/responses'), headers: {} });
  for (const stream_id of ['a', 'b', 'c']) socket.sent(JSON.stringify({ type: 'response.create', stream_id }));
  socket.received('{"type":"response.created","stream_id":"c"}');
  socket.received('{"type":"error","status":429,"stream_id":"b"}');
  socket.received('{"type":"response.completed","stream_id":"a"}');
  log.openSocket({ url: new URL('wss://api.example/v1/realtime?model=m'), headers: {} });
  log.close();
  expect(records()).toMatchObject([
    { request: { stream_id: 'b' }, status: 429 },
    { request: { stream_id: 'a' }, status: 200 },
    { unread: 'it is a live audio session' },
    { request: { stream_id: 'c' }, aborted: true, response: [{ type: 'response.created' }] },
  ]);
});
