/** Runs real agent tools against a stand-in on loopback. */
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { closedAfter, scratch } from '../recorder/harness';
import { PromptCache } from '../support/upstream-cache.mjs';
import { replies } from '../support/upstream-replies.mjs';
import { startServer } from '../support/upstream.mjs';
import { environment } from './environments.mjs';

const newId = () => `01a${randomBytes(11).toString('hex')}`;

/** `answer(request, counts)` gives the reply. Every call is also written to `wire`, as a recording would have it. */
export async function standIn(api, answer, billed = (request) => request) {
  const [cache, wire] = [new PromptCache(), path.join(scratch(), 'wire.jsonl')];
  const sent = [];
  const bill = { requests: 0, input: 0 };
  const server = await closedAfter(
    startServer(({ url }, response, body) => {
      if (!/\/(messages|responses)(\?|$)/.test(url) || body.length === 0) return response.writeHead(404).end('{}');
      const request = JSON.parse(body);
      sent.push(request);
      const counts = cache.serve(api, billed(request), Date.now());
      const reply = answer(request, { id: newId(), model: request.model, text: 'Done.', output: 5, ...counts });
      Object.assign(bill, { requests: bill.requests + 1, input: bill.input + counts.input });
      fs.appendFileSync(wire, `${JSON.stringify({ timestamp: Date.now(), request, response: reply.body })}\n`);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(reply.events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
    }),
  );
  return { url: server.url, wire, bill, sent };
}

export function run(set, [program, ...args], options) {
  const env = { PATH: environment(set).PATH, DO_NOT_TRACK: '1', ...options.env };
  const running = promisify(execFile)(program, args, { ...options, env });
  running.child.stdin.end();
  return running;
}

/** Starts a subagent when the newest message says DELEGATE. */
export function claudeReply(request, counts) {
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

/** The variables that keep Claude Code in its own home and on the stand-in. */
export const claudeVariables = (HOME, url) => ({
  HOME,
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: 'dummy',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
});

/** The same for Codex. Its `config.toml` starts with `settings`. */
export function codexVariables(url, settings = '') {
  const CODEX_HOME = scratch();
  const provider = `[model_providers.test]\nname = "test"\nbase_url = "${url}/v1"\nenv_key = "KEY"`;
  const quiet = '[analytics]\nenabled = false\n[otel]\nmetrics_exporter = "none"';
  fs.writeFileSync(
    path.join(CODEX_HOME, 'config.toml'),
    `${settings}\nmodel_provider = "test"\n${quiet}\n${provider}\n`,
  );
  return { HOME: scratch(), CODEX_HOME, KEY: 'dummy' };
}
