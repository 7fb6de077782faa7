import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { write } from '../cli/run';
import { closedAfter, project, runtimes } from './hooks/harness';
import { cases, replyOf, startOddHttp2Server, startOddServer } from './hooks/odd-server';

const nodeClients = ['fetch', 'fetch with a Request', 'undici 5', 'undici 7', 'undici 7 fetch', 'http', 'axios'];
const pythonClients = ['httpx', 'async httpx', 'aiohttp', 'requests', 'urllib3', 'urllib'];
const pythonSockets = ['websockets', 'async websockets', 'aiohttp socket'];
const clientsOf = {
  'Node 20': { plain: nodeClients, http2: ['http2', 'undici 7 over HTTP/2'], sockets: ['ws'] },
  'Node 22': {
    plain: [...nodeClients, 'undici 8', 'undici 8 fetch'],
    http2: ['http2', 'undici 7 over HTTP/2'],
    sockets: ['ws', 'WebSocket', 'undici 8 WebSocket'],
  },
  'Python 3.10': { plain: pythonClients, http2: [], sockets: [...pythonSockets, 'websocket-client'] },
  'Python 3.12': { plain: [...pythonClients, 'httpx2', 'async httpx2'], http2: [], sockets: pythonSockets },
};

function clientProject(runtime, variables) {
  const file = runtimes[runtime].program === 'node' ? 'clients.cjs' : 'clients.py';
  const app = project(runtime, { [file]: fs.readFileSync(new URL(`hooks/${file}`, import.meta.url)) }, variables);
  const outcomes = ({ stdout }) => stdout.split('\n').filter(Boolean).map(JSON.parse);
  const command = (job) => (write(app.cwd, 'job.json', JSON.stringify(job)), [app.program, file]);
  return {
    cwd: app.cwd,
    plain: async (job) => outcomes(await app.plain(command(job))),
    async record(job, flags) {
      const ran = await app.record(command(job), flags);
      expect(ran.stderr).not.toMatch(/hook failed|Traceback|Warning:/);
      return { ...ran, outcomes: outcomes(ran) };
    },
  };
}

const clientOf = ({ request }) => request.messages[0].content.replace(' 说', '');
const message = { id: 'msg_1', type: 'message', content: [], usage: { input_tokens: 7, output_tokens: 1 } };
const completed = {
  type: 'response.completed',
  response: { id: 'resp_1', object: 'response', output: [], usage: { input_tokens: 7, output_tokens: 1 } },
};

async function listening(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { host: `localhost:${server.address().port}`, sockets, close };
}

/** Speaks HTTP/1.1, HTTP/2 and WebSocket over TLS, with a certificate that it writes to `ca.pem`. */
function startSecureProvider(runtime, cwd) {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out ca.pem';
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  execFileSync(path.join(runtimes[runtime].bin, 'openssl'), [...request.split(' '), ...subject], {
    cwd,
    stdio: 'pipe',
  });
  const [key, cert] = ['key.pem', 'ca.pem'].map((name) => fs.readFileSync(path.join(cwd, name)));
  const server = http2.createSecureServer({ key, cert, allowHTTP1: true }, async (request, response) => {
    await buffer(request);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(message));
  });
  new WebSocketServer({ server, perMessageDeflate: { threshold: 0 } }).on('connection', (socket) =>
    socket.on('message', () => {
      socket.send(JSON.stringify({ type: 'response.created', response: { id: 'resp_1' } }));
      socket.send(JSON.stringify(completed));
    }),
  );
  return listening(server);
}

function startTunnellingProxy() {
  return listening(
    http.createServer().on('connect', (request, client) => {
      const upstream = net.connect(Number(request.url.split(':')[1]), '127.0.0.1', () => {
        client.write('HTTP/1.1 200 OK\r\n\r\n');
        client.pipe(upstream).pipe(client);
      });
      for (const socket of [client, upstream]) socket.on('error', () => {});
    }),
  );
}

const authorities = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE'];
const trusting = Object.fromEntries(authorities.map((name) => [name, 'ca.pem']));

