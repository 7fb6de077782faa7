import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { CallLog } from '../../src/recorder/call-log';
import { startProxies } from '../../src/recorder/proxies';

export function scratch() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-')));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function closedAfter(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

export function readLog(file) {
  const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** A proxy and its log, in front of a server on loopback. */
export async function recording(starting, env = {}, { replay, ...options } = {}) {
  const upstream = await closedAfter(starting);
  const folder = scratch();
  const log = new CallLog({ folder, env, replay });
  const proxies = await closedAfter(
    startProxies({ log, env: { ...upstream.env, ...env }, replaying: replay !== undefined, ...options }),
  );
  const recorder = { ...proxies, logPath: log.path, counts: log.counts };
  const url = `${recorder.env.ANTHROPIC_BASE_URL}/v1/messages`;
  return { upstream, recorder, folder, url, records: () => readLog(recorder.logPath) };
}

/** A log that is handed exchanges directly, as by a hook. */
export function callLog(options = {}) {
  const log = new CallLog({ folder: options.folder ?? scratch(), env: {}, ...options });
  const bytes = (body) =>
    Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
  const requestOf = (url, body, { headers = {}, method = 'POST', start = Date.now() } = {}) => ({
    start,
    method,
    url: new URL(url, 'https://api.example'),
    headers,
    body: bytes(body),
  });
  return {
    log,
    write: (url, body, reply = {}, { status = 200, replyHeaders = {}, duration = 5, aborted, ...rest } = {}) => {
      const request = requestOf(url, body, rest);
      const response = { status, headers: replyHeaders, body: bytes(reply) };
      log.write({ request, response, end: request.start + duration, aborted });
    },
    answer: (url, body, options) => log.answer(requestOf(url, body, options)),
    records: () => readLog(log.path),
    text: () => fs.readFileSync(log.path, 'utf8'),
  };
}

/** Unlike `fetch`, this neither adds headers nor decompresses. Resolves when the response begins. */
export function open(url, body, options = {}) {
  return new Promise((resolve, reject) => {
    http
      .request(url, { method: 'POST', agent: false, ...options }, resolve)
      .on('error', reject)
      .end(body);
  });
}

export async function send(url, body, options) {
  const response = await open(url, body, options);
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
}
