import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { startRecorder } from '../../src/recorder/recorder';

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

/** A recorder in front of a server on loopback. */
export async function recording(starting, env = {}) {
  const upstream = await closedAfter(starting);
  const folder = scratch();
  const recorder = await closedAfter(startRecorder({ folder, env: { ...upstream.env, ...env } }));
  const url = `${recorder.env.ANTHROPIC_BASE_URL}/v1/messages`;
  return { upstream, recorder, folder, url, records: () => readLog(recorder.logPath) };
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
