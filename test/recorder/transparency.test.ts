import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import zlib from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { startRecorder } from '../../src/recorder/recorder';
import { startServer, startUpstream } from '../support/upstream.mjs';
import { closedAfter, open, recording, scratch, send } from './harness';

const call = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hello' }] });
const reply = '{"usage":{"input_tokens":5}}';
const answering = () => startServer((_request, response) => response.end(reply));

test('passes bytes, headers and the status on unchanged, and logs keys in their order', async () => {
  const body = '{\r\n "b": 1,\n "2": 12345678901234567890, "1": "\\u4f60 é\\n" }';
  const { upstream, recorder, url } = await recording(
    startServer((_request, response) =>
      response.writeHead(201, { 'set-cookie': ['a=1', 'b=2'], 'x-id': '7' }).end(`${reply}\n`),
    ),
  );
  const got = await send(`${url}?beta=true&x=%2F..`, body, { headers: { 'x-own': 'kept' } });

  expect(got).toMatchObject({ status: 201, headers: { 'set-cookie': ['a=1', 'b=2'], 'x-id': '7' } });
  expect(got.body.toString()).toBe(`${reply}\n`);
  expect(upstream.received[0].body.toString()).toBe(body);
  expect(upstream.received[0].url).toBe('/v1/messages?beta=true&x=%2F..');
  expect(upstream.received[0].headers).toEqual({
    host: new URL(upstream.url).host,
    connection: 'keep-alive',
    'content-length': String(Buffer.byteLength(body)),
    'x-own': 'kept',
  });
  expect(fs.readFileSync(recorder.logPath, 'utf8')).toContain(
    '"request":{ "b": 1, "2": 12345678901234567890, "1": "\\u4f60 é\\n" }',
  );
});

test('a stream flows as it arrives', async () => {
  let source;
  const { url, records } = await recording(startServer((_request, response) => (source = response).flushHeaders()));
  const response = await open(url, call);
  for (const event of ['data: 1\n\n', 'data: 2\n\n']) {
    source.write(event);
    expect(String(await once(response, 'data'))).toBe(event);
  }
  source.end();
  await once(response, 'end');
  expect(records()).toMatchObject([{ response: 'data: 1\n\ndata: 2\n\n' }]);
});

test.each([
  ['gzip', zlib.gzipSync],
  ['deflate', zlib.deflateSync],
  ['br', zlib.brotliCompressSync],
])('%s stays compressed on the wire and is plain in the log', async (coding, compress) => {
  const headers = { 'content-encoding': coding };
  const { upstream, url, records } = await recording(
    startServer((_request, response) => response.writeHead(200, headers).end(compress(reply))),
  );
  expect((await send(url, compress(call), { headers })).body).toEqual(compress(reply));
  expect(upstream.received[0].body).toEqual(compress(call));
  expect(records()).toMatchObject([{ request: JSON.parse(call), response: JSON.parse(reply) }]);
});

test('a request that cannot be decoded goes through, and its usage is kept', async () => {
  const { upstream, url, records } = await recording(answering());
  await send(url, 'opaque', { headers: { 'content-encoding': 'zstd', 'accept-encoding': 'gzip, zstd, br' } });
  expect(upstream.received[0].headers['accept-encoding']).toBe('gzip, br');
  expect(records()[0].request).toBeUndefined();
  expect(records()[0].response).toEqual(JSON.parse(reply));
});

test('errors and redirects reach the client as they are', async () => {
  const statuses = [429, 307];
  const { upstream, url, records } = await recording(
    startServer((_request, response) =>
      response.writeHead(statuses.shift(), { location: '/elsewhere' }).end('<p>No</p>'),
    ),
  );
  expect(await send(url, call)).toMatchObject({ status: 429, body: Buffer.from('<p>No</p>') });
  expect(await send(url, call)).toMatchObject({ status: 307, headers: { location: '/elsewhere' } });
  expect(upstream.received).toHaveLength(2);
  expect(records()).toMatchObject([{ status: 429, response: '<p>No</p>' }, { status: 307 }]);
});

test('an upstream that hangs up at once gives a 502 that names it', async () => {
  const { upstream, url, records } = await recording(startServer((request) => request.socket.destroy()));
  const { status, body } = await send(url, call);
  expect(status).toBe(502);
  expect(JSON.parse(body).error.message).toContain(`could not reach ${upstream.url}`);
  expect(records()).toMatchObject([{ status: 502 }]);
});

