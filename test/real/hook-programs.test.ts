import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { cliPath, root } from '../cli/run';
import { startServer, startUpstream } from '../support/upstream.mjs';
import { closedAfter, hasLine, project } from './hooks/harness';

const KEY = 'sk-test-0123456789abcdef';
const keys = { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY, GEMINI_API_KEY: KEY };
const quiet = { LITELLM_LOCAL_MODEL_COST_MAP: 'True', npm_config_update_notifier: 'false' };

/** The program finds the provider in a variable of its own, so the proxy has nothing to redirect. */
async function withProvider(runtime, files, variables = keys, starting = startUpstream()) {
  const upstream = await closedAfter(starting);
  return { upstream, ...project(runtime, files, { GATEWAY: upstream.url, ...quiet, ...variables }) };
}

const said = ({ records }) => records.map(({ request }) => request.messages[0].content);

const nodeAsk = `const ask = (content, base = process.env.GATEWAY) => fetch(base + '/v1/messages', { method: 'POST',
  body: JSON.stringify({ model: 'claude-opus-5-5', messages: [{ role: 'user', content }] }) });\n`;
const pythonAsk = `import json, os, urllib.request
def ask(content):
    body = json.dumps({"model": "claude-opus-5-5", "messages": [{"role": "user", "content": content}]}).encode()
    return urllib.request.urlopen(os.environ["GATEWAY"] + "/v1/messages", body)\n`;

