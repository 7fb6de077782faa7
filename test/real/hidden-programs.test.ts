import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { startServer, startUpstream } from '../support/upstream.mjs';
import { closedAfter, project, runtimes } from './hooks/harness';

const PROMPT = `{"model":"claude-opus-5-5","messages":[{"role":"user","content":"Hi"}]}`;
const askPy = `import json, os, sys, urllib.request
urllib.request.urlopen(os.environ["GATEWAY"] + "/v1/messages", b'${PROMPT}').read()
flags = [sys.flags.isolated, sys.flags.ignore_environment, sys.flags.no_site, sys.flags.optimize]
print(json.dumps([__name__, sys.argv, sys.path, flags, globals().get("__file__")]))`;
const askJs = `fetch(process.env.GATEWAY + '/v1/messages', { method: 'POST', body: '${PROMPT}' })
  .then((reply) => reply.text()).then(() => console.log(process.title));`;

describe.each(['Python 3.10', 'Python 3.12'])('%s', (runtime) => {
  const python = path.join(runtimes[runtime].bin, 'python');
  const files = {
    'ask.py': askPy,
    'src/asking.py': askPy,
    'src/__main__.py': askPy,
    Makefile: 'export PYTHONPATH := src\nall:\n\t@python -m asking',
    'path.sh': 'PYTHONPATH=src python3 -m asking "a b"',
    'isolated.sh': 'python -X utf8 -OI ask.py -S',
    'bare.sh': 'env -i PATH="$PATH" GATEWAY="$GATEWAY" python ask.py',
    'input.sh': 'python -E - one < ask.py',
    'parent.py': `import os, subprocess, sys
subprocess.run([sys.executable, "-I", "ask.py"], check=True) if sys.argv[1:] else os.system("PYTHONPATH=src python -m asking")`,
  };
  test.each([
    ['make', '-s'],
    ['sh', 'path.sh'],
    ['sh', 'isolated.sh'],
    ['sh', 'bare.sh'],
    ['sh', 'input.sh'],
    ['python', 'parent.py'],
    ['python', 'parent.py', 'isolated'],
    ['python', '-S', 'ask.py'],
    ['python', '-Em', 'ask', '-I'],
    ['python', '-I', 'src'],
    ['python', 'ask.py', '-I'],
    [python, '-I', '-c', askPy, 'x'],
    ['env', 'PYTHONPATH=src', python, '-S', '-m', 'asking'],
  ])('runs as it does alone, and is answered offline: %s %s', async (...command) => {
    const upstream = await closedAfter(startUpstream());
    const app = project(runtime, files, { GATEWAY: upstream.url });
    const { stdout } = await app.plain(command);
    expect(stdout).toContain('__main__');
    expect(await app.record(command)).toMatchObject({ code: 0, stdout, records: [{ status: 200 }] });
    expect(await app.record(command, ['--offline'])).toMatchObject({ stdout, records: [{ replayed: 'stand-in' }] });
    expect(upstream.received).toHaveLength(2);
  });
});

test('a call that only its reply shows to be a model call is reported as sent, and fails the run', async () => {
  const usage = JSON.stringify({ text: 'Hi', usage: { prompt_tokens: 9, completion_tokens: 1 } });
  const server = await closedAfter(startServer((_request, response) => response.end(usage)));
  const files = { 'ask.js': `fetch('${server.url}/generate', { method: 'POST', body: '{"prompt":"hello"}' });` };
  const { code, stderr } = await project('Node 20', files).record(['node', 'ask.js'], ['--offline']);
  expect(code).toBe(1);
  expect(stderr).toContain('A model call was really sent to');
  expect(stderr).not.toContain('No model was called');
});

test('a script that replaces NODE_OPTIONS keeps its own options, and its program is answered', async () => {
  const upstream = await closedAfter(startUpstream());
  const files = { 'ask.js': askJs, 'start.sh': 'export NODE_OPTIONS="--title=mine"\nnode ask.js' };
  const ran = await project('Node 20', files, { GATEWAY: upstream.url }).record(['sh', 'start.sh'], ['--offline']);
  expect(ran).toMatchObject({ code: 0, stdout: 'mine\n', records: [{ replayed: 'stand-in' }] });
  expect(upstream.received).toEqual([]);
});

test('a launcher passes on a variable whose name a shell does not allow', async () => {
  const app = project('Node 20', { tool: '#!/usr/bin/env node\nconsole.log(process.env["A-B"])' }, { 'A-B': 'kept' });
  await app.plain(['chmod', '+x', 'tool']);
  expect((await app.record(['./tool'])).stdout).toBe('kept\n');
});

