/**
 * Writes the sample's log. The prompts come from running the sample's own code, so that blame has real text to find;
 * the replies are scripted, and the usage is that of the tests' simulated cache. Needs Python 3.11 or later.
 */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import esbuild from 'esbuild';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { PromptCache } from '../test/support/upstream-cache.mjs';
import { replies } from '../test/support/upstream-replies.mjs';
import { logReader, runs } from './sample-story.mjs';
import { between, hex, tools } from './sample-tools.mjs';

const folder = fileURLToPath(new URL('../media/sample', import.meta.url));

const PYTHON = `
import datetime, json, sys, prompt, tools
incident, time = json.loads(sys.argv[1])
class Clock:
    now = lambda zone: datetime.datetime.fromtimestamp(time / 1000, zone)
prompt.datetime = Clock
print(json.dumps({"tools": tools.tool_definitions(), "system": prompt.system_prompt(incident)}))`;

function mainRequest({ hashSeed, incident }, messages) {
  const env = { ...process.env, PYTHONHASHSEED: String(hashSeed) };
  const built = execFileSync('python3', ['-B', '-c', PYTHON, JSON.stringify([incident, now])], { cwd: folder, env });
  const settings = { model: 'claude-opus-5-5', max_tokens: 4096, cache_control: { type: 'ephemeral' } };
  return { ...settings, ...JSON.parse(built), messages };
}

const subagent = fs.readFileSync(path.join(folder, 'log-reader/prompt.ts'), 'utf8');
const { code } = await esbuild.transform(subagent, { loader: 'ts' });
const { buildRequest } = await import(`data:text/javascript,${encodeURIComponent(code)}`);

/** Current Claude models take about a third more tokens than o200k does, and a few to frame each block. */
function tokensOf(block) {
  const text = block.text ?? block.content ?? JSON.stringify(block);
  return Math.round(countTokens(text) * 1.35) + 6;
}

const cache = new PromptCache(tokensOf);
const records = [];
let now = Date.parse('2026-12-15T09:12:04Z');

function call(request, content) {
  const output = content.reduce((sum, block) => sum + tokensOf(block), 0);
  const counts = cache.serve('anthropic', request, now);
  const { body } = replies.anthropic({ id: hex(24), model: request.model, output, ...counts });
  const response = { ...body, content, stop_reason: content.length > 1 ? 'tool_use' : 'end_turn' };
  const durationMs = between(2400, 6500);
  const [timestamp, url] = [new Date(now).toISOString(), 'https://api.anthropic.com/v1/messages'];
  records.push(JSON.stringify({ timestamp, url, headers: {}, status: 200, durationMs, request, response }));
  now += durationMs;
}

/** The loop of agent.py, with scripted replies. Returns the last reply's text. */
function converse(messages, script, build, approvalSeconds) {
  for (const [text, name, input] of script) {
    const use = name && { type: 'tool_use', id: `toolu_${hex(24)}`, name, input };
    const content = [{ type: 'text', text }, ...(use ? [use] : [])];
    call(build(messages), content);
    messages.push({ role: 'assistant', content });
    if (!use) return text;
    const result =
      name === 'ask_log_reader'
        ? converse([{ role: 'user', content: input.question }], logReader, buildRequest)
        : tools[name](input, now);
    now += name === 'request_change' ? approvalSeconds * 1000 : between(1500, 9000);
    messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id: use.id, content: result }] });
  }
}

const review = [];
for (const run of runs) {
  now += (run.pauseSeconds ?? 0) * 1000;
  const messages = run.incident ? [] : review;
  messages.push({ role: 'user', content: run.message });
  converse(messages, run.replies, (sent) => mainRequest(run, sent), run.approvalSeconds);
}
const log = path.join(folder, '.cacheblame/oncall.jsonl');
fs.writeFileSync(log, `${records.join('\n')}\n`);
console.log(`Wrote ${records.length} requests to ${path.relative('.', log)}.`);
