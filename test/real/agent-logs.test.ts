/** Logs as the real programs write them, against a stand-in on loopback whose own bill is the right answer. */
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import { scratch } from '../recorder/harness';
import { replies } from '../support/upstream-replies.mjs';
import { claudeReply, claudeVariables, codexVariables, run, standIn } from './agents';

async function open(sources, follow = false) {
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => engine.close());
  await engine.open(sources, { follow });
  return engine;
}

const causesIn = async (engine) => (await engine.findings({ from: 0, limit: 100 })).map(({ cause }) => cause);

test('Claude Code with subagents and /compact: alone, and beside the wire', { timeout: 120_000 }, async () => {
  // Anthropic's endpoint strips the attribution block, which is the first of the system prompt.
  const { url, wire, bill } = await standIn('anthropic', claudeReply, (request) => ({
    ...request,
    system: request.system.slice(1),
  }));
  const [HOME, cwd] = [scratch(), scratch()];
  const env = claudeVariables(HOME, url);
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
  const options = { cwd: scratch(), env: codexVariables(url) };
  for (const [turn, effort] of ['high', 'high', undefined].entries()) {
    const setting = effort ? ['-c', `model_reasoning_effort=${effort}`] : [];
    const resumed = turn > 0 ? ['resume', '--last'] : [];
    await run('agents', ['codex', 'exec', '--skip-git-repo-check', ...setting, ...resumed, 'Hello'], options);
  }

  const sessions = path.join(options.env.CODEX_HOME, 'sessions');
  for (const sources of [[sessions], [sessions, wire]]) {
    const engine = await open(sources);
    expect([engine.overview().totals, await causesIn(engine)]).toMatchObject([bill, ['params-changed']]);
    engine.configure({ roots: [options.cwd], prices: {} });
    expect((await engine.blame(engine.overview().problems[0].example)).fix.code).toContain('model_reasoning_effort');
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