test('a shim that looks for its program on PATH does not find the launcher again', async () => {
  const shim = '#!/bin/sh\nexec "$(PATH=$(echo "$PATH" | sed "s|[^:]*/shims:||") command -v node)" "$@"';
  const app = project('Node 20', { 'shims/node': shim });
  await app.plain(['chmod', '+x', 'shims/node']);
  const script = 'PATH=$(echo "$PATH" | sed "s|:|:$PWD/shims:|"); node -p 7';
  expect((await app.record(['sh', '-c', script])).stdout).toBe('7\n');
});

test.each([
  ['Node 22', '-p', 'JSON.stringify(process.env)'],
  ['Python 3.12', '-c', 'import json, os; print(json.dumps(dict(os.environ)))'],
])('in a replay, %s sees its own PATH, proxy and key', async (runtime, ...args) => {
  const app = project(runtime, {}, { OPENAI_API_KEY: 'sk-test-0123456789abcdef', NO_PROXY: 'wiki' });
  const command = ['sh', '-c', '"$@"', '-', app.program, ...args];
  const seen = JSON.parse((await app.record(command, ['--offline'])).stdout);
  expect(seen).toMatchObject(JSON.parse((await app.plain(command)).stdout));
  expect(Object.keys(seen).filter((name) => /proxy/i.test(name))).toEqual(['NO_PROXY']);
});

/** A replay sends no request for 127.0.0.1 through its proxy, so the tools here have another loopback address. */
describe('a program that has no hook', () => {
  async function toolServer() {
    const server = http.createServer((_request, response) => response.end('tool'));
    await once(server.listen(0, '127.0.0.2'), 'listening');
    return { url: `http://127.0.0.2:${server.address().port}`, close: () => server.close() };
  }

  test('is refused a tunnel to its gateway, gets no real key, and fails the gate, while its tools work', async () => {
    const tool = await closedAfter(toolServer());
    const script = `curl -sS -d '${PROMPT}' https://gateway.invalid/v1/messages; curl -sS -p -x $https_proxy ${tool.url}; echo " $OPENAI_API_KEY"`;
    const files = { '.env': 'ANTHROPIC_BASE_URL=https://gateway.invalid', 'run.sh': script };
    const app = project('Node 22', files, { OPENAI_API_KEY: 'sk-test-0123456789abcdef', no_proxy: '.invalid' });
    const ran = await app.record(['sh', 'run.sh'], ['--offline', '--fail-on-fault']);
    expect(ran).toMatchObject({ code: 1, stdout: 'tool cacheblame-replay-needs-no-key\n' });
    expect(ran.stderr).toMatch(/403[^]*has no hook tried to reach gateway.invalid/);
  });

  test('is answered over plain HTTP', async () => {
    const tool = await closedAfter(toolServer());
    const script = `curl -sS -d '${PROMPT}' http://gateway.invalid/v1/messages; curl -sS ${tool.url}`;
    const app = project('Node 22', { '.env': 'OPENAI_BASE_URL=http://gateway.invalid/v1', 'run.sh': script });
    const ran = await app.record(['sh', 'run.sh'], ['--offline']);
    expect(ran).toMatchObject({ stdout: expect.stringMatching(/tool$/), records: [{ replayed: 'stand-in' }] });
  });

  test('still reaches its tools through the user’s own proxy, with its password', async () => {
    const tunnels = [];
    const proxy = http.createServer().on('connect', ({ url, headers }, socket) => {
      tunnels.push([url, headers['proxy-authorization']]);
      socket.end('HTTP/1.1 418 Mine\r\n\r\n');
    });
    await closedAfter(once(proxy.listen(0, '127.0.0.1'), 'listening').then(() => proxy));
    const app = project('Node 22', {}, { HTTPS_PROXY: `http://me:secret@127.0.0.1:${proxy.address().port}` });
    expect((await app.record(['curl', '-sS', 'https://wiki.invalid'], ['--offline'])).stderr).toContain('418');
    expect(tunnels).toEqual([['wiki.invalid:443', `Basic ${btoa('me:secret')}`]]);
  });
});

