/** Logs as the real programs write them, against a stand-in on loopback whose own bill is the right answer. */
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { closedAfter, scratch } from '../recorder/harness';
import { PromptCache } from '../support/upstream-cache.mjs';
import { replies } from '../support/upstream-replies.mjs';
import { startServer } from '../support/upstream.mjs';
import { environment } from './environments.mjs';

const newId = () => `01a${randomBytes(11).toString('hex')}`;

/** `answer(request, counts)` gives the reply. Every call is also written to `wire`, as a recording would have it. */
async function standIn(api, answer, billed = (request) => request) {
  const [cache, wire] = [new PromptCache(), path.join(scratch(), 'wire.jsonl')];
  const bill = { requests: 0, input: 0 };
  const server = await closedAfter(
    startServer(({ url }, response, body) => {
      if (!/\/(messages|responses)(\?|$)/.test(url) || body.length === 0) return response.writeHead(404).end('{}');
      const request = JSON.parse(body);
      const counts = cache.serve(api, billed(request), Date.now());
      const reply = answer(request, { id: newId(), model: request.model, text: 'Done.', output: 5, ...counts });
      Object.assign(bill, { requests: bill.requests + 1, input: bill.input + counts.input });
      fs.appendFileSync(wire, `${JSON.stringify({ timestamp: Date.now(), request, response: reply.body })}\n`);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(reply.events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
    }),
  );
  return { url: server.url, wire, bill };
}

function run(set, [program, ...args], options) {
  const env = { PATH: environment(set).PATH, DO_NOT_TRACK: '1', ...options.env };
  const running = promisify(execFile)(program, args, { ...options, env });
  running.child.stdin.end();
  return running;
}

async function open(sources, follow = false) {
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => engine.close());
  await engine.open(sources, { follow });
  return engine;
}

const causesIn = async (engine) => (await engine.findings({ from: 0, limit: 100 })).map(({ cause }) => cause);

/** Starts a subagent when the newest message says DELEGATE. */
function claudeReply(request, counts) {
  const reply = replies.anthropic(counts);
  const asked = request.messages.slice(request.messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  const task = /DELEGATE (\w+)/.exec(JSON.stringify(asked))?.[1];
  if (!task) return reply;
  const prompt = `Count the ${task}.`;
  const input = { description: task, prompt, subagent_type: 'general-purpose', run_in_background: false };
  const call = { type: 'tool_use', id: `toolu_${newId()}`, name: 'Agent', input };
  reply.body.content = [call];
  reply.events[1].content_block = { ...call, input: {} };
  reply.events[2].delta = { type: 'input_json_delta', partial_json: JSON.stringify(input) };
  reply.events[4].delta.stop_reason = 'tool_use';
  return reply;
}

test('Claude Code with subagents and /compact: alone, and beside the wire', { timeout: 120_000 }, async () => {
  // Anthropic's endpoint strips the attribution block, which is the first of the system prompt.
  const { url, wire, bill } = await standIn('anthropic', claudeReply, (request) => ({
    ...request,
    system: request.system.slice(1),
  }));
  const [HOME, cwd] = [scratch(), scratch()];
  const env = {
    HOME,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  for (const [turn, prompt] of ['DELEGATE apples', 'DELEGATE pears', '/compact', 'Thanks'].entries()) {
    const resumed = turn > 0 ? ['--continue'] : [];
    await run('agents', ['claude', '-p', prompt, ...resumed, '--allowedTools', 'Agent'], { cwd, env });
  }

  const projects = path.join(HOME, '.claude', 'projects');
  const alone = await open([projects]);
  const { totals, unlogged, hasPrompts, skipped } = alone.overview();
  expect([totals.requests, hasPrompts, skipped]).toEqual([7, true, []]);
  expect(unlogged).toMatchObject([{ statedInput: bill.input, input: bill.input - totals.input }]);
  expect(alone.conversations(10).list.filter(({ side }) => side)).toHaveLength(2);
  expect((await causesIn(alone)).filter((cause) => cause !== 'compaction')).toEqual([]);

  const both = (await open([projects, wire])).overview();
  expect([both.totals, both.unlogged]).toMatchObject([bill, []]);
});

test('Codex names its change of effort, also back to the default', { timeout: 120_000 }, async () => {
  const { url, wire, bill } = await standIn('responses', (_, counts) => {
    const reply = replies.responses(counts);
    reply.events[1] = { type: 'response.output_item.done', output_index: 0, item: reply.body.output[0] };
    return reply;
  });
  const CODEX_HOME = scratch();
  const provider = `[model_providers.test]\nname = "test"\nbase_url = "${url}/v1"\nenv_key = "KEY"`;
  const quiet = '[analytics]\nenabled = false\n[otel]\nmetrics_exporter = "none"';
  fs.writeFileSync(path.join(CODEX_HOME, 'config.toml'), `model_provider = "test"\n${quiet}\n${provider}\n`);
  const options = { cwd: scratch(), env: { HOME: scratch(), CODEX_HOME, KEY: 'dummy' } };
  for (const [turn, effort] of ['high', 'high', undefined].entries()) {
    const setting = effort ? ['-c', `model_reasoning_effort=${effort}`] : [];
    const resumed = turn > 0 ? ['resume', '--last'] : [];
    await run('agents', ['codex', 'exec', '--skip-git-repo-check', ...setting, ...resumed, 'Hello'], options);
  }

  const sessions = path.join(CODEX_HOME, 'sessions');
  for (const sources of [[sessions], [sessions, wire]]) {
    const engine = await open(sources);
    expect([engine.overview().totals, await causesIn(engine)]).toMatchObject([bill, ['params-changed']]);
  }
});

const ROTATING = `
import json, logging, logging.handlers, time
handler = logging.handlers.RotatingFileHandler("calls.jsonl", maxBytes=4000, backupCount=20)
logging.basicConfig(level=logging.INFO, handlers=[handler])
for n in range(120):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 5000, "output_tokens": n}
    logging.info(json.dumps({"timestamp": time.time(), "score": float("nan"), "response": {"model": "claude-sonnet-4-6", "usage": usage}}))
    time.sleep(0.01)
`;

test('Python’s rotating log, with its prefix and NaN, is whole as it is written and after a reload', async () => {
  const cwd = scratch();
  const log = path.join(cwd, 'calls.jsonl');
  const live = await open([log], true);
  await run('python-sdks', ['python', '-c', ROTATING], { cwd, env: { HOME: cwd } });
  expect(fs.readdirSync(cwd).length).toBeGreaterThan(4);
  const whole = { totals: { requests: 120, output: (119 * 120) / 2 }, skipped: [] };
  await vi.waitFor(() => expect(live.overview()).toMatchObject(whole), { timeout: 10_000 });
  expect((await open([log], true)).overview()).toMatchObject(whole);
});