/** Sends the first event of a stream, and never ends it. */
const endless = () =>
  startServer((_request, response) => {
    const start = { type: 'message_start', message: { id: 'msg_1', usage: { input_tokens: 7, output_tokens: 1 } } };
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${JSON.stringify(start)}\n\n`);
  });

describe('real SDKs are recorded, and then replayed with no key and no provider', () => {
  const nodeSdks = `import Anthropic from '@anthropic-ai/sdk';
import { createAnthropic } from '@ai-sdk/anthropic';
import { GoogleGenAI } from '@google/genai';
import { generateText, streamText } from 'ai';
import OpenAI, { AzureOpenAI } from 'openai';
const [base, messages] = [process.env.GATEWAY, [{ role: 'user', content: 'Hi' }]];
const claude = new Anthropic({ baseURL: base }).messages;
console.log((await claude.create({ model: 'claude-opus-5-5', max_tokens: 9, messages })).content[0].text);
console.log(await claude.stream({ model: 'claude-opus-5-5', max_tokens: 9, messages }).finalText());
console.log((await new OpenAI({ baseURL: base + '/v1' }).responses.create({ model: 'gpt-5', input: 'Hi' })).output_text);
const azure = new AzureOpenAI({ endpoint: base, apiKey: process.env.OPENAI_API_KEY, apiVersion: '2024-10-21' });
console.log((await azure.chat.completions.create({ model: 'gpt-5', messages })).choices[0].message.content);
const google = new GoogleGenAI({ httpOptions: { baseUrl: base } }).models;
console.log((await google.generateContent({ model: 'gemini-2.5-pro', contents: 'Hi' })).text);
console.log((await generateText({ model: createAnthropic({ baseURL: base + '/v1' })('claude-opus-5-5'), messages })).text);
console.log(await streamText({ model: createAnthropic({ baseURL: base + '/v1' })('claude-opus-5-5'), messages }).text);
`;
  const pythonSdks = `import asyncio, os, anthropic, openai
base, messages = os.environ["GATEWAY"], [{"role": "user", "content": "Hi"}]
claude = anthropic.Anthropic(base_url=base).messages
print(claude.create(model="claude-opus-5-5", max_tokens=9, messages=messages).content[0].text)
with claude.stream(model="claude-opus-5-5", max_tokens=9, messages=messages) as stream: print(stream.get_final_text())
gpt = openai.AsyncOpenAI(base_url=base + "/v1")
print(asyncio.run(gpt.responses.create(model="gpt-5", input="Hi")).output_text)
`;
  const morePythonSdks = `import litellm; from google import genai; litellm.suppress_debug_info = True
google = genai.Client(http_options={"base_url": base})
print(asyncio.run(google.aio.models.generate_content(model="gemini-2.5-pro", contents="Hi")).text)
print(asyncio.run(litellm.acompletion("anthropic/claude-opus-5-5", messages, api_base=base)).choices[0].message.content)
`;
  test.each([
    ['Node 22', 'main.mjs', nodeSdks, [8, 9, 10, 12, 14, 15, 16]],
    ['Python 3.10', 'main.py', pythonSdks, [4, 5, 7]],
    ['Python 3.12', 'main.py', pythonSdks + morePythonSdks, [4, 5, 7, 10, 11]],
  ])('%s', async (runtime, file, text, lines) => {
    const app = await withProvider(runtime, { [file]: text });
    const recorded = await app.record([app.program, file]);
    expect(recorded, recorded.stderr).toMatchObject({ code: 0, stdout: 'OK\n'.repeat(lines.length) });
    expect(recorded.records.map(({ execution }) => execution.stack?.[0])).toEqual(
      lines.map((line) => ({ file, line })),
    );
    expect(recorded.records.map(({ request }) => request)).toEqual(
      app.upstream.received.map(({ body }) => JSON.parse(body)),
    );
    expect(JSON.stringify(recorded.records)).not.toContain(KEY);

    const keyless = project(runtime, { [file]: text }, { GATEWAY: app.upstream.url, ...quiet });
    const replayed = await keyless.record([app.program, file], ['--replay', recorded.logs[0]]);
    expect(replayed, replayed.stderr).toMatchObject({ code: 0, stdout: recorded.stdout });
    expect(replayed.records.map((record) => record.replayed)).toEqual(lines.map(() => 'matched'));
    expect(replayed.records[0].run.replayOf).toEqual([recorded.records[0].run.id]);
    expect(app.upstream.received).toHaveLength(lines.length);
  });

  test.each([
    [
      'Node 22',
      'main.mjs',
      `import OpenAI from 'openai';
import { ResponsesWS } from 'openai/resources/responses/ws';
const socket = new ResponsesWS(new OpenAI({ baseURL: process.env.GATEWAY + '/v1' }));
const completed = () => new Promise((resolve) => socket.once('response.completed', resolve));
await new Promise((resolve) => socket.socket.on('open', resolve));
for (const input of ['One', 'Two']) {
  socket.send({ type: 'response.create', model: 'gpt-5', input });
  console.log((await completed()).response.output[0].content[0].text);
}
socket.close();`,
    ],
    [
      'Python 3.12',
      'main.py',
      `import openai, os
with openai.OpenAI(base_url=os.environ["GATEWAY"] + "/v1").responses.connect() as socket:
    for text in ["One", "Two"]:
        socket.response.create(model="gpt-5", input=text)
        print(next(event for event in socket if event.type == "response.completed").response.output_text)`,
    ],
  ])('Responses over WebSocket on %s', async (runtime, file, text) => {
    const app = await withProvider(runtime, { [file]: text });
    const recorded = await app.record([app.program, file]);
    expect(recorded, recorded.stderr).toMatchObject({ code: 0, stdout: 'OK\nOK\n' });
    expect(recorded.records.map(({ request }) => request.input)).toEqual(['One', 'Two']);
    const replayed = await app.record([app.program, file], ['--replay', recorded.logs[0]]);
    expect(replayed).toMatchObject({ stdout: recorded.stdout, records: Array(2).fill({ replayed: 'matched' }) });
  });

  test.each([
    [
      'Node 22',
      'main.mjs',
      `import { BedrockRuntimeClient, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime';
const client = new BedrockRuntimeClient({ region: 'us-east-1', endpoint: 'https://bedrock.invalid' });
const messages = [{ role: 'user', content: [{ text: 'Hi' }] }];
const { stream } = await client.send(new ConverseStreamCommand({ modelId: 'anthropic.claude-opus-5-5', messages }));
for await (const event of stream) console.log(Object.keys(event)[0]);`,
    ],
    [
      'Python 3.12',
      'main.py',
      `import boto3
client = boto3.client("bedrock-runtime", region_name="us-east-1", endpoint_url="https://bedrock.invalid")
messages = [{"role": "user", "content": [{"text": "Hi"}]}]
for event in client.converse_stream(modelId="anthropic.claude-opus-5-5", messages=messages)["stream"]: print(*event)`,
    ],
  ])('Bedrock streams offline on %s', async (runtime, file, text) => {
    const app = project(runtime, { [file]: text }, { AWS_EC2_METADATA_DISABLED: 'true' });
    const ran = await app.record([app.program, file], ['--offline']);
    expect(ran, ran.stderr).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^messageStart\n[^]*messageStop\n/),
    });
    expect(ran.records).toMatchObject([{ replayed: 'stand-in' }]);
  });
});

describe.each(['Node 20', 'Node 22'])('%s', (runtime) => {
  test('the user’s own preload still runs, and npm, workers and children with a bare environment are hooked', async () => {
    const app = await withProvider(
      runtime,
      {
        'package.json': '{ "scripts": { "start": "node main.cjs" } }',
        'own preload.cjs': 'globalThis.earlyFetch = fetch;',
        'ask.cjs': `${nodeAsk}ask(process.argv[2]).then((response) => response.text());`,
        'main.cjs': `const { execFileSync, execSync, spawn } = require('child_process');
const fetch = earlyFetch;
${nodeAsk}const env = { GATEWAY: process.env.GATEWAY, NODE_OPTIONS: '--max-old-space-size=200' };
execFileSync(process.execPath, ['ask.cjs', 'file'], { env });
execSync('node ask.cjs shell');
spawn(process.execPath, ['ask.cjs', 'spawned'], { env }).on('exit', () =>
  new (require('worker_threads').Worker)('./ask.cjs', { argv: ['worker'], env }).on('exit', () => ask('main')));`,
      },
      { NODE_OPTIONS: '--require "./own preload.cjs"' },
    );
    const ran = await app.record(['npm', 'start']);
    expect(said(ran), ran.stderr).toEqual(['file', 'shell', 'spawned', 'worker', 'main']);
    expect(new Set(ran.records.map(({ execution }) => execution.process)).size).toBe(5);
    expect(new Set(ran.records.map(({ run }) => JSON.stringify(run))).size).toBe(1);
  });

  test.each(['process.exit(0)', 'process.kill(process.pid, "SIGKILL")', 'await reader.cancel()'])(
    'a stream that ends with %s keeps its usage',
    async (ending) => {
      const text = `${nodeAsk}const reader = (await ask('Hi')).body.getReader(); await reader.read(); ${ending};`;
      const app = await withProvider(runtime, { 'main.mjs': text }, {}, endless());
      const { records } = await app.record(['node', 'main.mjs']);
      expect(records).toMatchObject([{ aborted: true, response: expect.stringContaining('"input_tokens":7') }]);
    },
  );
});

describe.each(['Python 3.10', 'Python 3.12'])('%s', (runtime) => {
  test('the user’s own sitecustomize still runs, and forks, pools and a bare environment are hooked', async () => {
    const app = await withProvider(
      runtime,
      {
        'own/sitecustomize.py': 'MARK = "own"',
        'asking.py': pythonAsk,
        'main.py': `import multiprocessing, os, sitecustomize, subprocess, sys
from asking import ask
def work(name):
    ask(name).read()
if __name__ == "__main__":
    print(sitecustomize.MARK, [folder for folder in sys.path if "dist" in folder.split(os.sep)])
    work("parent")
    if os.fork() == 0:
        work("fork")
        os._exit(0)
    os.wait()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.map(work, ["pool"])
    subprocess.run([sys.executable, "-c", "import main; main.work('bare')"], env={"GATEWAY": os.environ["GATEWAY"]})
    os.closerange(3, 100)
    with open("own.txt", "w") as file:
        work("daemon")`,
      },
      { PYTHONPATH: 'own' },
    );
    await app.plain(['python', '-m', 'venv', '--without-pip', 'my env']);
    const ran = await app.record(['my env/bin/python', '-X', 'dev', 'main.py']);
    expect(ran.stdout, ran.stderr).toBe('own []\n');
    expect(ran.stderr).not.toMatch(/ResourceWarning|cacheblame_hook|hook failed/);
    expect(said(ran)).toEqual(['parent', 'fork', 'pool', 'bare', 'daemon']);
    expect(fs.readFileSync(path.join(app.cwd, 'own.txt'), 'utf8')).toBe('');
  });

  test.each(['os._exit(0)', 'response.close()'])('a stream that ends with %s keeps its usage', async (ending) => {
    const text = `${pythonAsk}response = ask("Hi")\nresponse.readline()\n${ending}`;
    const app = await withProvider(runtime, { 'main.py': text }, {}, endless());
    const { records } = await app.record(['python', 'main.py']);
    expect(records).toMatchObject([{ aborted: true, response: expect.stringContaining('"input_tokens":7') }]);
  });

  test('each call has its stack, across tasks and threads, and the lines that ran before it', async () => {
    const text = `import asyncio, os, anthropic
client = anthropic.AsyncAnthropic(base_url=os.environ["GATEWAY"]).messages
blocking = anthropic.Anthropic(base_url=os.environ["GATEWAY"]).messages
def request(turn):
    if turn == 1:
        text = "second"
    else:
        text = "other"
    return dict(model="claude-opus-5-5", max_tokens=9, messages=[{"role": "user", "content": text}])
async def main():
    for turn in range(3):
        await asyncio.gather(client.create(**request(turn)))
    await asyncio.to_thread(blocking.create, **request(3))
asyncio.run(main())
`;
    const app = await withProvider(runtime, { 'main.py': text });
    const executions = (await app.record(['python', 'main.py'])).records.map(({ execution }) => execution);
    expect(executions.map(({ stack }) => stack.map(({ line }) => line))).toEqual([
      [12, 14],
      [12, 14],
      [12, 14],
      [13, 14],
    ]);
    const ran = executions.slice(1).map(({ ran }) => [6, 8].filter((line) => hasLine(ran['main.py'], line)));
    expect(ran).toEqual([[6], [8], [8]]);
    const version = createHash('sha1').update(text).digest('hex').slice(0, 12);
    expect(executions.map(({ versions }) => versions)).toEqual([
      { 'main.py': version },
      undefined,
      undefined,
      undefined,
    ]);
  });
});

test('pytest is recorded', async () => {
  const files = { 'test_it.py': `${pythonAsk}def test_it():\n    assert ask("Hi").read()` };
  const app = await withProvider('Python 3.12', files);
  const ran = await app.record(['pytest', '-q', '-W', 'error']);
  expect(ran.code, ran.stdout).toBe(0);
  expect(ran.records[0].execution.stack.map(({ line }) => line)).toEqual([4, 6]);
});

describe('stacks and lines lead to the source', () => {
  const source = `import Anthropic from '@anthropic-ai/sdk';
const client = new Anthropic({ baseURL: process.env.GATEWAY });
function textOf(turn/*: number*/) {
  if (turn === 1) {
    return 'second';
  }
  return 'other';
}
async function ask(turn/*: number*/) {
  const request = { model: 'claude-opus-5-5', messages: [{ role: 'user', content: textOf(turn) }] };
  await client.messages.countTokens(request).catch(() => {});
  await client.messages.create({ ...request, max_tokens: 9 });
}
for (const turn of [0, 1, 2]) await ask(turn);
`;
  const typed = source.replace(/\/\*|\*\//g, '');
  const bundle =
    'esbuild src/main.mts --bundle --minify --sourcemap --platform=node --format=esm --outfile=out/app.mjs';
  test.each([
    ['plain JavaScript', 'src/main.mjs', 'node src/main.mjs'],
    ['tsx', 'src/main.mts', 'tsx src/main.mts'],
    ['Node’s own type stripping', 'src/main.mts', 'node src/main.mts'],
    ['a minified bundle', 'src/main.mts', `${bundle} && node out/app.mjs`],
    ['a bundle with --enable-source-maps', 'src/main.mts', `${bundle} && node --enable-source-maps out/app.mjs`],
  ])('%s', async (_name, file, command) => {
    const app = await withProvider('Node 22', { [file]: file.endsWith('ts') ? typed : source });
    const executions = (await app.record(['sh', '-c', command])).records.map(({ execution }) => execution);
    expect(executions.map(({ stack }) => stack)).toEqual(Array(3).fill([12, 14].map((line) => ({ file, line }))));
    expect(executions.map(({ ran }) => [5, 7].filter((line) => hasLine(ran[file], line)))).toEqual([[7], [5], [7]]);
    expect(executions.map(({ ran }) => Object.keys(ran))).toEqual(Array(3).fill([file]));
    expect(Object.keys(executions[0].versions)).toEqual([file]);
  });

  test('a replay has the lines of its first 30 calls, and the stacks of all', async () => {
    const app = await withProvider('Node 22', { 'main.mjs': source.replace('[0, 1, 2]', 'Array(32).keys()') });
    const { records } = await app.record(['node', 'main.mjs'], ['--offline']);
    expect(records.map(({ execution }) => [execution.stack[0].line, 'ran' in execution])).toEqual(
      Array.from({ length: 32 }, (_, call) => [12, call < 30]),
    );
  });

  test('conversations that share a process keep their own stacks', async () => {
    const text = `${source.split('\n').slice(0, 2).join('\n')}
const request = (content) => ({ model: 'claude-opus-5-5', max_tokens: 9, messages: [{ role: 'user', content }] });
await Promise.all([
  client.messages.create(request('5')),
  client.messages.create(request('6')),
  client.messages.create(request('7')),
]);`;
    const app = await withProvider('Node 22', { 'main.mjs': text });
    const ran = await app.record(['node', 'main.mjs']);
    expect(ran.records.map(({ execution }) => String(execution.stack[0].line))).toEqual(said(ran));
    expect(ran.records).toHaveLength(3);
  });
});

test('a recording inside a recording logs each call once, and both report on it', async () => {
  const upstream = await closedAfter(startUpstream());
  const text = `${nodeAsk}await ask('Hi', process.env.ANTHROPIC_BASE_URL).then((response) => response.text());`;
  const app = project('Node 22', { 'main.mjs': text }, upstream.env);
  const inner = ['node', cliPath, 'record', '--', 'node', 'main.mjs'];
  for (const flags of [[], ['--upstream', upstream.url]]) {
    const ran = await app.record(inner, ['--fail-on-fault', ...flags]);
    expect(ran.code, ran.stderr).toBe(0);
    expect(ran.records).toHaveLength(1);
  }
  expect((await app.record(inner, ['--offline'])).records).toMatchObject([{ replayed: 'stand-in' }]);
  expect(upstream.received).toHaveLength(2);
});

test('a call through the run’s own gateway is logged once, and a replay still runs the gateway', async () => {
  const gateway = `${pythonAsk}import http.server
class Gateway(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        reply = ask("inner").read()
        self.send_response(200); self.end_headers(); self.wfile.write(reply)
server = http.server.HTTPServer(("127.0.0.1", 0), Gateway)
print(server.server_port, flush=True)
server.handle_request()`;
  const main = `const gateway = require('child_process').spawn('python', ['gateway.py']);
const body = JSON.stringify({ model: 'gpt-5', messages: [{ role: 'user', content: 'outer' }] });
gateway.stdout.once('data', (port) => fetch(\`http://localhost:\${Number(port)}/chat/completions\`, { method: 'POST', body }));`;
  const app = await withProvider('Python 3.10', { 'gateway.py': gateway, 'main.cjs': main });
  const recorded = await app.record(['node', 'main.cjs']);
  expect(said(recorded)).toEqual(['inner']);
  const replayed = await app.record(['node', 'main.cjs'], ['--replay', recorded.logs[0]]);
  expect([replayed.code, said(replayed), app.upstream.received.length]).toEqual([0, ['inner'], 1]);
});

test('calls to a mock in the program’s own process are all logged', async () => {
  const main = `${nodeAsk}import http from 'node:http';
const mock = http.createServer((_, response) => setTimeout(() => response.end('{}'), 50)).listen(0, '127.0.0.1', async () => {
  await Promise.all(['a', 'b'].map((text) => ask(text, 'http://127.0.0.1:' + mock.address().port).then((r) => r.text())));
  process.exit();
});`;
  expect(said(await project('Node 22', { 'main.mjs': main }).record(['node', 'main.mjs'])).sort()).toEqual(['a', 'b']);
});

test('a gRPC call fails a gate, and a replay refuses it', async () => {
  const text = `import grpc, os
channel = grpc.insecure_channel(os.environ["GATEWAY"].removeprefix("http://"))
try: channel.unary_unary("/google.ai.generativelanguage.v1beta.GenerativeService/GenerateContent")(b"", timeout=5)
except grpc.RpcError: pass`;
  const app = await withProvider('Python 3.12', { 'main.py': text });
  const recorded = await app.record(['python', 'main.py'], ['--fail-on-fault']);
  expect(recorded, recorded.stderr).toMatchObject({ code: 1, records: [{ unread: 'it uses gRPC' }] });
  expect((await app.record(['python', 'main.py'], ['--offline'])).stderr).toContain('cannot replay a gRPC call');
});

test('the Python hook passes ruff and mypy', async () => {
  const folder = path.join(root, 'src/recorder/hooks/python');
  const settings = ['--config', path.join(root, 'src/recorder/hooks/pyproject.toml')];
  const { plain } = project('Python 3.10', {});
  for (const command of [
    ['ruff', 'check', '--no-cache', ...settings, folder],
    ['ruff', 'format', '--no-cache', '--check', ...settings, folder],
    ['mypy', '--config-file', settings[1], folder],
  ]) {
    const { code, stdout, stderr } = await plain(command);
    expect(code, stdout + stderr).toBe(0);
  }
});