test.each([
  [
    'Node 22',
    'main.mjs',
    `import http from 'node:http'; import { Readable } from 'node:stream'; import { setTimeout } from 'node:timers/promises';
async function* slowly(text) { yield Buffer.from(' '.repeat(99999)); await setTimeout(30); yield Buffer.from(text); }
const [url, options] = [process.env.GATEWAY + '/odd', { method: 'POST', headers: { 'content-type': 'application/json' } }];
for (const text of ['${PROMPT}', '"tool"']) {
  await fetch(url, { ...options, body: slowly(text), duplex: 'half' });
  await fetch(new Request(url, { ...options, body: text }));
  await new Promise((done) => Readable.from(slowly(text)).pipe(http.request(url, options, (reply) => done(reply.resume()))));
}`,
    3,
  ],
  [
    'Python 3.12',
    'main.py',
    `import asyncio, os, urllib.request, aiohttp, httpx, requests
url, headers = os.environ["GATEWAY"] + "/odd", {"content-type": "application/json"}
async def later(text):
    yield text
async def send(text):
    await httpx.AsyncClient().post(url, content=later(text), headers=headers)
    async with aiohttp.ClientSession() as session:
        await session.post(url, data=later(text), headers=headers)
for text in [b'${PROMPT}', b'"tool"']:
    httpx.post(url, content=iter([text]), headers=headers)
    requests.post(url, data=iter([text]), headers=headers)
    urllib.request.urlopen(urllib.request.Request(url, iter([text]), headers))
    asyncio.run(send(text))`,
    5,
  ],
])(
  'on %s, a prompt that is streamed to an unusual path is answered, and a tool’s body is sent',
  async (runtime, file, text, calls) => {
    const upstream = await closedAfter(startServer((_request, response) => response.end('{}')));
    const app = project(runtime, { [file]: text }, { GATEWAY: upstream.url });
    const ran = await app.record([app.program, file], ['--offline']);
    expect(ran, ran.stderr).toMatchObject({ code: 0, records: Array(calls).fill({ replayed: 'stand-in' }) });
    expect(upstream.received.map(({ body }) => String(body).trim())).toEqual(Array(calls).fill('"tool"'));
  },
);

test.each([
  [
    'Node 22',
    'main.mjs',
    `import OpenAI, { toFile } from 'openai'; import { GoogleGenAI } from '@google/genai';
const gpt = new OpenAI({ baseURL: process.env.GATEWAY + '/v1' });
const file = (text) => toFile(Buffer.from(text), 'a.mp3');
console.log((await gpt.audio.transcriptions.create({ model: 'whisper-1', file: await file('sound') })).text);
for (const _ of 'ab') console.log((await gpt.files.create({ purpose: 'user_data', file: await file(crypto.randomUUID()) })).id);
await gpt.files.delete('file-1');
const google = new GoogleGenAI({ httpOptions: { baseUrl: process.env.GATEWAY } });
const { name } = await google.caches.create({ model: 'gemini-2.5-pro', config: { contents: 'Hi' } });
await google.caches.update({ name, config: { ttl: '9s' } });
await google.caches.delete({ name });
console.log(name, (await google.files.upload({ file: new Blob(['text'], { type: 'text/plain' }) })).name);`,
  ],
  [
    'Python 3.12',
    'main.py',
    `import io, os, uuid, openai; from google import genai
gpt = openai.OpenAI(base_url=os.environ["GATEWAY"] + "/v1")
print(gpt.audio.transcriptions.create(model="whisper-1", file=("a.mp3", b"sound")).text)
for _ in "ab": print(gpt.files.create(purpose="user_data", file=("a.mp3", uuid.uuid4().bytes)).id)
gpt.files.delete("file-1")
google = genai.Client(http_options={"base_url": os.environ["GATEWAY"]})
name = google.caches.create(model="gemini-2.5-pro", config={"contents": "Hi"}).name
google.caches.update(name=name, config={"ttl": "9s"})
google.caches.delete(name=name)
print(name, google.files.upload(file=io.BytesIO(b"text"), config={"mime_type": "text/plain"}).name)`,
  ],
])('on %s, audio, uploads and changes to a cache are replayed, and none is sent', async (runtime, file, text) => {
  let requests = 0;
  const server = http.createServer(async (request, response) => {
    await buffer(request);
    const id = `file-${++requests}`;
    const upload = {
      'x-goog-upload-url': `http://${request.headers.host}/upload/v1beta/files?upload_id=1`,
      'x-goog-upload-status': 'final',
    };
    const cache = { name: 'cachedContents/c1', usageMetadata: { totalTokenCount: 9 } };
    const reply = request.url.includes('cachedContents') ? cache : { id, text: 'words', file: { name: `files/${id}` } };
    response.writeHead(200, { 'content-type': 'application/json', ...upload }).end(JSON.stringify(reply));
  });
  await closedAfter(once(server.listen(0, '127.0.0.1'), 'listening').then(() => server));
  const keys = { OPENAI_API_KEY: 'sk-test-0123456789abcdef', GEMINI_API_KEY: 'test-0123456789abcdef' };
  const app = project(runtime, { [file]: text }, { GATEWAY: `http://127.0.0.1:${server.address().port}`, ...keys });
  const recorded = await app.record([app.program, file]);
  const stdout = 'words\nfile-2\nfile-3\ncachedContents/c1 files/file-9\n';
  expect(recorded, recorded.stderr).toMatchObject({ code: 0, stdout });
  const replayed = await app.record([app.program, file], ['--replay', recorded.logs[0]]);
  expect(replayed, replayed.stderr).toMatchObject({ code: 0, stdout });
  expect((await app.record([app.program, file], ['--offline'])).stderr).toContain('has no recorded reply');
  expect(requests).toBe(9);
});
