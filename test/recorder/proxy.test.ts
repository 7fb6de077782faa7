import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import zlib from 'node:zlib';
import { afterEach, expect, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { upstreamPath, upstreams } from '../../src/recorder/upstreams';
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
  const bodies = Array.from({ length: 40 }, (_, id) =>
    JSON.stringify({ id, model: 'm', messages: [], text: String(id).repeat(100_000) }),
  );
  const echoes = await Promise.all(bodies.map((body) => send(url, body)));
  expect(echoes.every(({ body }, id) => body.toString() === bodies[id])).toBe(true);
  expect(new Set(records().map(({ request }) => request.id)).size).toBe(40);
  expect(records().every(({ request, response }) => request.text === response.text)).toBe(true);
});

test('a failure to log fails no call, and logging resumes', async () => {
  const { recorder, url, records } = await recording(answering());
  fs.mkdirSync(recorder.logPath);
  expect((await send(url, call)).body.toString()).toBe(reply);
  expect(recorder.counts.lost).toMatchObject({ calls: 1, reason: expect.stringContaining('EISDIR') });

  fs.rmSync(path.dirname(recorder.logPath), { recursive: true });
  await send(url, call);
  expect(records()).toHaveLength(1);
});

test('other traffic passes unrecorded', async () => {
  const { upstream, url, records } = await recording(answering());
  const others = ['/v1/messages/count_tokens', '/v1/embeddings', '/v1/files'];
  for (const other of others) await send(new URL(other, url), '{"model":"m","input":"Hello"}');
  await send(url, undefined, { method: 'HEAD' });
  expect(upstream.received).toHaveLength(4);
  expect(records()).toEqual([]);
});