test('a client that hangs up stops the upstream, and what arrived is logged', async () => {
  let stopped = false;
  const { url, records } = await recording(
    startServer((_request, response) => {
      response.on('close', () => (stopped = true));
      response.write('data: 1\n\n');
    }),
  );
  const response = await open(url, call);
  await once(response, 'data');
  response.destroy();
  await vi.waitFor(() => expect(stopped).toBe(true));
  expect(records()).toMatchObject([{ aborted: true, status: 200, response: 'data: 1\n\n' }]);
});

test('a stream that the upstream cuts is cut for the client too', async () => {
  const { url, records } = await recording(
    startServer((request, response) => response.write('data: 1\n\n', () => request.socket.destroy())),
  );
  await expect(send(url, call)).rejects.toThrow('aborted');
  await vi.waitFor(() => expect(records()).toMatchObject([{ aborted: true, response: 'data: 1\n\n' }]));
});

test('closing logs the calls in flight', async () => {
  const { upstream, recorder, url, records } = await recording(startServer(() => {}));
  const failed = send(url, call).catch((error) => error.code);
  await vi.waitFor(() => expect(upstream.received).toHaveLength(1));
  await recorder.close();
  expect(records()).toMatchObject([{ aborted: true, request: JSON.parse(call) }]);
  expect(await failed).toBe('ECONNRESET');
});

test('concurrent calls are kept apart', async () => {
  const { url, records } = await recording(
    startServer((_request, response, body) => setTimeout(() => response.end(body), JSON.parse(body).id % 7)),
  );
  const bodies = Array.from({ length: 40 }, (_, id) => JSON.stringify({ id, text: String(id).repeat(100_000) }));
  const echoes = await Promise.all(bodies.map((body) => send(url, body)));
  expect(echoes.every(({ body }, id) => body.toString() === bodies[id])).toBe(true);
  expect(new Set(records().map(({ request }) => request.id)).size).toBe(40);
  expect(records().every(({ request, response }) => request.text === response.text)).toBe(true);
});

test('a failure to log fails no call, and logging resumes', async () => {
  const { recorder, url, records } = await recording(answering());
  fs.mkdirSync(recorder.logPath);
  expect((await send(url, call)).body.toString()).toBe(reply);
  expect(recorder.lost()).toMatchObject({ calls: 1, reason: expect.stringContaining('EISDIR') });

  fs.rmSync(path.dirname(recorder.logPath), { recursive: true });
  await send(url, call);
  expect(records()).toHaveLength(1);
});

test('other traffic passes unrecorded', async () => {
  const { upstream, url, records } = await recording(answering());
  const others = ['/v1/messages/count_tokens', '/v1/embeddings', '/v1/files', '/v1/threads/t/messages'];
  for (const other of others) await send(new URL(other, url), call);
  await send(url, undefined, { method: 'HEAD' });
  expect(upstream.received).toHaveLength(5);
  expect(records()).toEqual([]);
});

test('an offer of HTTP/2 is ignored', async () => {
  const { url, records } = await recording(answering());
  const { body } = await send(url, call, { headers: { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c' } });
  expect(body.toString()).toBe(reply);
  expect(records()).toMatchObject([{ request: JSON.parse(call) }]);
});

test('a WebSocket is tunnelled', async () => {
  const server = http.createServer().on('upgrade', (_request, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
    socket.once('data', (data) => socket.end(`echo ${data}`));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await closedAfter(server);
  const upstream = `http://127.0.0.1:${server.address().port}`;
  const recorder = await closedAfter(startRecorder({ folder: scratch(), env: {}, upstream }));

  const request = http.get(`${recorder.env.OPENAI_BASE_URL}/realtime`, {
    headers: { connection: 'Upgrade', upgrade: 'websocket' },
  });
  const [, socket] = await once(request, 'upgrade');
  socket.write('hello');
  expect(String(await buffer(socket))).toBe('echo hello');
});

test('each SDK keeps its own upstream and base path', async () => {
  const other = await closedAfter(answering());
  const { upstream, recorder } = await recording(startUpstream(), { OPENAI_BASE_URL: `${other.url}/gateway/v1/` });
  await send(`${recorder.env.OPENAI_BASE_URL}/chat/completions`, call);
  expect(other.received).toMatchObject([{ url: '/gateway/v1/chat/completions' }]);
  expect(upstream.received).toEqual([]);
});