describe.each(Object.keys(clientsOf))('%s', (runtime) => {
  const { plain, http2: http2Clients, sockets } = clientsOf[runtime];
  const everyClient = [...plain, ...http2Clients];

  test('each client gets the same from odd responses as it does with no hook, and each call is logged once', async () => {
    const app = clientProject(runtime);
    const jobs = [{ clients: plain, urls: (await closedAfter(startOddServer())).urls }];
    if (http2Clients.length > 0)
      jobs.push({ clients: ['http2'], urls: (await closedAfter(startOddHttp2Server())).urls });
    for (const job of jobs) {
      const { outcomes, records } = await app.record(job);
      expect(outcomes).toEqual(await app.plain(job));
      expect(outcomes).toHaveLength(job.clients.length * cases.length);
      const calls = records.filter(({ request }) => request);
      for (const { client, url, error } of outcomes) {
        const index = job.urls.indexOf(url);
        const logged = calls.filter((record) => record.url === url && clientOf(record) === client);
        const isWhole = !error && cases[index].ending === 'whole';
        const expected = isWhole ? { status: cases[index].status, response: replyOf(index) } : {};
        expect(logged, `${client} ${JSON.stringify(cases[index]).slice(0, 300)}`).toMatchObject([expected]);
        if (isWhole) expect(logged[0].aborted).toBeUndefined();
      }
    }
  });

  test('calls over TLS are recorded, and a replay answers them without a connection', async () => {
    const app = clientProject(runtime, trusting);
    const provider = await closedAfter(startSecureProvider(runtime, app.cwd));
    const jobs = [
      { clients: everyClient, urls: [`https://${provider.host}/v1/messages`] },
      { clients: sockets, urls: [`wss://${provider.host}/v1/responses`] },
    ];
    for (const job of jobs) {
      const { outcomes, records, logs } = await app.record(job);
      expect(outcomes.filter(({ error }) => error)).toEqual([]);
      expect(records.map(clientOf)).toEqual(job.clients);
      for (const record of records)
        expect(record).toMatchObject({ url: job.urls[0], execution: { stack: expect.any(Array) } });
      expect(JSON.stringify(records).match(/"input_tokens":7/g)).toHaveLength(job.clients.length);
      expect(JSON.stringify(records)).not.toContain('key-in-a-header');

      const connections = provider.sockets.length;
      const replayed = await app.record(job, ['--replay', logs[0]]);
      expect(replayed.outcomes.map(({ client, status }) => [client, status])).toEqual(
        outcomes.map(({ client, status }) => [client, status]),
      );
      expect(replayed.records.map((record) => [clientOf(record), record.url, record.replayed])).toEqual(
        job.clients.map((client) => [client, job.urls[0], 'matched']),
      );
      expect(provider.sockets).toHaveLength(connections);
    }
  });

  test('a proxy of the user’s own is still used, and a replay goes past it', async () => {
    const proxy = await closedAfter(startTunnellingProxy());
    const app = clientProject(runtime, {
      ...trusting,
      HTTPS_PROXY: `http://${proxy.host}`,
      HTTP_PROXY: `http://${proxy.host}`,
    });
    const provider = await closedAfter(startSecureProvider(runtime, app.cwd));
    const clients = plain.filter((client) => /undici \d fetch|httpx|aiohttp|requests|urllib$/.test(client));
    const job = { clients, urls: [`https://${provider.host}/v1/messages`], proxy: `http://${proxy.host}` };
    const { records } = await app.record(job);
    expect(records.map((record) => [clientOf(record), record.url, record.status])).toEqual(
      clients.map((client) => [client, job.urls[0], 200]),
    );
    expect(proxy.sockets).toHaveLength(clients.length);

    const offline = await app.record(job, ['--offline']);
    expect(offline.outcomes.map(({ status }) => status)).toEqual(clients.map(() => 200));
    expect(proxy.sockets).toHaveLength(clients.length);
  });

  test('with --offline, a model call needs no DNS, and other requests are really sent', async () => {
    const app = clientProject(runtime, trusting);
    const provider = await closedAfter(startSecureProvider(runtime, app.cwd));
    const urls = ['https://model.invalid/v1/messages', `https://${provider.host}/v1/tickets`];
    const { outcomes, records } = await app.record({ clients: everyClient, urls }, ['--offline']);
    expect(outcomes.map(({ client, status }) => [client, status])).toEqual(
      everyClient.flatMap((client) => [
        [client, 200],
        [client, 200],
      ]),
    );
    expect(records.filter(({ url }) => url === urls[0]).map(clientOf)).toEqual(everyClient);
    expect(provider.sockets.length).toBeGreaterThan(0);
  });
});