test('an offer of HTTP/2 is ignored', async () => {
  const { url, records } = await recording(answering());
  const { body } = await send(url, call, { headers: { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c' } });
  expect(body.toString()).toBe(reply);
  expect(records()).toMatchObject([{ request: JSON.parse(call) }]);
});

test('each SDK keeps its own upstream and base path', async () => {
  const other = await closedAfter(answering());
  const { upstream, recorder } = await recording(startUpstream(), { OPENAI_BASE_URL: `${other.url}/gateway/v1/` });
  await send(`${recorder.env.OPENAI_BASE_URL}/chat/completions`, call);
  expect(other.received).toMatchObject([{ url: '/gateway/v1/chat/completions' }]);
  expect(upstream.received).toEqual([]);
});

test('a password in the base URL stays with the program', async () => {
  const other = await closedAfter(answering());
  const { recorder, url } = await recording(answering(), { ANTHROPIC_BASE_URL: other.url.replace('//', '//me:hush@') });
  await send(url, call);
  expect(other.received[0].headers.authorization).toBe(`Basic ${btoa('me:hush')}`);
  expect(fs.readFileSync(recorder.logPath, 'utf8')).not.toMatch(/hush|Basic/);
});

test('it listens on loopback, and a request cannot choose its upstream', async () => {
  const bystander = await closedAfter(answering());
  const { upstream, recorder, url } = await recording(answering());
  const { host } = new URL(bystander.url);
  expect(Object.values(recorder.env).map((base) => new URL(base).hostname)).toEqual(Array(3).fill('127.0.0.1'));

  expect((await send(url, '{}', { path: `${bystander.url}/v1/messages` })).status).toBe(403);
  expect((await send(url, '{}', { headers: { host: 'rebound.invalid' } })).status).toBe(403);
  await expect(send(url, undefined, { method: 'CONNECT', path: host })).rejects.toThrow('socket hang up');
  await send(url, '{}', { path: `//${host}/v1/messages` });
  await send(url, '{}', { headers: { host } });
  expect(bystander.received).toEqual([]);
  expect(upstream.received).toHaveLength(2);
});

test('logs are private, and their folder ignores itself', async () => {
  const { recorder, folder, url } = await recording(answering());
  await send(url, call);
  const mode = (file) => (fs.statSync(file).mode & 0o777).toString(8);
  expect([mode(recorder.logPath), mode(path.dirname(recorder.logPath))]).toEqual(['600', '700']);
  const git = (...args) =>
    execFileSync('git', args, { cwd: folder, encoding: 'utf8', env: { PATH: process.env.PATH, HOME: folder } });
  git('init', '--quiet', '--initial-branch=main');
  expect(git('status', '--porcelain')).toBe('');
});

test('a program behind a proxy is told to reach loopback directly', async () => {
  const { recorder } = await recording(answering(), { HTTPS_PROXY: 'http://proxy.invalid', NO_PROXY: 'intranet' });
  expect(recorder.env).toMatchObject({ NO_PROXY: 'intranet,127.0.0.1', no_proxy: 'intranet,127.0.0.1' });
});

const hrefs = (...args) => Object.fromEntries([...upstreams(...args)].map(([name, url]) => [name, url.href]));

test('an upstream is fitted to each SDK, with or without its version', () => {
  const fitted = {
    ANTHROPIC_BASE_URL: 'http://gw.invalid/',
    OPENAI_BASE_URL: 'http://gw.invalid/v1',
    GOOGLE_GEMINI_BASE_URL: 'http://gw.invalid/',
  };
  expect(hrefs({ OPENAI_BASE_URL: 'http://other.invalid' }, 'http://gw.invalid')).toEqual(fitted);
  expect(hrefs({}, 'http://gw.invalid/v1')).toEqual(fitted);
  expect(() => hrefs({}, 'localhost:4000')).toThrow('The upstream is not an http or https URL');
  expect(hrefs({ OPENAI_BASE_URL: 'localhost:4000' })).toEqual({});
});

test('a gateway in a framework’s variable is never swapped for the provider', () => {
  const gateway = 'http://gw.invalid/v1';
  expect(hrefs({ OPENAI_API_BASE: gateway })).toEqual({ OPENAI_API_BASE: gateway });
});

test.each([
  ['/messages', 'https://api.anthropic.com', undefined, '/v1/messages'],
  ['/messages', 'http://gw.invalid', undefined, '/messages'],
  ['/team/messages?beta=true', 'http://gw.invalid', 'http://gw.invalid/team/v1', '/team/v1/messages?beta=true'],
  ['/team/v1/messages', 'http://gw.invalid', 'http://gw.invalid/team/v1', '/team/v1/messages'],
])('the version is added for a client that leaves it out: %s at %s', (asked, origin, named, sent) => {
  expect(upstreamPath(asked, origin, named)).toBe(sent);
});

afterEach(() => vi.unstubAllEnvs());

async function listening(server, protocol = 'http') {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `${protocol}://127.0.0.1:${server.address().port}`;
  return { url, env: { ANTHROPIC_BASE_URL: url }, close: () => void server.close() };
}

test('an upstream that hangs up at once hangs up on the client', async () => {
  const { url, records } = await recording(startServer((request) => request.socket.destroy()));
  await expect(send(url, call)).rejects.toThrow('socket hang up');
  expect(records()).toMatchObject([{ error: 'ECONNRESET', request: JSON.parse(call) }]);
});

test('an upstream that cannot be reached gives a 502 that names it', async () => {
  const { upstream, url, recorder } = await recording(listening(net.createServer()));
  upstream.close();
  const { status, body } = await send(url, call);
  expect([status, JSON.parse(body).error.message]).toEqual([502, expect.stringContaining(`reach ${upstream.url}`)]);
  expect(recorder.counts).toMatchObject({ failed: 1, lastFailure: `HTTP 502 from ${new URL(upstream.url).host}` });
});

test('an upstream that drops a kept connection under the next call fails none, and gets each once', async () => {
  const used = new WeakSet();
  const { upstream, url } = await recording(
    startServer(({ socket }, response) =>
      used.has(socket) ? socket.destroy() : used.add(socket) && response.end(reply),
    ),
  );
  for (let sent = 0; sent < 20; sent++) expect((await fetch(url, { method: 'POST', body: call })).status).toBe(200);
  expect(upstream.received).toHaveLength(20);
});

test('long and non-ASCII request headers arrive as they were sent', async () => {
  let head = '';
  const server = net.createServer((socket) =>
    socket.on('data', (bytes) => (head += bytes).endsWith(call) && socket.end('HTTP/1.1 204 No Content\r\n\r\n')),
  );
  const { url } = await recording(listening(server));
  const { host, port } = new URL(url);
  const odd = ['Content-Disposition: attachment; filename="报告.txt"', `X-Long: ${'x'.repeat(40_000)}`];
  const client = net.connect(port, '127.0.0.1');
  client.write(
    ['POST /v1/messages HTTP/1.1', `Host: ${host}`, `Content-Length: ${call.length}`, ...odd, '', call].join('\r\n'),
  );
  expect(String(await once(client, 'data'))).toMatch(/^HTTP\/1.1 204/);
  expect(head.split('\r\n')).toEqual(expect.arrayContaining(odd));
});

async function secureUpstream() {
  const [key, certificate] = ['key.pem', 'cert.pem'].map((name) => path.join(scratch(), name));
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const curve = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1'];
  execFileSync('openssl', ['req', '-x509', ...curve, '-nodes', ...subject, '-keyout', key, '-out', certificate], {
    stdio: 'ignore',
  });
  const options = { key: fs.readFileSync(key), cert: fs.readFileSync(certificate) };
  return {
    certificate,
    start: () =>
      listening(
        https.createServer(options, (_request, response) => response.end(reply)),
        'https',
      ),
  };
}

test('a certificate is trusted only if SSL_CERT_FILE holds it', async () => {
  const { certificate, start } = await secureUpstream();
  const refused = await send((await recording(start())).url, call);
  expect([refused.status, String(refused.body)]).toEqual([502, expect.stringContaining('Set SSL_CERT_FILE')]);
  const trusted = await send((await recording(start(), { SSL_CERT_FILE: certificate })).url, call);
  expect(String(trusted.body)).toBe(reply);
});

test('HTTPS_PROXY is obeyed, with its password, unless NO_PROXY lists the upstream', async () => {
  const { certificate, start } = await secureUpstream();
  const tunnels = [];
  const outer = http.createServer().on('connect', (request, socket) => {
    tunnels.push([request.url, request.headers['proxy-authorization']]);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const onward = net.connect(request.url.split(':')[1], '127.0.0.1').on('error', () => socket.destroy());
    socket
      .on('error', () => onward.destroy())
      .pipe(onward)
      .pipe(socket);
  });
  for (const name of ['https_proxy', 'no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
  vi.stubEnv('HTTPS_PROXY', (await closedAfter(listening(outer))).url.replace('//', '//me:pw@'));
  const { upstream, url } = await recording(start(), { SSL_CERT_FILE: certificate });
  expect(String((await send(url, call)).body)).toBe(reply);
  expect(tunnels).toEqual([[new URL(upstream.url).host, `Basic ${btoa('me:pw')}`]]);

  vi.stubEnv('NO_PROXY', '127.0.0.1');
  expect(String((await send((await recording(start(), { SSL_CERT_FILE: certificate })).url, call)).body)).toBe(reply);
  expect(tunnels).toHaveLength(1);
});

test('plain HTTP goes to HTTP_PROXY with its whole address, and a SOCKS proxy is named as the reason for a 502', async () => {
  const outer = await closedAfter(answering());
  const env = { ANTHROPIC_BASE_URL: 'http://gateway.invalid' };
  for (const name of ['http_proxy', 'no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
  vi.stubEnv('HTTP_PROXY', outer.url);
  await send((await recording(answering(), env)).url, call);
  expect(outer.received).toMatchObject([
    { url: 'http://gateway.invalid/v1/messages', headers: { host: 'gateway.invalid' } },
  ]);

  vi.stubEnv('HTTP_PROXY', outer.url.replace('http', 'socks5'));
  const { status, body } = await send((await recording(answering(), env)).url, call);
  expect([status, String(body)]).toEqual([502, expect.stringContaining('is not an http or https URL')]);
});

test('a chosen port is used, and a busy one is named', async () => {
  const busy = await listening(net.createServer());
  const port = Number(new URL(busy.url).port);
  await expect(recording(answering(), {}, { port })).rejects.toThrow(`port ${port} is already in use`);
  busy.close();
  const { upstream, recorder } = await recording(answering(), {}, { port });
  expect(recorder.routes[0]).toEqual({ variable: 'ANTHROPIC_BASE_URL', from: busy.url, to: upstream.url });
});

test.each([true, false])('Responses over WebSocket are logged, with compression %s', async (perMessageDeflate) => {
  const { upstream, recorder, records } = await recording(startUpstream());
  const socket = new WebSocket(`${recorder.env.OPENAI_BASE_URL}/responses`, { perMessageDeflate });
  await once(socket, 'open');
  expect(socket.extensions).toBe(perMessageDeflate ? 'permessage-deflate' : '');
  const request = { type: 'response.create', model: 'gpt-5', input: '你好, a long question. '.repeat(5000) };
  const events = [];
  socket.on('message', (message) => events.push(JSON.parse(message)));
  for (const count of [1, 2]) {
    socket.send(JSON.stringify(request));
    await vi.waitFor(() => expect(events.filter(({ type }) => type === 'response.completed')).toHaveLength(count));
  }
  socket.close();
  const url = `${upstream.url.replace('http', 'ws')}/v1/responses`;
  expect(records()).toMatchObject([1, 2].map(() => ({ url, status: 200, request })));
  expect(records().flatMap(({ response }) => response)).toEqual(events);
});

test('a refused WebSocket gets the upstream’s own answer', async () => {
  const { recorder } = await recording(
    startServer((_request, response) => response.writeHead(426, { 'x-why': 'plain' }).end()),
  );
  const [, response] = await once(new WebSocket(`${recorder.env.OPENAI_BASE_URL}/responses`), 'unexpected-response');
  expect([response.statusCode, response.headers['x-why']]).toEqual([426, 'plain']);
});
